// CSV, as people save it, to a vector of structs.
#pragma once

#include <stepbind/runtime/formats/csv/header.hpp>
#include <stepbind/runtime/formats/csv/numbers.hpp>
#include <stepbind/runtime/text/encoding.hpp>
#include <stepbind/step/format_outlines.hpp>

namespace stepbind::detail {

class csv_reader {
public:
    csv_reader(std::string_view bytes, const schema& table, const format_options& options)
        : table_(table), row_(*table.element), options_(options),
          found_(find_columns(decode_text(bytes, decoded_))), records_(found_.records) {}

    box read() {
        if (!table_.creatable || table_.emplace == nullptr)
            fail({name_of(row_), " has no default constructor"});
        box rows(table_);
        // With commas between the cells, 1.234 cannot be a thousand; with semicolons it often is.
        decimal_ = options_.decimal != 0         ? options_.decimal
                   : records_.separator() == ',' ? '\0'
                                                 : find_decimal();
        const std::size_t bytes = records_.remaining().size();
        for (std::size_t count = 0; records_.next();) {
            if (records_.fault.empty() && records_.is_blank(!found_.all_quoted)) continue;
            read_row(table_.emplace(rows.get()));
            if (++count == sample_rows) reserve_rows({&table_, rows.get()}, expected_rows(bytes));
        }
        return rows;
    }

private:
    static constexpr std::size_t sample_rows = 4096;

    /// Judged by the first rows, and never more than the file has bytes for.
    std::size_t expected_rows(std::size_t bytes) const {
        return bytes / ((bytes - records_.remaining().size()) / sample_rows) + sample_rows;
    }

    /// Excel's `sep=;` line, which a spreadsheet may have padded with empty cells.
    bool names_separator(const csv_cell& line) const {
        return line.raw.size() >= 5 && lowered(line.raw.substr(0, 4)) == "sep=" &&
               line.raw.find_first_not_of(",;\t", 5) == line.raw.npos &&
               (options_.header || !line.quoted);
    }

    csv_columns find_columns(std::string_view text) {
        csv_records probe(text, '\n');
        const bool named = probe.next() && names_separator(probe.cells[0]);
        const std::string_view separators = named ? probe.cells[0].raw.substr(4, 1)
                                            : options_.separator != 0
                                                ? std::string_view(&options_.separator, 1)
                                                : ",;\t|";
        const csv_records start = named ? probe : csv_records(text, '\n');
        return options_.header ? find_header(start, separators, row_)
                               : positional_columns(start, separators, row_);
    }

    /// The decimal mark that the file's first telling number has, or '?' if none tells.
    char find_decimal() const {
        for (csv_records records = found_.records; records.next();)
            for (std::size_t i = 0; i < row_.members.size(); ++i) {
                const std::size_t column = found_.columns[i];
                if (column >= records.cells.size() ||
                    without_optional(*row_.members[i].type).kind != kind::number)
                    continue;
                const char mark = decimal_evidence(trim(records.cells[column].raw));
                if (mark == '.' || mark == ',') return mark;
            }
        return '?';
    }

    void read_row(void* row) {
        const std::vector<csv_cell>& cells = records_.cells;
        if (!records_.fault.empty()) fail({"line ", records_.line(), ": ", records_.fault});
        if (cells.size() != found_.names.size()) check_width();
        for (std::size_t i = 0; i < row_.members.size(); ++i) {
            const slot field{row_.members[i].type, row_.members[i].reach(row)};
            const std::size_t column = found_.columns[i];
            try {
                if (column == no_column)
                    field.type->clear(field.object);
                else
                    read_cell(field, cells[column]);
            } catch (...) {
                rethrow_at(
                    {"line ", records_.line(), ", column `", printable(found_.names[column]), "`"});
            }
        }
    }

    /// Only empty cells may stand past the header, and only nameless columns may be left off.
    void check_width() const {
        const std::vector<csv_cell>& cells = records_.cells;
        const std::vector<std::string>& names = found_.names;
        for (std::size_t i = std::min(cells.size(), names.size());
             i < std::max(cells.size(), names.size()); ++i)
            if (i < names.size() ? !names[i].empty() : !trim(cells[i].raw).empty())
                fail({"line ", records_.line(), " has ", cells.size(), " cells for ", names.size(),
                      " columns: ", cite(trim(records_.record_text()))});
    }

    void read_cell(slot field, const csv_cell& cell) {
        if (field.type->kind == kind::number && point_is_decimal() &&
            try_parse_plain(field, cell.raw))
            return;
        std::string_view text = cell.text(unescaped_);
        const bool is_text = without_optional(*field.type).kind == kind::text;
        if (!is_text || (found_.padded && !cell.quoted)) text = trim(text);
        if (field.type->kind == kind::optional) {
            const bool missing =
                is_text ? (text.empty() || text == "NA") && (!cell.quoted || quotes_mean_nothing())
                        : is_missing(text, field);
            if (missing) return field.type->clear(field.object);
            field = field.engaged();
        }
        if (is_text && !options_.raw && text.starts_with('\'') && resembles_formula(text))
            text.remove_prefix(1);
        if (field.type->kind == kind::number && !is_plain_number(text)) text = normalised(text);
        parse_scalar(field, text, options_.dates);
    }

    static bool is_missing(std::string_view text, slot field) {
        if (!is_missing_mark(text)) return false;
        for (const std::string& name : enumerator_names(without_optional(*field.type)))
            if (loosely(name) == loosely(text) && text != "NA") return false;
        return true;
    }

    /// Quotes mark "NA" as text, unless the file puts them around everything.
    bool quotes_mean_nothing() const {
        if (!found_.all_quoted) return false;
        for (std::size_t i = 0; i < row_.members.size(); ++i)
            if (found_.columns[i] != no_column &&
                without_optional(*row_.members[i].type).kind == kind::number)
                return records_.cells[found_.columns[i]].quoted;
        return false;
    }

    bool point_is_decimal() const { return decimal_ == '\0' || decimal_ == '.'; }

    bool is_plain_number(std::string_view text) const {
        for (const char c : text)
            if (static_cast<signed char>(c) < '0' && c != '-' && c != '+' &&
                (c != '.' || !point_is_decimal()))
                return false;
        return true;
    }

    std::string_view normalised(std::string_view text) {
        if (decimal_ == '\0' && contains(text, ',')) {
            decimal_ = find_decimal();
            // Between commas a lone point is a decimal one, so the two marks clash.
            if (decimal_ == ',' && has_lone_point()) decimal_ = '!';
        }
        const bool either_way = decimal_evidence(text) == '?';
        // Only a semicolon suggests a country where a point groups thousands.
        const bool point_is_safe = !contains(text, ',') && records_.separator() != ';';
        if ((decimal_ == '?' && either_way && !point_is_safe) || decimal_ == '!')
            fail({"in ", cite(text),
                  " the mark could be decimal or group thousands; set sb::csv{.decimal = ...}"});
        if (normalise_number(text, decimal_ == ',' ? ',' : '.', plain_)) return plain_;
        if (decimal_evidence(text) != 0 && text.find_first_not_of("0123456789.,+-") == text.npos)
            fail({cite(text), " has another decimal mark than the file's other numbers"});
        return text;
    }

    bool has_lone_point() const {
        for (csv_records records = found_.records; records.next();)
            for (std::size_t i = 0; i < row_.members.size(); ++i)
                if (found_.columns[i] < records.cells.size() &&
                    without_optional(*row_.members[i].type).kind == kind::number) {
                    const std::string_view cell = records.cells[found_.columns[i]].raw;
                    if (contains(cell, '.') && !contains(cell, ',')) return true;
                }
        return false;
    }

    const schema& table_;
    const schema& row_;
    format_options options_;
    std::string decoded_;
    csv_columns found_;
    csv_records records_;
    /// '.' or ',' once known; 0 before a comma is met; '?' if no number tells; '!' if they clash.
    char decimal_ = 0;
    std::string unescaped_;
    std::string plain_;
};

} // namespace stepbind::detail
