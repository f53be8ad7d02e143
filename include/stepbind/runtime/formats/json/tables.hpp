// The shapes besides a list of objects in which a table comes as .json.
#pragma once

#include <stepbind/runtime/formats/from_events.hpp>
#include <stepbind/runtime/formats/json/reader.hpp>

#include <algorithm>

namespace stepbind::detail {

/// Whether the first line is a whole object, and another follows it.
inline bool is_json_lines(std::string_view text) {
    text = trim(text);
    if (!text.starts_with('{')) return false;
    const std::string_view first = trim(take_until(text, '\n'));
    return first.ends_with('}') && trim(text).starts_with('{');
}

/// Whether `tree` is what `DataFrame.to_json()` writes: an object of columns, each an object of
/// cells by their index.
inline bool holds_columns(const document& tree) {
    const std::vector<document>& columns = tree.items();
    return !columns.empty() &&
           std::all_of(columns.begin(), columns.end(), [&](const document& column) {
               return column.is(document::form::object) &&
                      std::equal(
                          column.items().begin(), column.items().end(), columns[0].items().begin(),
                          columns[0].items().end(),
                          [](const document& a, const document& b) { return a.key() == b.key(); });
           });
}

inline void send_rows_of_columns(const document& tree, events& out, const read_settings& settings) {
    out.begin_list();
    for (std::size_t row = 0; row < tree.items()[0].items().size(); ++row) {
        if (tree.items()[0].items()[row].key() != concat({row}))
            settings.allow_dropping({"its index"});
        out.begin_object();
        for (const document& column : tree.items()) {
            out.on_key(column.key());
            column.items()[row].send(out);
        }
        out.end_object();
    }
    out.end_list();
}

/// The object is pandas' columns, or JSON Lines of one row, as a part from Spark may be. Columns
/// must be flat, since a nested struct could look like one.
inline box read_table_from_object(const schema& table, std::string_view text,
                                  const read_settings& settings) {
    const document tree = parse_document(text);
    name_list keys;
    for (const document& item : tree.items()) keys.push_back(item.key());
    // Rows by their index look like columns too, but for their names.
    const field_match match(*table.element, std::move(keys), settings);
    const bool names_a_field = match.count() > 0;
    if (names_a_field && is_flat_table(table) && holds_columns(tree))
        return build(
            table, [&](events& out) { send_rows_of_columns(tree, out, settings); },
            from_events(settings, named_by::columns));
    const bool has_a_column =
        is_flat_table(table) &&
        std::any_of(match.columns.begin(), match.columns.end(), [&](std::size_t i) {
            return i != no_column && tree.items()[i].is(document::form::object);
        });
    if (!names_a_field || has_a_column || contains(trim(text), '\n'))
        fail({"expected a list, found an object; in pandas, write it with orient=\"records\""});
    return build(table, [&](events& out) { parse_json_lines(text, out); }, from_events(settings));
}

} // namespace stepbind::detail
