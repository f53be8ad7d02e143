// Finding a CSV file's separator and header.
#pragma once

#include <stepbind/core/limits.hpp>
#include <stepbind/runtime/formats/csv/records.hpp>
#include <stepbind/runtime/formats/field_match.hpp>
#include <stepbind/runtime/formats/read_settings.hpp>

namespace stepbind::detail {

struct csv_columns {
    csv_records records;                ///< Positioned at the first row of data.
    std::vector<std::size_t> columns{}; ///< One for each field.
    std::vector<std::string> names{};
    std::size_t matched = 0;
    std::size_t width = 0;   ///< How many names are not empty.
    std::string missing{};   ///< The required fields that have no column.
    bool padded = false;     ///< Spaces follow the separators.
    bool all_quoted = false; ///< Even the names are in quotes.
    bool has_quoted_name = false;
    std::size_t rows_above = 0; ///< Records above the header that are as wide as it.

    bool is_complete() const { return matched > 0 && missing.empty(); }

    /// A title or a row of data can happen to hold a field's name. A title is narrower than the
    /// header below it, and data is no wider than the header above it.
    bool is_better_than(const csv_columns& earlier) const {
        if (!earlier.is_complete()) return is_complete() || matched > earlier.matched;
        return is_complete() && matched >= earlier.matched && width > earlier.width;
    }

    void read_header(const schema& row, const read_settings& settings) {
        std::string storage;
        padded = records.cells.size() > 1;
        all_quoted = true;
        for (const csv_cell& cell : records.cells) {
            padded = padded && (names.empty() || (!cell.quoted && cell.raw.starts_with(' ')));
            all_quoted = all_quoted && cell.quoted;
            has_quoted_name = has_quoted_name || cell.quoted;
            if (!names.emplace_back(trim(cell.text(storage))).empty()) ++width;
        }
        columns = field_match(row, names, settings).columns;
        for (std::size_t i = 0; i < columns.size(); ++i) {
            if (columns[i] != no_column)
                ++matched;
            else if (row.members[i].type->kind != kind::optional &&
                     !settings.folder_cells.contains(&row.members[i]))
                append_item(missing, {"`", row.members[i].name, "`"});
        }
    }
};

/// Tries each separator on the first records.
inline std::optional<csv_columns> likeliest_header(const csv_records& start,
                                                   std::string_view separators, const schema& row,
                                                   const read_settings& settings) {
    std::optional<csv_columns> best;
    for (const char separator : separators) {
        csv_records records = start;
        records.set_separator(separator);
        for (std::size_t tried = 0; tried <= limits::csv_rows_above_header && records.next();) {
            if (records.is_blank()) continue;
            ++tried;
            if (!records.fault.empty() && best) continue;
            csv_columns candidate{records};
            candidate.read_header(row, settings);
            const bool settled = candidate.is_complete() && candidate.width > 1 &&
                                 2 * candidate.matched > row.members.size();
            const bool is_above =
                best && records.record_text().data() < best->records.record_text().data();
            if (!best || (is_above && candidate.matched > 0 ? !best->is_better_than(candidate)
                                                            : candidate.is_better_than(*best)))
                best.emplace(std::move(candidate));
            if (settled) break;
        }
    }
    return best;
}

inline std::size_t count_rows_above(const csv_columns& header, csv_records above) {
    above.set_separator(header.records.separator());
    above.end_at(header.records.record_text().data());
    std::size_t count = 0;
    while (header.width > 1 && above.next()) {
        std::size_t filled = 0;
        for (const csv_cell& cell : above.cells) filled += trim(cell.raw).empty() ? 0U : 1U;
        count += filled == header.width && !above.record_text().starts_with('#') ? 1U : 0U;
    }
    return count;
}

inline csv_columns find_header(const csv_records& start, std::string_view separators,
                               const schema& row, const read_settings& settings) {
    std::optional<csv_columns> best = likeliest_header(start, separators, row, settings);
    if (!best) fail({"the file is empty, without even a header"});
    // Spaces are in too many names and texts to try them first.
    if (std::optional<csv_columns> aligned = best->is_complete() || separators.size() == 1
                                                 ? std::nullopt
                                                 : likeliest_header(start, " ", row, settings);
        aligned && aligned->is_complete() && aligned->matched > 1) {
        best = std::move(aligned);
        best->padded = true;
    }
    if (!best->is_complete()) {
        std::string found;
        for (const std::string& name : best->names)
            if (found.size() < 400) append_item(found, {cite(name)});
        fail({"no column for ", best->missing.empty() ? "any field" : best->missing, "; line ",
              best->records.line(), " has ", found,
              best->matched == 0
                  ? concat({". A header may have up to ", limits::csv_rows_above_header,
                            " rows above it. For a file with none, add ",
                            settings.flag("header", "false"), " or use sb::csv{.header = false}"})
                  : ""});
    }
    field_match(row, best->names, settings).require(named_by::columns);
    best->rows_above = count_rows_above(*best, start);
    if (best->names.size() == 1) best->records.set_separator('\n');
    return std::move(*best);
}

/// Without a header, the fields are the columns in order, and only one separator may give as many.
inline csv_columns positional_columns(const csv_records& start, std::string_view separators,
                                      const schema& row, const read_settings& settings) {
    csv_columns found{start};
    for (const member& field : row.members) {
        found.columns.push_back(found.names.size());
        found.names.emplace_back(field.name);
    }
    found.records.set_separator(separators.size() == 1 ? separators.front() : '\n');
    if (separators.size() == 1 || row.members.size() == 1) return found;
    for (const char separator : separators) {
        csv_records records = start;
        records.set_separator(separator);
        std::size_t tried = 0;
        bool fits = true;
        while (fits && tried < limits::csv_rows_above_header && records.next()) {
            if (records.is_blank(true)) continue;
            ++tried;
            fits = records.cells.size() == row.members.size() && records.fault.empty();
        }
        if (tried == 0) return found;
        if (!fits) continue;
        if (found.records.separator() != '\n')
            fail({"more than one separator gives ", row.members.size(), " columns; add ",
                  settings.flag("separator", {&separator, 1}),
                  " or set sb::csv{.separator = ...}"});
        found.records.set_separator(separator);
    }
    if (found.records.separator() == '\n')
        fail({"no separator splits the first rows into ", row.members.size(), " columns"});
    return found;
}

} // namespace stepbind::detail
