// Which of a pipeline's tasks a run is for: all of them, or what --only, --from and --until pick.
#pragma once

#include <stepbind/runtime/engine/planning/task_plan.hpp>
#include <stepbind/runtime/run/graph_queries.hpp>

namespace stepbind::detail {

enum class task_use {
    usual,
    left_out,
    forced,      ///< It runs even if it has a result.
    any_code,    ///< Its last result for these inputs is reused, whatever code made it.
    only_stored, ///< The same, and without such a result it fails rather than run.
};

struct task_selection {
    std::vector<task_use> uses{};    ///< For each task; empty if all are usual.
    std::string element{};           ///< The one element of a forced map that is to run.
    std::string reason{};            ///< Why a forced task runs.
    std::vector<std::size_t> ends{}; ///< The tasks that a run of only a part is for.
    bool is_only = false;

    bool is_partial() const { return !ends.empty(); }
    task_use use_of(std::size_t task) const { return uses.empty() ? task_use::usual : uses[task]; }

    /// The job of a forced map that is to run alone, if there is one. An element goes by its name,
    /// or else its position. It is past the last job if the map has no such element.
    std::optional<std::size_t> only_job(const task_plan& plan) const {
        if (element.empty() || use_of(plan.task) != task_use::forced || plan.is_skipped) return {};
        const std::size_t count = plan.jobs().size();
        for (std::size_t job = 0; job < count; ++job)
            if (const std::string& label = plan.jobs()[job].label;
                label == element ||
                (!plan.list->titles.empty() && plan.list->title_of(job) == element))
                return job;
        std::size_t position = 0;
        return parse_all(element, position) ? position : count;
    }
};

/// A task, or all those of a nested pipeline.
inline std::vector<std::size_t> tasks_called(const pipeline_description& pipeline,
                                             std::string_view name) {
    std::vector<std::size_t> tasks;
    for (std::size_t i = 0; i < pipeline.task_names.size(); ++i)
        if (pipeline.task_names[i].starts_with(concat({name, "."}))) tasks.push_back(i);
    return tasks.empty() ? std::vector{find_task(pipeline, name)} : tasks;
}

/// Leaves out all but `ends` and what they need.
inline void stop_after(task_selection& chosen, const pipeline_description& pipeline,
                       std::vector<std::size_t> ends) {
    const std::set<std::size_t> needed =
        with_all_upstream(pipeline, std::set(ends.begin(), ends.end()));
    chosen.uses.resize(pipeline.steps.size());
    for (std::size_t task = 0; task < chosen.uses.size(); ++task)
        if (!needed.contains(task)) chosen.uses[task] = task_use::left_out;
    chosen.ends = std::move(ends);
}

/// `wanted` is TASK or TASK[ELEMENT].
inline task_selection select_only(const pipeline_description& pipeline, std::string_view wanted) {
    task_selection chosen{std::vector(pipeline.steps.size(), task_use::only_stored),
                          {},
                          "--only was given",
                          {},
                          true};
    if (const std::size_t bracket = wanted.find('[');
        bracket != wanted.npos && wanted.ends_with(']')) {
        chosen.element = wanted.substr(bracket + 1, wanted.size() - bracket - 2);
        wanted = wanted.substr(0, bracket);
        if (chosen.element.empty() || !pipeline.graph.tasks[find_task(pipeline, wanted)].is_map())
            fail(exit_code::usage, {pipeline.name, ": task ", cite(wanted), " has no element ",
                                    cite(chosen.element)});
    }
    const std::vector<std::size_t> tasks = tasks_called(pipeline, wanted);
    for (const std::size_t task : tasks) chosen.uses[task] = task_use::forced;
    stop_after(chosen, pipeline, tasks);
    return chosen;
}

inline task_selection select_from(const pipeline_description& pipeline, std::string_view first) {
    task_selection chosen{
        std::vector(pipeline.steps.size(), task_use::any_code), {}, "--from was given"};
    for (const std::size_t task : tasks_called(pipeline, first))
        chosen.uses[task] = task_use::forced;
    for (std::size_t task = 0; task < chosen.uses.size(); ++task) {
        if (pipeline.graph.tasks[task].is_last) chosen.uses[task] = task_use::forced;
        for (const std::size_t earlier : upstream_of(pipeline, task))
            if (chosen.uses[earlier] == task_use::forced) chosen.uses[task] = task_use::forced;
    }
    return chosen;
}

} // namespace stepbind::detail
