// Saying why a task's latest results are not the ones that it needs now.
#pragma once

#include <stepbind/runtime/engine/planning/task_plan.hpp>
#include <stepbind/runtime/results/latest.hpp>

namespace stepbind::detail {

inline constexpr std::string_view left_no_result = "its last run left no result";

inline std::string what_code_differs(const task_heading& had, const step_code& wanted) {
    digests_by_name left = had.code_parts;
    for (const code_part& part : wanted.parts)
        if (const auto old = left.extract(part.label);
            !had.code_parts.empty() && (old.empty() || old.mapped() != part.digest))
            return part.label + (old.empty() ? " is new" : " changed");
    return left.empty() ? "its code changed" : "it no longer has " + left.begin()->first;
}

/// `new_jobs` is how many of the plan's keys `latest` lacks.
inline std::string what_differs(const step_description& step, const task_plan& plan,
                                const latest_results& latest, std::size_t new_jobs) {
    const key_parts& had = latest.list.signature;
    const key_parts& wanted = plan.list->signature;
    if (latest.list.is_skipped) return "the last run skipped it";
    if (had.code.empty())
        return latest.version_1_names.empty() ? "it has not run before"
                                              : "an earlier release of stepbind last ran it";
    if (had.code != wanted.code) return what_code_differs(latest.list, plan.identity);
    if (had.after != wanted.after) return "one of its `.after` tasks has a new result";

    const auto differs = [&](const std::string& entry) {
        return wanted.ports.contains(entry) &&
               (!had.ports.contains(entry) || had.ports.at(entry) != wanted.ports.at(entry));
    };
    std::string mapped_change;
    for (std::size_t i = 0; i < step.ports.size(); ++i) {
        const port_description& port = step.ports[i];
        if (is_output(port.role)) continue;
        std::string change = differs(std::string(port.name)) ? port.label() + " changed"
                             : differs(files_entry(port))
                                 ? "a file that " + port.label() + " names changed"
                                 : "";
        if (!change.empty() && (!plan.dealt || std::ranges::count(plan.dealt->ports, i) == 0))
            return change;
        if (mapped_change.empty()) mapped_change = std::move(change);
    }
    if (plan.dealt && new_jobs > 0 && plan.jobs().size() >= latest.list.jobs.size() + new_jobs)
        return new_jobs == 1 ? "one element is new" : concat({new_jobs, " elements are new"});
    return mapped_change.empty() ? std::string(left_no_result) : mapped_change;
}

} // namespace stepbind::detail
