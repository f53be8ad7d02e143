// The schemas of types with a fixed set of members: tuples, variants and structs.
#pragma once

#include <stepbind/types/fields.hpp>
#include <stepbind/types/schema_traits.hpp>

#include <variant>

namespace stepbind::detail {

template <class T>
inline constexpr auto members_of = []<std::size_t... I>(std::index_sequence<I...>) {
    return std::array<member, sizeof...(I)>{member{
        schema_traits<T>::name(I), &schema_of<typename schema_traits<T>::nested::template at<I>>,
        &schema_traits<T>::template reach<I>}...};
}(std::make_index_sequence<schema_traits<T>::nested::size>());

template <class T, kind Kind, class... Members>
struct members_traits {
    using nested = type_list<std::remove_cv_t<Members>...>;
    static constexpr std::string_view name(std::size_t) { return {}; }
    static constexpr void describe(schema& type) {
        type.kind = Kind;
        type.members = members_of<T>;
        type.fillable = !(std::is_const_v<Members> || ...);
    }
};

template <template <class...> class Tuple, class... Elements>
    requires tuple_or_pair<Tuple<Elements...>> && (!std::is_reference_v<Elements> && ...)
struct schema_traits<Tuple<Elements...>>
    : members_traits<Tuple<Elements...>, kind::tuple, Elements...> {
    template <std::size_t I>
    static void* reach(void* parent) {
        return const_cast<void*>(
            static_cast<const void*>(&std::get<I>(as<Tuple<Elements...>>(parent))));
    }
};

template <complex_number T>
struct schema_traits<T>
    : members_traits<T, kind::tuple, typename T::value_type, typename T::value_type> {
    template <std::size_t I>
    static void* reach(void* parent) {
        return static_cast<typename T::value_type*>(parent) + I;
    }
    static constexpr void describe(schema& type) {
        schema_traits::members_traits::describe(type);
        type.number = dtype_of<T>;
    }
};

template <class... Alternatives>
    requires(std::is_default_constructible_v<Alternatives> && ...)
struct schema_traits<std::variant<Alternatives...>>
    : members_traits<std::variant<Alternatives...>, kind::variant, Alternatives...> {
    using variant = std::variant<Alternatives...>;
    template <std::size_t I>
    static void* reach(void* parent) {
        return &as<variant>(parent).template emplace<I>();
    }
    static constexpr void describe(schema& type) {
        schema_traits::members_traits::describe(type);
        type.count = [](const void* object) { return as<variant>(object).index(); };
        type.each = [](const void* object, element_visitor visit) {
            std::visit([&](const auto& held) { visit(nullptr, &held); }, as<variant>(object));
        };
    }
};

template <class T>
concept iterable = requires(const T range) {
    typename T::value_type;
    range.begin() != range.end();
};

template <class T>
concept record_like = std::is_class_v<T> && !iterable<T> && !std::is_same_v<T, std::monostate> &&
                      !std::is_same_v<T, std::nullopt_t> && has_fields<T>;

template <class T, std::size_t... I>
members_traits<T, kind::record, field_type<T, I>...> record_traits(std::index_sequence<I...>);

template <class Pointers>
inline constexpr bool point_to_const = false;
template <class... Fields>
inline constexpr bool point_to_const<hana::basic_tuple<const Fields*...>> = true;

template <class T>
concept const_throughout =
    plain_aggregate<T> &&
    (std::is_empty_v<T> ||
     point_to_const<decltype(detail::point_to_fields(std::declval<const T&>()))>);

template <record_like T>
struct schema_traits<T> : decltype(record_traits<T>(std::make_index_sequence<field_count<T>>())) {
    static constexpr std::string_view name(std::size_t i) { return field_names<T>[i]; }
    template <std::size_t I>
    static void* reach(void* parent) {
        return const_cast<void*>(static_cast<const void*>(&field_at<I>(as<T>(parent))));
    }
    static constexpr void describe(schema& type) {
        schema_traits::members_traits::describe(type);
        type.has_mutable_state = !const_throughout<T>;
        type.may_have_more = !plain_aggregate<T>;
    }
};

} // namespace stepbind::detail
