// A vector of structs to CSV.
#pragma once

#include <stepbind/runtime/formats/csv/reader.hpp>
#include <stepbind/runtime/formats/output_buffer.hpp>
#include <stepbind/step/row_format.hpp>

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
    // An empty cell would make a row of nulls look like a blank line.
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

class csv_writer final : public row_writer {
public:
    /// The separator follows from the target's format unless `options` has one.
    csv_writer(const schema& row, value_writer& target, const format_options& options)
        : row_(row), out_(target), options_(options) {
        if (options_.separator == 0) options_.separator = target.format == "csv" ? ',' : '\t';
        if (!options_.header) return;
        for (const member& field : row_.members) {
            out_.put(field.name);
            end_cell(field);
        }
    }

    void add(const void* row) override {
        for (const member& field : row_.members) {
            try {
                write_cell(out_, value_ref{&row_, row}.at(field), options_, field.name);
            } catch (...) {
                rethrow_at({"at [", count_, "].", field.name});
            }
            end_cell(field);
        }
        ++count_;
    }
    void finish() override { out_.flush(); }

private:
    void end_cell(const member& field) {
        out_.put(&field == &row_.members.back() ? '\n' : options_.separator);
    }

    const schema& row_;
    output_buffer out_;
    format_options options_;
    std::size_t count_ = 0;
};

} // namespace stepbind::detail
