// What a run would do, and why.
#pragma once

#include <stepbind/runtime/engine/planner.hpp>

namespace stepbind::detail {

template <class = on_demand>
std::string dry_run(const pipeline_description& pipeline, planner<>& plans) {
    std::string text;
    std::vector<bool> runs(pipeline.steps.size());
    for (std::size_t task = 0; task < runs.size(); ++task) {
        std::string verdict;
        for (const link& one : links_of(pipeline, task))
            for (const wire& from : sources_of(pipeline, one.given))
                if (from.from == wire::origin::task && runs[from.node] && verdict.empty())
                    verdict = concat({"would run, unless `", pipeline.task_names[from.node],
                                      "` gives the same result as before"});
        for (const std::size_t earlier : ordered_before(pipeline, task))
            if (runs[earlier])
                verdict = concat({"would run, if `", pipeline.task_names[earlier], "` does"});
        if (!verdict.empty() && plans.has_new_code(task))
            verdict = "would run, as its code changed";
        if (verdict.empty()) {
            const std::vector<planned_job>& jobs = plans.plan(task).jobs;
            const auto is_due = [](const planned_job& one) { return !one.result; };
            if (const auto first = std::find_if(jobs.begin(), jobs.end(), is_due);
                first != jobs.end())
                verdict =
                    concat({"would run",
                            jobs.size() > 1 ? concat({" ", std::count_if(first, jobs.end(), is_due),
                                                      " of ", jobs.size(), " parts"})
                                            : "",
                            ", as ", first->reason});
        }
        runs[task] = !verdict.empty();
        append(text, {pipeline.task_names[task], ": ", runs[task] ? verdict : "cached", "\n"});
    }
    return text;
}

} // namespace stepbind::detail
