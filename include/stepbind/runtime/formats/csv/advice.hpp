// The `--read` flag that would load a row which was refused.
#pragma once

#include <stepbind/runtime/formats/csv/layout.hpp>

namespace stepbind::detail {

/// Advice for a cell that does not fit its field. Empty if no option would help.
inline std::string advice_on_cell(const csv_layout& layout, std::string_view text,
                                  const schema& field) {
    const read_settings& settings = layout.settings;
    const bool has_digits = has_digit(text) && !is_error_mark(text);
    if (without_optional(field).kind == kind::number && has_digits) {
        if (text.ends_with('%') && settings.percent == read_settings::percent_sign::refused)
            return concat({"; to read 50% as 0.5, add ", settings.flag("percent", "fraction"),
                           ", or as 50, ", settings.flag("percent", "number")});
        for (const std::string_view sign : {"$", "\u20AC", "\u00A3", "\u00A5", "\u20B9"})
            if (text.find(sign) != text.npos && sign != settings.currency)
                return "; to drop that sign, add " + settings.flag("currency", sign);
        if (layout.row == nullptr && layout.rows.separator() == ',' && contains(text, ' '))
            return "; if the commas are decimal marks, add " + settings.flag("decimal", ",");
    }
    const bool can_be_missing =
        layout.row != nullptr ? field.kind == kind::optional : field.number.family == 'f';
    if (layout.row != nullptr && !can_be_missing && is_missing_mark(text))
        return "; for a value that may be missing, declare a std::optional";
    if (!can_be_missing || (text.size() > 16 && !is_error_mark(text)) || contains(text, ',') ||
        has_digits)
        return {};
    const std::string listed = settings.missing.value_or("");
    return concat({"; if that marks a missing value, add ",
                   settings.flag("missing", concat({listed, listed.empty() ? "" : ",", text}))});
}

/// For a record that might not be data at all, but a comment, a row of units or a footer.
/// `is_no_row` tells that of any other record.
inline std::string advice_on_record(const csv_layout& layout, const csv_records& refused,
                                    function_ref<bool(const csv_records&)> is_no_row) {
    const read_settings& settings = layout.settings;
    if (is_error_mark(trim(refused.cells[0].raw))) return {};
    const bool could_be_fractions = layout.row == nullptr && refused.cells.size() == 1 &&
                                    layout.row_cells == 2 && refused.separator() == ',';
    const std::string on_fractions =
        could_be_fractions
            ? "; if the commas are decimal marks, add " + settings.flag("decimal", ",")
            : "";
    for (const std::string_view start : {"#", "//"})
        if (refused.record_text().starts_with(start))
            return on_fractions + "; if it is a comment, add " + settings.flag("comment", start);
    // Skipping a row that has one bad number would lose the others.
    const auto has_a_number = [&](const csv_field& field) {
        const std::string_view cell = trim(refused.cells[field.column].raw);
        return field.holds() == kind::number && !cell.empty() && !is_letter(cell[0]) &&
               (is_error_mark(cell) || has_digit(cell));
    };
    const bool is_a_bad_row =
        refused.cells.size() == layout.row_cells &&
        (layout.row != nullptr || !is_letter(refused.record_text()[0])) &&
        std::any_of(layout.fields.begin(), layout.fields.end(), [&](const csv_field& field) {
            return field.column != no_column && has_a_number(field);
        });
    constexpr std::size_t most = 20;
    std::size_t below = 1;
    bool has_data_below = false;
    for (csv_records rest = refused; !has_data_below && below <= most && rest.next_filled();)
        is_no_row(rest) ? void(++below) : void(has_data_below = true);
    csv_records first = layout.rows;
    const bool is_first = first.next_filled() && first.line() == refused.line();
    if (below > most || is_first != has_data_below || (is_first && is_a_bad_row)) return {};
    if (!is_first)
        return "; if it starts a footer, add " +
               settings.flag("footer", concat({settings.footer + below}));
    return concat({on_fractions, "; if it is not a row of data, add ",
                   settings.flag("skip", concat({settings.skip + below}))});
}

} // namespace stepbind::detail
