// Changing one field of a parameter.
#pragma once

#include <stepbind/runtime/os/posix.hpp>
#include <stepbind/runtime/run/parameters.hpp>
#include <stepbind/runtime/text/suggest.hpp>

namespace stepbind::detail {

struct field_edit {
    std::string path; ///< Names, with dots between them.
    value_address value;
    bool is_bare = false; ///< A flag with no value, which only a bool may be.
};

/// `top`, with the fields that it leaves out taken from `below`.
inline document laid_over(const schema& declared, document top, const document& below) {
    const schema& type = without_optional(declared);
    if (type.has_own_json) add_keys(top, below, below);
    if (type.kind != kind::record || !top.is(document::form::object)) return top;
    for (const member& field : type.members)
        if (top.has(field.name))
            top.at(field.name).assign(laid_over(*field.type, top[field.name], below[field.name]));
    add_keys(top, below, below, 1);
    return top;
}

inline port_argument laid_over(const port_description& port, const port_argument& top,
                               const port_argument& below) {
    if (!below.is_inline() || !has_nested_fields(*port.type)) return top;
    const document both = laid_over(*port.type, given_json(*port.type, top.addresses.at(0)),
                                    given_json(*port.type, below.addresses[0]));
    return port_argument::to(value_address::form::json, to_json(both));
}

/// What a parameter's fields are until a flag changes them.
inline document starting_json(const port_description& port) {
    return defaults_to_value(port) ? *port.fallback : blank_json(without_optional(*port.type));
}

/// For a field with no declared type. The flag's value is read as text if the field holds text now,
/// and otherwise as JSON.
inline document untyped_json(const document& before, const value_address& given) {
    if (given.is == value_address::form::json) return parse_document(given.where);
    try {
        return before.is(document::form::text) ? document(given.where)
                                               : parse_document(given.where);
    } catch (const error&) {
        return given.where;
    }
}

/// The key that `name` stands for in `tree`, and its declared type, which is null in free-form
/// JSON.
inline std::pair<std::string, const schema*> find_child(const schema* type, const document& tree,
                                                        std::string_view name) {
    if (type == nullptr || type->kind == kind::json) {
        for (const document& item : tree.items())
            if (same_name(item.key(), name)) return {item.key(), nullptr};
        return {std::string(name), nullptr};
    }
    if (type->kind == kind::map) return {std::string(name), type->element};
    if (type->kind != kind::record) fail({name_of(*type), " has no fields; give the whole value"});
    name_list names;
    for (const member& field : type->members) {
        if (same_name(field.name, name)) return {std::string(field.name), field.type};
        names.emplace_back(field.name);
    }
    fail({"there is no field ", cite(name), suggest(name, names)});
}

/// A struct gets only the field that is edited, since the rest are filled in later. Anything else
/// that `root` lacks starts from the default.
inline document edited(const port_description& port, document root, const field_edit& edit) {
    const document start = starting_json(port);
    const document* before = &start;
    document* tree = &root;
    const schema* type = port.type;
    if (edit.path.empty() || edit.path.ends_with('.')) fail({"a field's name is missing"});
    for (std::string_view path = edit.path; !path.empty();) {
        if (type != nullptr) type = &without_optional(*type);
        if (!*tree && (type == nullptr || type->kind != kind::record)) tree->assign(*before);
        if (!*tree && type != nullptr && type->has_own_json) tree->assign(blank_json(*type));
        const auto [key, inner] = find_child(type, *tree, take_until(path, '.'));
        if (*tree && !tree->is(document::form::object))
            fail({"what would hold ", cite(key), " is not an object; give the whole value"});
        tree = &tree->at(key);
        before = &(*before)[key];
        type = inner;
    }
    if (!*tree && type == nullptr) tree->assign(*before);
    if (edit.is_bare && !(type != nullptr ? without_optional(*type).kind == kind::boolean
                                          : !*tree || tree->is(document::form::boolean)))
        fail({"it needs a value"});
    tree->assign(type != nullptr ? laid_over(*type, given_json(*type, edit.value), *tree)
                                 : untyped_json(*tree, edit.value));
    return root;
}

/// What `port` is given, or else its default, with one field changed.
inline port_argument with_field(const port_description& port, const port_argument& given,
                                const field_edit& edit) {
    document whole = given.is_given() ? given_json(*port.type, given.addresses[0]) : document();
    try {
        return port_argument::to(value_address::form::json,
                                 to_json(edited(port, std::move(whole), edit)));
    } catch (...) {
        rethrow_at({"field ", cite(edit.path)});
    }
}

} // namespace stepbind::detail
