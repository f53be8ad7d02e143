// A folder of parts, as an entry in the table of formats.
#pragma once

#include <stepbind/runtime/formats/parts/folder.hpp>
#include <stepbind/runtime/formats/parts/loading.hpp>
#include <stepbind/runtime/formats/parts/writing.hpp>
#include <stepbind/runtime/formats/saver.hpp>
#include <stepbind/runtime/text/listing.hpp>

namespace stepbind::detail {

inline box read_partitioned(const format_input& in) {
    return load_parts(in.nested, in.type,
                      in.extension == "parts" ? list_parts(in.value) : as_only_part(in.value));
}

inline void write_partitioned(const format_output& to) {
    const auto& whole = as<partition>(to.value.data());
    const schema& part_type = *to.value.type->element;
    write_parts(whole, describe_part(part_type), to.out, [&](const part& one, value_writer& child) {
        if (one.held != nullptr)
            to.nested.save(one.held->ref(), child);
        else if (one.staged_as == saved_format(part_type, to.nested.codecs()))
            child.adopt(*one.open());
        else
            to.nested.save(whole.load(one).ref(), child);
    });
}

inline std::string summarise_parts(stored_value& value) {
    return value.is_folder() ? concat({list_parts(value).parts.size(), " parts"}) : std::string();
}

inline std::string show_parts(stored_value& value) {
    std::string text;
    if (!value.is_folder()) return text;
    const partition whole = list_parts(value);
    const bool has_names = whole.collection == collection::list && !value.native_parts();
    for (const part& one : whole.parts)
        append_row(text, has_names && !is_positional(one.file) ? one.file : one.label(),
                   concat({one.shape.empty() ? "" : spell_extents(one.shape),
                           one.location.empty() ? "" : " at ", one.location}));
    return text.empty() ? "0 parts\n" : text;
}

inline raw_tensor measure_parts(stored_value& value) {
    partition whole = list_parts(value);
    const std::vector<extents> sizes = check_parts(whole, true);
    return {whole.number, whole_shape(sizes)};
}

inline constexpr file_format parts_format{
    .outline = parts_outline,
    .read = read_partitioned,
    .write = write_partitioned,
    .summarise = summarise_parts,
    .show = show_parts,
    .measure = measure_parts,
};

} // namespace stepbind::detail
