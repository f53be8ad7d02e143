// Finding the `to_json` and `from_json` that a type's author wrote for nlohmann_json.
//
// nlohmann_json has conversions of its own for enums and for whatever can be iterated, and they
// lose data. Those do not count.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <concepts>
#include <type_traits>

namespace stepbind::detail {
namespace own_json_lookup {

// Only a function that was written for the very type is a better match than these.
template <class Json, class T>
void to_json(Json&, const T&) = delete;
template <class Json, class T>
void from_json(const Json&, T&) = delete;

template <class T, class Json>
concept writes = requires(Json& tree, const T& value) { to_json(tree, value); };
template <class T, class Json>
concept reads = requires(const Json& tree, T& value) { from_json(tree, value); };

} // namespace own_json_lookup

/// Only the unspecialised serializer takes a value of any other type.
template <class T, class Json>
concept has_own_serializer =
    requires { sizeof(nlohmann::adl_serializer<T>); } && !requires(Json& tree) {
        nlohmann::adl_serializer<T>::template to_json<Json, bool>(tree, true);
    };

template <class T, class Json>
concept returned_by_serializer = has_own_serializer<T, Json> && requires(const Json& tree) {
    { nlohmann::adl_serializer<T>::from_json(tree) } -> std::same_as<T>;
};

template <class T, class Json>
concept writes_own_json = own_json_lookup::writes<T, Json> ||
                          (has_own_serializer<T, Json> && requires(Json& tree, const T& value) {
                              nlohmann::adl_serializer<T>::to_json(tree, value);
                          });

template <class T, class Json>
concept reads_own_json = own_json_lookup::reads<T, Json> || returned_by_serializer<T, Json> ||
                         (has_own_serializer<T, Json> && requires(const Json& tree, T& value) {
                             nlohmann::adl_serializer<T>::from_json(tree, value);
                         });

template <class T, class Json>
concept converts_with = writes_own_json<T, Json> || reads_own_json<T, Json>;

template <class T>
inline constexpr bool has_own_json = [] {
    if constexpr (std::is_class_v<T> || std::is_enum_v<T> || std::is_union_v<T>)
        return converts_with<T, nlohmann::json> || converts_with<T, nlohmann::ordered_json>;
    else
        return false;
}();

/// The kind of tree that a type's functions take.
template <class T>
using tree_of =
    std::conditional_t<converts_with<T, nlohmann::json>, nlohmann::json, nlohmann::ordered_json>;

} // namespace stepbind::detail
