// The index of a folder of parts: stepbind's own manifest, or the `info` file that Dask writes.
#pragma once

#include <stepbind/runtime/formats/json/structs.hpp>
#include <stepbind/runtime/formats/pickle/reader.hpp>
#include <stepbind/values/partition.hpp>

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

} // namespace stepbind::detail
