// One view of a struct's named fields, whether Hana, the compiler or a list gives them.
#pragma once

#include <stepbind/types/aggregates.hpp>
#include <stepbind/types/listed_fields.hpp>
#include <stepbind/types/spelling.hpp>

#include <boost/hana/accessors.hpp>
#include <boost/hana/at.hpp>
#include <boost/hana/concept/struct.hpp>
#include <boost/hana/first.hpp>
#include <boost/hana/length.hpp>
#include <boost/hana/second.hpp>

#include <array>
#include <memory>
#include <type_traits>
#include <utility>

namespace stepbind::detail {

namespace hana = boost::hana;

template <class T>
concept hana_struct = hana::Struct<T>::value;

template <class T>
concept has_fields = hana_struct<T> || plain_aggregate<T> || requires { listed_fields<T>::names; };

template <has_fields T>
constexpr std::size_t count_fields() {
    if constexpr (hana_struct<T>)
        return decltype(hana::length(hana::accessors<T>()))::value;
    else if constexpr (plain_aggregate<T>)
        return aggregate_size<T>;
    else
        return listed_fields<T>::names.size();
}

template <has_fields T>
inline constexpr std::size_t field_count = count_fields<T>();

template <std::size_t I, class T>
constexpr auto& field_at(T& object) {
    using plain = std::remove_const_t<T>;
    if constexpr (hana_struct<plain>)
        return hana::second(hana::at_c<I>(hana::accessors<plain>()))(object);
    else if constexpr (plain_aggregate<plain>)
        return aggregate_field<I>(object);
    else
        return object.*hana::at_c<I>(listed_fields<plain>::pointers);
}

template <class T, std::size_t I>
using field_type = std::remove_reference_t<decltype(field_at<I>(std::declval<T&>()))>;

template <class T, std::size_t I>
constexpr std::string_view field_name() {
    if constexpr (hana_struct<T>)
        return std::remove_cvref_t<decltype(hana::first(
            hana::at_c<I>(hana::accessors<T>())))>::c_str();
    else if constexpr (plain_aggregate<T>)
        return last_identifier(spell_values<std::addressof(field_at<I>(specimen<T>.object))>());
    else
        return listed_fields<T>::names[I];
}

template <has_fields T>
inline constexpr auto field_names = []<std::size_t... I>(std::index_sequence<I...>) {
    return std::array<std::string_view, sizeof...(I)>{field_name<T, I>()...};
}(std::make_index_sequence<field_count<T>>());

/// The position of the field called `name`, or the number of fields if there is none.
template <has_fields T>
constexpr std::size_t find_field(std::string_view name) {
    std::size_t i = 0;
    while (i < field_count<T> && field_names<T>[i] != name) ++i;
    return i;
}

} // namespace stepbind::detail
