// Which column or key holds each field of a struct. Every format decides that here.
#pragma once

#include <stepbind/runtime/formats/read_settings.hpp>
#include <stepbind/runtime/text/likeness.hpp>

namespace stepbind::detail {

inline constexpr std::size_t no_column = SIZE_MAX;

/// A table is expected to have the columns that are wanted of it. An object often has other keys.
enum class named_by { keys, columns };

inline constexpr std::string_view hive_null = "__HIVE_DEFAULT_PARTITION__";

inline void store_folder_cell(std::string_view cell, slot field) {
    if (!is_scalar(without_optional(*field.type))) mismatch(*field.type, {cite(cell)});
    if (cell != hive_null) return parse_scalar(field.engaged(), cell);
    if (field.type->kind != kind::optional) mismatch(*field.type, {"null"});
    field.type->clear(field.object);
}

/// Gives a field that has no column the value of its folder, or else none.
inline void fill_unmatched(const member& field, void* row, const read_settings& settings) {
    const auto cell = settings.folder_cells.find(&field);
    if (cell != settings.folder_cells.end())
        return store_folder_cell(settings.lists_as_missing(cell->second) ? hive_null : cell->second,
                                 {field.type, field.reach(row)});
    if (field.type->kind != kind::optional) fail({"the field `", field.name, "` is missing"});
    field.type->clear(field.reach(row));
}

class field_match {
public:
    name_list names{};
    std::vector<std::size_t>
        columns{}; ///< For each field, its place among `names`, or `no_column`.

    field_match() = default;

    /// A name that `column.` gives is matched first, and exactly. Then the closest names win.
    field_match(const schema& record, name_list all, const read_settings& settings)
        : names(std::move(all)), columns(record.members.size(), no_column), record_(&record),
          settings_(&settings), is_taken_(names.size()) {
        if (!settings.columns.empty()) take(likeness::exact, true);
        for (const likeness least : {likeness::exact, likeness::respelled, likeness::loose})
            take(least, false);
    }

    std::size_t count() const {
        return static_cast<std::size_t>(std::count(is_taken_.begin(), is_taken_.end(), true));
    }

    /// Whether the file must have a column for the field, and has none.
    bool lacks(std::size_t i) const {
        const member& field = record_->members[i];
        return columns[i] == no_column && field.type->kind != kind::optional &&
               !settings_->folder_cells.contains(&field);
    }

    void require_no_tie(named_by style) const {
        if (tied_ == no_column) return;
        const member& field = record_->members[tied_];
        const std::string& one = names[columns[tied_]];
        fail({"more than one ", noun(style), " could be `", field.name, "`; ",
              one == rival_ ? "rename one " + cite(one)
                            : settings_->either_flag(option_for(field), one, rival_)});
    }

    /// Refuses a field that has no column, unless it is optional and no column could be meant for
    /// it. `place` says where the names are.
    void require(named_by style, std::string_view place = "there are") const {
        require_no_tie(style);
        std::string fields;
        std::string found;
        std::string advice;
        const bool is_another_table = style == named_by::columns && count() == 0 &&
                                      !names.empty() && settings_->folder_cells.empty();
        bool lacks_any = false;
        for (std::size_t i = 0; i < columns.size(); ++i) lacks_any = lacks_any || lacks(i);
        const bool is_a_row = is_another_table &&
                              std::any_of(names.begin(), names.end(), [](const std::string& name) {
                                  return parse_number(name).has_value();
                              });
        for (std::size_t i = 0; i < columns.size(); ++i) {
            if (!lacks(i) && (lacks_any || !is_another_table)) continue;
            append_item(fields, {describe(i)});
            if (!suggest_outer_folder(i, advice) && !is_a_row) suggest_column(i, style, advice);
        }
        if (fields.empty()) {
            require_no_doubt(style);
            return require_none_lost(style);
        }
        for (const std::string& name : names)
            if (found.size() < 400) append_item(found, {cite(name)});
        if (style == named_by::keys)
            fail({"the field", contains(fields, ',') ? "s " : " ", fields,
                  contains(fields, ',') ? " are" : " is", " missing", advice});
        fail({"no column for ", fields, "; ", place, " ", found.empty() ? "none" : found, advice});
    }

private:
    static std::string_view noun(named_by style) {
        return style == named_by::keys ? "key" : "column";
    }
    static std::string option_for(const member& field) { return concat({"column.", field.name}); }

    const std::string* name_given(std::size_t i) const {
        return settings_->name_given(*record_, record_->members[i]);
    }
    bool is_supplied(std::size_t i) const {
        return settings_->folder_cells.contains(&record_->members[i]);
    }

    void take(likeness least, bool by_flag) {
        std::vector<bool> is_settled(columns.size());
        for (std::size_t i = 0; i < columns.size(); ++i)
            is_settled[i] = columns[i] != no_column || (name_given(i) != nullptr) != by_flag;
        for (std::size_t column = 0; column < names.size(); ++column) {
            const bool was_taken = is_taken_[column];
            for (std::size_t i = 0; i < columns.size() && !was_taken; ++i) {
                if (is_settled[i] ||
                    likeness_of(names[column],
                                by_flag ? *name_given(i) : record_->members[i].name) < least)
                    continue;
                if (columns[i] != no_column || is_taken_[column]) {
                    tied_ = i;
                    rival_ = names[column];
                }
                if (columns[i] == no_column) columns[i] = column;
                is_taken_[column] = true;
                is_settled[i] = names[column].empty(); // Those at the end have no names either.
            }
        }
    }

    std::string describe(std::size_t i) const {
        return concat({"`", record_->members[i].name, "`",
                       name_given(i) != nullptr ? concat({" (", cite(*name_given(i)), ")"}) : ""});
    }

    /// The names that no field has, and that could be meant for this one.
    name_list candidates(std::size_t i, named_by style) const {
        const std::string_view field = record_->members[i].name;
        const bool takes_any =
            style == named_by::columns || count() == 0 || name_given(i) != nullptr || lacks(i);
        name_list found;
        for (std::size_t column = 0; column < names.size(); ++column) {
            const std::string& name = names[column];
            const bool is_index = name.empty() || name.starts_with("__index_level_");
            // A flag may have given this field's own name to another.
            if (is_taken_[column] ? name == field && name_given(i) == nullptr
                : is_index        ? lacks(i)
                                  : takes_any || names_are_related(name, field))
                found.push_back(name);
        }
        for (const std::string& name : settings_->folder_names)
            if (takes_any || names_are_related(name, field)) found.push_back(name);
        return found;
    }

    /// Adds the flag for the nearest candidate. False if there is none.
    bool suggest_column(std::size_t i, named_by style, std::string& advice) const {
        const member& field = record_->members[i];
        const name_list all = candidates(i, style);
        const auto distance = [&](const std::string& name) {
            return std::pair(!names_are_related(name, field.name),
                             edit_distance(loosely(name.substr(0, 100)), loosely(field.name)));
        };
        const auto nearest =
            std::min_element(all.begin(), all.end(), [&](const auto& a, const auto& b) {
                return distance(a) < distance(b);
            });
        if (nearest == all.end()) return false;
        if (advice.size() < 300)
            append(
                advice,
                {"; if ",
                 nearest->empty() ? concat({"the ", noun(style), " with no name"}) : cite(*nearest),
                 " is `", field.name, "`, add ", settings_->flag(option_for(field), *nearest)});
        return true;
    }

    /// Only what is inside an input counts for its job's key, so a folder around it gives no value.
    bool suggest_outer_folder(std::size_t i, std::string& advice) const {
        for (const std::string& folder : settings_->outer_folders) {
            if (likeness_of(folder.substr(0, folder.find('=')), record_->members[i].name) ==
                likeness::none)
                continue;
            append(advice, {"; to take it from the folder ", cite(folder),
                            ", give the folder above that, or a pattern with a * in that name"});
            return true;
        }
        return false;
    }

    void require_none_lost(named_by style) const {
        if (!settings_->refuses_unknown()) return;
        // A step that adds a column may run again on its own result.
        const schema& after = *settings_->stored_again_as;
        const auto is_made_anew = [&](std::string_view name) {
            return has_field(after, name) &&
                   !any_nested(after, [&](const schema& its) { return same_type(its, *record_); });
        };
        for (std::size_t column = 0; column < names.size(); ++column)
            if (!is_taken_[column] && !is_made_anew(names[column]))
                settings_->allow_dropping(
                    {"the ", noun(style), " ",
                     names[column].empty() ? "with no name" : cite(names[column])});
    }

    /// An optional field whose column has another name would be empty in every row.
    void require_no_doubt(named_by style) const {
        std::string fields;
        std::string absent;
        std::string advice;
        for (std::size_t i = 0; i < columns.size(); ++i) {
            const member& field = record_->members[i];
            if (columns[i] != no_column || is_supplied(i) ||
                settings_->lists_as_absent(*record_, field))
                continue;
            if (!suggest_outer_folder(i, advice) && !suggest_column(i, style, advice)) continue;
            append_item(fields, {describe(i)});
            append(absent, {absent.empty() ? "" : ",", field.name});
        }
        if (!fields.empty())
            fail({"there is no ", noun(style), " for ", fields, advice,
                  "; if the file really has none, add ",
                  settings_->flag(
                      "absent",
                      concat({settings_->absent, settings_->absent.empty() ? "" : ",", absent}))});
    }

    const schema* record_ = nullptr;
    const read_settings* settings_ = nullptr;
    std::vector<bool> is_taken_;
    std::size_t tied_ = no_column; ///< A field for which `rival_` is as close as its column.
    std::string rival_;
};

/// Adds a table's index to its names if a field would take it, and no other column.
inline bool add_index_name(const schema& row, name_list& names, const std::string& index,
                           const read_settings& settings) {
    const std::size_t before = field_match(row, names, settings).count();
    names.push_back(index);
    const field_match with_it(row, names, settings);
    const auto has_own_field =
        std::count(with_it.columns.begin(), with_it.columns.end(), names.size() - 1) > 0;
    if (has_own_field && with_it.count() > before) return true;
    names.pop_back();
    if (std::count(names.begin(), names.end(), index) == 0)
        settings.allow_dropping({"the index ", cite(index)});
    return false;
}

} // namespace stepbind::detail
