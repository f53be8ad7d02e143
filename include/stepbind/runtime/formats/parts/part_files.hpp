// Which of the files in another program's folder are its parts.
#pragma once

#include <stepbind/runtime/formats/extensions.hpp>
#include <stepbind/runtime/formats/parts/hive.hpp>
#include <stepbind/runtime/os/file_patterns.hpp>

#include <set>

namespace stepbind::detail {

/// Refuses a folder whose files are not simply its rows. `names` are sorted.
inline void require_plain_folder(const name_list& names) {
    constexpr std::string_view with_own_library =
        "; some of its files hold deleted or uncommitted rows, so export it with its own library";
    constexpr std::string_view marks[][3] = {
        {"_delta_log", "a Delta Lake table", with_own_library},
        {".hoodie", "a Hudi table", with_own_library},
        {"_spark_metadata", "the sink of a Spark stream", with_own_library},
        {"_temporary", "the output of a Spark or Hadoop job that has not finished",
         "; wait for it, or run it again"},
    };
    for (const auto& [name, what, advice] : marks)
        if (std::binary_search(names.begin(), names.end(), name))
            fail({"it has ", cite(name), ", so it is ", what, advice});
}

/// What an editor or a file manager calls a backup, a draft or a copy. `names` are sorted.
inline bool is_spare_copy(std::string_view name, const name_list& names) {
    const auto has = [&](std::string_view other) {
        return other != name && std::binary_search(names.begin(), names.end(), other);
    };
    if (name.ends_with('~') || name.starts_with("~$") ||
        (name.starts_with('#') && name.ends_with('#')) ||
        is_one_of(format_of(name), {"bak", "tmp", "orig", "crdownload", "download", "partial"}) ||
        (name.ends_with(".part") && promises_a_format(format_of(stem_of(name)))) ||
        has(stem_of(name)))
        return true;
    const std::string_view stem = short_stem_of(name);
    for (const std::string_view mark : {" - Copy", " copy", " (copy", " (1)"})
        if (const std::size_t at = stem.find(mark);
            at != stem.npos && has(concat({stem.substr(0, at), name.substr(stem.size())})))
            return true;
    return false;
}

/// Lists a folder, and the folders of Hive's inside it, such as `year=2024`.
class part_finder {
public:
    name_list files; ///< From the folder, in natural order. Any other folder is one part.
    bool has_hive_folders = false;

    explicit part_finder(stored_value& folder) {
        add(folder, "");
        if (files.empty() && !has_empty_part_) fail({"the folder holds no parts"});
    }

private:
    [[noreturn]] static void refuse(const std::string& path, pieces why) {
        fail({cite(path), concat(why),
              "; move it away, or give a pattern, such as 'FOLDER/part*.csv', that matches only "
              "the parts"});
    }

    void add(stored_value& folder, const std::string& above) {
        check_nesting(static_cast<std::size_t>(std::count(above.begin(), above.end(), '/')));
        const name_list names = folder.children();
        require_plain_folder(names);
        name_list parts;
        for (const std::string& name : names)
            if (!is_hidden_from_parts(name)) parts.push_back(name);
        std::sort(parts.begin(), parts.end(), is_naturally_before);
        std::set<std::string> formats; // Of its files.
        name_list folders;
        std::map<std::string, std::string> by_stem;
        for (const std::string& name : parts) {
            const std::shared_ptr<stored_value> child = open_child(folder, name);
            if (child->is_folder() && contains(name, '=')) {
                has_hive_folders = true;
                add(*child, concat({above, name, "/"}));
                continue;
            }
            if (is_spare_copy(name, names))
                refuse(above + name, {" looks like a backup or a copy, and not a part"});
            std::string& first = by_stem[std::string(short_stem_of(name))];
            if (!first.empty() && promises_a_format(child->format))
                refuse(above + name, {" looks like ", cite(first), " in another format"});
            if (first.empty()) first = name;
            child->is_folder() ? folders.push_back(name) : void(formats.insert(child->format));
            is_empty_part(name, *child) ? void(has_empty_part_ = true) : add_file(above, name);
        }
        // A dataset's folder is often named like one of its files.
        for (const std::string& name : folders)
            if (!formats.empty() && (format_of(name).empty() || !formats.contains(format_of(name))))
                refuse(above + name, {" is a folder among files"});
        for (const std::string& name : names)
            if (name.starts_with('_') && is_hidden_from_parts(name) &&
                holds_such_files(folder, name, formats))
                refuse(
                    above + name,
                    {" could hold rows, though a name that starts with _ marks what is no part"});
    }

    /// Spark writes nothing at all for a partition with no rows. Any other empty file may be cut.
    static bool is_empty_part(std::string_view name, stored_value& file) {
        char first = 0;
        return name.starts_with("part-") && !file.is_folder() && !is_binary_format(file.format) &&
               file.read_at(0, &first, 1) == 0;
    }

    static bool holds_such_files(stored_value& folder, const std::string& name,
                                 const std::set<std::string>& formats) {
        const std::shared_ptr<stored_value> child = open_child(folder, name);
        const auto is_such = [&](const std::string& file) {
            const std::string format = format_of(file);
            return !format.empty() &&
                   (formats.empty() && child->is_folder() ? promises_a_format(format)
                                                          : formats.contains(format));
        };
        const name_list inside = child->is_folder() ? child->children() : name_list{name};
        return std::any_of(inside.begin(), inside.end(), is_such);
    }

    void add_file(const std::string& above, const std::string& name) {
        check_part_count(files.size() + 1);
        files.push_back(above + name);
        const std::string& other = files[0];
        if (hive_columns(above).names != hive_columns(other.substr(0, other.rfind('/') + 1)).names)
            fail({cite(files.back()), " and ", cite(other),
                  " are not in folders for the same columns"});
    }

    bool has_empty_part_ = false;
};

} // namespace stepbind::detail
