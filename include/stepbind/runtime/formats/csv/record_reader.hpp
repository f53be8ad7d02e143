// One record to a row: its quotes and its width are checked, and each cell goes to its field.
#pragma once

#include <stepbind/runtime/formats/csv/cell_reader.hpp>

namespace stepbind::detail {

/// A record has too few cells.
struct short_record : error {
    using error::error;
};

class csv_record_reader {
public:
    csv_cell_reader cells;

    explicit csv_record_reader(const csv_layout& layout)
        : cells(layout), layout_(layout), header_(layout.header), settings_(layout.settings) {
        for (const csv_field& field : layout.fields)
            if (field.column != no_column) used_cells_ = std::max(used_cells_, field.column + 1);
    }

    /// A record that `is_blank` is all missing values.
    void read(const csv_records& records, void* row, bool is_blank = false) {
        const std::vector<csv_cell>& found = records.cells;
        if (!records.fault.empty() && records.record_text().find("\\\"") != std::string_view::npos)
            fail({"line ", records.line(),
                  " has a backslash before a quote; save the file with such quotes doubled, as "
                  "Spark's escape='\"' does"});
        if (!records.fault.empty())
            fail({"line ", records.line(), ": ", records.fault,
                  ". If quotes are plain text in this file, add ",
                  settings_.flag("quotes", "false")});
        if (found.size() != layout_.row_cells || found.size() > header_.names.size())
            check_width(records);
        if (records.separator() == '\t' && !settings_.quotes) check_lone_quotes(records);
        for (const csv_field& field : layout_.fields) {
            const csv_cell cell = field.column < found.size() ? found[field.column] : csv_cell();
            try {
                if (field.column == no_column)
                    fill_unmatched(*field.declared, row, settings_);
                else if (layout_.row == nullptr && (is_blank || field.column >= found.size()))
                    cells.store_missing(field.in(row), "");
                else
                    cells.read(field, field.in(row), cell, found);
            } catch (const shortage&) {
                throw;
            } catch (const unclear_file& cause) {
                throw unclear_file({place_of(records, field), ": ", cause.what()});
            } catch (...) {
                refuse_cell(records, field, trim(cell.raw));
            }
        }
    }

private:
    std::string place_of(const csv_records& records, const csv_field& field) const {
        return concat({"line ", records.line(), ", ", layout_.label_of(field)});
    }

    /// Call it from a handler.
    [[noreturn]] void refuse_cell(const csv_records& records, const csv_field& field,
                                  std::string_view text) const {
        if (field.column == no_column) rethrow_at({"its folder for `", field.declared->name, "`"});
        const error cause = current_error();
        std::string advice = advice_on_cell(layout_, text, *field.type);
        if (csv_records next = records;
            layout_.row == nullptr && field.column == 0 && layout_.fields.size() > 1 &&
            !settings_.index &&
            (!next.next_filled() || !starts_like_number(trim(next.cells[0].raw))))
            advice += "; if that column names the rows, add " + settings_.flag("index", "true");
        restate(cause.code(), {place_of(records, field), ": ", cause.what(), advice});
    }

    /// Files with tabs often have no quoting. Two ditto marks would then make one row of several.
    void check_lone_quotes(const csv_records& records) const {
        for (const csv_cell& cell : records.cells) {
            if (!cell.quoted || cell.raw.find_first_of("\r\n") == cell.raw.npos ||
                !contains("\t\r\n", cell.raw.front()) || !contains("\t\r\n", cell.raw.back()) ||
                records.cells.size() < 2)
                continue;
            csv_records lines(records.record_text(), '\t', settings_);
            lines.has_quotes = false;
            bool are_rows = true;
            while (are_rows && lines.next()) are_rows = lines.cells.size() == records.cells.size();
            if (are_rows)
                fail({"line ", records.line(),
                      " has a lone quote, which could be text or start a long cell; ",
                      settings_.either_flag("quotes", "false", "true")});
        }
    }

    /// One separator too many or too few moves cells to other columns, even if the last is empty.
    void check_width(const csv_records& records) const {
        const std::size_t count = records.cells.size();
        const name_list& names = header_.names;
        const auto mismatch = [&] {
            return concat({"line ", records.line(), " has ", count, count == 1 ? " cell" : " cells",
                           " for ", names.size(), " columns: ", cite(trim(records.record_text()))});
        };
        if (records.filled_width() > names.size()) fail({mismatch(), advice_on_long_row(records)});
        if (count < names.size() && header_.is_single_spaced() && records.has_gap())
            fail({mismatch(), "; ", advice_on_gaps});
        if (count < names.size() && !settings_.pads_short_rows && !may_be_short(records))
            throw short_record(mismatch());
        if (count >= names.size() && count != layout_.row_cells &&
            settings_.trims_long_rows != true)
            refuse_ragged(records);
    }

    std::string advice_on_long_row(const csv_records& records) const {
        if (layout_.row == nullptr && !header_.is_in_file &&
            records.cells.size() == layout_.row_cells)
            return concat({"; if the first rows have missing numbers at their end, add ",
                           settings_.flag("long_rows", "keep"),
                           settings_.missing ? "" : " " + settings_.flag("missing", "")});
        if (records.cells.size() != header_.names.size() + 1 || !header_.is_in_file ||
            records.cells.size() == header_.records.cells.size() || settings_.index ||
            has_had_other_row(records))
            return {};
        return "; a cell that holds the separator, even as its decimal mark, needs quotes. If each "
               "row starts with its name, as in R, add " +
               settings_.flag("index", "true");
    }

    bool has_had_other_row(const csv_records& records) const {
        csv_records first = layout_.rows;
        return first.next_filled() && first.cells.size() != records.cells.size();
    }

    [[noreturn]] void refuse_ragged(const csv_records& records) const {
        fail({"line ", records.line(), " has ", records.cells.size(),
              " cells, where the first row has ", layout_.row_cells, ": ",
              cite(trim(records.record_text())), "; a cell of the longer one may hold a separator.",
              " If rows just end in empty cells, add ", settings_.flag("long_rows", "trim")});
    }

    /// Spreadsheets leave off empty cells at the end of a row. A line of one cell could be a note,
    /// and one with no end could have been cut.
    bool may_be_short(const csv_records& records) const {
        const std::size_t count = records.cells.size();
        const name_list& names = header_.names;
        if (count < used_cells_ || layout_.row_cells > names.size()) return false;
        return std::all_of(names.begin() + static_cast<std::ptrdiff_t>(count), names.end(),
                           [](const std::string& name) { return name.empty(); }) ||
               (count > 1 && records.separator() != ' ' &&
                contains("\r\n", records.record_text().back()));
    }

    const csv_layout& layout_;
    const csv_header& header_;
    const read_settings& settings_;
    std::size_t used_cells_ = 0; ///< Up to the last that a field takes.
};

/// Whether the record could be read as a row, if need be with a flag that answers a question.
inline bool could_be_row(const csv_layout& layout, const csv_records& record) try {
    layout.with_scratch_row([&](void* row) { csv_record_reader(layout).read(record, row); });
    return true;
} catch (const unclear_file&) {
    return true;
} catch (const shortage&) {
    throw;
} catch (const error&) {
    return false;
}

} // namespace stepbind::detail
