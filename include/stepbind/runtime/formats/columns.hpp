// What readers of tables share: matching columns to a struct's fields, and making room for rows.
#pragma once

#include <stepbind/runtime/formats/warning_log.hpp>
#include <stepbind/runtime/text/scalars.hpp>
#include <stepbind/values/raw_tensor.hpp>

#include <algorithm>

namespace stepbind::detail {

inline constexpr std::size_t no_column = SIZE_MAX;

/// For each field of `row`, the position of its name among `names`, or `no_column`. An exact name
/// wins; otherwise case, spaces and punctuation do not count. A tie is described in `conflict`.
inline std::vector<std::size_t>
match_columns(const schema& row, const std::vector<std::string>& names, std::string& conflict) {
    std::vector<std::size_t> columns(row.members.size(), no_column);
    std::vector<bool> taken(names.size());
    for (const bool exact : {true, false}) {
        const std::vector<std::size_t> settled = columns;
        std::vector<std::string> wanted;
        for (const member& field : row.members)
            wanted.push_back(exact ? std::string(field.name) : loosely(field.name));
        for (std::size_t column = 0; column < names.size(); ++column) {
            if (taken[column]) continue;
            const std::string name = exact ? names[column] : loosely(names[column]);
            for (std::size_t field = 0; field < columns.size(); ++field) {
                if (settled[field] != no_column || wanted[field] != name) continue;
                if (columns[field] != no_column || taken[column])
                    conflict = concat({"more than one column could be `", row.members[field].name,
                                       "`; rename ", cite(names[column])});
                columns[field] = column;
                taken[column] = true;
            }
        }
    }
    return columns;
}

/// Warns if a field has no column while a column has no field. An optional field whose column is
/// only spelled differently would be empty in every row.
inline void warn_of_unmatched(const schema& row, const std::vector<std::string>& names,
                              const std::vector<std::size_t>& columns,
                              const warning_sink& warnings) {
    std::string absent;
    std::string unused;
    for (std::size_t i = 0; i < row.members.size(); ++i)
        if (columns[i] == no_column) append_item(absent, {"`", row.members[i].name, "`"});
    for (std::size_t i = 0; i < names.size() && unused.size() < 400; ++i)
        if (!names[i].empty() && std::count(columns.begin(), columns.end(), i) == 0)
            append_item(unused, {cite(names[i])});
    if (!absent.empty() && !unused.empty())
        warnings.warn({"there is no column for ", absent, ", and no field for ", unused});
}

/// Whether a field of `row` has no column among `names`, and would take one called `other`.
inline bool lacks_column(const schema& row, const std::vector<std::string>& names,
                         std::string_view other) {
    std::string conflict;
    const std::vector<std::size_t> columns = match_columns(row, names, conflict);
    for (std::size_t i = 0; i < columns.size(); ++i)
        if (columns[i] == no_column && loosely(row.members[i].name) == loosely(other)) return true;
    return false;
}

/// A user's own `from_json` may not expect threads.
constexpr bool allows_threads(const schema& table) {
    return !any_nested(table, [](const schema& nested) { return nested.has_own_json; });
}

/// Makes room in a vector for `count` rows in all.
inline void reserve_rows(slot table, std::size_t count) {
    constexpr std::size_t huge_page = std::size_t{2} << 20;
    table.type->reserve(table.object, count);
    void* start = table.type->data(table.object);
    std::size_t bytes = count * table.type->element->size;
    if (std::align(huge_page, huge_page, start, bytes) != nullptr)
        prefer_huge_pages(start, bytes / huge_page * huge_page);
}

} // namespace stepbind::detail
