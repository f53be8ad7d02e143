// nlohmann::json as the type of a port or a field, for JSON of no fixed shape.
#pragma once

#include <stepbind/runtime/formats/document.hpp>
#include <stepbind/types/schema_of.hpp>

#include <nlohmann/json.hpp>

namespace stepbind::detail {

template <class Json>
void send_json_value(const Json& value, events& out, std::size_t depth = 1) {
    check_nesting(depth);
    if (value.is_structured()) {
        value.is_array() ? out.begin_list() : out.begin_object();
        for (auto item = value.begin(); item != value.end(); ++item) {
            if (value.is_object()) out.on_key(item.key());
            send_json_value(*item, out, depth + 1);
        }
        value.is_array() ? out.end_list() : out.end_object();
    } else if (value.is_null())
        out.on_null();
    else if (value.is_boolean())
        out.on_boolean(value.template get<bool>());
    else if (value.is_number_unsigned())
        out.on_number(number::of(value.template get<std::uint64_t>()));
    else if (value.is_number_integer())
        out.on_number(number::of(value.template get<std::int64_t>()));
    else if (value.is_number())
        out.on_number_beside_text(number::of(value.template get<double>()));
    else
        out.on_text(value.template get_ref<const std::string&>());
}

template <class Json>
Json to_json_value(const document& tree) {
    using form = document::form;
    if (tree.is(form::boolean)) return tree.text() == "true";
    if (tree.is(form::text)) return tree.text();
    if (tree.is(form::number)) {
        if (std::int64_t whole = 0; parse_all(tree.text(), whole)) return whole;
        if (std::uint64_t large = 0; parse_all(tree.text(), large)) return large;
        double real = 0;
        store_number(parse_number(tree.text()).value_or(number()), dtype_of<double>, &real);
        return real;
    }
    Json value = tree.is(form::list)     ? Json::array()
                 : tree.is(form::object) ? Json::object()
                                         : Json();
    for (const document& item : tree.items()) {
        if (tree.is(form::list))
            value.push_back(to_json_value<Json>(item));
        else if (!value.emplace(item.key(), to_json_value<Json>(item)).second)
            fail({"the key ", cite(item.key()), " is there twice"});
    }
    return value;
}

template <class Json>
struct json_traits : leaf_traits {
    static constexpr void describe(schema& type) {
        type.kind = kind::json;
        type.send_json = [](const void* object, events& out) {
            send_json_value(as<Json>(object), out);
        };
        type.set_json = [](void* object, const document& tree) {
            as<Json>(object) = to_json_value<Json>(tree);
        };
    }
};

template <>
struct schema_traits<nlohmann::json> : json_traits<nlohmann::json> {};
template <>
struct schema_traits<nlohmann::ordered_json> : json_traits<nlohmann::ordered_json> {};

} // namespace stepbind::detail
