// Listing the parts in a folder, whether stepbind, Dask or another program wrote it.
#pragma once

#include <stepbind/runtime/formats/parts/hive.hpp>
#include <stepbind/runtime/formats/parts/manifest.hpp>
#include <stepbind/runtime/os/file_patterns.hpp>

namespace stepbind::detail {

inline bool could_be_part(std::string_view name) {
    return !name.starts_with('_') && !name.starts_with('.') && name != dask_stack_file;
}

/// The number in a name that Dask gives a part: `part.3.parquet`, `3.part` or `3.npy`.
inline std::optional<std::size_t> dask_number(std::string_view name) {
    const bool is_marked =
        name.starts_with("part.") || name.ends_with(".part") || name.ends_with(".npy");
    if (name.starts_with("part.")) name.remove_prefix(5);
    std::size_t number = 0;
    return is_marked && parse_all(take_until(name, '.'), number) ? std::optional(number)
                                                                 : std::nullopt;
}

/// If the first numbers in the names count from 0 without a gap, they are the order.
inline void order_by_count(std::vector<std::string>& names) {
    std::vector<std::string> ordered(names.size());
    for (const std::string& name : names) {
        std::string_view digits =
            std::string_view(name).substr(std::min(name.find_first_of("0123456789"), name.size()));
        std::size_t position = 0;
        if (!parse_all(digits.substr(0, digits.find_first_not_of("0123456789")), position) ||
            position >= names.size() || !ordered[position].empty())
            return;
        ordered[position] = name;
    }
    names = std::move(ordered);
}

/// The names that could be parts, in natural order.
inline std::vector<std::string> part_names(stored_value& folder) {
    std::vector<std::string> names = folder.children();
    std::erase_if(names, [](const std::string& name) { return !could_be_part(name); });
    for (const std::string& name : names) {
        const std::string original(stem_of(name));
        if (contains(name, '=')) continue;
        if (name.ends_with('~') || is_one_of(format_of(name), {"bak", "tmp", "orig"}))
            fail({cite(name), " looks like a backup or a draft, and not a part; move it away"});
        if (original != name && std::binary_search(names.begin(), names.end(), original))
            fail({cite(name), " looks like a copy of ", cite(original), "; move one away"});
    }
    std::sort(names.begin(), names.end(), is_naturally_before);
    return names;
}

inline bool is_hive_folder(stored_value& folder, const std::string& name) {
    return contains(name, '=') && open_child(folder, name)->is_folder();
}

/// Adds the files inside Hive's folders. Their numbers may have gaps, as each has only some rows.
inline void add_hive_parts(stored_value& folder, const std::string& above, partition& whole) {
    check_nesting(static_cast<std::size_t>(std::count(above.begin(), above.end(), '/')));
    for (const std::string& name : part_names(folder)) {
        if (is_hive_folder(folder, name)) {
            add_hive_parts(*open_child(folder, name), concat({above, name, "/"}), whole);
            continue;
        }
        check_part_count(whole.parts.size() + 1);
        whole.parts.push_back({.index = {whole.parts.size()}, .file = above + name});
        const std::string& other = whole.parts[0].file;
        if (hive_columns(above).names != hive_columns(other.substr(0, other.rfind('/') + 1)).names)
            fail({cite(above + name), " and ", cite(other),
                  " are not in folders for the same columns"});
    }
}

/// A folder's files in natural order. Dask counts from 0, so a gap in its numbers is a lost part.
inline partition read_numbered_files(stored_value& folder) {
    std::vector<std::string> names = part_names(folder);
    partition whole;
    bool is_dasks = false;
    bool is_hives = false;
    for (const std::string& name : names) {
        is_dasks = is_dasks || dask_number(name);
        is_hives = is_hives || is_hive_folder(folder, name);
    }
    if (is_hives) add_hive_parts(folder, "", whole);
    if (is_hives ? whole.parts.empty() : names.empty()) fail({"the folder holds no parts"});
    if (is_hives) return whole;
    order_by_count(names);
    for (const std::string& name : names) {
        if (is_dasks && !dask_number(name))
            fail({cite(name), " has no number to place it among the parts"});
        whole.parts.push_back(
            {.index = {dask_number(name).value_or(whole.parts.size())}, .file = name});
    }
    return whole;
}

inline bool same_parts(const partition& a, const partition& b) {
    return a.number == b.number && std::equal(a.parts.begin(), a.parts.end(), b.parts.begin(),
                                              b.parts.end(), [](const part& x, const part& y) {
                                                  return x.file == y.file && x.shape == y.shape;
                                              });
}

/// A part that the manifest lacks would be left out in silence. `names` are sorted.
inline void check_all_listed(const std::vector<std::string>& names, const partition& whole) {
    std::vector<bool> listed(names.size());
    for (const part& one : whole.parts) {
        check_child_name(one.file);
        const auto found = std::lower_bound(names.begin(), names.end(), one.file);
        if (found != names.end() && *found == one.file)
            listed[static_cast<std::size_t>(found - names.begin())] = true;
    }
    for (std::size_t i = 0; i < names.size(); ++i)
        if (!listed[i] && could_be_part(names[i]))
            fail({cite(names[i]), " is not in the folder's manifest; remove one or the other"});
}

/// The parts of a value, unopened and unchecked.
inline partition list_parts(stored_value& value) {
    if (std::optional<partition> native = value.native_parts()) return std::move(*native);
    const std::shared_ptr<stored_value> ours = value.child(manifest_file);
    const std::shared_ptr<stored_value> dasks = value.child(dask_stack_file);
    partition whole = ours != nullptr    ? read_manifest(ours->bytes().view)
                      : dasks != nullptr ? partition()
                                         : read_numbered_files(value);
    // Dask may have written over our folder, which leaves the manifest stale.
    if (dasks != nullptr) {
        partition stack = read_dask_stack(dasks->bytes().view);
        if (!same_parts(stack, whole)) whole = std::move(stack);
    } else if (ours != nullptr) {
        check_all_listed(value.children(), whole);
    }
    for (part& one : whole.parts)
        one.open = [folder = value.shared_from_this(), file = one.file] {
            return open_part(*folder, file);
        };
    return whole;
}

} // namespace stepbind::detail
