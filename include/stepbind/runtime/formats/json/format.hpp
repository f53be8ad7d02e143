// JSON and JSON Lines, as entries in the table of formats.
#pragma once

#include <stepbind/runtime/formats/file_format.hpp>
#include <stepbind/runtime/formats/from_events.hpp>
#include <stepbind/runtime/formats/json/tables.hpp>
#include <stepbind/runtime/formats/json/writer.hpp>

namespace stepbind::detail {

inline box read_json(const schema& type, stored_value& value,
                     attachment_source* attached = nullptr) {
    const auto produce = [&](events& out) {
        if (value.native_data(out, &type)) return;
        std::string decoded;
        const owned_bytes bytes = value.bytes();
        const std::string_view text = decode_unicode(bytes.view, decoded);
        is_table(type) ? parse_json_table(text, type, out) : parse_json(text, out);
    };
    return build(type, produce, field_rules::stored, attached);
}

/// What is no list is one line, or one value over several.
inline box read_json_lines(const format_input& in) {
    if (in.type.kind != kind::list && in.type.kind != kind::tensor)
        return read_json(in.type, in.value);
    return build(in.type, [&](events& out) {
        std::string decoded;
        parse_json_lines(decode_unicode(in.value.bytes().view, decoded), out);
    });
}

inline constexpr file_format json_format{
    .outline = json_outline,
    .read = [](const format_input& in) { return read_json(in.type, in.value); },
    .write = [](const format_output& to) { write_json(to.value, to.out); },
    .is_null = [](std::string_view bytes) { return trim(bytes) == "null"; },
};

inline constexpr file_format json_lines_format{
    .outline = json_lines_outline,
    .read = read_json_lines,
    .write = [](const format_output& to) { write_json_lines(to.value, to.out); },
};

} // namespace stepbind::detail
