// What a run would do, and why.
#pragma once

#include <stepbind/runtime/engine/planning/planner.hpp>

namespace stepbind::detail {

inline std::string dry_run(const pipeline_description& pipeline, planner& plans) {
    std::string text;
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
        if (!verdict.empty() && use == task_use::usual && plans.has_new_code(task))
            verdict = "would run, as its code changed";
        if (!verdict.empty() && use == task_use::forced)
            verdict = "would run, as " + plans.settings.selection.reason;
        if (plans.settings.force && !verdict.empty()) verdict = "would run, as --force was given";
        if (pipeline.graph.tasks[task].is_last) verdict = "would run last";
        if (!verdict.empty() && !conditions_of(pipeline, task).empty())
            verdict += ", if its condition holds";
        std::string_view otherwise = "cached";
        if (verdict.empty()) {
            const task_plan& made = plans.plan(task);
            if (made.is_skipped) otherwise = "skipped";
            if (made.has_other_code()) otherwise = "reused";
            if (const std::size_t all = made.jobs().size(), due = made.due_count(); due > 0)
                verdict =
                    concat({"would run", all > 1 ? concat({" ", due, " of ", all, " parts"}) : "",
                            ", as ", made.first_reason()});
        }
        runs[task] = !verdict.empty();
        append(text, {pipeline.task_names[task], ": ", runs[task] ? verdict : otherwise, "\n"});
    }
    return text;
}

} // namespace stepbind::detail
