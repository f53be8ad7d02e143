// The gaps that the failed elements of a map leave, where `.allow_failures` lets them.
#pragma once

#include <stepbind/runtime/engine/planning/resolver.hpp>

namespace stepbind::detail {

/// What happened to each job that failed, by its position.
using failed_jobs = std::map<std::size_t, std::string>;

/// How many elements are gaps in `task`, or in another planned task of its map.
inline std::size_t count_gaps(const resolver& wires, std::size_t task) {
    std::set<std::size_t> positions;
    for (const std::optional<task_plan>& plan : wires.plans)
        if (plan && group_of(wires.pipeline, plan->task) == group_of(wires.pipeline, task))
            for (std::size_t i = 0; i < plan->jobs().size(); ++i)
                if (plan->jobs()[i].is_gap) positions.insert(i);
    return positions.size();
}

inline void require_few_gaps(const resolver& wires, std::size_t task) {
    const std::size_t allowed = allowed_failures(wires.pipeline, task);
    if (const std::size_t count = allowed > 0 ? count_gaps(wires, task) : 0; count > allowed)
        fail({count, " elements of `", wires.pipeline.task_names[task],
              "` have failed, and its .allow_failures is ", allowed});
}

/// Marks the failed jobs as gaps, with the equal elements that were to share their results. Changes
/// nothing if it fails.
inline void mark_gaps(const resolver& wires, task_plan& plan, const failed_jobs& failed) {
    task_list& list = *plan.list;
    std::map<std::string_view, const std::string*> by_key;
    for (const auto& [job, what] : failed) by_key[list.jobs.at(job).key.view()] = &what;
    failed_jobs marked;
    for (std::size_t job = 0; job < list.jobs.size(); ++job) {
        const listed_job& one = list.jobs[job];
        if (one.is_gap || one.result) continue;
        if (!by_key.contains(one.key.view()))
            fail(exit_code::not_stored,
                 {"`", plan.name_of(wires.pipeline.task_names[plan.task], job), "` has no result"});
        marked[job] = failed.contains(job) ? failed.at(job) : *by_key[one.key.view()];
    }
    for (const auto& [job, what] : marked) list.jobs[job].is_gap = true;
    try {
        require_few_gaps(wires, plan.task);
    } catch (const error&) {
        for (const auto& [job, what] : marked) list.jobs[job].is_gap = false;
        throw;
    }
    list.failures.merge(marked);
}

/// Each of a task's own failed elements, with what happened to it.
inline std::map<std::string, std::string> failed_elements_of(const pipeline_description& pipeline,
                                                             const task_plan& plan) {
    std::map<std::string, std::string> named;
    for (const auto& [job, what] : plan.list->failures)
        if (job < plan.jobs().size())
            named[plan.name_of(pipeline.task_names[plan.task], job)] = what;
    return named;
}

inline bool has_gaps(const resolver& wires) {
    return std::ranges::any_of(wires.plans, [](const std::optional<task_plan>& plan) {
        return plan && plan->list->has_gaps();
    });
}

} // namespace stepbind::detail
