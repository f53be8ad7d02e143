// Storing the results of a map as one value.
#pragma once

#include <stepbind/runtime/run/inputs.hpp>
#include <stepbind/runtime/run/published_type.hpp>

namespace stepbind::detail {

/// The results of a map as one value: parts, one JSON list, or a folder of other files.
inline void write_collected(const port_argument& given, const port_description& port,
                            const wire& from, const store_backend& values, address_opener open,
                            value_writer& out) {
    partition whole = gather(given, values);
    // A file keeps its own name. Anything else is named after the element that it was made from.
    const bool keeps_names = std::any_of(given.addresses.begin(), given.addresses.end(),
                                         [](const value_address& at) { return at.is_renamed; });
    for (std::size_t i = 0; i < whole.parts.size(); ++i) {
        const value_address& at = given.addresses[i];
        whole.parts[i].open = [&] { return open(at); };
        whole.parts[i].file = at.is_renamed           ? at.name
                              : keeps_names           ? ""
                              : at.label.size() > 200 ? ""
                                                      : at.label;
        std::replace(whole.parts[i].file.begin(), whole.parts[i].file.end(), '/', '-');
    }
    // A receipt has no shape for a tensor that a codec made of another type.
    if (whole.collection == collection::parts && port.stand_in->kind == kind::tensor &&
        port.type->kind != kind::tensor) {
        for (part& one : whole.parts) one.shape.clear();
        measure_tensor_parts(whole);
    }
    if (collected_format(port, from) == "parts")
        return write_parts(
            whole, *port.stand_in, out,
            [](const part& one, value_writer& child) { child.adopt(*one.open()); }, keeps_names);
    out.format = "json";
    output_buffer text(out);
    json_writer list(text);
    list.begin_list();
    for (const part& one : whole.parts) {
        const std::shared_ptr<stored_value> value = one.open();
        if (!value->native_data(list, nullptr, {})) parse_json(value->bytes().view, list);
    }
    list.end_list();
    text.put('\n');
    text.flush();
}

} // namespace stepbind::detail
