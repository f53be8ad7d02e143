// How the value of a port reaches a parameter of the function, and comes back from one.
#pragma once

#include <stepbind/core/type_list.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

namespace stepbind {

template <class T>
class tensor;

namespace detail {

/// The type that owns what a parameter of type `T` sees. It differs from `T` only for views.
template <class T>
struct owner {
    using type = T;
};
template <class T>
using owner_of = typename owner<std::remove_cvref_t<T>>::type;

template <>
struct owner<std::string_view> {
    using type = std::string;
};
template <class T>
    requires std::is_arithmetic_v<T> || requires(T complex) { complex.imag(); }
struct owner<std::span<const T>> {
    using type = tensor<T>;
};
template <class T>
struct owner<std::optional<T>> {
    using type = std::optional<owner_of<T>>;
};

/// `value_type` is what the port loads or saves, and `pass` makes the argument of it. `writes` is
/// whether the function can change that value.
template <class T>
struct passing_as_is {
    using value_type = owner_of<T>;
    static constexpr bool writes = false;
    static value_type&& pass(value_type& value) { return std::move(value); }
};

template <class T>
struct passing_to_change {
    using value_type = T;
    static constexpr bool writes = true;
    static T& pass(T& value) { return value; }
};

/// For a parameter that is a `T`, or a const or rvalue reference to one. An opt-in header may add
/// another library's stand-ins for references.
template <class T>
struct passing : passing_as_is<T> {};

/// A pointer stands for one object, and never for null. pointer_checks.hpp refuses arrays.
template <class T>
    requires std::is_object_v<T> && requires { sizeof(T); }
struct passing<T*> {
    using value_type = std::remove_cv_t<T>;
    static constexpr bool writes = !std::is_const_v<T>;
    static T* pass(value_type& value) { return std::addressof(value); }
};

template <>
struct passing<const char*> {
    using value_type = std::string;
    static constexpr bool writes = false;
    static const char* pass(const std::string& text) { return text.c_str(); }
};

template <>
struct passing<std::span<const std::byte>> {
    using value_type = tensor<std::uint8_t>;
    static constexpr bool writes = false;
    static std::span<const std::byte> pass(const auto& bytes) {
        return std::as_bytes(bytes.values());
    }
};

template <class Parameter>
concept mutable_reference =
    std::is_lvalue_reference_v<Parameter> && !std::is_const_v<std::remove_reference_t<Parameter>>;

template <class Parameter>
using passing_of = std::conditional_t<mutable_reference<Parameter>,
                                      passing_to_change<std::remove_cvref_t<Parameter>>,
                                      passing<std::remove_cvref_t<Parameter>>>;

} // namespace detail
} // namespace stepbind
