// Picking one of several functions that share a name.
#pragma once

namespace stepbind {

/// The type of `sb::overload`.
template <class... Parameters>
struct overload_picker {
    template <class Result>
    constexpr auto operator()(Result (*function)(Parameters...)) const {
        return function;
    }
    template <class Result, class Object>
    constexpr auto operator()(Result (Object::*function)(Parameters...) const) const {
        return function;
    }
    // `volatile` makes this the worse match, so that a const member wins over its twin.
    template <class Result, class Object>
    constexpr auto operator()(Result (Object::*function)(Parameters...)) const volatile {
        return function;
    }
};

/// `sb::overload<double, double>(area)` is the `area` with exactly these parameter types.
template <class... Parameters>
inline constexpr overload_picker<Parameters...> overload{};

} // namespace stepbind
