// One cell to its field: missing values, numbers as people write them, times, and guarded text.
#pragma once

#include <stepbind/runtime/formats/csv/advice.hpp>

namespace stepbind::detail {

/// The file has two readings. The message has a flag for each, so it needs no other advice.
struct unclear_file : error {
    explicit unclear_file(pieces message) : error(concat(message)) {}
};

class csv_cell_reader {
public:
    explicit csv_cell_reader(const csv_layout& layout)
        : layout_(layout), settings_(layout.settings), decimal_(settings_.decimal) {}

    /// '.' or ',', if a number may be read with that mark and no further thought; otherwise 0.
    char plain_decimal() {
        // With commas between the cells, 1.234 cannot be a thousand; with semicolons it often is.
        if (decimal_ == 0 && layout_.rows.separator() != ',') decimal_ = layout_.decimal();
        return decimal_ == 0 || (decimal_ == '?' && !layout_.could_points_group()) ? '.'
               : contains(".,", decimal_)                                          ? decimal_
                                                                                   : '\0';
    }

    /// `row` has all the cells of the record. Only NA and a quoted empty cell depend on it.
    void read(const csv_field& field, slot target, const csv_cell& cell,
              std::span<const csv_cell> row) {
        std::string_view text = cell.text(unescaped_);
        const kind holds = field.holds();
        if (holds != kind::text || ((layout_.header.padded || settings_.trims) && !cell.quoted))
            text = trim(text);
        const bool is_optional = target.type->kind == kind::optional;
        if (is_optional && is_missing(text, cell, without_optional(*target.type), row))
            return target.type->clear(target.object);
        bool is_marked = holds != kind::text && settings_.lists_as_missing(text);
        if (layout_.row == nullptr && settings_.missing && is_missing_mark(text)) is_marked = true;
        if (holds == kind::number && !is_marked && !is_plain_number(text))
            text = plain_number(text, cell);
        if (is_marked || (holds == kind::number && settings_.lists_as_missing(text, true)))
            return store_missing(target, text);
        if (holds == kind::text && text.starts_with('\'') && has_guard(text, cell))
            text.remove_prefix(1);
        target = target.engaged();
        try {
            parse_scalar(target, text, settings_.times);
        } catch (const unclear_time& cause) {
            read_unclear_time(target, text, field.column, cause);
        }
    }

    void store_missing(slot target, std::string_view text) const {
        if (target.type->kind == kind::optional) return target.type->clear(target.object);
        if (layout_.row == nullptr && target.type->number.family == 'f')
            return parse_scalar(target, "NaN");
        throw unclear_file({cite(text), " marks a missing value, and ",
                            layout_.row != nullptr ? "the field is not a std::optional"
                                                   : "an integer has no NaN"});
    }

private:
    /// In text, the marks of `missing` take the place of NA. Elsewhere they add to the usual ones.
    bool is_missing(std::string_view text, const csv_cell& cell, const schema& type,
                    std::span<const csv_cell> row) const {
        const bool is_listed = settings_.lists_as_missing(text);
        const bool is_text = type.kind == kind::text;
        if (!is_text &&
            (is_listed || !is_missing_mark(text) || text.empty() || !has_value_spelled(type, text)))
            return is_listed || is_missing_mark(text);
        if (!is_listed && !text.empty() && (text != "NA" || settings_.missing)) return false;
        if (cell.quoted && !quotes_numbers(row)) return false;
        if (is_listed || text.empty() || layout_.has_na_among_numbers()) return true;
        if (!cell.quoted &&
            (layout_.quotes_its_text() || is_own_empty_row(row) || layout_.is_own()))
            return true;
        throw unclear_file({"NA could be text or a missing value; for text add ",
                            settings_.flag("missing", ""), ", and for a missing value ",
                            settings_.flag("missing", "NA")});
    }

    /// Quotes mark a cell as text, unless the file puts them around everything.
    bool quotes_numbers(std::span<const csv_cell> row) const {
        for (const csv_field& field : layout_.fields)
            if (field.column < row.size() && field.holds() == kind::number)
                return layout_.header.all_quoted && row[field.column].quoted;
        return false;
    }

    /// As `csv_writer` writes a row that would otherwise be blank.
    bool is_own_empty_row(std::span<const csv_cell> row) const {
        const csv_header& header = layout_.header;
        return header.is_in_file && header.records.cells[0].quoted &&
               !needs_quotes(header.names[0]) &&
               std::all_of(row.begin(), row.end(),
                           [](const csv_cell& cell) { return cell.raw == "NA"; });
    }

    /// Whether the cell is exactly what `csv_writer` makes of the text after its apostrophe. Text
    /// that ends in one too gets quotes, since other programs put apostrophes around text.
    bool has_guard(std::string_view text, const csv_cell& cell) const {
        if (settings_.raw.value_or(false) || !resembles_formula(text)) return false;
        if (settings_.raw || layout_.is_own()) return true;
        const csv_header& header = layout_.header;
        const bool is_enclosed = text.ends_with('\'');
        if (!cell.quoted) return !is_enclosed;
        if (header.all_quoted && header.names.size() > 1) return false;
        if (header.all_quoted && (is_enclosed || needs_quotes(text)))
            throw unclear_file(
                {"the apostrophe could be text, or a guard against formulas; for text add ",
                 settings_.flag("raw", "true"), ", and for a guard ",
                 settings_.flag("raw", "false")});
        return is_enclosed || needs_quotes(text) || contains(text, layout_.rows.separator()) ||
               !header.is_in_file;
    }

    void read_unclear_time(slot target, std::string_view text, std::size_t column,
                           const unclear_time& cause) const {
        if (cause.needs == unclear_time::rule::durations)
            throw unclear_file(
                {cause.what(), ", or ",
                 settings_.either_flag("durations", "hours_first", "minutes_first")});
        const date_orders shown = layout_.orders_of(column);
        time_rules rules = settings_.times;
        if (cause.needs == unclear_time::rule::order && shown.count() == 1) {
            rules.order = static_cast<date_order>(std::countr_zero(shown.to_ulong()));
            return parse_scalar(target, text, rules);
        }
        const date_orders possible = time_parser(text).possible_orders(usual_first_year) &
                                     (shown.none() ? all_date_orders : shown);
        std::string flags;
        for (std::size_t i = 1;
             const std::string_view order : {"day_first", "month_first", "year_first"})
            if (possible[i++])
                append(flags, {flags.empty() ? "" : " or ", settings_.flag("dates", order)});
        if (cause.needs == unclear_time::rule::order)
            throw unclear_file({cause.what(), ", or add ", flags});
        const bool needs_order =
            possible.count() > 1 && !is_letter(text[0]) && rules.order == date_order::unknown;
        throw unclear_file({cause.what(), ", or for years from ", usual_first_year, " to ",
                            usual_first_year + 99, " add ",
                            settings_.flag("years", concat({usual_first_year})),
                            needs_order ? ", with " + flags : ""});
    }

    bool is_plain_number(std::string_view text) {
        for (const char c : text)
            if (static_cast<signed char>(c) < '0' && c != '-' && c != '+' &&
                (c != '.' || plain_decimal() != '.'))
                return false;
        return settings_.currency.empty();
    }

    std::string_view plain_number(std::string_view text, const csv_cell& cell) {
        text = without_currency(text, settings_.currency, unsigned_);
        if (settings_.percent == read_settings::percent_sign::refused || !text.ends_with('%'))
            return normalised(text, cell);
        text = normalised(trim(text.substr(0, text.size() - 1)), cell);
        // An exponent gives the nearest number, which dividing would not.
        if (settings_.percent == read_settings::percent_sign::fraction)
            text = plain_ = concat({text, "e-2"});
        return text;
    }

    std::string_view normalised(std::string_view text, const csv_cell& cell) {
        const char separator = layout_.rows.separator();
        // With no header to go by, a space or a comma could as well come between two numbers.
        const bool could_be_two =
            layout_.row == nullptr && !cell.quoted && contains(", \n", separator);
        if (could_be_two && contains(text, ' ')) return text;
        if (decimal_ == 0 && (separator != ',' || contains(text, ',')))
            decimal_ = layout_.decimal();
        const bool has_comma = contains(text, ',');
        if ((decimal_ == '?' && decimal_evidence(text) == '?' &&
             (has_comma || layout_.could_points_group())) ||
            decimal_ == '!' || (could_be_two && has_comma && settings_.decimal == 0))
            throw unclear_file({"in ", cite(text),
                                " the mark could be decimal or group thousands; ",
                                settings_.either_flag("decimal", ".", ",")});
        if (normalise_number(text, decimal_ == ',' ? ',' : '.', plain_)) return plain_;
        if (decimal_evidence(text) != 0 && text.find_first_not_of("0123456789.,+-") == text.npos)
            fail({cite(text), " has another decimal mark than the file's other numbers"});
        return text;
    }

    const csv_layout& layout_;
    const read_settings& settings_;
    char decimal_; ///< As the layout gives it; 0 until a cell needs it.
    std::string unescaped_;
    std::string unsigned_;
    std::string plain_;
};

} // namespace stepbind::detail
