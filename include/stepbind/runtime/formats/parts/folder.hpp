// Listing the parts in a folder, whether stepbind, Dask or another program wrote it.
#pragma once

#include <stepbind/runtime/formats/parts/manifest.hpp>
#include <stepbind/runtime/formats/parts/part_files.hpp>

namespace stepbind::detail {

/// The number in a name that Dask gives a part: `part.3.parquet`, `3.part` or `3.npy`.
inline std::optional<std::size_t> dask_number(std::string_view name) {
    const bool is_marked =
        name.starts_with("part.") || name.ends_with(".part") || name.ends_with(".npy");
    if (name.starts_with("part.")) name.remove_prefix(5);
    std::size_t number = 0;
    return is_marked && parse_all(take_until(name, '.'), number) ? std::optional(number)
                                                                 : std::nullopt;
}

/// Dask counts from 0, so a gap in its numbers is a lost part. In Hive's folders it is not, since
/// each has only some of the rows.
inline partition read_numbered_files(stored_value& folder) {
    const part_finder found(folder);
    const bool is_dasks =
        !found.has_hive_folders &&
        std::any_of(found.files.begin(), found.files.end(),
                    [](const std::string& name) { return dask_number(name).has_value(); });
    partition whole;
    for (const std::string& name : found.files) {
        const std::optional<std::size_t> number = is_dasks ? dask_number(name) : whole.parts.size();
        if (!number) fail({cite(name), " has no number to place it among the parts"});
        whole.parts.push_back({.index = {*number}, .file = name});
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
        if (!listed[i] && !contains("_.", names[i][0]))
            fail({cite(names[i]), " is not in the folder's manifest; remove one or the other"});
}

/// The parts of a value, unopened and unchecked.
inline partition list_parts(stored_value& value) {
    if (std::optional<partition> native = value.native_parts()) return std::move(*native);
    const std::shared_ptr<stored_value> ours = value.child(manifest_file);
    std::shared_ptr<stored_value> dasks = value.child(dask_stack_file);
    if (dasks != nullptr && dasks->is_folder()) dasks = nullptr;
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
