// What a run would do, and why.
#pragma once

#include <stepbind/runtime/engine/planning/planner.hpp>

namespace stepbind::detail {

/// `--dry-run --json` prints these.
struct task_forecast {
    std::string name{};
    bool would_run = false;
    bool finally = false;
    std::string verdict{};
    std::optional<std::size_t> jobs{}; ///< Absent until the tasks before it have run.
    std::optional<std::size_t> jobs_due{};
};

struct run_forecast {
    std::string pipeline{};
    bool up_to_date = true;
    std::vector<task_forecast> tasks{};
    name_list stale_outputs{};   ///< The store has another value under these names,
    name_list missing_outputs{}; ///< or none.

    std::string text() const {
        std::string lines;
        for (const task_forecast& task : tasks)
            append(lines, {task.name, ": ", task.verdict, "\n"});
        for (const std::string& name : stale_outputs)
            append(lines,
                   {"output `", name, "` would be replaced, as the store has another value\n"});
        for (const std::string& name : missing_outputs)
            append(lines, {"output `", name, "` would be published from the cache\n"});
        return lines;
    }
};

inline run_forecast dry_run(const pipeline_description& pipeline, planner& plans) {
    run_forecast all{std::string(pipeline.name)};
    std::vector<bool> runs(pipeline.steps.size());
    for (std::size_t task = 0; task < runs.size(); ++task) {
        std::string verdict;
        const task_use use = plans.settings.selection.use_of(task);
        if (use == task_use::left_out) continue;
        for (const std::size_t earlier : feeders_of(pipeline, task))
            if (runs[earlier] && verdict.empty())
                verdict = concat({"would run, unless `", pipeline.task_names[earlier],
                                  "` gives the same result as before"});
        for (const std::size_t earlier : ordered_before(pipeline, task))
            if (runs[earlier])
                verdict = concat({"would run, if `", pipeline.task_names[earlier], "` does"});
        if (!verdict.empty() && use == task_use::usual) {
            const step_options& options = pipeline.steps[task].options;
            if (const std::string changed = plans.what_code_changed(task); !changed.empty())
                verdict = "would run, as " + changed;
            else if (!options.cached)
                verdict = concat({"would run, as ", never_cached});
            else if (!options.pure && !plans.settings.resume)
                verdict = "would run, as its step is not pure";
        }
        if (!verdict.empty() && use == task_use::forced)
            verdict = "would run, as " + plans.settings.selection.reason;
        if (plans.settings.force && !verdict.empty()) verdict = "would run, as --force was given";
        if (pipeline.graph.tasks[task].is_last) verdict = "would run last";
        if (!verdict.empty() && !conditions_of(pipeline, task).empty())
            verdict += ", if its condition holds";
        task_forecast& forecast = all.tasks.emplace_back(task_forecast{pipeline.task_names[task]});
        std::string_view otherwise = "cached";
        if (verdict.empty()) {
            const task_plan& made = plans.plan(task);
            if (made.is_skipped) otherwise = "skipped";
            if (made.has_other_code()) otherwise = "reused";
            const std::size_t count = forecast.jobs.emplace(made.jobs().size());
            if (const std::size_t due = forecast.jobs_due.emplace(made.due_count()); due > 0)
                verdict = concat({"would run",
                                  count > 1 ? concat({" ", due, " of ", count, " elements"}) : "",
                                  ", as ", made.first_reason()});
        }
        runs[task] = forecast.would_run = !verdict.empty();
        forecast.finally = pipeline.graph.tasks[task].is_last;
        forecast.verdict = runs[task] ? verdict : otherwise;
        if (runs[task] && !forecast.finally) all.up_to_date = false;
    }
    return all;
}

/// Says where an edit reruns more than the steps that can reach it, and why.
inline std::string explain_identities(const pipeline_description& pipeline, planner& plans) {
    step_identities& identities = plans.code.identities;
    std::string text;
    std::set<std::string_view> seen;
    for (const step_description& step : pipeline.steps) {
        if (!step.options.version.empty() || !(uses_cache(step) || plans.settings.resume) ||
            !seen.insert(step.name).second)
            continue;
        if (const std::string why = identities.why_whole(); !why.empty())
            return concat(
                {pipeline.name, ": any change to the executable reruns its steps, as ", why, "\n"});
        if (const std::string why = identities.why_whole(step); !why.empty())
            append(text, {pipeline.name, ": any change to the executable reruns the step `",
                          step.name, "`, as ", why, "\n"});
        else if (identities.is_start_up(step))
            append(text, {pipeline.name, ": an edit to the step `", step.name,
                          "` reruns every step, as the start-up code refers to its function; give "
                          "run_cli only constexpr variables at namespace scope\n"});
    }
    return text;
}

} // namespace stepbind::detail
