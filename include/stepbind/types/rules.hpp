// Rules that a value must meet before a step sees it.
//
// A rule has `describe()`, which says what is allowed, and `check(value)`, which returns what is
// wrong, or an empty string.
#pragma once

#include <stepbind/core/unicode.hpp>

#include <array>
#include <type_traits>
#include <utility>

namespace stepbind {

/// Specialise this as a rule that every `T` must meet, wherever it is nested.
template <class T>
struct rule {};

/// A rule that can check a `T`.
template <class Rule, class T>
concept rule_for = requires(const Rule& rule, const T& value) {
    std::string(rule.describe());
    std::string(rule.check(value));
};

namespace detail {

/// `a <= b`, exact for integers of mixed signs and false for NaN.
template <class A, class B>
constexpr bool at_most(A a, B b) {
    if constexpr (std::is_integral_v<A> && std::is_integral_v<B>)
        return std::cmp_less_equal(+a, +b);
    // In the narrower type, so that the float nearest to 0.1 meets a bound of 0.1.
    else if constexpr (std::is_same_v<A, float> || std::is_same_v<B, float>)
        return static_cast<float>(a) <= static_cast<float>(b);
    else
        return static_cast<double>(a) <= static_cast<double>(b);
}

template <class T>
concept numeric = std::is_arithmetic_v<T>;

} // namespace detail

/// Allows numbers from `low` to `high`, both included.
template <detail::numeric Low, detail::numeric High>
struct between {
    Low low;
    High high;

    constexpr between(Low lowest, High highest) : low(lowest), high(highest) {}
    std::string describe() const { return detail::concat({"from ", low, " to ", high}); }
    std::string check(detail::numeric auto value) const {
        if (detail::at_most(low, value) && detail::at_most(value, high)) return {};
        return detail::concat({"must be ", describe(), ", found ", +value});
    }
};

/// Allows numbers no smaller than `low`.
template <detail::numeric Low>
struct at_least {
    Low low;

    constexpr explicit at_least(Low lowest) : low(lowest) {}
    std::string describe() const { return detail::concat({"at least ", low}); }
    std::string check(detail::numeric auto value) const {
        if (detail::at_most(low, value)) return {};
        return detail::concat({"must be ", describe(), ", found ", +value});
    }
};

/// Allows only the listed strings or numbers.
template <class Choice, std::size_t Count>
struct one_of {
    std::array<Choice, Count> choices;

    constexpr explicit one_of(std::convertible_to<Choice> auto... allowed)
        : choices{static_cast<Choice>(allowed)...} {}
    std::string describe() const {
        std::string list;
        for (const Choice& choice : choices) detail::append_item(list, {choice});
        return "one of " + list;
    }
    template <class T>
        requires(detail::numeric<Choice> ? detail::numeric<T> : std::convertible_to<T, Choice>)
    std::string check(const T& value) const {
        for (const Choice& choice : choices) {
            if constexpr (detail::numeric<T>) {
                if (detail::at_most(choice, value) && detail::at_most(value, choice)) return {};
            } else if (choice == value)
                return {};
        }
        return detail::concat(
            {"must be ", describe(), ", found ", detail::cite(detail::concat({value}))});
    }
};

template <detail::numeric... All>
one_of(All...) -> one_of<std::common_type_t<All...>, sizeof...(All)>;
template <std::convertible_to<std::string_view>... All>
one_of(All...) -> one_of<std::string_view, sizeof...(All)>;

/// Allows what `test` accepts. `description` completes "must be ...".
template <class Test>
struct satisfies {
    std::string_view description;
    Test test;

    constexpr satisfies(std::string_view allowed, Test accepts)
        : description(allowed), test(accepts) {}
    std::string describe() const { return std::string(description); }
    template <class T>
        requires std::predicate<const Test&, const T&>
    std::string check(const T& value) const {
        return test(value) ? std::string() : "must be " + describe();
    }
};

namespace detail {

/// Whether a rule's `describe()` spells all the data that it holds.
template <class Rule>
inline constexpr bool is_fully_described = false;
template <class Low, class High>
inline constexpr bool is_fully_described<between<Low, High>> = true;
template <class Low>
inline constexpr bool is_fully_described<at_least<Low>> = true;
template <class Choice, std::size_t Count>
inline constexpr bool is_fully_described<one_of<Choice, Count>> = true;
template <class Test>
inline constexpr bool is_fully_described<satisfies<Test>> = std::is_empty_v<Test>;

} // namespace detail

} // namespace stepbind
