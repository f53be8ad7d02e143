// What `sb::run` and `sb::run_cli` need to take a pipeline.
#pragma once

#include <stepbind/graph/pipeline.hpp>
#include <stepbind/program/in_process.hpp>

namespace stepbind::detail {

template <pipeline_like Pipeline, class... Arguments>
inline constexpr sentence run_verdict<Pipeline, Arguments...> = [] {
    graph_data data;
    graph_access::run_wiring<Pipeline>(nullptr, nullptr, data);
    return check_arguments<Arguments...>(about("pipeline", Pipeline::name), data.inputs);
}();

/// With `only_task`, the description has nothing but that task's step.
template <pipeline_like Pipeline>
pipeline_description describe_graph_of(const Pipeline& pipeline, std::size_t only_task = every_task,
                                       const format_extras& extras = {}) {
    const auto kept =
        std::make_shared<pipeline_recording>(graph_access::record(pipeline, only_task));
    kept->add_extras(extras);
    for (step_description& step : kept->steps) step.add_extras(extras);
    const graph_data& data = kept->graph;
    return {*kept,
            false,
            {data.tasks, data.links, data.gatherings, data.orderings, data.outputs, data.groups,
             data.conditions},
            kept->task_names,
            kept->steps,
            kept->literals,
            kept};
}

} // namespace stepbind::detail
