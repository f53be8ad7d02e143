// Counting and reaching the fields of a plain aggregate.
//
// PFR reaches them, but its own count instantiates their constructors. That is a hard error for a
// field such as vector<unique_ptr<T>> or optional<Eigen::MatrixXd>, so they are counted here, by
// initialising in parentheses.
#pragma once

#include <boost/pfr/core.hpp>

#include <type_traits>
#include <utility>

namespace stepbind::detail {

/// As many as the PFR of Boost 1.81 can take apart.
inline constexpr std::size_t most_fields = 100;

template <class Aggregate, std::size_t>
struct any_field {
    template <class T>
        requires(!std::is_same_v<T, Aggregate>)
    operator T() const&&;
};

template <class Derived>
struct any_base_of {
    template <class Base>
        requires(std::is_base_of_v<Base, Derived> && !std::is_same_v<Base, Derived>)
    operator Base() const;
};

template <class T, std::size_t... I>
constexpr bool takes_values(std::index_sequence<I...>) {
    return std::is_constructible_v<T, any_field<T, I>...>;
}

/// The most values that initialise a `T`. Too few fail as well, if a field has no default.
template <class T, std::size_t Count = 1>
constexpr std::size_t count_values() {
    if constexpr (Count > most_fields || std::is_empty_v<T>)
        return 0;
    else if constexpr (takes_values<T>(std::make_index_sequence<Count>()) &&
                       !takes_values<T>(std::make_index_sequence<Count + 1>()))
        return Count;
    else
        return count_values<T, Count + 1>();
}

/// Whether the values are all of `T`, and each is a field. `Rest` numbers those after the first.
template <class T, std::size_t... Rest>
constexpr bool values_are_fields(std::index_sequence<Rest...>) {
    // Only braces initialise a C array, so the count stops short at one.
    constexpr bool has_more =
        requires { T(std::declval<any_field<T, 0>>(), std::declval<any_field<T, Rest>>()..., {}); };
    // A field such as std::any takes a base's stand-in too, but also one that converts to nothing.
    constexpr bool has_base = std::is_constructible_v<T, any_base_of<T>, any_field<T, Rest>...> &&
                              !std::is_constructible_v<T, any_base_of<void>, any_field<T, Rest>...>;
    return !has_more && !has_base;
}

template <class T>
concept plain_aggregate =
    std::is_class_v<T> && std::is_aggregate_v<T> &&
    (std::is_empty_v<T> ||
     (count_values<T>() > 0 &&
      values_are_fields<T>(std::make_index_sequence<count_values<T>() - 1>())));

template <std::size_t I, class T>
constexpr auto& aggregate_field(T& object) {
#if BOOST_PFR_USE_CPP26 || BOOST_PFR_USE_CPP26_REFLECTION
    return boost::pfr::get<I>(object); // It needs no count here.
#else
    using count = std::integral_constant<std::size_t, count_values<std::remove_const_t<T>>()>;
    return boost::pfr::detail::sequence_tuple::get<I>(
        boost::pfr::detail::tie_as_tuple(object, count()));
#endif
}

} // namespace stepbind::detail
