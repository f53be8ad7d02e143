// Questions about a described pipeline.
#pragma once

#include <stepbind/core/error.hpp>
#include <stepbind/graph/description.hpp>
#include <stepbind/runtime/text/suggest.hpp>
#include <stepbind/runtime/text/type_names.hpp>

#include <set>

namespace stepbind::detail {

inline std::span<const link> links_of(const pipeline_description& pipeline, std::size_t task) {
    const task_node& node = pipeline.graph.tasks[task];
    return std::span(pipeline.graph.links)
        .subspan(node.first_link, node.end_link - node.first_link);
}

/// The wires that `given` gathers, or just `given` if it gathers none.
inline std::span<const wire> sources_of(const pipeline_description& pipeline, const wire& given) {
    return given.from == wire::origin::gathered ? std::span(pipeline.graph.gatherings[given.node])
                                                : std::span(&given, 1);
}

/// The pipeline's input, or the task's output, that a wire comes from.
inline const port_description& source_port(const pipeline_description& graph, const wire& from) {
    return from.from == wire::origin::input ? graph.ports[from.node]
                                            : graph.steps[from.node].ports[from.port];
}

/// Visits each port of a task that is wired straight to one of the pipeline's inputs.
inline void for_each_reader(const pipeline_description& pipeline, std::size_t input,
                            function_ref<void(const port_description&, const link&)> visit) {
    for (std::size_t task = 0; task < pipeline.steps.size(); ++task)
        for (const link& one : links_of(pipeline, task))
            if (one.given.has_source_of({wire::origin::input, input}))
                visit(pipeline.steps[task].ports[one.port], one);
}

/// The tasks that `task` was put after.
inline std::set<std::size_t> ordered_before(const pipeline_description& pipeline,
                                            std::size_t task) {
    std::set<std::size_t> earlier;
    for (const ordering& rule : pipeline.graph.orderings)
        if (rule.later.has(task))
            for (std::size_t one = rule.earlier.first; one < rule.earlier.end; ++one)
                earlier.insert(one);
    return earlier;
}

inline std::vector<wire> conditions_of(const pipeline_description& pipeline, std::size_t task) {
    std::vector<wire> wires;
    for (const condition& one : pipeline.graph.conditions)
        if (one.tasks.has(task)) wires.push_back(one.given);
    return wires;
}

/// Whether a wire comes from a task that has a condition.
inline bool may_be_skipped(const pipeline_description& graph, const wire& from) {
    return from.from == wire::origin::task && !conditions_of(graph, from.node).empty();
}

/// Null unless `task` is a map.
inline const map_group* group_of(const pipeline_description& pipeline, std::size_t task) {
    const task_node& node = pipeline.graph.tasks[task];
    return node.is_map() ? &pipeline.graph.groups[node.group] : nullptr;
}

inline std::size_t allowed_failures(const pipeline_description& pipeline, std::size_t task) {
    const map_group* const group = group_of(pipeline, task);
    return group != nullptr ? group->allowed_failures : 0;
}

/// Whether a map that allows failures runs over one of the pipeline's inputs.
inline bool may_lose_elements(const pipeline_description& pipeline, std::size_t input) {
    for (const map_group& group : pipeline.graph.groups)
        for (const wire& axis : group.axes)
            if (group.allowed_failures > 0 && axis.has_source_of({wire::origin::input, input}))
                return true;
    return false;
}

/// The tasks whose outputs decide what `task` does.
inline std::set<std::size_t> feeders_of(const pipeline_description& pipeline, std::size_t task) {
    std::set<std::size_t> feeders;
    const auto add = [&](std::span<const wire> wires) {
        for (const wire& given : wires)
            if (given.from == wire::origin::task) feeders.insert(given.node);
    };
    for (const link& one : links_of(pipeline, task)) add(sources_of(pipeline, one.given));
    add(conditions_of(pipeline, task));
    if (const map_group* group = group_of(pipeline, task)) add(group->axes);
    return feeders;
}

/// All the tasks that `task` waits for. One that runs last waits for every other as well.
inline std::set<std::size_t> upstream_of(const pipeline_description& pipeline, std::size_t task) {
    std::set<std::size_t> upstream = ordered_before(pipeline, task);
    upstream.merge(feeders_of(pipeline, task));
    return upstream;
}

/// `tasks`, and all the tasks that they wait for, directly or through others.
inline std::set<std::size_t> with_all_upstream(const pipeline_description& pipeline,
                                               std::set<std::size_t> tasks) {
    // A task waits only for earlier ones, so one pass from the last to the first finds them all.
    for (auto next = tasks.rbegin(); next != tasks.rend(); ++next)
        tasks.merge(upstream_of(pipeline, *next));
    return tasks;
}

inline std::size_t find_task(const pipeline_description& pipeline, std::string_view wanted) {
    for (std::size_t i = 0; i < pipeline.task_names.size(); ++i)
        if (pipeline.task_names[i] == wanted) return i;
    fail(exit_code::usage,
         {pipeline.name, " has no task ", cite(wanted), suggest(wanted, pipeline.task_names)});
}

/// How the results of a map make one value, if `port` is what it gives out through `from`.
inline collection collected_as(const port_description& port, const wire& from) {
    return from.many == collection::parts && (!is_part(*port.stand_in) || from.has_gaps)
               ? collection::list
               : from.many;
}

/// The type of one of a pipeline's ports. An output of a map is a collection of its step's.
inline std::string type_of_port(const pipeline_description& pipeline, std::size_t port) {
    const port_description& info = pipeline.ports[port];
    const collection many = port < pipeline.input_count()
                                ? collection::none
                                : collected_as(info, pipeline.published(port));
    if (many == collection::none) return name_of(*info.type);
    if (pipeline.published(port).has_gaps)
        return concat({"vector<optional<", name_of(without_optional(*info.type)), ">>"});
    return concat(
        {many == collection::parts ? "partitioned<" : "vector<", name_of(*info.type), ">"});
}

} // namespace stepbind::detail
