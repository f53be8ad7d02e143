// Storing the results of a map as one value.
#pragma once

#include <stepbind/runtime/engine/planning/wire_value.hpp>
#include <stepbind/runtime/run/published_type.hpp>

namespace stepbind::detail {

inline void write_as_parts(const wire_value& given, const port_description& port,
                           address_opener open, value_writer& out) {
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
    // A result has no shape for a tensor that a codec made of another type.
    if (whole.collection == collection::parts && port.stand_in->kind == kind::tensor &&
        port.type->kind != kind::tensor) {
        for (part& one : whole.parts) one.shape.clear();
        measure_tensor_parts(whole);
    }
    write_parts(
        std::move(whole), *port.stand_in, out,
        [](const part& one, value_writer& child) {
            if (one.open) return child.adopt(*one.open());
            child.format = gap_format;
            child.write("null\n");
        },
        keeps_names);
}

/// The results of a map as one value: parts, one JSON list, or a folder of other files.
inline void write_collected(const wire_value& given, const port_description& port, const wire& from,
                            address_opener open, value_writer& out) {
    if (collected_format(port, from) == "parts") return write_as_parts(given, port, open, out);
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
