// Giving a finished pipeline's outputs their names, all in one commit.
#pragma once

#include <stepbind/runtime/engine/resolver.hpp>

namespace stepbind::detail {

/// How the results of a map are stored together.
inline std::string_view collected_format(const port_info& port, const wire& from) {
    const bool are_parts = from.many == collection::parts && is_part(*port.wire);
    return are_parts || saved_format(*port.type, port.entries) != "json" ? "parts" : "json";
}

inline void check_published_paths(const pipeline_info& pipeline, request asked) {
    for (std::size_t i = pipeline.graph.inputs.size(); i < pipeline.ports.size(); ++i) {
        const wire& from = pipeline.graph.outputs[i - pipeline.graph.inputs.size()].given;
        const port_info& port = pipeline.ports[i];
        place& to = asked.ports[i].places[0];
        if (from.many == collection::none || to.is != place::form::path) continue;
        const std::string wanted = to.format = format_of(to.where);
        const std::string_view format = collected_format(port, from);
        const bool names_its_parts = format == "parts" && wanted == "parquet" &&
                                     saved_format(*port.type, port.entries) == wanted;
        if (is_one_of(wanted, known_formats) && wanted != format && !names_its_parts)
            fail(exit_code::usage, {port.label(), ": the results of a map cannot be saved as ",
                                    cite(to.where), "; their format is ", format});
    }
    check_output_paths(pipeline, asked);
}

/// The results of a map as one value: parts, one JSON list, or a folder of other files.
inline void write_collected(const binding& given, const port_info& port, const wire& from,
                            const store& values, writer& out) {
    partition whole = gather(given, values);
    for (std::size_t i = 0; i < whole.parts.size(); ++i)
        whole.parts[i].open = [&, i] { return open_unchanged(given.places[i], values); };
    if (collected_format(port, from) == "parts")
        return write_parts(whole, *port.wire, out,
                           [](const part& one, writer& member) { member.adopt(*one.open()); });
    out.format = "json";
    output_buffer text(out);
    json_writer list(text);
    list.begin_list();
    for (const part& one : whole.parts) {
        const std::shared_ptr<stored> value = one.open();
        if (!value->native_data(list, nullptr)) parse_json(value->bytes().view, list);
    }
    list.end_list();
    text.put('\n');
    text.flush();
}

inline std::vector<outcome> publish(resolver& wires, const request& asked) {
    const pipeline_info& pipeline = wires.pipeline;
    std::vector<outcome> outcomes(pipeline.ports.size());
    try {
        destinations targets(pipeline, asked, wires.values);
        targets.for_each([&](std::size_t i) {
            const port_info& port = pipeline.ports[i];
            const wire& from = pipeline.graph.outputs[i - pipeline.graph.inputs.size()].given;
            const binding given = wires.resolve(
                from, from.many == collection::parts && is_part(*port.wire) ? collection::parts
                                                                            : collection::list);
            const place& to = asked.ports[i].places[0];
            const std::unique_ptr<writer> out = targets.of(i)->create();
            if (from.many != collection::none) {
                write_collected(given, port, from, wires.values, *out);
            } else {
                const std::shared_ptr<stored> value = open_unchanged(given.places[0], wires.values);
                const std::string wanted = to.is == place::form::path ? format_of(to.where) : "";
                const bool converts = is_one_of(wanted, known_formats) && wanted != value->format &&
                                      can_load(*port.type, port.entries, value->format) &&
                                      !saved_format(*port.type, port.entries).empty();
                keepalive kept;
                const box loaded = converts || is_brief(*port.type)
                                       ? loader(port.codecs, kept).load(*port.type, *value)
                                       : box();
                if (is_brief(*port.type)) outcomes[i].value = to_document(loaded.ref());
                if (converts)
                    saver(port.codecs).save(loaded.ref(), *out, wanted);
                else
                    out->adopt(*value);
            }
            outcomes[i].where = targets.of(i)->assign(to.where, out->close());
        });
        targets.commit();
    } catch (...) {
        rethrow_at({pipeline.name});
    }
    return outcomes;
}

} // namespace stepbind::detail
