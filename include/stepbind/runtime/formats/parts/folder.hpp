// A partitioned value as a folder: ours with its manifest, and the two that Dask writes.
#pragma once

#include <stepbind/runtime/formats/json/structs.hpp>
#include <stepbind/runtime/formats/member_names.hpp>
#include <stepbind/runtime/formats/parts/hive.hpp>
#include <stepbind/runtime/formats/pickle/reader.hpp>
#include <stepbind/runtime/os/file_patterns.hpp>

namespace stepbind::detail {

// Readers of Parquet folders pass over names that start with an underscore.
inline constexpr const char* manifest_file = "_manifest.json";
inline constexpr const char* dask_stack_file = "info";
inline constexpr unsigned manifest_version = 1;

struct manifest_part {
    std::string file;
    extents index;
    extents shape;
    std::optional<std::string> location;
};

struct manifest {
    unsigned version;
    std::string kind;
    std::optional<std::string> type;
    std::optional<std::string> dtype;
    std::optional<extents> shape;
    std::vector<manifest_part> parts;
};

inline partition read_manifest(std::string_view text) {
    check_part_count(static_cast<std::size_t>(std::count(text.begin(), text.end(), '{')) -
                     (contains(text, '{') ? 1 : 0));
    manifest listed{};
    try {
        from_events().fill({&schema_of<manifest>, &listed},
                           [&](events& out) { parse_json(text, out); });
    } catch (const error&) {
        if (listed.version <= manifest_version) rethrow_at({manifest_file});
    }
    if (listed.version > manifest_version)
        fail({"its manifest has version ", listed.version, "; upgrade stepbind to read it"});
    partition whole{listed.kind == "list" ? collection::list : collection::parts};
    whole.number = dtype_named(listed.dtype.value_or(""));
    whole.shape = listed.shape.value_or(extents());
    for (manifest_part& one : listed.parts)
        whole.parts.push_back({std::move(one.index), std::move(one.shape),
                               one.location.value_or(""), std::move(one.file)});
    return whole;
}

/// What `dask.array.to_npy_stack` wrote. Only `info` says how many of the files belong to it.
inline partition read_dask_stack(std::string_view pickle) {
    document_from_events tree;
    pickle_reader(pickle).send(tree);
    const std::vector<document>& chunks = tree.result["chunks"].items();
    const std::size_t axis = tree.result["axis"].natural();
    if (axis >= chunks.size() || chunks.size() > limits::rank)
        fail({"Dask's `info` file is malformed"});
    check_part_count(chunks[axis].items().size());
    array_header element;
    element.set_type(tree.result["dtype"].text());
    partition whole{.number = element.type};
    for (const document& sizes : chunks)
        element.shape.push_back(whole_shape({to_extents(sizes)})[0]);
    for (const document& size : chunks[axis].items()) {
        part one{.index = extents(chunks.size()),
                 .shape = element.shape,
                 .file = concat({whole.parts.size(), ".npy"})};
        one.index[axis] = whole.parts.size();
        one.shape[axis] = size.natural();
        whole.parts.push_back(std::move(one));
    }
    return whole;
}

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

/// Dask's stacks count 0, 1, ... 10; readers of tables sort by name, and need padding.
inline std::string part_stem(std::size_t position, bool are_tensors) {
    return are_tensors ? concat({position}) : "part." + zero_padded(position, 6);
}

/// Lets `dask.array.from_npy_stack` open parts that are split along one axis.
inline void write_dask_stack(const partition& whole, const std::vector<extents>& sizes,
                             value_writer& folder) {
    std::size_t axis = sizes.size();
    for (std::size_t i = sizes.size(); i-- > 0;)
        if (sizes[i].size() == whole.parts.size()) axis = i;
    if (whole.parts.empty() || axis == sizes.size() || !whole.parts[0].file.ends_with(".npy"))
        return;
    // Dask wants the chunks as tuples, which events cannot express.
    const std::unique_ptr<value_writer> info = folder.child(dask_stack_file);
    std::string pickle = "(dVchunks\n(";
    for (const extents& along : sizes) {
        pickle += '(';
        for (const std::size_t size : along) append(pickle, {"I", size, "\n"});
        pickle += 't';
    }
    info->write(concat({pickle, "tsVdtype\ncnumpy\ndtype\n(V", type_string(whole.number),
                        "\ntRsVaxis\nI", axis, "\ns."}));
    info->close();
}

/// Stores arranged parts. `write_part` fills the member for each one. The elements of a list are
/// named by their `file`, if they have one: wholly with `keeps_names`, and else with its stem.
inline void write_parts(partition whole, const schema& part_type, value_writer& folder,
                        function_ref<void(const part&, value_writer&)> write_part,
                        bool keeps_names = false) {
    const bool are_tensors =
        whole.collection == collection::parts && part_type.kind == kind::tensor;
    const std::vector<extents> sizes = whole.collection == collection::parts
                                           ? arrange(whole.parts, are_tensors)
                                           : std::vector<extents>();
    whole.number = are_tensors ? part_type.number : dtype();
    folder.format = "parts";
    manifest listed{manifest_version,
                    whole.collection == collection::list ? "list"
                    : are_tensors                        ? "tensor"
                                                         : "table",
                    name_of(part_type),
                    {},
                    whole_shape(sizes),
                    {}};
    if (are_tensors) listed.dtype = names_of(whole.number).numpy;
    member_names names;
    for (part& one : whole.parts) {
        const bool is_named = whole.collection == collection::list && !one.file.empty();
        const std::unique_ptr<value_writer> child =
            is_named
                ? names.start(folder, keeps_names ? one.file : short_stem_of(one.file), keeps_names)
                : names.start(folder, part_stem(listed.parts.size(), are_tensors), false);
        child->index = one.index;
        try {
            write_part(one, *child);
        } catch (...) {
            rethrow_at({one.label()});
        }
        staged_value written = child->close();
        one = {one.index, one.shape, one.location.empty() ? written.location : one.location,
               written.file, written.open};
        listed.parts.push_back({one.file, one.index, one.shape, one.location});
    }
    if (folder.put_native_parts(whole)) return;
    if (are_tensors) write_dask_stack(whole, sizes, folder);
    const std::unique_ptr<value_writer> child = folder.child(manifest_file);
    child->write(json_of(listed) + '\n');
    child->close();
}

} // namespace stepbind::detail
