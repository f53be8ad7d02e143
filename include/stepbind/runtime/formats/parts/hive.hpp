// Hive's folders, such as `year=2024/`, whose names are columns of the rows inside them.
#pragma once

#include <stepbind/runtime/formats/field_match.hpp>
#include <stepbind/runtime/formats/stored_value.hpp>

namespace stepbind::detail {

/// Opens a file that is in a folder, or in folders below it.
inline std::shared_ptr<stored_value> open_part(stored_value& folder, std::string_view path) {
    const std::string name(take_until(path, '/'));
    std::shared_ptr<stored_value> child = open_child(folder, name);
    child->hive_folders = folder.hive_folders;
    if (path.empty()) return child;
    if (contains(name, '=')) append(child->hive_folders, {name, "/"});
    return open_part(*child, path);
}

inline std::string percent_decoded(std::string_view text) {
    std::string plain;
    for (; !text.empty(); text.remove_prefix(1)) {
        unsigned char code = 0;
        const bool is_escape =
            text.size() > 2 && text[0] == '%' &&
            std::from_chars(&text[1], &text[2] + 1, code, 16).ptr == &text[2] + 1;
        plain += is_escape ? static_cast<char>(code) : text[0];
        if (is_escape) text.remove_prefix(2);
    }
    return plain;
}

struct hive_columns {
    std::vector<std::string> names;
    std::vector<std::string> cells;

    explicit hive_columns(std::string_view folders) {
        while (!folders.empty()) {
            std::string_view cell = take_until(folders, '/');
            names.push_back(percent_decoded(take_until(cell, '=')));
            require_utf8(cells.emplace_back(percent_decoded(cell)));
        }
    }
};

/// Has the fields that the folders around `value` name take their values from those.
inline void add_folder_cells(read_settings& settings, const schema& table,
                             const stored_value& value) {
    if (!is_table(table)) return;
    for (std::string_view path = value.label; contains(path, '/');)
        if (const std::string_view name = take_until(path, '/');
            contains(name, '=') &&
            ("/" + value.hive_folders).find(concat({"/", name, "/"})) == std::string::npos)
            settings.outer_folders.emplace_back(name);
    if (value.hive_folders.empty()) return;
    const hive_columns given(value.hive_folders);
    const field_match match(*table.element, given.names, settings);
    match.require_no_tie(named_by::columns);
    for (std::size_t column = 0; column < given.names.size(); ++column) {
        const auto taker = std::find(match.columns.begin(), match.columns.end(), column);
        if (taker == match.columns.end()) {
            settings.allow_dropping({"the folder name ", cite(given.names[column])});
            settings.folder_names.push_back(given.names[column]);
            continue;
        }
        const member& field =
            table.element->members[static_cast<std::size_t>(taker - match.columns.begin())];
        settings.folder_cells[&field] = given.cells[column];
    }
}

[[noreturn]] inline void refuse_other_than_folder(std::string_view column, std::string_view in_file,
                                                  std::string_view cell) {
    fail({"its `", printable(column), "` is ", in_file, ", where the name of its folder says ",
          cite(cell), "; correct one of them, or load the file by itself"});
}

/// Refuses rows whose own value differs from their folder's. A user's codec knows nothing of the
/// folders, so with `fills_defaults`, a field that it left alone gets their value.
inline void check_folder_cells(value_ref table, const read_settings& settings,
                               bool fills_defaults = false) {
    const auto spell = [](value_ref cell) {
        return cell.unwrapped().object == nullptr ? std::optional<std::string>()
                                                  : scalar_text(cell.unwrapped());
    };
    for (const auto& entry : settings.folder_cells) {
        const member& field = *entry.first;
        const box sample(*table.type->element);
        const std::optional<std::string> unset =
            fills_defaults ? spell(sample.ref().at(field)) : std::nullopt;
        try {
            fill_unmatched(field, sample.get(), settings);
        } catch (...) {
            rethrow_at({"its folder for `", field.name, "`"});
        }
        const std::optional<std::string> wanted = spell(sample.ref().at(field));
        table.type->each(table.object, [&](const void*, const void* row) {
            const std::optional<std::string> found =
                spell(value_ref{table.type->element, row}.at(field));
            if (found == wanted) return;
            if (!fills_defaults || found != unset)
                refuse_other_than_folder(field.name, found ? cite(*found) : "empty", entry.second);
            fill_unmatched(field, const_cast<void*>(row), settings);
        });
    }
}

} // namespace stepbind::detail
