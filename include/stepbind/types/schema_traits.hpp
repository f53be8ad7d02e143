// How a C++ type gets its schema. Include schema_of.hpp, which has the traits of every family.
//
// A `schema_traits<T>` says what is inside a `T`: `nested` lists the types, and `describe` fills in
// the schema. Families are recognised by their members where that spares a slow standard header,
// which also admits look-alikes from other libraries.
#pragma once

#include <stepbind/core/names.hpp>
#include <stepbind/core/type_list.hpp>
#include <stepbind/types/advice.hpp>
#include <stepbind/types/own_json.hpp>
#include <stepbind/types/rules.hpp>
#include <stepbind/types/schema.hpp>
#include <stepbind/types/type_codec.hpp>

#include <new>
#include <optional>

namespace stepbind::detail {

struct leaf_traits {
    using nested = type_list<>;
};

template <class T>
struct schema_traits : leaf_traits {
    static constexpr bool is_opaque = true;
    static constexpr void describe(schema& type) { type.advice = advice_for<T>(); }
};

/// The runtime makes schemas of standard and stepbind types before it can see a user's
/// specialisations.
template <class T>
concept library_type =
    qualified_name<T>.starts_with("std::") || qualified_name<T>.starts_with("stepbind::");

template <class T>
concept opaque_type = requires { schema_traits<T>::is_opaque; };

/// A type uses its own `to_json` if it says so, or if nothing else describes it.
template <class T>
concept uses_own_json =
    (!library_type<T> || opaque_type<T>) && has_own_json<T> &&
    (std::is_base_of_v<own_json_choice, codec<T>> || (opaque_type<T> && !has_format<codec<T>>)) &&
    requires { sizeof(tree_of<T>); };

/// Its stored files may be by its fields, and its author may rely on `to_json`. So neither is safe.
template <class T>
concept has_unchosen_json = !library_type<T> && !opaque_type<T> && has_own_json<T> &&
                            !std::is_base_of_v<general_codec, codec<T>>;

template <class T>
struct own_json_traits;

template <class T>
using traits_of = std::conditional_t<uses_own_json<T>, own_json_traits<T>, schema_traits<T>>;

template <class T>
T& as(void* object) {
    return *static_cast<T*>(object);
}
template <class T>
const T& as(const void* object) {
    return *static_cast<const T*>(object);
}

/// Moves the object out of a box that holds a `T`.
template <class T>
T unbox(const box& value) {
    return std::move(as<T>(value.get()));
}

template <class T>
struct lifetime {
    static void* create() { return new T(); }
    static void destroy(void* object) { delete static_cast<T*>(object); }
    // Not by assignment: a view such as Eigen::Map, and whatever holds one, claims to be assignable
    // and fails to compile once that is tried.
    static void move_into(void* target, void* source) {
        as<T>(target).~T();
        try {
            ::new (target) T(std::move(as<T>(source)));
        } catch (...) {
            ::new (target) T();
            throw;
        }
    }
};

template <class Element, std::size_t Length>
struct lifetime<Element[Length]> {
    static void* create() { return new Element[Length](); }
    static void destroy(void* object) { delete[] static_cast<Element*>(object); }
};

template <class T>
constexpr schema make_schema() {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): a pointer with a codec has a schema too.
    schema type{.name = qualified_name<T>, .size = sizeof(T), .fillable = true};
    type.has_unchosen_json = has_unchosen_json<T>;
    type.destroy = lifetime<T>::destroy;
    constexpr bool owns_content = !is_instance<T, std::initializer_list>;
    if constexpr (owns_content && std::is_default_constructible_v<T>) {
        type.creatable = true;
        type.create = lifetime<T>::create;
    }
    if constexpr (owns_content && std::is_move_constructible_v<T> &&
                  std::is_default_constructible_v<T>)
        type.move_into = lifetime<T>::move_into;
    traits_of<T>::describe(type);
    if constexpr (rule_for<rule<T>, T>) {
        type.describe_rule = [] { return std::string(rule<T>().describe()); };
        type.check_rule = [](const void* object) {
            return std::string(rule<T>().check(as<T>(object)));
        };
    }
    return type;
}

template <class T>
inline constexpr schema schema_of = make_schema<T>();

template <class T>
value_ref ref_to(const T& object) {
    return {&schema_of<T>, &object};
}

} // namespace stepbind::detail
