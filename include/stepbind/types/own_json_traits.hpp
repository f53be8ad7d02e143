// The schema of a type that goes through its own `to_json` and `from_json`.
#pragma once

#include <stepbind/types/json_traits.hpp>
#include <stepbind/types/member_traits.hpp>
#include <stepbind/types/reading_check.hpp>
#include <stepbind/types/scalar_traits.hpp>

namespace stepbind::detail {

template <class T>
concept json_may_hide_fields = uses_own_json<T> && !opaque_type<T> && std::is_class_v<T>;

template <class T>
inline constexpr schema fields_of = [] {
    schema type{.name = qualified_name<T>};
    schema_traits<T>::describe(type);
    return type;
}();

template <class T>
struct own_json_traits : leaf_traits {
    using tree = tree_of<T>;
    static constexpr bool writes = writes_own_json<T, tree>;
    static constexpr bool is_returned = returned_by_serializer<T, tree>;
    static constexpr bool reads =
        is_returned || (reads_own_json<T, tree> && std::is_default_constructible_v<T>);

    static tree write(const T& value) {
        tree written;
        nlohmann::adl_serializer<T>::to_json(written, value);
        return written;
    }

    /// Fills `into`, or makes a new object if that is null.
    static box read(void* into, const tree& given) {
        if constexpr (is_returned) {
            box made(schema_of<T>, new T(nlohmann::adl_serializer<T>::from_json(given)));
            if (into == nullptr) return made;
            schema_of<T>.move_into(into, made.get());
            return {};
        } else {
            box made = into == nullptr ? box(schema_of<T>) : box();
            nlohmann::adl_serializer<T>::from_json(given,
                                                   as<T>(into == nullptr ? made.get() : into));
            return made;
        }
    }

    static box read_checked(void* into, field_rules rules, function_ref<void(void*)> fill) {
        tree given;
        fill(&given);
        box made = read(into, given);
        if constexpr (writes) {
            const auto round_trip = [](const tree& other) {
                return write(as<T>(read(nullptr, other).get()));
            };
            reading_check<tree>(given, write(as<T>(into == nullptr ? made.get() : into)),
                                round_trip, rules)
                .run();
        }
        return made;
    }

    static constexpr void describe(schema& type) {
        json_traits<tree>::describe(type);
        // As text with other names, an enum still fits a flag, a key and a table's cell.
        if constexpr (std::is_enum_v<T> && writes && reads) schema_traits<T>::describe(type);
        if constexpr (json_may_hide_fields<T>) type.by_fields = &fields_of<T>;
        type.has_own_json = true;
        type.saveable = writes;
        type.fillable = reads;
        type.json.set = [](void* node, const json_node& value) {
            json_traits<tree>::set(node, value);
            // As nlohmann_json's own parser has it, which `from_json` may rely on.
            if (value.is == json_node::form::integer && value.integer >= 0)
                as<tree>(node) = static_cast<std::uint64_t>(value.integer);
        };
        if constexpr (writes)
            type.json.to_tree = [](const void* object, function_ref<void(const void*)> use) {
                const tree written = write(as<T>(object));
                use(&written);
            };
        if constexpr (reads) type.json.from_tree = read_checked;
    }
};

} // namespace stepbind::detail
