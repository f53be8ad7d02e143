// CSV and plain text, as entries in the table of formats.
#pragma once

#include <stepbind/runtime/formats/csv/reader.hpp>
#include <stepbind/runtime/formats/csv/writer.hpp>
#include <stepbind/runtime/formats/file_format.hpp>
#include <stepbind/runtime/formats/from_events.hpp>
#include <stepbind/runtime/os/cores.hpp>

namespace stepbind::detail {

inline box read_delimited(const format_input& in) {
    const owned_bytes bytes = in.value.bytes();
    constexpr std::size_t least_for_a_thread = 1 << 20;
    const std::size_t most_threads = bytes.view.size() / least_for_a_thread;
    return csv_reader(bytes.view, in.type, in.settings)
        .read(most_threads > 1 ? std::min(most_threads, usable_cores()) : 1);
}

inline void write_delimited(const format_output& to) {
    csv_writer out(*to.value.type->element, to.out, to.options);
    to.value.type->each(to.value.object, [&](const void*, const void* row) { out.add(row); });
    out.finish();
}

inline box read_text(const format_input& in) {
    if (in.type.kind != kind::text) return read_delimited(in);
    std::string decoded;
    return build(in.type, [&](events& out) {
        out.on_text(decode_text(in.value.bytes().view, decoded, in.settings.text()));
    });
}

inline void write_text(const format_output& to) {
    if (to.value.type->kind != kind::text) return write_delimited(to);
    const std::string_view text = to.value.type->get_text(to.value.object);
    require_utf8(text);
    to.out.write(text);
}

inline constexpr file_format csv_format{csv_outline, read_delimited, write_delimited};

/// A .txt file is a string as it is, or a table with tabs.
inline constexpr file_format text_format{text_outline, read_text, write_text};

} // namespace stepbind::detail
