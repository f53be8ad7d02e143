// Counting and reaching the fields of a plain aggregate.
//
// Boost.PFR does this too, but it stops the compiler at a C array, a bit-field, or a field such as
// vector<unique_ptr<T>>. Here such a struct either works or is simply no plain aggregate, so that
// a codec can still save it.
#pragma once

#include <stepbind/types/field_packs.hpp>

#include <boost/hana/at.hpp>

#include <type_traits>
#include <utility>

namespace stepbind::detail {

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

/// Converts only to a field that would spoil the count: one that `{}` cannot initialise, or a
/// union.
struct any_awkward_field {
    template <class T>
        requires std::is_union_v<T> || (!requires(void (*take)(T)) { take({}); })
    operator T() const;
};

template <class T, std::size_t... I>
constexpr bool takes_values(std::index_sequence<I...>) {
    return std::is_constructible_v<T, any_field<T, I>...>;
}

/// The most values that initialise a `T`. Too few fail as well, if a field has no default.
template <class T, std::size_t Count = 1>
constexpr std::size_t count_values() {
    if constexpr (Count > most_fields)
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
constexpr std::size_t count_beside_arrays() {
    if constexpr (requires { T{any_base_of<T>()}; })
        return 0;
    else
        return count_braces<T>(any_awkward_field());
}

template <class T>
concept counted_by_values = (count_values<T>() > 0) &&
                            values_are_fields<T>(std::make_index_sequence<count_values<T>() - 1>());

template <class T>
constexpr std::size_t count_aggregate() {
    if constexpr (std::is_empty_v<T>)
        return 0;
    else if constexpr (counted_by_values<T>)
        return count_values<T>();
    else
        return count_beside_arrays<T>();
}

/// The number of an aggregate's fields; 0 if it has none, or they cannot be told.
template <class T>
inline constexpr std::size_t aggregate_size = count_aggregate<T>();

template <class T>
constexpr auto point_to_fields(T& object) {
    constexpr std::size_t count = aggregate_size<std::remove_const_t<T>>;
    return detail::point_to_fields(object, std::integral_constant<std::size_t, count>());
}

template <std::size_t I, class T>
constexpr auto& aggregate_field(T& object) {
    auto& field =
        *boost::hana::at_c<I>(detail::point_to_fields(const_cast<std::remove_const_t<T>&>(object)));
    if constexpr (std::is_const_v<T>)
        return std::as_const(field);
    else
        return field;
}

/// Gives the fields of a `T` constant addresses without constructing one.
template <class T>
union unconstructed {
    char nothing{};
    T object;
    constexpr unconstructed() {}
    constexpr ~unconstructed() {}
};

template <class T>
inline constexpr unconstructed<T> specimen;

/// Rejects a struct with a reference field. Its target is outside the specimen, so its address is
/// not a constant.
template <class T, std::size_t... I>
auto require_own_fields(std::index_sequence<I...>) -> std::void_t<
    std::integral_constant<decltype(std::addressof(aggregate_field<I>(specimen<T>.object))),
                           std::addressof(aggregate_field<I>(specimen<T>.object))>...>;

template <class T>
concept plain_aggregate =
    std::is_class_v<T> && std::is_aggregate_v<T> &&
    (std::is_empty_v<T> ||
     (aggregate_size<T> > 0 &&
      !std::is_void_v<decltype(detail::point_to_fields(std::declval<T&>()))> &&
      (std::is_move_assignable_v<T> ||
       requires { require_own_fields<T>(std::make_index_sequence<aggregate_size<T>>()); })));

} // namespace stepbind::detail
