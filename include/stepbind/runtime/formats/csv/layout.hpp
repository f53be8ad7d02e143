// What holds for a whole CSV file: its header, where its rows are, and how it writes numbers and
// dates. Several threads may share one.
#pragma once

#include <stepbind/runtime/formats/csv/header.hpp>
#include <stepbind/runtime/formats/csv/numbers.hpp>

#include <mutex>

namespace stepbind::detail {

class csv_layout {
public:
    const schema& row;
    const read_settings& settings;
    csv_columns found;

    csv_layout(std::string_view text, const schema& row_type, const read_settings& given)
        : row(row_type), settings(given), found(find_columns(text)), orders_(row.members.size()) {
        // A comment above the header may spell the header out.
        if (csv_records next = found.records; has_header() && next.next() && repeats_header(next) &&
                                              found.names[0].starts_with('#')) {
            found = {next};
            found.read_header(row, settings);
        }
        found.records.comment = settings.comment ? std::string_view(*settings.comment) : "";
        for (std::size_t left = settings.skip; left > 0 && found.records.next();)
            left -= found.records.is_blank() ? 0U : 1U;
    }
    csv_layout(const csv_layout&) = delete;
    csv_layout& operator=(const csv_layout&) = delete;
    virtual ~csv_layout() = default;

    bool has_header() const { return settings.header.value_or(true); }
    bool is_number(std::size_t field) const {
        return without_optional(*row.members[field].type).kind == kind::number;
    }

    /// Files that were joined end to end have their header again. With only one column, that cannot
    /// be told from data.
    bool repeats_header(const csv_records& records) const {
        const std::vector<csv_cell>& cells = records.cells;
        if (cells.size() != found.names.size() || found.width < 2 ||
            trim(cells[1].raw) != found.names[1])
            return false;
        for (std::size_t i = 0; i < cells.size(); ++i)
            if ((cells[i].quoted && !found.has_quoted_name) ||
                loosely(without_mark(cells[i].raw)) != loosely(found.names[i]))
                return false;
        return true;
    }

    /// Such a record may be data, or the header of a joined file that quotes or orders it
    /// otherwise.
    bool resembles_header(const csv_records& records) const {
        return found.width > 1 && records.cells.size() == found.names.size() &&
               std::all_of(found.names.begin(), found.names.end(), [&](const std::string& name) {
                   return std::any_of(
                       records.cells.begin(), records.cells.end(),
                       [&](const csv_cell& cell) { return without_mark(cell.raw) == name; });
               });
    }

    /// The decimal mark of the first number in the file that shows it clearly. It is '?' if no
    /// number does, and '!' if the numbers disagree.
    char decimal() const {
        const std::lock_guard guard(mutex_);
        if (decimal_ != 0) return decimal_;
        const auto tells = [&](std::string_view cell) {
            return contains(".,", decimal_ = decimal_evidence(trim(cell)));
        };
        if (!any_number(tells)) decimal_ = '?';
        // In a comma-separated file, a point with no comma is a decimal point.
        if (decimal_ == ',' && found.records.separator() == ',' &&
            any_number(
                [](std::string_view cell) { return contains(cell, '.') && !contains(cell, ','); }))
            decimal_ = '!';
        return decimal_;
    }

    /// The order of day and month that a field's column shows, if all its dates agree.
    date_order order_of(std::size_t field) const {
        const std::lock_guard guard(mutex_);
        if (orders_[field]) return *orders_[field];
        date_orders left(0b1110);
        any_record([&](const csv_records& records) {
            if (found.columns[field] < records.cells.size())
                left &= time_parser(records.cells[found.columns[field]].raw)
                            .possible_orders(settings.times.first_year);
            return left.none();
        });
        return *(orders_[field] = left.count() == 1
                                      ? static_cast<date_order>(std::countr_zero(left.to_ulong()))
                                      : date_order::unknown);
    }

    void drop_footer() {
        std::size_t rows = 0;
        for (csv_records records = found.records; records.next();)
            rows += records.is_blank() ? 0U : 1U;
        csv_records records = found.records;
        for (std::size_t left = rows - std::min(rows, settings.footer); left > 0 && records.next();)
            left -= records.is_blank() ? 0U : 1U;
        found.records.end_at(records.remaining().data());
    }

    void warn_of_header() const {
        if (found.rows_above > 0)
            settings.warnings.warn({"skipped ", found.rows_above,
                                    found.rows_above > 1 ? " lines" : " line",
                                    " above the header that could be data"});
    }

protected:
    /// Whether `test` holds for any record below the header.
    virtual bool any_record(function_ref<bool(const csv_records&)> test) const {
        for (csv_records records = found.records; records.next();)
            if (test(records)) return true;
        return false;
    }

private:
    /// Each of several joined files may have had a byte order mark.
    static std::string_view without_mark(std::string_view cell) {
        return cell.substr(cell.starts_with("\xEF\xBB\xBF") ? 3 : 0);
    }

    /// Excel's `sep=;` line, which a spreadsheet may have padded with empty cells.
    bool names_separator(const csv_cell& line) const {
        return line.raw.size() >= 5 && lowered(line.raw.substr(0, 4)) == "sep=" &&
               line.raw.find_first_not_of(",;\t", 5) == line.raw.npos &&
               (has_header() || !line.quoted);
    }

    csv_columns find_columns(std::string_view text) const {
        csv_records start(text, '\n');
        start.has_quotes = settings.quotes.value_or(true);
        if (!has_header())
            start.comment = settings.comment ? std::string_view(*settings.comment) : "";
        csv_records probe = start;
        const bool named = probe.next() && names_separator(probe.cells[0]);
        const std::string_view separators = named ? probe.cells[0].raw.substr(4, 1)
                                            : settings.separator != 0
                                                ? std::string_view(&settings.separator, 1)
                                                : ",;\t|";
        return has_header() ? find_header(named ? probe : start, separators, row, settings)
                            : positional_columns(named ? probe : start, separators, row, settings);
    }

    bool any_number(function_ref<bool(std::string_view)> test) const {
        return any_record([&](const csv_records& records) {
            for (std::size_t i = 0; i < row.members.size(); ++i)
                if (found.columns[i] < records.cells.size() && is_number(i) &&
                    test(without_signs(records.cells[found.columns[i]].raw)))
                    return true;
            return false;
        });
    }

    std::string_view without_signs(std::string_view text) const {
        if (settings.percent != read_settings::percent_sign::refused && text.ends_with('%'))
            text.remove_suffix(1);
        if (text.starts_with(settings.currency)) text.remove_prefix(settings.currency.size());
        if (text.ends_with(settings.currency)) text.remove_suffix(settings.currency.size());
        return text;
    }

    mutable std::mutex mutex_;
    mutable char decimal_ = 0;
    mutable std::vector<std::optional<date_order>> orders_;
};

} // namespace stepbind::detail
