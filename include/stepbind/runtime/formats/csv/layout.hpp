// What only a whole file shows, such as how it writes numbers and dates. Each question is answered
// once, when a cell first needs it. Several threads may share one layout.
#pragma once

#include <stepbind/runtime/formats/csv/numbers.hpp>
#include <stepbind/runtime/formats/csv/shape.hpp>

#include <atomic>
#include <mutex>

namespace stepbind::detail {

class csv_layout : public csv_shape {
public:
    using csv_shape::csv_shape;
    virtual ~csv_layout() = default;

    /// The decimal mark of the first number in the file that shows it clearly. It is '?' if no
    /// number does, and '!' if the numbers disagree.
    char decimal() const {
        return once(decimal_, [&] {
            char mark = 0;
            if (!any_number([&](std::string_view cell) {
                    return contains(".,", mark = decimal_evidence(cell));
                }))
                return '?';
            // In a comma-separated file, a point with no comma is a decimal point.
            const auto has_point = [](std::string_view cell) {
                return contains(cell, '.') && !contains(cell, ',');
            };
            return mark == ',' && rows.separator() == ',' && any_number(has_point) ? '!' : mark;
        });
    }

    /// For a file that does not show its decimal mark: whether 1.200 could be over a thousand.
    /// Semicolons suggest a country that writes it so. So does 950 in its column, since a writer
    /// that pads fractions with zeros would have written 950.000.
    bool could_points_group() const {
        if (contains(";,", rows.separator())) return rows.separator() == ';';
        return once(could_points_group_, [&] {
            enum : unsigned { whole = 1, padded = 2 };
            std::vector<unsigned> seen(fields.size());
            std::string storage;
            return any_row([&](const csv_records& records) {
                for (std::size_t i = 0; i < fields.size(); ++i) {
                    const std::string_view cell = number_in(records, fields[i], storage);
                    if (cell.empty()) continue;
                    if (all_digits(cell) || without_optional(*fields[i].type).number.is_integer())
                        seen[i] |= whole;
                    if (cell.ends_with('0') && contains(cell, '.')) seen[i] |= padded;
                    if (seen[i] == (whole | padded)) return true;
                }
                return false;
            });
        });
    }

    /// The orders in which every cell of a column is a date.
    date_orders orders_of(std::size_t column) const {
        return once(orders_[column], [&] {
            const int first_year =
                settings.times.first_year != 0 ? settings.times.first_year : usual_first_year;
            date_orders left = all_date_orders;
            any_row([&](const csv_records& records) {
                if (column < records.cells.size())
                    left &= time_parser(records.cells[column].raw).possible_orders(first_year);
                return left.none();
            });
            return left;
        });
    }

    /// Whether stepbind wrote the file, and so what its writer meant by it is known.
    bool is_own() const {
        return once(is_own_, [&] { return above.remaining().empty() && settings.is_own(); });
    }

    /// Whether NA stands among numbers, or in a column of another type that cannot hold it.
    bool has_na_among_numbers() const {
        return once(has_na_among_numbers_, [&] {
            enum : unsigned { na = 1, number = 2, other = 4 };
            std::vector<unsigned> seen(header.names.size());
            std::vector<bool> is_typed(seen.size());
            for (const csv_field& field : fields) {
                if (field.column == no_column) continue;
                is_typed[field.column] = !has_value_spelled(without_optional(*field.type), "NA");
                seen[field.column] = other;
            }
            const bool is_in_typed_field = any_row([&](const csv_records& records) {
                for (std::size_t i = 0; i < seen.size() && i < records.cells.size(); ++i) {
                    const std::string_view cell = trim(records.cells[i].raw);
                    if (cell == "NA" && is_typed[i]) return true;
                    if ((seen[i] & other) != 0 || cell.empty()) continue;
                    seen[i] |=
                        cell == "NA" ? na
                        : parse_number(cell) || (is_digit(cell[0]) && decimal_evidence(cell) != 0)
                            ? number
                            : other;
                }
                return false;
            });
            return is_in_typed_field || std::count(seen.begin(), seen.end(), na | number) > 0;
        });
    }

    /// Whether the quotes show that a bare NA is no text: all other text has them, or NA itself has
    /// them somewhere.
    bool quotes_its_text() const {
        return once(quotes_its_text_, [&] {
            bool has_bare = header.is_in_file && !header.all_quoted;
            bool has_quoted = header.is_in_file;
            bool has_other = false;
            return any_row([&](const csv_records& records) {
                       for (const csv_field& field : fields) {
                           if (field.column >= records.cells.size()) continue;
                           const csv_cell& cell = records.cells[field.column];
                           if (cell.quoted && cell.raw == "NA") return true;
                           if (!cell.quoted && is_one_of(cell.raw, {"", "NA"})) continue;
                           (!has_value_spelled(without_optional(*field.type), "NA") ? has_other
                            : cell.quoted                                           ? has_quoted
                                          : has_bare) = true;
                       }
                       return false;
                   }) ||
                   (!has_bare && (has_quoted || !has_other));
        });
    }

    /// Whether any cell has quotes that stepbind would not have written.
    bool has_other_quotes() const {
        return once(has_other_quotes_, [&] {
            return any_row([&](const csv_records& records) {
                return std::any_of(records.cells.begin(), records.cells.end(),
                                   [&](const csv_cell& cell) {
                                       return cell.quoted && !needs_quotes(cell.raw) &&
                                              !cell.raw.starts_with('\'') && !is_a_name(cell.raw);
                                   });
            });
        });
    }

    bool is_a_name(std::string_view text) const {
        return std::any_of(header.names.begin(), header.names.end(), [&](const std::string& name) {
            return likeness_of(text, name) != likeness::none;
        });
    }

    void drop_footer() {
        std::size_t count = 0;
        for (csv_records records = rows; records.next_filled();) ++count;
        csv_records records = rows;
        records.skip_filled(count - std::min(count, settings.footer));
        rows.end_at(records.remaining().data());
    }

protected:
    /// Whether `test` holds for any record below the header.
    virtual bool any_row(function_ref<bool(const csv_records&)> test) const {
        for (csv_records records = rows; records.next();)
            if (test(records)) return true;
        return false;
    }

private:
    template <class T>
    struct answer {
        std::atomic<bool> is_known = false;
        T value{};
    };

    template <class T>
    T once(answer<T>& kept, const auto& find) const {
        if (kept.is_known) return kept.value;
        const std::lock_guard guard(mutex_);
        if (!kept.is_known) kept.value = find();
        kept.is_known = true;
        return kept.value;
    }

    /// Whether `test` holds for any number in the file, as `number_in` gives it.
    bool any_number(function_ref<bool(std::string_view)> test) const {
        std::string storage;
        return any_row([&](const csv_records& records) {
            return std::any_of(fields.begin(), fields.end(), [&](const csv_field& field) {
                return test(number_in(records, field, storage));
            });
        });
    }

    /// A field's cell without its currency or percent sign. Empty if it is no number, since the
    /// points in a repeated header or in the mark of a missing value show nothing.
    std::string_view number_in(const csv_records& records, const csv_field& field,
                               std::string& storage) const {
        if (field.column >= records.cells.size() || field.holds() != kind::number) return {};
        std::string_view text = trim(records.cells[field.column].raw);
        if (settings.lists_as_missing(text)) return {};
        text = without_currency(text, settings.currency, storage);
        if (settings.percent != read_settings::percent_sign::refused && text.ends_with('%'))
            text = trim(text.substr(0, text.size() - 1));
        return has_digit(text) && !is_letter(text[0]) ? text : std::string_view();
    }

    mutable std::mutex mutex_;
    mutable answer<char> decimal_;
    mutable std::vector<answer<date_orders>> orders_ =
        std::vector<answer<date_orders>>(header.names.size());
    mutable answer<bool> is_own_, could_points_group_, has_na_among_numbers_, quotes_its_text_,
        has_other_quotes_;
};

} // namespace stepbind::detail
