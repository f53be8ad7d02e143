// Free-form JSON, such as nlohmann::json, to events and from a document.
#pragma once

#include <stepbind/runtime/formats/document.hpp>
#include <stepbind/runtime/formats/record_keys.hpp>
#include <stepbind/types/schema_traits.hpp>

namespace stepbind::detail {

inline void send_free_json(const json_access& json, const void* object, events& out,
                           std::size_t depth = 1) {
    using form = json_node::form;
    check_nesting(depth);
    const json_node node = json.get(object);
    switch (node.is) {
    case form::null: return out.on_null();
    case form::boolean: return out.on_boolean(node.boolean);
    case form::integer: return out.on_number(number::of(node.integer));
    case form::natural: return out.on_number(number::of(node.natural));
    case form::real: return out.on_number_beside_text(number::of(node.real));
    case form::text: return out.on_text(node.text);
    case form::list:
    case form::object:
        node.is == form::list ? out.begin_list() : out.begin_object();
        json.each(object, [&](std::string_view key, const void* child) {
            if (node.is == form::object) out.on_key(key);
            send_free_json(json, child, out, depth + 1);
        });
        return node.is == form::list ? out.end_list() : out.end_object();
    }
}

inline json_node node_of(const document& tree) {
    using form = json_node::form;
    if (!tree) return {};
    if (tree.is(document::form::list)) return {form::list};
    if (tree.is(document::form::object)) return {form::object};
    if (tree.is(document::form::boolean))
        return {.is = form::boolean, .boolean = tree.text() == "true"};
    if (tree.is(document::form::text)) return {.is = form::text, .text = tree.text()};
    if (json_node node{form::integer}; parse_all(tree.text(), node.integer)) return node;
    if (json_node node{form::natural}; parse_all(tree.text(), node.natural)) return node;
    json_node node{form::real};
    store_number(parse_number(tree.text()).value_or(number()), dtype_of<double>, &node.real);
    return node;
}

inline void fill_free_json(const json_access& json, void* object, const document& tree) {
    json.set(object, node_of(tree));
    for (const document& item : tree.items()) {
        void* const child = json.add(object, item.key());
        if (child == nullptr) fail({"the key ", cite(item.key()), " is there twice"});
        fill_free_json(json, child, item);
    }
}

/// For a tree, or a type with its own `to_json`.
inline void send_json_value(value_ref value, events& out) {
    const json_access& json = value.type->json;
    if (!value.type->has_own_json) return send_free_json(json, value.object, out);
    if (!value.type->saveable) fail({name_of(*value.type), " has no to_json"});
    json.to_tree(value.object, [&](const void* tree) { send_free_json(json, tree, out); });
}

/// Fills `into` through its type's own `from_json`. If `into` is null, returns a new object.
inline box read_own_json(const schema& type, void* into, const document& tree, field_rules from) {
    return type.json.from_tree(into, from,
                               [&](void* root) { fill_free_json(type.json, root, tree); });
}

/// Lets one of the runtime's structs have a field of free-form JSON.
template <>
struct schema_traits<document> : leaf_traits {
    static document from(const json_node& node) {
        switch (node.is) {
        case json_node::form::boolean: return node.boolean;
        case json_node::form::integer: return node.integer;
        case json_node::form::natural: return node.natural;
        case json_node::form::real: return node.real;
        case json_node::form::text: return node.text;
        case json_node::form::list: return document::form::list;
        case json_node::form::object: return document::form::object;
        default: return {};
        }
    }
    static constexpr void describe(schema& type) {
        type.kind = kind::json;
        type.json.get = [](const void* node) { return node_of(as<document>(node)); };
        type.json.set = [](void* node, const json_node& value) {
            as<document>(node).assign(from(value));
        };
        type.json.each = [](const void* parent, json_access::child_visitor visit) {
            for (const document& child : as<document>(parent).items()) visit(child.key(), &child);
        };
        type.json.add = [](void* erased, const std::string& key) -> void* {
            auto& parent = as<document>(erased);
            return parent.is(document::form::list) ? &parent.push({}) : &parent.add(key, {});
        };
    }
};

} // namespace stepbind::detail
