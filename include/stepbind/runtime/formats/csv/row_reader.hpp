// The records of a file, as people save it, to rows. A record is passed over only if it cannot be a
// row, or a flag says so.
#pragma once

#include <stepbind/runtime/formats/csv/record_reader.hpp>
#include <stepbind/runtime/formats/csv/repeated_headers.hpp>

namespace stepbind::detail {

class csv_row_reader {
public:
    csv_records records;
    csv_record_reader record_reader;

    explicit csv_row_reader(const csv_layout& layout)
        : records(layout.rows), record_reader(layout), layout_(layout), header_(layout.header),
          settings_(layout.settings) {
        for (const csv_field& field : layout.fields) {
            if (field.column == no_column) continue;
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
            csv_records padded = line;
            padded.cells.resize(std::max(line.cells.size(), layout_.row_cells));
            if (repeats_.resembles(line) || (!is_as_wide && !could_be_row(layout_, padded)))
                continue;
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
                !repeats_.is_header(records, could_be_row(layout_, records)))
                return true;
        }
        return false;
    }

    /// Fills `row` from the current record. A refusal names the flag that would load it, if any
    /// would.
    void read(void* row) {
        try {
            record_reader.read(records, row, is_blank_);
        } catch (const shortage&) {
            throw;
        } catch (const unclear_file&) {
            throw;
        } catch (const short_record& cause) {
            const std::string advice = advice_on_current();
            // Padding would make a row of a line that is none.
            const bool could_pad = (advice.empty() || records.cells.size() > 1) &&
                                   !records.record_text().starts_with('#');
            restate(cause.code(), {cause.what(),
                                   could_pad ? "; if it leaves off empty cells at its end, add " +
                                                   settings_.flag("short_rows", "pad")
                                             : "",
                                   advice});
        } catch (const error& cause) {
            restate(cause.code(), {cause.what(), advice_on_current()});
        }
        if (records.record_text().starts_with('#')) check_not_comment();
    }

private:
    std::string advice_on_current() const {
        return advice_on_record(layout_, records, [&](const csv_records& other) {
            return !could_be_row(layout_, other);
        });
    }

    [[noreturn]] void refuse_blank(std::size_t line) const {
        fail({"line ", line, " is blank, and could be a row of missing values; ",
              settings_.either_flag("blank_rows", "keep", "skip")});
    }

    bool skips_blank() {
        const std::size_t count = records.cells.size();
        if (count != header_.names.size() && count != layout_.row_cells) return true;
        if (settings_.keeps_blank_rows) return !*settings_.keeps_blank_rows;
        if (!takes_blank_) takes_blank_ = layout_.row == nullptr || could_be_row(layout_, records);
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

    const csv_layout& layout_;
    const csv_header& header_;
    const read_settings& settings_;
    repeated_headers repeats_{layout_};
    bool has_text_ = false;
    bool has_typed_ = false;
    bool has_comments_above_ = false;
    bool is_blank_ = false;
    std::optional<bool> takes_blank_;
    std::size_t blank_line_ = 0;
};

} // namespace stepbind::detail
