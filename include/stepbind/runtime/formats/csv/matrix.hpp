// Finding the separator and the header of a file of numbers, which has no fields to go by.
#pragma once

#include <stepbind/runtime/formats/csv/header.hpp>

#include <set>

namespace stepbind::detail {

class matrix_header_finder {
public:
    matrix_header_finder(const csv_records& start, std::string_view separators,
                         const read_settings& settings)
        : start_(start), settings_(settings) {
        start_.set_separator(separators.size() == 1 ? separators.front() : find_separator());
        measure();
        // One name may have spaces in it.
        if (cells_ > 1 || start_.separator() != ' ') return;
        start_.set_separator('\n');
        measure();
    }

    csv_header find() const {
        csv_records line = start_;
        for (std::size_t tried = 0; settings_.header.value_or(true) &&
                                    tried <= limits::csv_rows_above_header && line.next_filled();
             ++tried) {
            if (fits(line) && (settings_.header || is_header(line))) {
                if (!settings_.header) require_clear_skip(line);
                return csv_header::at(line);
            }
            if (!settings_.header && holds_numbers(line) && line.cells.size() == cells_) break;
        }
        if (settings_.header.value_or(false) && (line = start_).next_filled())
            return csv_header::at(line);
        csv_header none{start_};
        for (std::size_t i = 1, count = column_count(); i <= count; ++i)
            none.names.push_back(concat({i}));
        return none;
    }

private:
    void for_first_rows(csv_records records, function_ref<void(const csv_records&)> visit) const {
        for (std::size_t count = 0; count < limits::csv_rows_above_header && records.next_filled();
             ++count)
            visit(records);
    }

    bool is_name(std::string_view text) const {
        text = trim(text);
        return !text.empty() &&
               (is_letter(text[0]) || text[0] == '_' ||
                (!is_ascii(text[0]) && text.find_first_of("0123456789") == text.npos)) &&
               !text.starts_with("Err:") && text != "NaT" && !parse_number(text) &&
               !is_missing_mark(text) && !settings_.lists_as_missing(text);
    }

    /// Its first cell may be the name of the row.
    bool holds_numbers(const csv_records& line) const {
        for (std::size_t i = line.filled_width() > 1 ? 1 : 0; i < line.cells.size(); ++i)
            if (is_name(line.cells[i].raw)) return false;
        return true;
    }

    /// The first that splits half of the lines of numbers.
    char find_separator() const {
        for (const char separator : {';', '\t', '|', ','}) {
            csv_records records = start_;
            records.set_separator(separator);
            std::size_t lines[2]{}; // Those that start with a number, and those that have one.
            std::size_t split[2]{};
            for_first_rows(records, [&](const csv_records& line) {
                const std::string_view text = trim(line.record_text());
                if (text.find_first_of("0123456789") == text.npos && is_name(line.cells.back().raw))
                    return;
                const bool splits = line.cells.size() > 1 &&
                                    (separator != settings_.decimal || contains(text, '"'));
                for (std::size_t i = is_letter(text[0]) ? 1 : 0; i < 2; ++i) {
                    ++lines[i];
                    split[i] += splits ? 1U : 0U;
                }
            });
            if (const std::size_t i = lines[0] > 0 ? 0 : 1;
                split[i] > 0 && 2 * split[i] >= lines[i])
                return separator;
        }
        return ' ';
    }

    /// Goes by the commonest width, since a title or a footer may have numbers in it too.
    void measure() {
        extents votes(1);  // For each width,
        extents filled(1); // and the most cells that a row of it fills.
        cells_ = filled_ = 0;
        csv_records rows = start_;
        rows.skip_filled(settings_.skip);
        for_first_rows(rows, [&](const csv_records& line) {
            if (!holds_numbers(line)) return;
            const std::size_t width = line.cells.size();
            votes.resize(std::max(votes.size(), width + 1));
            filled.resize(votes.size());
            votes[width] += is_name(line.cells[0].raw) ? 1U : 2U;
            filled[width] = std::max(filled[width], line.filled_width());
            if (votes[width] > votes[cells_]) cells_ = width;
        });
        filled_ = filled[cells_];
        if (cells_ == 0 && rows.next_filled()) cells_ = filled_ = rows.cells.size();
    }

    /// Empty cells that end every row could be data only where numbers may be missing.
    std::size_t column_count() const {
        if (filled_ < cells_ && settings_.missing && !settings_.trims_long_rows)
            fail({"the rows end in empty cells, which could be missing numbers or no data; ",
                  settings_.either_flag("long_rows", "keep", "trim")});
        return settings_.trims_long_rows.value_or(true) ? filled_ : cells_;
    }

    /// Whether a header would be as wide as the rows, or lack only a cell for their names.
    bool fits(const csv_records& line) const {
        const std::size_t width = line.filled_width();
        if (width >= filled_ && width <= cells_) return true;
        return width + 1 == cells_ &&
               settings_.index.value_or(
                   line.cells[0].quoted ||
                   (width > 1 && (line.separator() != ' ' || line.record_text()[0] == ' ')));
    }

    bool is_header(const csv_records& line) const {
        const bool has_corner = trim(line.cells[0].raw).empty();
        const std::size_t first = has_corner ? 1 : 0;
        const std::span<const csv_cell> cells = std::span(line.cells).first(line.filled_width());
        if (std::ranges::all_of(cells.subspan(first),
                                [&](const csv_cell& cell) { return is_name(cell.raw); })) {
            require_clear_names(line, cells.subspan(first));
            return true;
        }
        csv_records next = line;
        const bool has_next = next.next_filled();
        const auto is_quoted_name = [](const csv_cell& cell) {
            return cell.quoted && cell.raw.find_first_of(",. ") == cell.raw.npos;
        };
        // R quotes its names, and not its numbers. pandas counts its rows as it does its columns.
        if (has_next && std::all_of(cells.begin(), cells.end(), is_quoted_name) &&
            !next.cells.back().quoted)
            return true;
        const std::optional<std::size_t> start =
            start_of_count(cells.subspan(cells.size() > 1 && is_name(cells[0].raw) ? 1 : first));
        if (has_corner && start == 0 && has_next && trim(next.cells[0].raw) == "0") return true;
        const bool are_years = start >= 1800 && start <= 2100 && cells.size() > 1;
        if ((start == 0 && !is_name(cells[0].raw)) || are_years || is_written_like_labels(line) ||
            (has_corner && has_next && !trim(next.cells[0].raw).empty()))
            fail({"line ", line.line(), " could be numbers, or the names of the columns; ",
                  settings_.either_flag("header", "false", "true")});
        return false;
    }

    /// Rising whole numbers, such as wavelengths, above rows that would have had 400.0 for 400.
    bool is_written_like_labels(const csv_records& line) const {
        std::size_t last = 0;
        for (std::size_t i = 0; i < line.filled_width(); ++i) {
            const std::size_t before = last;
            if (!parse_all(trim(line.cells[i].raw), last) || (i > 0 && last <= before))
                return false;
        }
        bool has_padded = false;
        bool has_bare = false;
        for_first_rows(line, [&](const csv_records& row) {
            for (const csv_cell& cell : row.cells) {
                has_padded = has_padded || trim(cell.raw).ends_with(".0");
                has_bare = has_bare || parse_all(trim(cell.raw), last);
            }
        });
        return line.filled_width() > 1 && has_padded && !has_bare;
    }

    void require_clear_names(const csv_records& line, std::span<const csv_cell> names) const {
        std::string marks = settings_.missing.value_or("");
        for (std::set<std::string> seen; const csv_cell& cell : names) {
            const std::string name(trim(cell.raw));
            if (!could_replace_a_number(name)) return;
            if (seen.insert(name).second) append(marks, {marks.empty() ? "" : ",", name});
        }
        fail({"line ", line.line(), " could be missing numbers, or the names of the columns; add ",
              settings_.flag("missing", marks), " or ", settings_.flag("header", "true")});
    }

    /// The first of the cells, if they count up from it.
    static std::optional<std::size_t> start_of_count(std::span<const csv_cell> cells) {
        std::size_t start = 0;
        if (cells.empty() || !parse_all(trim(cells[0].raw), start)) return {};
        for (std::size_t i = 0; i < cells.size(); ++i)
            if (trim(cells[i].raw) != concat({start + i})) return {};
        return start;
    }

    /// A title of as many words as there are columns looks like a header.
    void require_clear_skip(const csv_records& header) const {
        if (csv_records next = header; settings_.skip > 0 && contains(" \n", header.separator()) &&
                                       next.next_filled() && holds_numbers(next))
            fail({"line ", header.line(),
                  " could be a title to skip, or a header below which to skip; for a title add ",
                  settings_.flag("header", "false"), ", and for a header ",
                  settings_.flag("header", "true")});
    }

    csv_records start_;
    const read_settings& settings_;
    std::size_t cells_ = 0;  ///< In a row of numbers,
    std::size_t filled_ = 0; ///< and the same without the empty ones that end every row.
};

} // namespace stepbind::detail
