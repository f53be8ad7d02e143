// Questions about a schema, answered alike in the compiler and at run time.
#pragma once

#include <stepbind/core/refusal.hpp>
#include <stepbind/types/schema.hpp>

namespace stepbind::detail {

constexpr const schema& without_optional(const schema& type) {
    return type.kind == kind::optional ? without_optional(*type.element) : type;
}

/// Whether `test` holds for `type`, or for what is inside any of the optionals around it.
constexpr bool any_layer(const schema& type, const auto& test) {
    return test(type) || (type.kind == kind::optional && any_layer(*type.element, test));
}

constexpr bool is_time(const schema& type) {
    return type.kind >= kind::date && type.kind <= kind::duration;
}

/// What fits in one cell of a table.
constexpr bool is_scalar(const schema& type) {
    return type.kind >= kind::boolean && type.kind <= kind::duration;
}

/// Whether the built-in formats can make one, if they can fill it.
constexpr bool can_make(const schema& type) { return type.creatable || type.has_own_json; }

/// Whether it is read only as a step asks for it.
constexpr bool is_lazy(const schema& type) {
    return type.kind == kind::partitioned || type.kind == kind::rows;
}

constexpr bool has_element(const schema& type) {
    return type.kind == kind::optional || type.kind == kind::list || type.kind == kind::map ||
           is_lazy(type);
}

/// A vector of structs.
constexpr bool is_table(const schema& type) {
    return type.is_vector && type.element->kind == kind::record && !type.element->members.empty();
}

constexpr bool is_flat_table(const schema& type) {
    if (!is_table(type)) return false;
    for (const member& column : type.element->members)
        if (!is_scalar(without_optional(*column.type))) return false;
    return true;
}

/// The dtype of a tensor or of a vector of numbers; of size 0 for anything else.
constexpr dtype array_dtype(const schema& type) {
    if (type.kind == kind::tensor) return type.number;
    if (!type.is_vector) return {};
    const schema& element = *type.element;
    return element.kind == kind::number || element.number.family == 'c' ? element.number : dtype{};
}

constexpr bool is_array(const schema& type) { return array_dtype(type).size > 0; }

/// Whether a value of this type can be one part of a partitioned value.
constexpr bool is_part(const schema& type) { return type.kind == kind::tensor || is_table(type); }

/// The types that enclose the one being visited, innermost first. It ends a recursive type's walk.
struct ancestry {
    const schema* innermost = nullptr;
    std::size_t depth = 0;
    const ancestry* parent = nullptr;

    constexpr ancestry child(const schema& type) const { return {&type, depth + 1, this}; }
    constexpr bool includes(const schema& type) const {
        return depth > 0 && (same_type(*innermost, type) || parent->includes(type));
    }
};

/// Whether `test` holds for `type` or for any type nested in it, leaving out those that are
/// `closed` with all that they hold.
constexpr bool any_nested_outside(const schema& type, const auto& test, const auto& closed,
                                  const ancestry& above = {}) {
    if (above.includes(type) || closed(type)) return false;
    if (test(type)) return true;
    const ancestry here = above.child(type);
    for (const member& child : type.members)
        if (any_nested_outside(*child.type, test, closed, here)) return true;
    return has_element(type) && any_nested_outside(*type.element, test, closed, here);
}

constexpr bool any_nested(const schema& type, const auto& test) {
    return any_nested_outside(type, test, [](const schema&) { return false; });
}

/// Whether JSON for it could leave a field out.
constexpr bool has_nested_fields(const schema& type) {
    return any_nested(type, [](const schema& nested) {
        return nested.kind == kind::record || nested.has_own_json;
    });
}

/// Whether the whole of a value can be written as JSON.
constexpr bool is_plain(const schema& type) {
    return !any_nested(
        type, [](const schema& nested) { return nested.kind == kind::opaque || is_lazy(nested); });
}

constexpr bool holds_secret(const schema& type) {
    return any_nested(type, [](const schema& nested) { return nested.is_secret; });
}

constexpr bool is_saveable(const schema& type) {
    return !any_nested(type, [](const schema& nested) { return !nested.saveable; });
}

/// Appends the short name that messages use for a type to anything that has `<<`.
constexpr void spell(auto& out, const schema& type) {
    const std::string_view name = unqualified(type.name);
    if (type.kind == kind::tensor)
        out << "tensor<" << names_of(type.number).cpp << ">";
    else if (type.kind == kind::text)
        out << (type.is_secret ? "secret" : "string");
    else if (type.kind == kind::json && !type.has_own_json)
        out << "json";
    else if (type.kind == kind::date)
        out << (type.is_month ? "year_month" : "date");
    else if (type.kind == kind::duration)
        out << "duration";
    else if (is_time(type))
        out << (type.kind == kind::utc_time ? "sys_time" : "local_time");
    else if (type.number.size > 0)
        out << names_of(type.number).cpp;
    else if (type.is_fixed && name.ends_with(']')) {
        spell(out << "array<", *type.element);
        out << ", " << type.length << ">";
    } else if (type.kind == kind::record || !contains(name, '<') ||
               (!has_element(type) && type.members.empty()))
        out << name;
    else {
        out << name.substr(0, name.find('<')) << "<";
        if (type.kind == kind::map) {
            spell(out, *type.key);
            out << ", ";
        }
        if (has_element(type))
            spell(out, type.kind == kind::rows ? *type.element->element : *type.element);
        for (std::size_t i = 0; i < type.members.size(); ++i)
            spell(out << (i > 0 ? ", " : ""), *type.members[i].type);
        if (type.is_fixed) out << ", " << type.length;
        out << ">";
    }
}

constexpr sentence spelled(const schema& type) {
    sentence name;
    spell(name, type);
    return name;
}

/// Whether a default or a literal of type `given` is the right kind of thing for a `wanted`.
/// Its range is checked with its value.
constexpr bool is_right_kind(const schema& given, const schema& wanted) {
    if (same_type(given, wanted)) return true;
    switch (wanted.kind) {
    case kind::json: return is_plain(given);
    case kind::optional:
        return given.kind == kind::nothing ||
               is_right_kind(without_optional(given), *wanted.element);
    case kind::variant:
        for (const member& alternative : wanted.members)
            if (is_right_kind(given, *alternative.type)) return true;
        return false;
    case kind::number:
        return given.kind == kind::number &&
               (given.number.is_integer() || !wanted.number.is_integer());
    case kind::map:
        if (given.kind != kind::map || !is_right_kind(*given.key, *wanted.key)) return false;
        [[fallthrough]];
    case kind::list:
        return given.kind == wanted.kind && is_right_kind(*given.element, *wanted.element);
    default: return given.kind == wanted.kind && (wanted.kind == kind::text || is_time(wanted));
    }
}

constexpr bool has_field(const schema& type, std::string_view name) {
    for (const member& field : type.members)
        if (field.name == name) return true;
    return false;
}

} // namespace stepbind::detail
