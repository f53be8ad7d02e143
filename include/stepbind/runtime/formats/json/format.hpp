// JSON and JSON Lines, as entries in the table of formats.
#pragma once

#include <stepbind/runtime/formats/file_format.hpp>
#include <stepbind/runtime/formats/from_events.hpp>
#include <stepbind/runtime/formats/json/pieces.hpp>
#include <stepbind/runtime/formats/json/tables.hpp>
#include <stepbind/runtime/formats/json/writer.hpp>
#include <stepbind/runtime/formats/loader.hpp>
#include <stepbind/runtime/os/cores.hpp>

namespace stepbind::detail {

/// An empty box if the text is to be read in the plain way, which also words every refusal.
inline box try_read_quickly(const schema& type, std::string_view text, bool is_lines,
                            const json_settings& settings) {
    if (is_table(type) && type.reserve != nullptr &&
        (settings.fast != nullptr || settings.threads > 1))
        if (box rows = json_pieces(type, is_lines, settings).read(text); rows.get() != nullptr)
            return rows;
    if (settings.fast == nullptr) return {};
    try {
        std::shared_ptr<void> scratch;
        const auto parse = [&](std::string_view one, events& out) {
            settings.fast(one, out, scratch);
        };
        return build(
            type,
            [&](events& out) {
                is_lines ? for_each_json_line(text, out, parse) : parse(text, out);
            },
            from_events(settings.reading));
    } catch (const error&) {
        return {};
    }
}

/// The extension does not decide alone. A .jsonl file is read as lines only into a list or a
/// tensor, and a table's .json file may turn out to hold lines.
inline box read_json_text(const schema& type, std::string_view text, bool is_lines,
                          const json_settings& settings) {
    is_lines = is_lines ? type.kind == kind::list || type.kind == kind::tensor
                        : is_table(type) && is_json_lines(text);
    if (is_table(type) && !is_lines && trim(text).starts_with('{'))
        return read_table_from_object(type, text, settings.reading);
    if (box value = try_read_quickly(type, text, is_lines, settings); value.get() != nullptr)
        return value;
    return build(
        type, [&](events& out) { is_lines ? parse_json_lines(text, out) : parse_json(text, out); },
        from_events(settings.reading));
}

inline box read_json(const format_input& in) {
    if (in.value.has_native_data())
        return build(
            in.type, [&](events& out) { in.value.native_data(out, &in.type, in.settings); },
            from_events(in.settings));
    const owned_bytes bytes = in.value.bytes();
    std::string decoded;
    json_settings settings{.fast = in.nested.extras().fast_json, .reading = in.settings};
    if (bytes.view.size() > 2 * settings.piece_bytes) settings.threads = usable_cores();
    return read_json_text(in.type, decode_text(bytes.view, decoded, in.settings.text()),
                          in.extension != "json", settings);
}

inline constexpr file_format json_format{
    .outline = json_outline,
    .read = read_json,
    .write = [](const format_output& to) { write_json(to.value, to.out); },
    .is_null = [](std::string_view bytes) { return trim(bytes) == "null"; },
};

inline constexpr file_format json_lines_format{
    .outline = json_lines_outline,
    .read = read_json,
    .write = [](const format_output& to) { write_json_lines(to.value, to.out); },
};

} // namespace stepbind::detail
