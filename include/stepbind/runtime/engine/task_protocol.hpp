// The answers to `task plan`, `task gaps` and `task publish`, through which another engine runs a
// pipeline. docs/engines.md describes them.
#pragma once

#include <stepbind/runtime/engine/planning/planner.hpp>
#include <stepbind/runtime/engine/publishing/recording.hpp>
#include <stepbind/runtime/engine/publishing/sharing.hpp>

namespace stepbind::detail {

/// `failures` has what happened to each task that failed.
inline run_status status_from(const pipeline_description& pipeline, const document& failures) {
    run_status status{std::string(pipeline.name), failures.items().empty()};
    for (const document& failure : failures.items()) {
        status.failed_tasks.push_back(failure.key());
        if (status.message.empty()) status.message = printable(failure.text());
    }
    return status;
}

/// Where the part that a job reads was written.
inline std::string location_of(const task_plan& plan, std::size_t job) {
    for (std::size_t i = 0; plan.dealt && i < plan.dealt->ports.size(); ++i)
        if (std::string location = plan.dealt->element_at(job, i).address.location;
            !location.empty())
            return location;
    return {};
}

inline document plan_for_engine(resolver& wires, planner& plans, std::size_t task,
                                const document& failures) {
    if (wires.pipeline.graph.tasks[task].is_last) {
        plans.status = status_from(wires.pipeline, failures);
        std::set<std::size_t> wanted = feeders_of(wires.pipeline, task);
        for (std::size_t other = 0; other < wires.plans.size(); ++other)
            if (allowed_failures(wires.pipeline, other) > 0) wanted.insert(other);
        plans.recall_what_there_is(wanted);
        for (const document& failure : failures.items())
            wires.plans[find_task(wires.pipeline, failure.key())].reset();
        for (const std::optional<task_plan>& plan : wires.plans)
            if (plan)
                for (const auto& [name, what] : failed_elements_of(wires.pipeline, *plan))
                    plans.status.failed_elements.push_back(name);
    } else {
        plans.recall(upstream_of(wires.pipeline, task));
    }
    const task_plan& made = plans.plan(task);
    document secrets;
    for (std::size_t i = 0; i < made.shared.size(); ++i)
        if (const std::string source = wires.pipeline.steps[task].ports[i].is_secret
                                           ? source_of_secret(wires.pipeline.steps[task].ports[i],
                                                              made.shared[i].as_argument())
                                           : "";
            !source.empty())
            secrets.push(source);
    document answer(document::form::list);
    const std::string common = made.due_count() > 0 ? json_of(plans.common_of(made)) : "";
    for (std::size_t i = 0; i < made.jobs().size(); ++i) {
        document& entry = answer.push(
            document::object({{"name", made.name_of(wires.pipeline.task_names[task], i)},
                              {"reason", made.is_due(i) ? document(*made.reasons[i]) : document()},
                              {"location", location_of(made, i)}}));
        if (made.is_due(i)) entry.add("job", job_line(common, job_at(wires, made, i)));
        if (made.is_due(i) && secrets) entry.add("secrets", secrets);
    }
    wires.digests.remembered.save();
    return answer;
}

/// `failed` has the `gap` of each job that left no result, under its position. The answer has the
/// same under the elements' names.
inline document gaps_for_engine(resolver& wires, planner& plans, std::size_t task,
                                const failed_jobs& failed) {
    if (allowed_failures(wires.pipeline, task) == 0)
        fail(exit_code::usage,
             {"the task `", wires.pipeline.task_names[task], "` allows no failures"});
    plans.recall({task}, task);
    task_plan& made = wires.plans[task].value();
    if (!failed.empty() && failed.rbegin()->first >= made.jobs().size())
        fail(exit_code::usage, {"it has no job at the position ", failed.rbegin()->first});
    plans.leave_gaps(made, failed);
    const std::map<std::string, std::string> named = failed_elements_of(wires.pipeline, made);
    return to_document(ref_to(named));
}

/// An engine does not say which jobs it ran, so those that started after the pipeline's last
/// recorded run count as this one's.
inline void record_engine_run(resolver& wires, planner& plans, const run_notes& notes,
                              const published_outputs& outputs) {
    const std::optional<past_run> last = last_run(wires.values, std::string(wires.pipeline.name));
    const double since = last && last->record.trace ? last->record.trace->ended : 0;
    const auto ran = [&](const listed_job& one) {
        return one.was_due && one.result.origin().started > since;
    };

    double started = seconds_since_1970();
    for (const std::optional<task_plan>& plan : wires.plans)
        for (const listed_job& one : plan->jobs())
            if (ran(one)) started = std::min(started, one.result.origin().started);
    run_recording recording(wires, plans, notes, started);
    for (std::optional<task_plan>& plan : wires.plans) {
        task_record task{.outcome = plan->is_skipped ? "skipped" : "cached",
                         .jobs = plan->jobs().size()};
        double first = started;
        double end = started;
        for (listed_job& one : plan->jobs()) {
            if (!ran(one)) continue;
            const result_origin made = one.result.origin();
            first = task.jobs_run++ == 0 ? made.started : std::min(first, made.started);
            end = std::max(end, made.started + made.seconds);
            task.outcome = "done";
        }
        if (plan->list->has_gaps()) task.outcome = "gaps";
        task.jobs_run += plan->list->failures.size();
        task.attempts = task.jobs_run;
        task.seconds = end - first;
        task_record& added = recording.add_task(std::move(task), first - started, ran);
        if (added.jobs_run > 0) added.trace->reason = plan->list->reason;
    }
    recording.finish(has_gaps(wires) ? "gaps" : "done", outputs);
    share_runs({&recording.run, 1}, wires, plans.settings);
}

inline document publish_for_engine(resolver& wires, planner& plans, const request& asked,
                                   const run_notes& notes) {
    const pipeline_description& pipeline = wires.pipeline;
    check_outputs(pipeline, asked, wires.values);
    wires.identify_inputs();
    std::set<std::size_t> all;
    while (all.size() < pipeline.steps.size()) all.insert(all.size());
    plans.recall(std::move(all));
    const published_outputs outputs = publish(wires, asked);
    const std::vector<saved_output>& saved = outputs.saved;
    wires.hidden.read_secrets();
    record_engine_run(wires, plans, notes, outputs);
    for (std::optional<task_plan>& plan : wires.plans) plans.collect(*plan);
    plans.clean_up();
    wires.digests.remembered.save();
    document answer(document::form::list);
    for (std::size_t i = pipeline.input_count(); i < saved.size(); ++i)
        answer.push(document::object(
            {{"name", pipeline.ports[i].name},
             {"where", saved[i].where.empty() ? document() : document(saved[i].where)},
             {"value", saved[i].value}}));
    return answer;
}

} // namespace stepbind::detail
