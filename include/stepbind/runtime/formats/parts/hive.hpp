// Hive's folders, such as `year=2024/`, whose names are columns of the rows inside them.
#pragma once

#include <stepbind/runtime/formats/columns.hpp>
#include <stepbind/runtime/formats/stored_value.hpp>

namespace stepbind::detail {

inline constexpr std::string_view hive_null = "__HIVE_DEFAULT_PARTITION__";

/// Opens a file in a folder, or one that is inside Hive's folders there.
inline std::shared_ptr<stored_value> open_part(stored_value& folder, std::string_view path) {
    const std::string_view name = contains(path.substr(0, path.find('/')), '=')
                                      ? take_until(path, '/')
                                      : std::exchange(path, "");
    std::shared_ptr<stored_value> child = open_child(folder, std::string(name));
    if (path.empty()) return child;
    child = open_part(*child, path);
    child->hive_folders.insert(0, concat({name, "/"}));
    return child;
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

/// The fields of a table that one part takes from the names of its folders.
class hive_keys {
public:
    hive_keys(const schema& table, const stored_value& value)
        : table_(table), given_(value.hive_folders) {
        if (given_.names.empty() || !is_table(table)) return;
        std::string conflict;
        columns_ = match_columns(*table.element, given_.names, conflict);
        if (!conflict.empty()) fail({conflict});
        for (std::size_t i = 0; i < columns_.size(); ++i)
            if (columns_[i] == no_column) others_.push_back(table.element->members[i]);
        row_in_file_ = *table.element;
        row_in_file_.members = others_;
        table_in_file_ = table;
        table_in_file_.element = &row_in_file_;
    }
    hive_keys(const hive_keys&) = delete;
    hive_keys& operator=(const hive_keys&) = delete;

    /// The same C++ type, described without those fields.
    const schema& table_in_file() const { return columns_.empty() ? table_ : table_in_file_; }

    /// Has `read` make the table that the file holds.
    box read(function_ref<box(const schema&)> read) const {
        box rows = read(table_in_file());
        return columns_.empty() ? std::move(rows) : box(table_, table_.move_out(rows.get()));
    }

    void fill(void* rows) const {
        for (std::size_t i = 0; i < columns_.size(); ++i) {
            if (columns_[i] == no_column) continue;
            const member& field = table_.element->members[i];
            try {
                table_.each(rows, [&](const void*, const void* row) {
                    store(given_.cells[columns_[i]],
                          {field.type, field.reach(const_cast<void*>(row))});
                });
            } catch (...) {
                rethrow_at({"its folder for `", field.name, "`"});
            }
        }
    }

private:
    static void store(std::string_view cell, slot field) {
        if (!is_scalar(without_optional(*field.type))) mismatch(*field.type, {cite(cell)});
        if (cell != hive_null) return parse_scalar(field.engaged(), cell);
        if (field.type->kind != kind::optional) mismatch(*field.type, {"null"});
        field.type->clear(field.object);
    }

    const schema& table_;
    hive_columns given_;
    std::vector<std::size_t> columns_;
    std::vector<member> others_;
    schema row_in_file_;
    schema table_in_file_;
};

} // namespace stepbind::detail
