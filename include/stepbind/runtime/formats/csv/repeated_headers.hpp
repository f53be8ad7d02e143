// Telling a row from the header of another file, where files were joined end to end.
#pragma once

#include <stepbind/runtime/formats/csv/layout.hpp>

namespace stepbind::detail {

class repeated_headers {
public:
    explicit repeated_headers(const csv_layout& layout)
        : layout_(layout), header_(layout.header), settings_(layout.settings) {
        for (const csv_field& field : layout.fields)
            if (field.column != no_column) used_names_.push_back(header_.names[field.column]);
        if (used_names_.size() < 2) used_names_ = header_.names;
        std::erase(used_names_, "");
        // Above a column of numbers, a word that comes again more likely marks a missing one.
        if (layout.row == nullptr && !settings_.keeps_repeated_headers &&
            std::set(used_names_.begin(), used_names_.end()).size() == 1)
            used_names_.clear();
    }

    /// Whether it has the names of the columns that are read.
    bool resembles(const csv_records& line) const {
        if (!header_.is_in_file || settings_.keeps_repeated_headers.value_or(false)) return false;
        const likeness least = used_names_.size() > 1 ? likeness::loose : likeness::exact;
        const auto is_in_line = [&](const std::string& name) {
            // The number 0 does not repeat pandas' name for a column, but beside its empty corner.
            return (!starts_like_number(name) ||
                    (header_.names[0].empty() && line.cells[0].raw.empty())) &&
                   std::any_of(line.cells.begin(), line.cells.end(), [&](const csv_cell& cell) {
                       const std::string_view text = name_in(cell);
                       // Guarded text differs from a name by more than punctuation.
                       const bool is_guarded = text.starts_with('\'') && resembles_formula(text);
                       return likeness_of(text, name) >= (is_guarded ? likeness::exact : least);
                   });
        };
        const auto has_its_number = [&](const csv_field& field) {
            return field.column < line.cells.size() && field.holds() == kind::number &&
                   starts_like_number(line.cells[field.column].raw) &&
                   !starts_like_number(header_.names[field.column]);
        };
        return !used_names_.empty() &&
               std::all_of(used_names_.begin(), used_names_.end(), is_in_line) &&
               std::none_of(layout_.fields.begin(), layout_.fields.end(), has_its_number);
    }

    /// For a record that `resembles` one. It is refused if it could be either.
    bool is_header(const csv_records& records, bool could_be_data) const {
        const std::vector<csv_cell>& found = records.cells;
        const name_list& names = header_.names;
        const std::size_t unnamed =
            names.size() - std::min(names.size(), header_.records.cells.size()); // R's row names
        bool is_in_order = records.filled_width() + unnamed <= names.size();
        for (std::size_t i = unnamed; i < names.size(); ++i)
            is_in_order = is_in_order &&
                          (names[i].empty() ||
                           (i - unnamed < found.size() &&
                            likeness_of(name_in(found[i - unnamed]), names[i]) != likeness::none));
        // The writer quotes text that could pass for a header.
        const bool is_quoted_as_ours =
            !header_.all_quoted && std::any_of(found.begin(), found.end(),
                                               [](const csv_cell& cell) { return cell.quoted; });
        if (could_be_data &&
            ((is_quoted_as_ours && !layout_.has_other_quotes()) || layout_.is_own()))
            return false;
        if (is_in_order && (!could_be_data || settings_.keeps_repeated_headers)) return true;
        const std::string keep = "if it is data, add " + settings_.flag("repeated_headers", "keep");
        if (is_in_order)
            fail({"line ", records.line(), " could be another file's header; if it is, add ",
                  settings_.flag("repeated_headers", "skip"), ", and ", keep});
        fail({"line ", records.line(),
              " looks like another file's header, with other columns or another order; give the "
              "files as a folder",
              could_be_data ? ", or " + keep : ""});
    }

private:
    /// Each of several joined files may have had a byte-order mark.
    static std::string_view name_in(const csv_cell& cell) {
        std::string_view name = trim(without_byte_order_mark(cell.raw));
        if (name.size() > 1 && name.front() == '"' && name.back() == '"')
            name = name.substr(1, name.size() - 2);
        return name;
    }

    const csv_layout& layout_;
    const csv_header& header_;
    const read_settings& settings_;
    name_list used_names_; ///< Those that a second header would have.
};

} // namespace stepbind::detail
