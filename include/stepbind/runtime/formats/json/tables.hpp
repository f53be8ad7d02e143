// The shapes besides a list of objects in which a table comes as .json.
#pragma once

#include <stepbind/runtime/formats/json/reader.hpp>
#include <stepbind/runtime/text/enum_names.hpp>

#include <algorithm>

namespace stepbind::detail {

/// Whether the first line is a whole object, and another follows it.
inline bool is_json_lines(std::string_view text) {
    text = trim(text);
    if (!text.starts_with('{')) return false;
    const std::string_view first = trim(take_until(text, '\n'));
    return first.ends_with('}') && trim(text).starts_with('{');
}

/// Sends the rows of what `DataFrame.to_json()` writes: an object of columns, each an object of
/// cells by their index. False if `tree` is anything else.
inline bool send_rows_of_columns(const document& tree, events& out) {
    const std::vector<document>& columns = tree.items();
    const auto is_column = [&](const document& column) {
        return column.is(document::form::object) &&
               std::equal(column.items().begin(), column.items().end(), columns[0].items().begin(),
                          columns[0].items().end(),
                          [](const document& a, const document& b) { return a.key() == b.key(); });
    };
    if (columns.empty() || !std::all_of(columns.begin(), columns.end(), is_column)) return false;
    out.begin_list();
    for (std::size_t row = 0; row < columns[0].items().size(); ++row) {
        out.begin_object();
        for (const document& column : columns) {
            out.on_key(column.key());
            column.items()[row].send(out);
        }
        out.end_object();
    }
    out.end_list();
    return true;
}

/// Also accepts pandas' object of columns. Rows must be flat, since a nested struct could look like
/// a column.
inline void parse_flat_table(const schema& row, std::string_view text, events& out) {
    if (!trim(text).starts_with('{')) return parse_json(text, out);
    const document tree = parse_document(text);
    // Rows by their index look like columns too, but for their names.
    bool names_a_field = row.members.empty();
    for (const member& field : row.members)
        for (const document& column : tree.items())
            names_a_field = names_a_field || loosely(column.key()) == loosely(field.name);
    if (!names_a_field || !send_rows_of_columns(tree, out))
        fail({"expected a list, found an object; in pandas, write it with orient=\"records\", and "
              "call a file of one row .jsonl"});
}

} // namespace stepbind::detail
