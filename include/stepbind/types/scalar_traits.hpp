// The schemas of numbers, text and enums.
#pragma once

#include <stepbind/types/schema_traits.hpp>

#include <variant>

namespace stepbind::detail {

template <class T>
    requires std::is_same_v<T, std::monostate> || std::is_same_v<T, std::nullopt_t>
struct schema_traits<T> : leaf_traits {
    static constexpr void describe(schema& type) { type.kind = kind::nothing; }
};

template <real_number T>
struct schema_traits<T> : leaf_traits {
    static constexpr void describe(schema& type) {
        type.kind = std::is_same_v<T, bool> ? kind::boolean : kind::number;
        type.number = dtype_of<T>;
    }
};

template <>
struct schema_traits<std::byte> : schema_traits<unsigned char> {};

template <class T>
concept path_like = requires(const T path) { path.lexically_normal().native(); };

template <class T>
concept text_like = std::is_same_v<T, std::string> || std::is_same_v<T, std::string_view> ||
                    std::is_same_v<T, const char*> || path_like<T>;

template <text_like T>
struct schema_traits<T> : leaf_traits {
    static constexpr void describe(schema& type) {
        type.kind = kind::text;
        type.is_path = path_like<T>;
        type.get_text = [](const void* object) -> std::string_view {
            if constexpr (path_like<T>)
                return as<T>(object).native();
            else if constexpr (std::is_pointer_v<T>)
                return as<T>(object) != nullptr ? as<T>(object) : "";
            else
                return as<T>(object);
        };
        if constexpr (std::is_trivially_copyable_v<T>)
            type.fillable = false;
        else
            type.set_text = [](void* object, std::string_view text) { as<T>(object) = text; };
    }
};

template <class T>
    requires std::is_enum_v<T>
struct schema_traits<T> : leaf_traits {
    static constexpr void describe(schema& type) {
        type.kind = kind::enumeration;
        type.enumerators = enumerators_of<T>;
        type.may_have_more = searched_in_part<T>;
        type.get_count = [](const void* object) {
            return static_cast<std::int64_t>(as<T>(object));
        };
        type.set_count = [](void* object, std::int64_t value) {
            as<T>(object) = static_cast<T>(value);
        };
    }
};

} // namespace stepbind::detail
