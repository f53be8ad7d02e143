// The records of a CSV file, as people save it, to structs, one at a time.
#pragma once

#include <stepbind/runtime/formats/csv/advice.hpp>

namespace stepbind::detail {

/// Counts of the rows that a reader skipped or doubted, for its warnings.
struct csv_omissions {
    std::size_t blank_rows = 0;
    std::size_t headers = 0;
    std::size_t near_headers = 0; ///< These were read as rows.
};

class csv_row_reader {
public:
    csv_records records;
    csv_omissions omitted;

    explicit csv_row_reader(const csv_layout& layout)
        : records(layout.found.records), layout_(layout), found_(layout.found), row_(layout.row),
          settings_(layout.settings),
          // With commas between the cells, 1.234 cannot be a thousand; with semicolons it often is.
          decimal_(settings_.decimal != 0       ? settings_.decimal
                   : records.separator() == ',' ? '\0'
                                                : layout.decimal()),
          reads_plain_(!settings_.missing),
          looks_for_headers_(layout.has_header() &&
                             !settings_.keeps_repeated_headers.value_or(false)),
          takes_any_text_(looks_for_headers_) {
        for (std::size_t i = 0; i < row_.members.size(); ++i)
            if (found_.columns[i] != no_column && layout.is_number(i)) takes_any_text_ = false;
    }

    /// Moves to the next record that is a row and starts before `limit`. False if there is none.
    bool next(const char* limit) {
        while (records.remaining().data() < limit && records.next()) {
            if (!records.fault.empty()) return true;
            if (records.is_blank(!found_.all_quoted)) {
                if (records.cells.size() != found_.names.size()) continue;
                if (settings_.keeps_blank_rows.value_or(false)) return true;
                omitted.blank_rows += records.cells.size() > 1 ? 1U : 0U;
            } else if (looks_for_headers_ && layout_.repeats_header(records)) {
                ++omitted.headers;
            } else {
                omitted.near_headers += takes_any_text_ && layout_.resembles_header(records);
                return true;
            }
        }
        return false;
    }

    /// Fills `row` from the current record. A refusal names the flag that would load it, if any
    /// would.
    void read(void* row) {
        try {
            read_record(row);
        } catch (const shortage&) {
            throw;
        } catch (const error& cause) {
            const std::string advice = advice_on_record(
                layout_, records, [&](const csv_records& other) { return is_no_row(other); });
            restate(cause.code(), {cause.what(), advice_, advice});
        }
    }

    void warn_of_omissions() const {
        const auto is_optional = [](const member& field) {
            return field.type->kind == kind::optional;
        };
        if (omitted.blank_rows > 0 &&
            std::all_of(row_.members.begin(), row_.members.end(), is_optional))
            settings_.warnings.warn(
                {"skipped ", omitted.blank_rows, omitted.blank_rows > 1 ? " rows" : " row",
                 " of empty cells; to keep such rows, add ", settings_.flag("blank_rows", "keep")});
        if (omitted.headers > 0)
            settings_.warnings.warn({"skipped ", omitted.headers,
                                     omitted.headers > 1 ? " repeats" : " repeat",
                                     " of the header; to keep such rows, add ",
                                     settings_.flag("repeated_headers", "keep")});
        if (omitted.near_headers > 0)
            settings_.warnings.warn(
                {"a row holds the names of all columns, and was read as data; if it is "
                 "another file's header, give the files as a folder"});
    }

private:
    bool is_no_row(const csv_records& other) const {
        csv_row_reader trial(layout_);
        trial.records = other;
        try {
            trial.read_record(box(row_).get());
            return false;
        } catch (const error&) {
            return true;
        }
    }

    void read_record(void* row) {
        const std::vector<csv_cell>& cells = records.cells;
        if (!records.fault.empty())
            fail({"line ", records.line(), ": ", records.fault,
                  ". If quotes are plain text in this file, add ",
                  settings_.flag("quotes", "false")});
        if (cells.size() != found_.names.size()) check_width();
        if (records.separator() == '\t' && !settings_.quotes) check_lone_quotes();
        for (std::size_t i = 0; i < row_.members.size(); ++i) {
            const slot field{row_.members[i].type, row_.members[i].reach(row)};
            const std::size_t column = found_.columns[i];
            try {
                if (column == no_column)
                    fill_unmatched(row_.members[i], row, settings_);
                else if (!try_read_plain(field, cells[column]))
                    read_cell(i, field, cells[column]);
            } catch (...) {
                if (advice_.empty())
                    advice_ = advice_on_cell(settings_, trim(cells[column].raw), *field.type);
                rethrow_at(
                    {"line ", records.line(), ", column `", printable(found_.names[column]), "`"});
            }
        }
    }

    /// Files with tabs often have no quoting. Two ditto marks would then make one row of several.
    void check_lone_quotes() const {
        for (const csv_cell& cell : records.cells) {
            if (!cell.quoted || cell.raw.find_first_of("\r\n") == cell.raw.npos ||
                !contains("\t\r\n", cell.raw.front()) || !contains("\t\r\n", cell.raw.back()) ||
                records.cells.size() < 2)
                continue;
            csv_records lines(records.record_text(), '\t');
            lines.has_quotes = false;
            bool are_rows = true;
            while (are_rows && lines.next()) are_rows = lines.cells.size() == records.cells.size();
            if (are_rows)
                fail({"line ", records.line(),
                      " has a lone quote, which could be text or start a long cell; add ",
                      settings_.flag("quotes", "false"), " or ", settings_.flag("quotes", "true")});
        }
    }

    /// Only empty cells may stand past the header, and only nameless columns may be left off.
    void check_width() const {
        const std::vector<csv_cell>& cells = records.cells;
        const std::vector<std::string>& names = found_.names;
        for (std::size_t i = std::min(cells.size(), names.size());
             i < std::max(cells.size(), names.size()); ++i)
            if (i < names.size() ? !names[i].empty() : !trim(cells[i].raw).empty())
                fail({"line ", records.line(), " has ", cells.size(), " cells for ", names.size(),
                      " columns: ", cite(trim(records.record_text()))});
    }

    /// Most cells are a plain number, or text to take as it is. False leaves it to `read_cell`.
    bool try_read_plain(slot field, const csv_cell& cell) const {
        if (field.type->kind == kind::number)
            return point_is_decimal() && reads_plain_ && try_parse_plain(field, cell.raw);
        if (field.type->kind != kind::text || cell.has_doubled_quotes || found_.padded ||
            settings_.trims || cell.raw.starts_with('\''))
            return false;
        field.type->set_text(field.object, cell.raw);
        return true;
    }

    void read_cell(std::size_t position, slot field, const csv_cell& cell) {
        std::string_view text = cell.text(unescaped_);
        const bool is_text = without_optional(*field.type).kind == kind::text;
        if (!is_text || ((found_.padded || settings_.trims) && !cell.quoted)) text = trim(text);
        const bool is_optional = field.type->kind == kind::optional;
        if (is_optional && is_missing(text, cell, *field.type))
            return field.type->clear(field.object);
        const bool is_number = layout_.is_number(position);
        bool is_marked = !is_text && settings_.lists_as_missing(text);
        if (is_number && !is_marked && !is_plain_number(text)) text = plain_number(text);
        is_marked = is_marked || (is_number && settings_.lists_as_missing(text, true));
        if (is_marked && !is_optional)
            fail({cite(text), " marks a missing value, and the field is not a std::optional"});
        if (is_marked) return field.type->clear(field.object);
        field = field.engaged();
        if (is_text && !settings_.raw.value_or(false) && text.starts_with('\'') &&
            resembles_formula(text))
            text.remove_prefix(1);
        try {
            parse_scalar(field, text, settings_.times);
        } catch (const unclear_time& cause) {
            if (cause.needs == unclear_time::rule::durations) throw;
            const bool is_about_year = cause.needs == unclear_time::rule::first_year;
            const date_order shown =
                is_about_year ? date_order::unknown : layout_.order_of(position);
            if (shown != date_order::unknown)
                return parse_scalar(field, text, {shown, settings_.times.first_year});
            advice_ = is_about_year ? concat({", or for years from 1969 to 2068 add ",
                                              settings_.flag("years", "1969")})
                                    : concat({", add ", settings_.flag("dates", "day_first"),
                                              " or ", settings_.flag("dates", "month_first"),
                                              ", or set sb::csv{.dates = ...}"});
            throw;
        }
    }

    /// In text, the marks of `missing` take the place of NA. Elsewhere they add to the usual ones.
    bool is_missing(std::string_view text, const csv_cell& cell, const schema& field) const {
        const schema& type = without_optional(field);
        if (type.kind == kind::text)
            return (text.empty() ||
                    (settings_.missing ? settings_.lists_as_missing(text) : text == "NA")) &&
                   (!cell.quoted || quotes_mean_nothing());
        if (settings_.lists_as_missing(text)) return true;
        if (!is_missing_mark(text)) return false;
        for (const std::string& name : enumerator_names(type))
            if (loosely(name) == loosely(text) && (text != "NA" || settings_.missing)) return false;
        return true;
    }

    /// Quotes mark "NA" as text, unless the file puts them around everything.
    bool quotes_mean_nothing() const {
        if (!found_.all_quoted) return false;
        for (std::size_t i = 0; i < row_.members.size(); ++i)
            if (found_.columns[i] != no_column &&
                without_optional(*row_.members[i].type).kind == kind::number)
                return records.cells[found_.columns[i]].quoted;
        return false;
    }

    bool point_is_decimal() const { return decimal_ == '\0' || decimal_ == '.'; }

    bool is_plain_number(std::string_view text) const {
        for (const char c : text)
            if (static_cast<signed char>(c) < '0' && c != '-' && c != '+' &&
                (c != '.' || !point_is_decimal()))
                return false;
        return settings_.currency.empty();
    }

    std::string_view plain_number(std::string_view text) {
        if (const std::size_t at = text.find(settings_.currency);
            !settings_.currency.empty() && at != text.npos &&
            (at == 0 || text.substr(0, at) == "-" || text.ends_with(settings_.currency)))
            text = unsigned_ = concat(
                {trim(text.substr(0, at)), trim(text.substr(at + settings_.currency.size()))});
        if (settings_.percent == read_settings::percent_sign::refused || !text.ends_with('%'))
            return normalised(text);
        text = normalised(trim(text.substr(0, text.size() - 1)));
        // An exponent gives the nearest number, which dividing would not.
        if (settings_.percent == read_settings::percent_sign::fraction)
            text = plain_ = concat({text, "e-2"});
        return text;
    }

    std::string_view normalised(std::string_view text) {
        if (decimal_ == '\0' && contains(text, ',')) decimal_ = layout_.decimal();
        const bool either_way = decimal_evidence(text) == '?';
        // Only a semicolon suggests a country where a point groups thousands.
        const bool point_is_safe = !contains(text, ',') && records.separator() != ';';
        if ((decimal_ == '?' && either_way && !point_is_safe) || decimal_ == '!')
            fail({"in ", cite(text), " the mark could be decimal or group thousands; add ",
                  settings_.flag("decimal", "."), " or ", settings_.flag("decimal", ","),
                  " or set sb::csv{.decimal = ...}"});
        if (normalise_number(text, decimal_ == ',' ? ',' : '.', plain_)) return plain_;
        if (decimal_evidence(text) != 0 && text.find_first_not_of("0123456789.,+-") == text.npos)
            fail({cite(text), " has another decimal mark than the file's other numbers"});
        return text;
    }

    const csv_layout& layout_;
    const csv_columns& found_;
    const schema& row_;
    const read_settings& settings_;
    /// '.' or ',' once known; 0 before a comma is met; '?' if no number tells; '!' if they clash.
    char decimal_;
    bool reads_plain_; ///< False if a plain number, such as -999, could mark a missing value.
    bool looks_for_headers_;
    bool takes_any_text_; ///< Whether a header could pass for a row.
    std::string advice_;
    std::string unescaped_;
    std::string unsigned_;
    std::string plain_;
};

} // namespace stepbind::detail
