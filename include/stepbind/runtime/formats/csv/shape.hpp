// What the top of a file shows: where its rows start, how many cells they have, and where each cell
// goes. A file of numbers is read as a table with a field for each column.
#pragma once

#include <stepbind/runtime/formats/csv/matrix.hpp>

#include <set>

namespace stepbind::detail {

/// Where one cell of each row goes.
struct csv_field {
    const schema* type = nullptr;
    std::size_t column = no_column;
    const member* declared = nullptr; ///< Null in a row of numbers,
    std::size_t offset = 0;           ///< where this is its place.

    slot in(void* row) const {
        return {type,
                declared != nullptr ? declared->reach(row) : static_cast<char*>(row) + offset};
    }
    kind holds() const { return without_optional(*type).kind; }
};

class csv_shape {
    std::string separators_; ///< Those that the file could have.
    schema number_;          ///< The type of each field in a row of numbers.

public:
    const read_settings& settings;
    const schema* const row; ///< Null for a tensor or a vector of numbers.
    csv_records above;       ///< The lines above the header.
    csv_header header;
    csv_records rows;
    std::vector<csv_field> fields;
    std::size_t row_cells = 0; ///< More than the header's, if rows end in separators.
    std::size_t row_size = 0;  ///< In bytes, once it is read.

    /// `type` is a table, a tensor or a vector of numbers.
    csv_shape(std::string_view text, const schema& type, const read_settings& given)
        : settings(given), row(is_array(type) ? nullptr : type.element), above(text, '\n', given),
          header(find_columns()), rows(header.records) {
        above.set_separator(rows.separator());
        above.end_at(header.is_in_file ? rows.record_text().data() : above.remaining().data());
        if (settings.comment) rows.comment = *settings.comment;
        while (!header.is_in_file && !settings.keeps_blank_rows && !settings.missing &&
               !rows.remaining().empty() && contains("\r\n", rows.remaining()[0]))
            rows.skip_line();
        rows.skip_filled(settings.skip);
        find_row_names();
        row != nullptr ? match_fields() : list_numbers(array_dtype(type));
        row_cells = header.names.size();
        if (csv_records first = rows; first.next_filled() && first.filled_width() <= row_cells)
            row_cells = std::max(row_cells, first.cells.size());
    }
    csv_shape(const csv_shape&) = delete;
    csv_shape& operator=(const csv_shape&) = delete;

    /// Calls `use` with a row that is thrown away.
    void with_scratch_row(function_ref<void(void*)> use) const {
        if (row != nullptr) return use(box(*row).get());
        use(std::string(row_size, 0).data());
    }

    std::string label_of(const csv_field& field) const {
        return header.is_in_file || row != nullptr
                   ? concat({"column `", printable(header.names[field.column]), "`"})
                   : concat({"column ", field.column + 1});
    }

protected:
    ~csv_shape() = default;

private:
    /// Excel's `sep=;` line, which a spreadsheet may have padded with empty cells.
    bool names_separator(const csv_cell& line) const {
        return line.raw.size() >= 5 && lowered(line.raw.substr(0, 4)) == "sep=" &&
               line.raw.find_first_not_of(",;\t", 5) == line.raw.npos &&
               (settings.header.value_or(true) || !line.quoted);
    }

    /// Leaves `above` below the lines that a flag or `sep=` accounts for.
    csv_header find_columns() {
        if (row != nullptr && !row->creatable) fail({name_of(*row), " has no default constructor"});
        separators_ = settings.separator != 0 ? std::string(1, settings.separator) : ",;\t|";
        std::size_t lines = 0;
        if (csv_records probe = above; probe.next() && names_separator(probe.cells[0])) {
            separators_ = probe.cells[0].raw.substr(4, 1);
            lines = 1;
        }
        for (lines = std::max(lines, settings.title); lines > 0 && !above.remaining().empty();
             --lines)
            above.skip_line();
        // A table's header may itself start with a #.
        if (row == nullptr || !settings.header.value_or(true))
            above.comment = settings.comment ? std::string_view(*settings.comment)
                            : row == nullptr ? "#"
                                             : "";
        if (row == nullptr) return matrix_header_finder(above, separators_, settings).find();
        if (!settings.header.value_or(true))
            return positional_header(above, separators_, *row, settings);
        csv_header found = find_header(above, separators_, *row, settings);
        // A comment may spell out the header that follows it.
        if (csv_records next = found.records;
            found.names[0].starts_with('#') && next.next_filled() &&
            std::ranges::equal(csv_header::at(next).names, found.names, {}, loosely, loosely))
            found = csv_header::at(next);
        if (found.names.size() == 1) found.records.set_separator('\n');
        return found;
    }

    /// What the first rows show, as long as each has one cell more than the header.
    struct longer_rows {
        std::size_t count = 0;
        bool start_quoted = true;
        bool count_up = true; ///< From 0 or 1, in their first cells.
        bool start_distinct = true;
        bool end_empty = true;

        longer_rows(csv_records records, std::size_t names) {
            std::set<std::string> starts;
            while (count < limits::csv_rows_above_header && records.next_filled() &&
                   records.fault.empty() && records.cells.size() == names + 1) {
                const std::string start(trim(records.cells[0].raw));
                start_quoted = start_quoted && records.cells[0].quoted;
                start_distinct = start_distinct && !start.empty() && starts.insert(start).second;
                count_up = count_up && start == concat({count + (starts.contains("0") ? 0 : 1)});
                end_empty = end_empty && trim(records.cells.back().raw).empty();
                ++count;
            }
        }
    };

    /// A header of one name shows no separator. pandas indents it if that is a space.
    std::string separators_after_a_name() const {
        if (rows.separator() != '\n') return {rows.separator()};
        return concat({header.is_indented() ? " " : "", separators_, " "});
    }

    /// R writes a name before each row, and none for that column in the header.
    void find_row_names() {
        if (!header.is_in_file || settings.index == false) return;
        if (!settings.index && header.is_single_spaced()) require_no_hidden_name();
        const bool is_one_column = rows.separator() == '\n';
        for (const char separator : separators_after_a_name()) {
            csv_records split = rows;
            split.set_separator(separator);
            const longer_rows seen(split, header.names.size());
            const bool is_quoted = header.all_quoted && seen.start_quoted;
            if (seen.count == 0 || (is_one_column && !is_quoted && !settings.index)) continue;
            if (!settings.index && seen.end_empty && !is_one_column) {
                // write.table separates with spaces or tabs. With commas, R names that column "".
                if (seen.start_distinct && (is_quoted || seen.count_up || separator == '\t') &&
                    could_be_shifted())
                    fail({"each row has one cell more than the header, so it ends in a separator "
                          "or starts with a row name; for the first add ",
                          settings.flag("index", "false"), ", and for the second ",
                          settings.flag("index", "true")});
                return;
            }
            if (!settings.index && !(is_quoted && (separator != ',' || seen.count_up))) return;
            rows.set_separator(separator);
            header.names.emplace(header.names.begin());
            return;
        }
    }

    /// Between spaces, pandas shows that rows have names only by a space before the header. And a
    /// row with a name and an empty cell is as wide as the header, in R's files too.
    void require_no_hidden_name() const {
        csv_records first = rows;
        first.set_separator(' ');
        if (!first.next_filled() || first.record_text().starts_with(' ')) return;
        const std::string_view text = first.record_text();
        const bool may_have_empty_cell =
            first.has_gap() || contains(" \t", text[text.find_last_not_of("\r\n")]);
        const std::size_t count = first.cells.size();
        if (count == header.names.size() && may_have_empty_cell &&
            (header.is_indented() || (header.all_quoted && first.cells[0].quoted)))
            fail({"line ", first.line(), " could start with its name and have an empty cell; ",
                  advice_on_gaps, ". If rows have no names, add ",
                  settings.flag("index", "false")});
        if (count > header.names.size() && header.is_indented())
            fail({"line ", first.line(), " could start with its name, as pandas writes rows; ",
                  settings.either_flag("index", "true", "false")});
    }

    /// Whether the first row's cells would suit their fields, were they all one column to the left.
    bool could_be_shifted() const {
        csv_records first = rows;
        if (row == nullptr || !first.next_filled()) return true;
        const field_match match(*row, header.names, settings);
        for (std::size_t i = 0; i < match.columns.size(); ++i) {
            const schema& type = *row->members[i].type;
            if (match.columns[i] == no_column || without_optional(type).kind == kind::text)
                continue;
            const std::string_view cell = trim(first.cells[match.columns[i] + 1].raw);
            if (is_missing_mark(cell) ? type.kind != kind::optional
                                      : without_optional(type).kind == kind::number &&
                                            is_letter(cell[0]) && !parse_number(cell))
                return false;
        }
        return true;
    }

    void match_fields() {
        // A separator at the end of each row is no column to lose, as long as no cell is under it.
        while (settings.refuses_unknown() && header.names.size() > 1 && header.names.back().empty())
            header.names.pop_back();
        const field_match match(*row, header.names, settings);
        try {
            match.require(named_by::columns, concat({"line ", header.records.line(), " has"}));
        } catch (const error& cause) {
            if (match.count() > 0) throw;
            restate(cause.code(),
                    {cause.what(), ". A header may have up to ", limits::csv_rows_above_header,
                     " rows above it. For a file with none, add ",
                     settings.flag("header", "false")});
        }
        for (std::size_t i = 0; i < match.columns.size(); ++i)
            fields.push_back({row->members[i].type, match.columns[i], &row->members[i]});
        row_size = row->size;
    }

    /// As in a table, a first column with no name is not data.
    void list_numbers(dtype type) {
        number_ = {.kind = kind::number, .name = {}, .size = type.size, .number = type};
        name_list& names = header.names;
        while (names.size() > 1 && names.back().empty()) names.pop_back();
        const bool has_index = settings.index.value_or(names.size() > 1 && names[0].empty());
        for (std::size_t column = has_index ? 1 : 0; column < names.size(); ++column) {
            fields.push_back({&number_, column, nullptr, row_size});
            row_size += type.size;
        }
        if (has_index && fields.empty() && !names.empty()) fail({"it has no column but its index"});
    }
};

} // namespace stepbind::detail
