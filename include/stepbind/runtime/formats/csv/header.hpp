// Finding a table's separator and header, by the names of its fields.
#pragma once

#include <stepbind/core/limits.hpp>
#include <stepbind/runtime/formats/csv/records.hpp>
#include <stepbind/runtime/formats/field_match.hpp>

namespace stepbind::detail {

struct csv_header {
    csv_records records; ///< At the header, so that the next is the first row.
    name_list names{};   ///< Made up, if the file has no header.
    bool is_in_file = false;
    bool padded = false; ///< Spaces follow the separators.
    bool all_quoted = false;

    /// The current record, as a header.
    static csv_header at(const csv_records& line) {
        csv_header made{line, {}, true, line.cells.size() > 1, true};
        std::string storage;
        for (const csv_cell& cell : line.cells) {
            made.padded =
                made.padded && (made.names.empty() || (!cell.quoted && cell.raw.starts_with(' ')));
            made.all_quoted = made.all_quoted && cell.quoted;
            made.names.emplace_back(trim(cell.text(storage)));
        }
        return made;
    }

    /// Then a second space in a row could be an empty cell, rather than align it.
    bool is_single_spaced() const {
        return is_in_file && contains(" \n", records.separator()) &&
               records.record_text().find("  ") == std::string_view::npos;
    }
    bool is_indented() const { return records.record_text().starts_with(' '); }

    /// How many names are not empty.
    std::size_t width() const {
        return names.size() - static_cast<std::size_t>(std::count(names.begin(), names.end(), ""));
    }
};

/// A record, and how well it would do as the header.
struct header_candidate {
    csv_header header;
    std::size_t matched = 0;
    bool is_complete = false;

    header_candidate(const csv_records& line, const schema& row, const read_settings& settings)
        : header(csv_header::at(line)) {
        const field_match match(row, header.names, settings);
        matched = match.count();
        is_complete = matched > 0 && line.fault.empty();
        for (std::size_t i = 0; i < row.members.size(); ++i) {
            const std::string* const given = settings.name_given(row, row.members[i]);
            // R's header has no cell for the names of the rows.
            if (match.lacks(i) && (given == nullptr || !given->empty())) is_complete = false;
        }
    }

    /// A title or a row of data can happen to hold a field's name. A title is narrower than the
    /// header below it, and data is no wider than the header above it.
    bool is_better_than(const header_candidate& earlier) const {
        if (!earlier.is_complete) return is_complete || matched > earlier.matched;
        // A name also matches with a separator before or after it.
        const bool is_split_further =
            place() == earlier.place() && header.names.size() > earlier.header.names.size();
        return is_complete && matched >= earlier.matched &&
               (header.width() > earlier.header.width() ||
                (is_split_further && header.width() == earlier.header.width()));
    }
    const char* place() const { return header.records.record_text().data(); }
};

/// Tries each separator on the first records.
inline std::optional<header_candidate> likeliest_header(const csv_records& start,
                                                        std::string_view separators,
                                                        const schema& row,
                                                        const read_settings& settings) {
    std::optional<header_candidate> best;
    for (const char separator : separators) {
        csv_records records = start;
        records.set_separator(separator);
        for (std::size_t tried = 0; tried <= limits::csv_rows_above_header && records.next_filled();
             ++tried) {
            if (!records.fault.empty() && best) continue;
            header_candidate candidate(records, row, settings);
            if (!records.fault.empty()) candidate.matched = 0;
            const bool settled = candidate.is_complete && candidate.header.width() > 1 &&
                                 2 * candidate.matched > row.members.size();
            const bool is_above = best && candidate.place() < best->place();
            if (!best || (is_above && candidate.matched > 0 ? !best->is_better_than(candidate)
                                                            : candidate.is_better_than(*best)))
                best = std::move(candidate);
            if (settled) break;
        }
    }
    return best;
}

/// It may lack fields, which the caller refuses.
inline csv_header find_header(const csv_records& start, std::string_view separators,
                              const schema& row, const read_settings& settings) {
    std::optional<header_candidate> best = likeliest_header(start, separators, row, settings);
    if (!best) fail({"the file is empty, without even a header"});
    // Spaces are in too many names and texts to try them first.
    if ((best->is_complete && best->header.width() > 1) || separators.size() == 1)
        return std::move(best->header);
    std::optional<header_candidate> aligned = likeliest_header(start, " ", row, settings);
    const bool is_aligned =
        aligned && (aligned->header.all_quoted || (aligned->is_complete && aligned->matched > 1));
    if (!is_aligned ||
        (aligned->matched <= best->matched && (best->is_complete || !aligned->is_complete)))
        return std::move(best->header);
    aligned->header.padded = true;
    return std::move(aligned->header);
}

/// Without a header, the fields are the columns in order, and only one separator may give as many.
inline csv_header positional_header(const csv_records& start, std::string_view separators,
                                    const schema& row, const read_settings& settings) {
    csv_header found{start};
    if (settings.index.value_or(false)) found.names.emplace_back();
    for (const member& field : row.members)
        if (const std::string* given = settings.name_given(row, field);
            !settings.folder_cells.contains(&field) && (given == nullptr || !given->empty()))
            found.names.emplace_back(given != nullptr ? *given : field.name);
    const std::size_t width = found.names.size();
    found.records.set_separator(separators.size() == 1 ? separators.front() : '\n');
    if (separators.size() == 1 || width == 1) return found;
    for (const char separator : separators) {
        csv_records records = start;
        records.set_separator(separator);
        records.skip_filled(settings.skip);
        std::size_t tried = 0;
        bool fits = true;
        while (fits && tried < limits::csv_rows_above_header && records.next()) {
            if (records.is_blank(true) && records.cells.size() != width) continue;
            ++tried;
            fits = records.cells.size() == width && records.fault.empty();
        }
        if (tried == 0) return found;
        if (!fits) continue;
        if (found.records.separator() != '\n')
            fail({"more than one separator gives ", width, " columns; add ",
                  settings.flag("separator", {&separator, 1})});
        found.records.set_separator(separator);
    }
    if (found.records.separator() == '\n')
        fail({"no separator splits the first rows into ", width, " columns; add ",
              settings.flag("separator", "CHARACTER")});
    return found;
}

} // namespace stepbind::detail
