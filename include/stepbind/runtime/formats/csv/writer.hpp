// A vector of structs to CSV.
#pragma once

#include <stepbind/runtime/formats/csv/conventions.hpp>
#include <stepbind/runtime/formats/csv/numbers.hpp>
#include <stepbind/runtime/formats/output_buffer.hpp>
#include <stepbind/runtime/text/likeness.hpp>
#include <stepbind/runtime/text/scalars.hpp>
#include <stepbind/step/row_format.hpp>

namespace stepbind::detail {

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

/// What it writes has one reading, so that it loads with no flag wherever it is taken.
class csv_writer final : public row_writer {
public:
    /// The separator follows from the target's format unless `options` has one.
    csv_writer(const schema& row, value_writer& target, const format_options& options)
        : row_(row), out_(target), options_(options) {
        if (options_.separator == 0) options_.separator = target.format == "csv" ? ',' : '\t';
        for (const member& field : row_.members) {
            holds_na_.push_back(has_value_spelled(without_optional(*field.type), "NA"));
            could_be_blank_ =
                could_be_blank_ && holds_na_.back() && field.type->kind == kind::optional;
        }
        if (!options_.header) return;
        for (const member& field : row_.members) {
            put_cell(out_, field.name, options_.separator,
                     could_be_blank_ && &field == row_.members.data());
            end_cell(field);
        }
    }

    void add(const void* row) override {
        const auto cell_of = [&](const member& field) {
            return value_ref{&row_, row}.at(field).unwrapped();
        };
        const bool is_blank =
            could_be_blank_ &&
            std::all_of(row_.members.begin(), row_.members.end(),
                        [&](const member& field) { return cell_of(field).object == nullptr; });
        names_in_row_ = 0;
        for (std::size_t i = 0; const member& field : row_.members) {
            try {
                if (const value_ref cell = cell_of(field); cell.object != nullptr)
                    write_cell(cell, field.name);
                else if (is_blank || !holds_na_[i])
                    out_.put("NA");
            } catch (...) {
                rethrow_at({"at [", count_, "].", field.name});
            }
            end_cell(field);
            ++i;
        }
        ++count_;
    }
    void finish() override { out_.flush(); }

private:
    void write_cell(value_ref value, std::string_view name) {
        if (value.type->kind == kind::number)
            return write_number_cell(out_, load_number(value.type->number, value.object), options_);
        if (value.type->kind == kind::enumeration) return write_text(scalar_text(value), name);
        if (value.type->kind != kind::text)
            return put_cell(out_, scalar_text(value), options_.separator, false);
        const std::string_view text = value.type->get_text(value.object);
        require_utf8(text);
        if (options_.raw || !resembles_formula(text)) return write_text(text, name);
        // Guarded text passes for no name, and quotes would hide from a reader that it is a guard.
        put_text(concat({"'", text}), text.ends_with('\''));
    }

    /// Names of columns get quotes, so that no row passes for the header again.
    void write_text(std::string_view text, std::string_view name) {
        const auto names = static_cast<std::size_t>(
            std::count_if(row_.members.begin(), row_.members.end(), [&](const member& field) {
                return likeness_of(text, field.name) != likeness::none;
            }));
        names_in_row_ += names;
        put_text(text, text == name || (names > 0 && names_in_row_ > 1));
    }

    void put_text(std::string_view text, bool quoted) {
        put_cell(out_, text, options_.separator,
                 quoted || needs_quotes(text) || (could_be_blank_ && !options_.header));
    }

    void end_cell(const member& field) {
        out_.put(&field == &row_.members.back() ? '\n' : options_.separator);
    }

    const schema& row_;
    output_buffer out_;
    format_options options_;
    /// For each field, whether NA could be its value. An empty cell then stands for none.
    std::vector<bool> holds_na_;
    /// A row of such cells alone would be blank, so it is all NA. Quotes around the first name, or
    /// with no header around all text, tell a reader that this is no text.
    bool could_be_blank_ = true;
    std::size_t names_in_row_ = 0;
    std::size_t count_ = 0;
};

} // namespace stepbind::detail
