// Single values to and from text. JSON, CSV, pickles and flags share these.
#pragma once

#include <stepbind/runtime/text/enum_names.hpp>
#include <stepbind/runtime/text/time_text.hpp>

namespace stepbind::detail {

/// An object to be filled.
struct slot {
    const schema* type = nullptr;
    void* object = nullptr;

    /// Gives each optional around it a value, and returns the innermost.
    slot engaged() const {
        return type->kind == kind::optional ? slot{type->element, type->emplace(object)}.engaged()
                                            : *this;
    }
};

/// What a value of this type looks like, in a message's words.
inline std::string expected_form(const schema& type) {
    switch (type.kind) {
    case kind::nothing: return "null";
    case kind::boolean: return "true or false";
    case kind::number: return describe_number(type.number);
    case kind::text: return "text";
    case kind::enumeration: return one_of_names(type);
    case kind::duration: return "a duration such as 90s";
    case kind::tuple: return concat({"a list of ", type.members.size()});
    case kind::list:
    case kind::tensor: return "a list";
    case kind::map:
    case kind::record: return "an object";
    default: return is_time(type) ? "a date such as 2024-03-05" : name_of(type);
    }
}

[[noreturn]] inline void mismatch(const schema& type, pieces found) {
    fail({"expected ", expected_form(type), ", found ", concat(found)});
}

inline void store_enumerator(slot target, std::string_view name) {
    const std::optional<std::int64_t> count = find_enumerator(*target.type, name);
    if (!count) mismatch(*target.type, {cite(name), unfound_enumerators(*target.type)});
    target.type->set_count(target.object, *count);
}

/// Most numbers are plain, and take one pass. False leaves the text to the careful way.
inline bool try_parse_plain(slot target, std::string_view text) {
    const dtype type = target.type->number;
    std::int64_t whole = 0;
    if (type == dtype_of<std::int64_t>)
        return parse_all(text, whole) && write_as(target.object, whole);
    if (type == dtype_of<std::int32_t>)
        return parse_all(text, whole) && std::in_range<std::int32_t>(whole) &&
               write_as(target.object, static_cast<std::int32_t>(whole));
    // A long whole number needs its exactness checked.
    return type == dtype_of<double> && (text.size() <= 15 || !spells_out_whole(text)) &&
           !text.ends_with(')') && parse_all(text, *static_cast<double*>(target.object));
}

/// Fills `target` from text that carries no type of its own: a flag, a cell or a key.
inline void parse_scalar(slot target, std::string_view text, time_rules rules = {}) {
    const schema& type = *target.type;
    if (type.kind == kind::text) return type.set_text(target.object, text);
    if (type.kind == kind::enumeration) return store_enumerator(target, text);
    if (type.kind == kind::duration)
        return store_moment(time_parser(text).duration(rules.durations), type, target.object);
    if (type.is_month) return store_moment(time_parser(text).month_alone(), type, target.object);
    if (is_time(type))
        return store_moment(time_parser(text).date_and_time(rules), type, target.object);
    if (type.kind == kind::boolean) {
        const std::string word = lowered(trim(text));
        if (!is_one_of(word, {"true", "false", "1", "0", "yes", "no"}))
            mismatch(type, {cite(text)});
        *static_cast<bool*>(target.object) = is_one_of(word, {"true", "1", "yes"});
        return;
    }
    if (try_parse_plain(target, text)) return;
    const std::optional<number> parsed = parse_number(trim(text));
    if (!parsed) mismatch(type, {cite(text)});
    store_number(*parsed, type.number, target.object);
}

/// The text that `parse_scalar` reads back.
inline std::string scalar_text(value_ref value) {
    switch (value.type->kind) {
    case kind::boolean: return *static_cast<const bool*>(value.object) ? "true" : "false";
    case kind::number: return spell_number(load_number(value.type->number, value.object));
    case kind::text: return std::string(value.type->get_text(value.object));
    case kind::enumeration: return enumerator_name(value);
    default:
        return iso_8601(load_moment(value)).substr(0, value.type->is_month ? 7 : std::string::npos);
    }
}

inline void require_utf8(std::string_view text) {
    if (!is_utf8(text))
        fail({"the text ", cite(text), " is not UTF-8; keep binary data in a vector<uint8_t>"});
}

} // namespace stepbind::detail
