// The records of a file, as people save it, to rows. A record is passed over only if it cannot be a
// row, or a flag says so.
#pragma once

#include <stepbind/runtime/formats/csv/cell_reader.hpp>
#include <stepbind/runtime/formats/csv/repeated_headers.hpp>

namespace stepbind::detail {

class csv_row_reader {
public:
    csv_records records;
    csv_cell_reader cells;

    explicit csv_row_reader(const csv_layout& layout)
        : records(layout.rows), cells(layout), layout_(layout), header_(layout.header),
          settings_(layout.settings) {
        for (const csv_field& field : layout.fields) {
            if (field.column == no_column) continue;
            used_cells_ = std::max(used_cells_, field.column + 1);
            (field.holds() == kind::text ? has_text_ : has_typed_) = true;
        }
        for (csv_records lines = layout.above; lines.next();)
            has_comments_above_ = has_comments_above_ || lines.record_text().starts_with('#');
    }

    /// Refuses a file that may have rows above its header, as a sorted one does.
    void check_lines_above() const {
        for (csv_records line = layout_.above; line.next_filled();) {
            const std::string_view text = line.record_text();
            if (starts_like_comment(text) ||
                (!records.comment.empty() && text.starts_with(records.comment)))
                continue;
            const auto filled = static_cast<std::size_t>(
                std::count_if(line.cells.begin(), line.cells.end(),
                              [](const csv_cell& cell) { return !trim(cell.raw).empty(); }));
            // A spreadsheet pads a title with empty cells. Sorting leaves no blank line below a
            // row.
            if (csv_records next = line;
                filled == 1 &&
                (line.cells.size() < std::min<std::size_t>(2, header_.names.size()) ||
                 (next.next() && next.is_blank())))
                continue;
            const bool is_as_wide =
                filled > 1 && filled == header_.width() && !text.starts_with('#');
            if (repeats_.resembles(line) || (!is_as_wide && !is_row(line, true))) continue;
            fail({"line ", line.line(),
                  " is above the header, and could be data; move the header to the top, or to skip "
                  "what is above it, add ",
                  settings_.flag("title", concat({header_.records.line() - 1}))});
        }
    }

    /// Whether an empty line has been passed over that only the end of the file can excuse.
    bool has_open_blank() const { return blank_line_ > 0; }

    /// Moves to the next record that is a row and starts before `limit`. False if there is none.
    bool next(const char* limit) {
        while (records.remaining().data() < limit && records.next()) {
            if (!records.fault.empty()) return true;
            // Quotes make an empty cell text, unless the file puts them around numbers too.
            is_blank_ = records.is_blank(!header_.all_quoted || !has_typed_);
            if (is_blank_ && skips_blank()) continue;
            if (has_open_blank()) refuse_blank(blank_line_);
            if (is_blank_ || !repeats_.resembles(records) ||
                !repeats_.is_header(records, is_row(records)))
                return true;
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
            if (is_question_) throw;
            const std::string advice = advice_on_record(
                layout_, records, [&](const csv_records& other) { return !is_row(other); });
            // Padding would make a row of a line that is none.
            const bool could_pad = is_short_ && (advice.empty() || records.cells.size() > 1) &&
                                   !records.record_text().starts_with('#');
            restate(cause.code(), {cause.what(),
                                   could_pad ? "; if it leaves off empty cells at its end, add " +
                                                   settings_.flag("short_rows", "pad")
                                             : "",
                                   advice});
        }
        if (records.record_text().starts_with('#')) check_not_comment();
    }

private:
    /// A record that needs a flag to be read counts as a row.
    bool is_row(const csv_records& other, bool is_padded = false) const {
        csv_row_reader trial(layout_);
        trial.records = other;
        if (is_padded && other.cells.size() < layout_.row_cells)
            trial.records.cells.resize(layout_.row_cells);
        try {
            layout_.with_scratch_row([&](void* row) { trial.read_record(row); });
            return true;
        } catch (const shortage&) {
            throw;
        } catch (const error&) {
            return trial.is_question_;
        }
    }

    [[noreturn]] void refuse_blank(std::size_t line) const {
        fail({"line ", line, " is blank, and could be a row of missing values; ",
              settings_.either_flag("blank_rows", "keep", "skip")});
    }

    bool skips_blank() {
        const std::size_t count = records.cells.size();
        if (count != header_.names.size() && count != layout_.row_cells) return true;
        if (settings_.keeps_blank_rows) return !*settings_.keeps_blank_rows;
        if (!takes_blank_) takes_blank_ = layout_.row == nullptr || is_row(records);
        if (!*takes_blank_) return true;
        // Editors leave empty lines at the end of a file. R, which quotes its header, means them.
        if (count > 1 || header_.all_quoted || records.cells[0].quoted ||
            (has_text_ && !records.cells[0].raw.empty()))
            refuse_blank(records.line());
        if (!has_open_blank()) blank_line_ = records.line();
        return true;
    }

    void check_not_comment() const {
        if (settings_.comment ||
            !(has_comments_above_ || starts_like_comment(records.record_text())) ||
            is_error_mark(records.cells[0].raw) || layout_.row == nullptr || layout_.is_own())
            return;
        fail({"line ", records.line(), " could be a comment or a row; for a comment add ",
              settings_.flag("comment", "#"), ", and for a row ", settings_.flag("comment", "")});
    }

    void read_record(void* row) {
        const std::vector<csv_cell>& found = records.cells;
        if (!records.fault.empty() && records.record_text().find("\\\"") != std::string_view::npos)
            fail({"line ", records.line(),
                  " has a backslash before a quote; save the file with such quotes doubled, as "
                  "Spark's escape='\"' does"});
        if (!records.fault.empty())
            fail({"line ", records.line(), ": ", records.fault,
                  ". If quotes are plain text in this file, add ",
                  settings_.flag("quotes", "false")});
        if (found.size() != layout_.row_cells || found.size() > header_.names.size()) check_width();
        if (records.separator() == '\t' && !settings_.quotes) check_lone_quotes();
        for (const csv_field& field : layout_.fields) {
            const csv_cell cell = field.column < found.size() ? found[field.column] : csv_cell();
            try {
                if (field.column == no_column)
                    fill_unmatched(*field.declared, row, settings_);
                else if (layout_.row == nullptr && (is_blank_ || field.column >= found.size()))
                    cells.store_missing(field.in(row), "");
                else
                    cells.read(field, field.in(row), cell, found);
            } catch (const shortage&) {
                throw;
            } catch (const unclear_file&) {
                is_question_ = true;
                rethrow_at({"line ", records.line(), ", ", layout_.label_of(field)});
            } catch (...) {
                refuse_cell(field, trim(cell.raw));
            }
        }
    }

    /// Call it from a handler.
    [[noreturn]] void refuse_cell(const csv_field& field, std::string_view text) const {
        if (field.column == no_column) rethrow_at({"its folder for `", field.declared->name, "`"});
        const error cause = current_error();
        std::string advice = advice_on_cell(layout_, text, *field.type);
        if (csv_records next = records;
            layout_.row == nullptr && field.column == 0 && layout_.fields.size() > 1 &&
            !settings_.index &&
            (!next.next_filled() || !starts_like_number(trim(next.cells[0].raw))))
            advice += "; if that column names the rows, add " + settings_.flag("index", "true");
        restate(cause.code(), {"line ", records.line(), ", ", layout_.label_of(field), ": ",
                               cause.what(), advice});
    }

    /// Files with tabs often have no quoting. Two ditto marks would then make one row of several.
    void check_lone_quotes() const {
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
    void check_width() {
        const std::size_t count = records.cells.size();
        const name_list& names = header_.names;
        std::string advice;
        if (records.filled_width() > names.size()) {
            if (count == names.size() + 1 && header_.is_in_file && !settings_.index &&
                !has_had_other_row())
                advice = "; a cell that holds the separator, even as its decimal mark, needs "
                         "quotes. If each row starts with its name, as in R, add " +
                         settings_.flag("index", "true");
        } else if (count >= names.size()) {
            if (count == layout_.row_cells || settings_.trims_long_rows) return;
            return refuse_ragged();
        } else {
            if (settings_.pads_short_rows || may_be_short()) return;
            is_short_ = true;
        }
        fail({"line ", records.line(), " has ", count, count == 1 ? " cell" : " cells", " for ",
              names.size(), " columns: ", cite(trim(records.record_text())), advice});
    }

    bool has_had_other_row() const {
        csv_records first = layout_.rows;
        return first.next_filled() && first.cells.size() != records.cells.size();
    }

    [[noreturn]] void refuse_ragged() const {
        fail({"line ", records.line(), " has ", records.cells.size(),
              " cells, where the first row has ", layout_.row_cells, ": ",
              cite(trim(records.record_text())), "; a cell of the longer one may hold a separator.",
              " If rows just end in empty cells, add ", settings_.flag("long_rows", "trim")});
    }

    /// Spreadsheets leave off empty cells at the end of a row. A line of one cell could be a note,
    /// and one with no end could have been cut.
    bool may_be_short() const {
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
    repeated_headers repeats_{layout_};
    bool has_text_ = false;
    bool has_typed_ = false;
    bool has_comments_above_ = false;
    bool is_blank_ = false;
    bool is_question_ = false; ///< Whether the last refusal was an `unclear_file`.
    bool is_short_ = false;    ///< Whether it was for too few cells.
    std::optional<bool> takes_blank_;
    std::size_t blank_line_ = 0;
};

} // namespace stepbind::detail
