// nlohmann::json as the type of a port or a field, for JSON of no fixed shape.
//
// Only its declaration is included. A file that uses the type has the definition already.
#pragma once

#include <stepbind/types/schema_traits.hpp>

#include <nlohmann/json_fwd.hpp>

namespace stepbind::detail {

template <class Json>
struct json_traits : leaf_traits {
    using form = json_node::form;

    static json_node get(const void* object) {
        const Json& value = as<Json>(object);
        if (value.is_null()) return {};
        if (value.is_structured()) return {value.is_array() ? form::list : form::object};
        if (value.is_boolean()) return {.is = form::boolean, .boolean = value.template get<bool>()};
        if (value.is_number_unsigned())
            return {.is = form::natural, .natural = value.template get<std::uint64_t>()};
        if (value.is_number_integer())
            return {.is = form::integer, .integer = value.template get<std::int64_t>()};
        if (value.is_number()) return {.is = form::real, .real = value.template get<double>()};
        return {.is = form::text, .text = value.template get_ref<const std::string&>()};
    }

    static Json from(const json_node& node) {
        switch (node.is) {
        case form::boolean: return node.boolean;
        case form::integer: return node.integer;
        case form::natural: return node.natural;
        case form::real: return node.real;
        case form::text: return std::string(node.text);
        case form::list: return Json::array();
        case form::object: return Json::object();
        default: return nullptr;
        }
    }
    static void set(void* object, const json_node& node) { as<Json>(object) = from(node); }

    static void each(const void* object, json_access::child_visitor visit) {
        const Json& parent = as<Json>(object);
        for (auto child = parent.begin(); child != parent.end(); ++child)
            visit(parent.is_object() ? std::string_view(child.key()) : std::string_view(), &*child);
    }

    static void* add(void* object, const std::string& key) {
        Json& parent = as<Json>(object);
        if (parent.is_array()) return &parent.emplace_back();
        const auto [child, is_new] = parent.emplace(key, nullptr);
        return is_new ? &*child : nullptr;
    }

    static constexpr void describe(schema& type) {
        type.kind = kind::json;
        type.json = {get, set, each, add};
    }
};

template <>
struct schema_traits<nlohmann::json> : json_traits<nlohmann::json> {};
template <>
struct schema_traits<nlohmann::ordered_json> : json_traits<nlohmann::ordered_json> {};

} // namespace stepbind::detail
