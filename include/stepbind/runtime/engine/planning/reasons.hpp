// Saying why a task's latest results are not the ones that it needs now.
#pragma once

#include <stepbind/runtime/cache/cache.hpp>
#include <stepbind/runtime/engine/planning/task_plan.hpp>

namespace stepbind::detail {

inline constexpr std::string_view left_no_result = "its last run left no result";

/// `new_jobs` is how many of the plan's keys the list `had` lacks.
inline std::string what_differs(const step_description& step, const task_plan& plan,
                                const receipt_list& latest, std::size_t new_jobs) {
    const key_parts& had = latest.list.signature;
    const key_parts& wanted = plan.list->signature;
    if (latest.list.is_skipped) return "the last run skipped it";
    if (had.code.empty())
        return latest.names.empty() ? "it has not run before"
                                    : "an earlier release of stepbind last ran it";
    if (had.code != wanted.code) return "its code changed";
    if (had.after != wanted.after) return "one of its `.after` tasks has a new result";

    std::string mapped_change;
    for (std::size_t i = 0; i < step.ports.size(); ++i) {
        const std::string name(step.ports[i].name);
        if (is_output(step.ports[i].role) ||
            (had.ports.contains(name) && had.ports.at(name) == wanted.ports.at(name)))
            continue;
        if (!plan.dealt || std::ranges::count(plan.dealt->ports, i) == 0)
            return step.ports[i].label() + " changed";
        if (mapped_change.empty()) mapped_change = step.ports[i].label() + " changed";
    }
    if (plan.dealt && new_jobs > 0 && plan.jobs().size() >= latest.list.jobs.size() + new_jobs)
        return new_jobs == 1 ? "one element is new" : concat({new_jobs, " elements are new"});
    return mapped_change.empty() ? std::string(left_no_result) : mapped_change;
}

/// Empty if every output is as it was made. The pack's checksum has shown that for a packed one.
inline std::string why_outputs_are_invalid(const step_description& step, const found_result& made,
                                           const store_backend& values, digester& digests) {
    for (const port_description& port : step.ports) {
        if (!is_output(port.role)) continue;
        const std::optional<result_output> output = made.result.output(port.name);
        if (output && output->packed_size) continue;
        try {
            if (!output) return port.label() + " is missing";
            const value_address at = made.address_of(port.name);
            const bool is_there = at.is == value_address::form::result
                                      ? exists(result_path(values, at.where))
                                      : find_value(values, at.where) != nullptr;
            if (!is_there) return port.label() + " is missing";
            if (digests.identify(*open_address(at, values)).digest != at.digest)
                return port.label() + " was changed";
        } catch (const error&) {
            return port.label() + " is unreadable";
        }
    }
    return {};
}

} // namespace stepbind::detail
