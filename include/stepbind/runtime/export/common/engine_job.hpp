// One job of an export, as its engine hands it over. Each engine says only where the job's values
// are and where its outputs go.
#pragma once

#include <stepbind/runtime/export/common/jobs.hpp>
#include <stepbind/runtime/export/common/step_call.hpp>
#include <stepbind/runtime/external/finding.hpp>
#include <stepbind/runtime/run/file_lists.hpp>

namespace stepbind::detail {

class handed_wires;
class share_reader;
class share_writer;

/// Fails unless the files and the variables that a step declares are where its job runs. A variable
/// that an engine dropped would pass for one that is unset. `way_to_set_variables` is empty for an
/// engine that drops none.
inline void require_surroundings(const step_description& step,
                                 std::string_view way_to_set_variables) try {
    require_code_files(step);
    for (const std::string_view name : step.variables)
        if (!way_to_set_variables.empty() && std::getenv(std::string(name).c_str()) == nullptr)
            fail({"the variable `", name, "` is not set where the job runs; ", way_to_set_variables,
                  ", even if it is empty"});
} catch (...) {
    rethrow_at(exit_code::bad_input, {step.name});
}

class engine_job {
public:
    const pipeline_description& graph;
    const exported_job job;

    engine_job(const pipeline_description& described, const exported_job& its)
        : graph(described), job(its) {}
    virtual ~engine_job() = default;

    const step_description& step() const { return graph.steps[job.task]; }
    const std::string& task_name() const { return graph.task_names[job.task]; }

    task_options options() const {
        return job.calls_step() ? graph.graph.tasks[job.task].options : task_options();
    }
    virtual std::string_view way_to_set_variables() const { return {}; }
    /// What the run gave one of the graph's inputs or parameters.
    virtual port_argument input(std::size_t port) = 0;
    /// `asked` has no outputs yet.
    virtual void call_step(request asked) = 0;
    /// Tells the engine of the outputs.
    virtual void finish() const {}

    // The rest is only for a pipeline, whose jobs task_jobs.hpp runs.
    /// It is not given if its task was skipped.
    virtual port_argument output_of_task(const wire&) { refuse_foreign_arguments(); }
    /// For a plain task whose condition is false.
    virtual void skip() {}
    virtual void split(const share_writer&) { refuse_foreign_arguments(); }
    virtual std::string share_path() { refuse_foreign_arguments(); }
    virtual void run_share(const share_reader&) { refuse_foreign_arguments(); }
    virtual void publish(handed_wires&) { refuse_foreign_arguments(); }
};

/// For a step that was exported by itself.
inline void run_lone_step(engine_job& one) {
    request asked{.ports = std::vector<port_argument>(one.graph.ports.size())};
    for (std::size_t i = 0; i < one.graph.input_count(); ++i) {
        const port_description& port = one.graph.ports[i];
        try {
            asked.ports[i] = one.input(i);
        } catch (...) {
            rethrow_at(port.role == port_role::parameter ? exit_code::usage : exit_code::bad_input,
                       {one.graph.name, ": ", port.label()});
        }
    }
    require_surroundings(one.step(), one.way_to_set_variables());
    one.call_step(std::move(asked));
}

} // namespace stepbind::detail
