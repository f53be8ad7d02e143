// Which format a type is saved in, which it loads from, and which types have none. The compiler's
// checks and the run-time code ask the same functions.
#pragma once

#include <stepbind/step/codec_table.hpp>
#include <stepbind/step/format_outlines.hpp>

namespace stepbind::detail {

enum class direction { save, load };

constexpr bool serves(const codec_entry& entry, const schema& type, direction way) {
    return same_type(*entry.type, type) && (way == direction::save ? entry.saves : entry.loads);
}

constexpr bool has_codec(const schema& type, codec_entries codecs, direction way) {
    for (const codec_entry& entry : codecs)
        if (serves(entry, type, way)) return true;
    return false;
}

/// Whether a nested value is a file of its own, which makes the whole value a bundle.
constexpr bool is_attached(const schema& type, codec_entries codecs, direction way) {
    for (const codec_entry& entry : codecs)
        if (serves(entry, type, way) && !entry.general) return true;
    return type.kind == kind::tensor || is_lazy(type);
}

/// The format that `type` is saved in; empty if each value has its own, as a file does.
constexpr std::string_view saved_format(const schema& type, codec_entries codecs) {
    for (const codec_entry& entry : codecs)
        if (serves(entry, type, direction::save)) return entry.format;
    if (type.kind == kind::optional || type.kind == kind::rows)
        return saved_format(*type.element, codecs);
    if (type.kind == kind::partitioned) return "parts";
    if (any_nested(type, [&](const schema& nested) {
            return !same_type(nested, type) && is_attached(nested, codecs, direction::save);
        }))
        return "bundle";
    return is_array(type) ? "npy" : "json";
}

/// Whether `type` loads from `format`, through its codecs or one of the `built_in` formats.
constexpr bool can_load(const schema& type, codec_entries codecs, std::string_view format,
                        std::span<const format_outline> built_in = wire_formats) {
    for (const codec_entry& entry : codecs)
        if (serves(entry, type, direction::load) && entry.lists(format)) return true;
    if (type.kind == kind::optional || type.kind == kind::rows)
        return can_load(*type.element, codecs, format, built_in);
    for (const format_outline& outline : built_in)
        if (outline.has(format)) return outline.fills(type);
    return false;
}

constexpr std::string_view advice_on(const schema& type, direction way) {
    if (type.kind == kind::opaque) return type.advice;
    if (type.has_own_json && way == direction::save) return "give it a to_json";
    if (type.has_own_json)
        return type.creatable
                   ? "give it a from_json"
                   : "give it a default constructor and a from_json, or an adl_serializer "
                     "whose from_json returns it";
    if (type.kind == kind::record)
        return "give it a default constructor and no const fields, or specialise sb::codec for it";
    return "specialise sb::codec for it, or add one with .via or .with";
}

/// Says which type in `type` would go by its fields, though it has a `to_json`; empty if none.
constexpr sentence find_unchosen_json(const schema& type, codec_entries codecs = {},
                                      direction way = direction::save) {
    const schema* found = nullptr;
    const auto is_unchosen = [&](const schema& nested) {
        found = nested.kind == kind::map ? nested.key : &nested;
        return found->has_unchosen_json;
    };
    const auto has_own_codec = [&](const schema& nested) {
        return has_codec(nested, codecs, way) && is_attached(nested, codecs, way);
    };
    if (!any_nested_outside(type, is_unchosen, has_own_codec)) return {};
    const sentence name = spelled(*found);
    return sentence() << "holds " << name.view() << ", whose own to_json or from_json would be "
                      << "ignored; write template <> struct sb::codec<" << name.view()
                      << "> : sb::nlohmann_json {}; to use them, or : sb::json {}; for its "
                      << (found->kind == kind::enumeration ? "names" : "fields");
}

template <class T, direction Way>
inline constexpr sentence json_verdict = [] {
    const sentence why = find_unchosen_json(schema_of<T>, codec_table<T>, Way);
    return why.empty() ? why : sentence() << "stepbind: the value " << why.view();
}();

/// The codecs of a value that is no port's, such as one that a codec hands on.
template <class T, direction Way>
constexpr codec_entries checked_codecs() {
    return accepted<json_verdict<T, Way>>::value ? codec_entries(codec_table<T>) : codec_entries();
}

/// Says which type in `type`, at which field, has no codec; empty if all have one.
constexpr sentence find_missing_codec(const schema& type, codec_entries codecs, direction way,
                                      const sentence& field = {}, const ancestry& above = {}) {
    if (above.includes(type)) return {};
    for (const codec_entry& entry : codecs)
        if (same_type(*entry.type, type) && entry.wants_own_json && !type.has_own_json)
            return sentence()
                   << "has sb::nlohmann_json for " << spelled(type).view()
                   << ", which is not a struct, class or enum with a to_json or from_json "
                      "of its own; declare those first, or use sb::json";
    // The general codecs do only what the built-in formats would, so they are checked alike.
    for (const codec_entry& entry : codecs)
        if (serves(entry, type, way) && !entry.general) return {};
    const bool unfillable =
        way == direction::load ? !(type.fillable && can_make(type)) : !type.saveable;
    // A type that cannot be moved is loaded through its pointer, so the codec belongs on that.
    const bool hides_opaque = type.kind == kind::optional && type.element->kind == kind::opaque &&
                              !type.may_be_absent && !has_codec(*type.element, codecs, way);
    if (type.kind == kind::partitioned && !is_part(*type.element))
        return sentence() << "has parts of type " << spelled(*type.element).view()
                          << "; a part is an sb::tensor or a vector of structs";
    if (type.kind == kind::rows && !is_table(*type.element))
        return sentence() << "has rows of type " << spelled(*type.element->element).view()
                          << "; a row is a struct with fields";
    if (type.kind == kind::opaque || unfillable || hides_opaque) {
        sentence why;
        for (const codec_entry& entry : codecs)
            if (same_type(*entry.type, type) && !entry.general)
                return why << "has a codec for " << spelled(type).view() << " with no const "
                           << (way == direction::save ? "save that takes" : "load that returns")
                           << " exactly that type";
        why << "has no codec to " << (way == direction::save ? "save " : "load ")
            << spelled(type).view();
        if (!field.empty()) why << " in the field `" << field.view() << "`";
        return why << "; " << advice_on(type, way);
    }
    for (const member& child : type.members) {
        sentence path = field;
        path << (field.empty() || child.name.empty() ? "" : ".") << child.name;
        if (const sentence why =
                find_missing_codec(*child.type, codecs, way, path, above.child(type));
            !why.empty())
            return why;
    }
    return has_element(type)
               ? find_missing_codec(*type.element, codecs, way, field, above.child(type))
               : sentence();
}

} // namespace stepbind::detail
