// The answers to `task plan`, `task run` and `task publish`, through which another engine runs a
// pipeline. docs/engines.md describes them.
#pragma once

#include <stepbind/program/entry_point.hpp>
#include <stepbind/runtime/engine/planner.hpp>
#include <stepbind/runtime/engine/publish.hpp>

namespace stepbind::detail {

inline document plan_for_engine(const pipeline_description& pipeline, planner& plans,
                                std::size_t task) {
    document answer(document::form::list);
    for (const job& one : plans.plan(task)) {
        document& entry = answer.push(
            document::object({{"name", one.name},
                              {"reason", one.reason.empty() ? document() : document(one.reason)},
                              {"location", one.location}}));
        if (!one.reason.empty()) entry.add("job", to_json(to_document(one, pipeline.name)));
    }
    return answer;
}

inline void run_job(const entry_point& entry, const document& planned,
                    const store_backend& values) {
    if (planned["version"].natural() != job_version)
        fail(exit_code::usage, {"the job was planned by another version of stepbind"});
    const std::size_t task = planned["task"].natural();
    // Only this task's step is described, so that a job costs the same in a pipeline of any size.
    const pipeline_description pipeline = entry.describe_pipeline(entry.object, task);
    if (pipeline.steps.size() != 1)
        fail(exit_code::usage, {"the job was planned by another program"});
    request asked = request_in_job(planned, pipeline.steps[0]);
    for (std::size_t i = 0; i < asked.ports.size(); ++i) {
        if (!asked.ports[i].position) continue;
        const pipeline_description wired = entry.describe_pipeline(entry.object, every_task);
        for (const link& one : links_of(wired, task))
            if (one.port == i && one.mapped) asked.ports[i].whole = one.given.type;
        if (asked.ports[i].whole == nullptr)
            fail(exit_code::usage, {"the job was planned by another program"});
    }
    serve(pipeline.steps[0], asked, values);
}

inline document publish_for_engine(resolver& wires, planner& plans, const request& asked) {
    const pipeline_description& pipeline = wires.pipeline;
    check_published_paths(pipeline, asked);
    for (std::size_t task = 0; task < pipeline.steps.size(); ++task)
        if (!plans.is_complete(task))
            fail(exit_code::bad_input,
                 {pipeline.name, ": the stored result of task `", pipeline.task_names[task],
                  "` is not this run's; is another run using the store?"});
    const std::vector<saved_output> saved = publish(wires, asked);
    document answer(document::form::list);
    for (std::size_t i = pipeline.graph.inputs.size(); i < saved.size(); ++i)
        answer.push(document::object({{"name", pipeline.ports[i].name},
                                      {"where", saved[i].where},
                                      {"value", saved[i].value}}));
    return answer;
}

} // namespace stepbind::detail
