// Giving a finished pipeline's outputs their names, all in one commit.
#pragma once

#include <stepbind/runtime/engine/resolver.hpp>

namespace stepbind::detail {

/// How the results of a map are stored together.
template <class = on_demand>
std::string_view collected_format(const port_description& port, const wire& from) {
    const bool are_parts = from.many == collection::parts && is_part(*port.stand_in);
    return are_parts || saved_format(*port.type, port.entries) != "json" ? "parts" : "json";
}

template <class = on_demand>
void check_published_paths(const pipeline_description& pipeline, request asked) {
    for (std::size_t i = pipeline.input_count(); i < pipeline.ports.size(); ++i) {
        const wire& from = pipeline.published(i);
        const port_description& port = pipeline.ports[i];
        value_address& to = asked.ports[i].addresses[0];
        if (from.many == collection::none || to.is != value_address::form::path) continue;
        const std::string wanted = to.format = format_of(to.where);
        const std::string_view format = collected_format(port, from);
        const bool names_its_parts = format == "parts" && wanted == "parquet" &&
                                     saved_format(*port.type, port.entries) == wanted;
        if (file_formats.knows(wanted) && wanted != format && !names_its_parts)
            fail(exit_code::usage, {port.label(), ": the results of a map cannot be saved as ",
                                    cite(to.where), "; their format is ", format});
    }
    check_output_paths(pipeline, asked);
}

/// The results of a map as one value: parts, one JSON list, or a folder of other files.
template <class = on_demand>
void write_collected(const port_argument& given, const port_description& port, const wire& from,
                     const store_backend& values, value_writer& out) {
    partition whole = gather(given, values);
    for (std::size_t i = 0; i < whole.parts.size(); ++i)
        whole.parts[i].open = [&, i] { return open_unchanged(given.addresses[i], values); };
    // A receipt has no shape for a tensor that a codec made of another type.
    if (whole.collection == collection::parts && port.stand_in->kind == kind::tensor &&
        port.type->kind != kind::tensor) {
        for (part& one : whole.parts) one.shape.clear();
        measure_tensor_parts(whole);
    }
    if (collected_format(port, from) == "parts")
        return write_parts(whole, *port.stand_in, out,
                           [](const part& one, value_writer& child) { child.adopt(*one.open()); });
    out.format = "json";
    output_buffer text(out);
    json_writer list(text);
    list.begin_list();
    for (const part& one : whole.parts) {
        const std::shared_ptr<stored_value> value = one.open();
        if (!value->native_data(list, nullptr)) parse_json(value->bytes().view, list);
    }
    list.end_list();
    text.put('\n');
    text.flush();
}

template <class = on_demand>
std::vector<saved_output> publish(resolver<>& wires, const request& asked) {
    const pipeline_description& pipeline = wires.pipeline;
    std::vector<saved_output> saved(pipeline.ports.size());
    try {
        destinations targets(pipeline, asked, wires.values);
        targets.for_each([&](std::size_t i) {
            const port_description& port = pipeline.ports[i];
            const wire& from = pipeline.published(i);
            const port_argument given = wires.resolve(
                from, from.many == collection::parts && is_part(*port.stand_in) ? collection::parts
                                                                                : collection::list);
            const value_address& to = asked.ports[i].addresses[0];
            const std::unique_ptr<value_writer> out = targets.of(i)->create();
            if (from.many != collection::none) {
                write_collected(given, port, from, wires.values, *out);
            } else {
                const std::shared_ptr<stored_value> value =
                    open_unchanged(given.addresses[0], wires.values);
                const std::string wanted =
                    to.is == value_address::form::path ? format_of(to.where) : "";
                const bool converts =
                    file_formats.knows(wanted) && wanted != value->format &&
                    file_formats.can_load(*port.type, port.entries, value->format) &&
                    !saved_format(*port.type, port.entries).empty();
                keepalive kept;
                const box loaded =
                    converts || is_brief(*port.type)
                        ? loader(file_formats, port.codecs, kept).load(*port.type, *value)
                        : box();
                if (is_brief(*port.type)) saved[i].value = to_document(loaded.ref());
                if (converts)
                    saver(file_formats, port.codecs).save(loaded.ref(), *out, wanted);
                else
                    out->adopt(*value);
            }
            saved[i].where = targets.of(i)->assign(to.where, out->close());
        });
        targets.commit();
    } catch (...) {
        rethrow_at({pipeline.name});
    }
    return saved;
}

} // namespace stepbind::detail
