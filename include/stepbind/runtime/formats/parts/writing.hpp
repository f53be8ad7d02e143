// Writing a partitioned value as a folder.
#pragma once

#include <stepbind/runtime/formats/member_names.hpp>
#include <stepbind/runtime/formats/parts/manifest.hpp>

namespace stepbind::detail {

/// Dask's stacks count 0, 1, ... 10; readers of tables sort by name, and need padding.
inline std::string part_stem(std::size_t position, bool are_tensors) {
    return are_tensors ? concat({position}) : "part." + zero_padded(position, 6);
}

/// What a manifest says of its parts' type.
struct part_description {
    std::string name;
    bool is_tensor = false;
    dtype number{};
};

inline part_description describe_part(const schema& type) {
    return {name_of(type), type.kind == kind::tensor, type.number};
}

/// Stores arranged parts. `write_part` fills the member for each one. The elements of a list are
/// named by their `file`, if they have one: wholly with `keeps_names`, and else with its stem.
inline void write_parts(partition whole, const part_description& part_type, value_writer& folder,
                        function_ref<void(const part&, value_writer&)> write_part,
                        bool keeps_names = false) {
    const bool are_tensors = whole.collection == collection::parts && part_type.is_tensor;
    const std::vector<extents> sizes = whole.collection == collection::parts
                                           ? arrange(whole.parts, are_tensors)
                                           : std::vector<extents>();
    whole.number = are_tensors ? part_type.number : dtype();
    folder.format = "parts";
    manifest listed{manifest_version,
                    whole.collection == collection::list ? "list"
                    : are_tensors                        ? "tensor"
                                                         : "table",
                    part_type.name,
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
