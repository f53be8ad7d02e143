// Storing the results of a map as one value.
#pragma once

#include <stepbind/runtime/engine/planning/wire_value.hpp>
#include <stepbind/runtime/records/run_details.hpp>
#include <stepbind/runtime/run/published_type.hpp>

namespace stepbind::detail {

/// For the output of a map, which `port` gives out through `from`.
inline collected_form collected_form_of(const port_description& port, const wire& from) {
    const part_description type = describe_part(*port.stand_in);
    return {collected_as(port, from) == collection::parts,
            std::string(collected_format(port, from)),
            type.name,
            type.is_tensor,
            std::string(names_of(type.number).numpy),
            !type.is_tensor || port.type->kind == kind::tensor};
}

inline void write_as_parts(const wire_value& given, const collected_form& form, address_opener open,
                           value_writer& out) {
    // A file keeps its own name. Anything else is named after the element that it was made from.
    bool keeps_names = false;
    for (std::size_t i = 0; i < given.count && !keeps_names; ++i)
        keeps_names = given.at(i).is_renamed;
    partition whole{given.collection};
    for (std::size_t i = 0; i < given.count; ++i) {
        const value_address at = given.at(i);
        part& one = whole.parts.emplace_back(part_at(at, i));
        if (!at.is_inline()) one.open = [&, i] { return open(given.at(i)); };
        one.file = at.is_renamed ? at.name : keeps_names || at.label.size() > 200 ? "" : at.label;
        if (at.is_inline() && keeps_names && !at.label.empty() && at.label.size() <= 200)
            one.file = concat({short_stem_of(at.label), ".", gap_format});
        std::ranges::replace(one.file, '/', '-');
    }
    if (whole.collection == collection::parts && !form.has_shapes) {
        for (part& one : whole.parts) one.shape.clear();
        measure_tensor_parts(whole);
    }
    const dtype number = form.dtype.empty() ? whole.number : dtype_named(form.dtype);
    write_parts(
        std::move(whole), {form.part_type, form.is_tensor, number}, out,
        [](const part& one, value_writer& child) {
            if (one.open) return child.adopt(*one.open());
            child.format = gap_format;
            child.write("null\n");
        },
        keeps_names);
}

/// The results of a map as one value: parts, one JSON list, or a folder of other files.
inline void write_collected(const wire_value& given, const collected_form& form,
                            address_opener open, value_writer& out) {
    if (form.format == "parts") return write_as_parts(given, form, open, out);
    out.format = "json";
    output_buffer text(out);
    json_writer list(text);
    list.begin_list();
    for (std::size_t i = 0; i < given.count; ++i) {
        const std::shared_ptr<stored_value> value = open(given.at(i));
        if (!value->native_data(list, nullptr, {})) parse_json(value->bytes().view, list);
    }
    list.end_list();
    text.put('\n');
    text.flush();
}

} // namespace stepbind::detail
