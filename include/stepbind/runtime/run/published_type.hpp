// The type and the format of a pipeline's output, which `describe` and the exporters show too.
#pragma once

#include <stepbind/runtime/run/exchange.hpp>
#include <stepbind/runtime/run/graph_queries.hpp>

namespace stepbind::detail {

/// How the results of a map are stored together.
inline std::string_view collected_format(const port_description& port, const wire& from) {
    const bool are_parts = collected_as(port, from) == collection::parts;
    return are_parts || saved_format(*port.type, port.entries) != "json" ? "parts" : "json";
}

/// The type of a pipeline's output, as the codecs of `port` write it. It is a list or parts if a
/// map makes it, and optional if a condition may skip its task.
inline document describe_published(const pipeline_description& pipeline, std::size_t i,
                                   const port_description& port) {
    const wire& from = pipeline.published(i);
    document type = describe_type(*port.type, port.codecs, direction::save);
    const auto as_optional = [](const document& inner) {
        return document::object(
            {{"kind", "optional"}, {"name", inner["name"]}, {"element", inner}});
    };
    if (from.has_gaps && port.type->kind != kind::optional) type = as_optional(type);
    if (from.many != collection::none)
        type = document::object(
            {{"kind", collected_as(port, from) == collection::parts ? "partitioned" : "list"},
             {"name", type_of_port(pipeline, i)},
             {"collected", collected_format(port, from)},
             {"element", type}});
    return may_be_skipped(pipeline, from) ? as_optional(type) : type;
}

} // namespace stepbind::detail
