// Lists of types, and telling which template a type comes from.
#pragma once

#include <cstddef>
#include <tuple>
#include <utility>

namespace stepbind::detail {

template <class... Types>
struct type_list {
    static constexpr std::size_t size = sizeof...(Types);
    template <std::size_t I>
    using at = std::tuple_element_t<I, std::tuple<Types...>>;
};

template <class T, template <class...> class Template>
inline constexpr bool is_instance = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool is_instance<Template<Arguments...>, Template> = true;

template <class T>
concept tuple_or_pair = is_instance<T, std::tuple> || is_instance<T, std::pair>;

} // namespace stepbind::detail
