// The answers to `task plan` and `task publish`, through which another engine runs a
// pipeline. docs/engines.md describes them.
#pragma once

#include <stepbind/runtime/engine/planner.hpp>
#include <stepbind/runtime/engine/publish.hpp>

namespace stepbind::detail {

template <class = on_demand>
document plan_for_engine(planner<>& plans, std::size_t task) {
    document answer(document::form::list);
    for (const job& one : plans.plan(task)) {
        document& entry = answer.push(
            document::object({{"name", one.name},
                              {"reason", one.reason.empty() ? document() : document(one.reason)},
                              {"location", one.location}}));
        if (!one.reason.empty()) entry.add("job", json_of(one));
    }
    return answer;
}

template <class = on_demand>
document publish_for_engine(resolver<>& wires, planner<>& plans, const request& asked) {
    const pipeline_description& pipeline = wires.pipeline;
    check_published_paths(pipeline, asked);
    for (std::size_t task = 0; task < pipeline.steps.size(); ++task)
        if (!plans.is_complete(task))
            fail(exit_code::bad_input,
                 {pipeline.name, ": the stored result of task `", pipeline.task_names[task],
                  "` is not this run's; is another run using the store?"});
    const std::vector<saved_output> saved = publish(wires, asked);
    document answer(document::form::list);
    for (std::size_t i = pipeline.input_count(); i < saved.size(); ++i)
        answer.push(document::object({{"name", pipeline.ports[i].name},
                                      {"where", saved[i].where},
                                      {"value", saved[i].value}}));
    return answer;
}

} // namespace stepbind::detail
