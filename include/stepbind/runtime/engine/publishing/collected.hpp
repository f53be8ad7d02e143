// Storing the results of a map as one value.
#pragma once

#include <stepbind/runtime/run/exchange.hpp>
#include <stepbind/runtime/run/graph_queries.hpp>
#include <stepbind/runtime/run/inputs.hpp>

namespace stepbind::detail {

/// How the results of a map are stored together.
template <class = on_demand>
std::string_view collected_format(const port_description& port, const wire& from) {
    const bool are_parts = collected_as(port, from) == collection::parts;
    return are_parts || saved_format(*port.type, port.entries) != "json" ? "parts" : "json";
}

/// The type of a pipeline's output, as the codecs of `port` write it. It is a list or parts if a
/// map makes it, and optional if a condition may skip its task.
template <class = on_demand>
document describe_published(const pipeline_description& pipeline, std::size_t i,
                            const port_description& port) {
    const wire& from = pipeline.published(i);
    document type = describe_type(*port.type, port.codecs, direction::save);
    if (from.many != collection::none)
        type = document::object(
            {{"kind", collected_as(port, from) == collection::parts ? "partitioned" : "list"},
             {"name", type_of_port(pipeline, i)},
             {"collected", collected_format(port, from)},
             {"element", type}});
    if (may_be_skipped(pipeline, from))
        type = document::object({{"kind", "optional"}, {"name", type["name"]}, {"element", type}});
    return type;
}

/// The results of a map as one value: parts, one JSON list, or a folder of other files.
template <class = on_demand>
void write_collected(const port_argument& given, const port_description& port, const wire& from,
                     const store_backend& values, address_opener open, value_writer& out) {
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
