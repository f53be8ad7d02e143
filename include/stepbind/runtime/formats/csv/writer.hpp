// A vector of structs to CSV.
#pragma once

#include <stepbind/runtime/formats/csv/reader.hpp>
#include <stepbind/runtime/formats/output_buffer.hpp>

namespace stepbind::detail {

/// Whether `text` would not read back as itself without quotes, whatever separator a reader tries.
inline bool needs_quotes(std::string_view text) {
    if (text.empty() || text == "NA" || trim(text).size() != text.size()) return true;
    for (const char c : text)
        if (c == '"' || c == '\r' || c == '\n' || c == ',' || c == ';' || c == '\t' || c == '|')
            return true;
    return text.size() >= 4 && text[3] == '=' && lowered(text.substr(0, 3)) == "sep";
}

inline void put_cell(output_buffer& out, std::string_view text, char separator, bool quoted) {
    if (!quoted && !contains(text, separator)) return out.put(text);
    out.put('"');
    for (const char c : text) {
        if (c == '"') out.put('"');
        out.put(c);
    }
    out.put('"');
}

inline void write_number_cell(output_buffer& out, const number& value,
                              const format_options& options) {
    char chars[number_chars + 1];
    char* end = write_number(value, chars);
    if (options.separator == ';' || options.decimal == ',') {
        // 1.234 beside semicolons could be read as a thousand; 1.2340 cannot.
        if (decimal_evidence({chars, end}) == '?') *end++ = '0';
        if (options.decimal == ',') std::replace(chars, end, '.', ',');
    }
    put_cell(out, {chars, end}, options.separator, false);
}

/// Text that is its column's `name` gets quotes, so that no row passes for the header again.
inline void write_cell(output_buffer& out, value_ref value, const format_options& options,
                       std::string_view name) {
    value = value.unwrapped();
    // Not empty, or a row of nulls would pass for a blank line.
    if (value.object == nullptr) return out.put("NA");
    if (value.type->kind == kind::number)
        return write_number_cell(out, load_number(value.type->number, value.object), options);
    if (value.type->kind != kind::text)
        return put_cell(out, scalar_text(value), options.separator,
                        value.type->kind == kind::enumeration && scalar_text(value) == name);
    std::string_view text = value.type->get_text(value.object);
    require_utf8(text);
    std::string guarded;
    if (!options.raw && resembles_formula(text)) text = guarded = concat({"'", text});
    put_cell(out, text, options.separator, needs_quotes(text) || text == name);
}

inline void write_csv(value_ref table, value_writer& target, const format_options& options) {
    const schema& row = *table.type->element;
    output_buffer out(target);
    const auto end_cell = [&](const member& field) {
        out.put(&field == &row.members.back() ? '\n' : options.separator);
    };
    if (options.header)
        for (const member& field : row.members) {
            out.put(field.name);
            end_cell(field);
        }
    std::size_t position = 0;
    table.type->each(table.object, [&](const void*, const void* object) {
        for (const member& field : row.members) {
            try {
                write_cell(out, value_ref{&row, object}.at(field), options, field.name);
            } catch (...) {
                rethrow_at({"at [", position, "].", field.name});
            }
            end_cell(field);
        }
        ++position;
    });
    out.flush();
}

} // namespace stepbind::detail
