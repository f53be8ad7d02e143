// Values that the source code gives a port: defaults, and `sb::arg<"epochs"> = 5`.
#pragma once

#include <stepbind/core/fixed_string.hpp>

#include <initializer_list>
#include <type_traits>
#include <utility>

namespace stepbind {

namespace detail {

/// A default or a literal is a value, or a captureless lambda that returns one.
template <class Literal>
concept deferred = std::is_empty_v<Literal> && std::is_invocable_v<const Literal&>;

template <class Literal>
constexpr decltype(auto) evaluate(const Literal& literal) {
    if constexpr (deferred<Literal>)
        return literal();
    else
        return literal;
}

template <class Literal>
using literal_type = std::remove_cvref_t<decltype(evaluate(std::declval<const Literal&>()))>;

} // namespace detail

/// The type of `sb::arg<"epochs"> = 5`.
template <fixed_string Name, class Value>
struct named_argument {
    static constexpr std::string_view name = Name.view();
    using value_type = Value;
    Value value;
};

// NOLINTBEGIN(misc-unconventional-assign-operator): `arg<"x"> = 1` is a named argument.
/// The type of `sb::arg<"epochs">`.
template <fixed_string Name>
struct argument_name {
    template <class Value>
    [[nodiscard]] constexpr named_argument<Name, Value> operator=(Value value) const {
        return {std::move(value)};
    }
    template <class Element>
    [[nodiscard]] constexpr named_argument<Name, std::initializer_list<Element>>
    operator=(std::initializer_list<Element> list) const {
        return {list};
    }
};
// NOLINTEND(misc-unconventional-assign-operator)

/// `arg<"epochs"> = 5` gives a port its value, in a pipeline or an in-process run.
template <fixed_string Name>
inline constexpr argument_name<Name> arg{};

} // namespace stepbind
