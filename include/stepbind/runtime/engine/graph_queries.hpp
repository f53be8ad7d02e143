// Questions about a described pipeline.
#pragma once

#include <stepbind/graph/description.hpp>
#include <stepbind/runtime/text/type_names.hpp>

#include <set>

namespace stepbind::detail {

inline std::span<const link> links_of(const pipeline_description& pipeline, std::size_t task) {
    const task_node& node = pipeline.graph.tasks[task];
    return std::span(pipeline.graph.links)
        .subspan(node.first_link, node.end_link - node.first_link);
}

/// The wires behind one: itself, or those that it gathers.
inline std::span<const wire> sources_of(const pipeline_description& pipeline, const wire& given) {
    return given.from == wire::origin::gathered ? std::span(pipeline.graph.gatherings[given.node])
                                                : std::span(&given, 1);
}

/// For each of a task's ports, the type that a map runs over there; null if it does not.
inline std::vector<const schema*> mapped_types(const pipeline_description& pipeline,
                                               std::size_t task) {
    std::vector<const schema*> types(pipeline.steps[task].ports.size());
    for (const link& one : links_of(pipeline, task))
        if (one.mapped) types[one.port] = one.given.type;
    return types;
}

/// The tasks that `task` was put after.
inline std::set<std::size_t> ordered_before(const pipeline_description& pipeline,
                                            std::size_t task) {
    std::set<std::size_t> earlier;
    for (const ordering& rule : pipeline.graph.orderings)
        if (task >= rule.later.first && task < rule.later.end)
            for (std::size_t one = rule.earlier.first; one < rule.earlier.end; ++one)
                earlier.insert(one);
    return earlier;
}

/// All the tasks that `task` waits for.
inline std::set<std::size_t> upstream_of(const pipeline_description& pipeline, std::size_t task) {
    std::set<std::size_t> upstream = ordered_before(pipeline, task);
    for (const link& one : links_of(pipeline, task))
        for (const wire& given : sources_of(pipeline, one.given))
            if (given.from == wire::origin::task) upstream.insert(given.node);
    return upstream;
}

inline std::size_t find_task(const pipeline_description& pipeline, std::string_view wanted) {
    for (std::size_t i = 0; i < pipeline.task_names.size(); ++i)
        if (pipeline.task_names[i] == wanted) return i;
    fail(exit_code::usage, {pipeline.name, " has no task ", cite(wanted)});
}

/// How the results of a map make one value, if `port` is what it gives out through `from`.
inline collection collected_as(const port_description& port, const wire& from) {
    return from.many == collection::parts && !is_part(*port.stand_in) ? collection::list
                                                                      : from.many;
}

/// The type of one of a pipeline's ports. An output of a map is a collection of its step's.
inline std::string type_of_port(const pipeline_description& pipeline, std::size_t port) {
    const port_description& info = pipeline.ports[port];
    const collection many = port < pipeline.input_count()
                                ? collection::none
                                : collected_as(info, pipeline.published(port));
    if (many == collection::none) return name_of(*info.type);
    return concat(
        {many == collection::parts ? "partitioned<" : "vector<", name_of(*info.type), ">"});
}

} // namespace stepbind::detail
