// From a plan to the jobs that a process is given.
#pragma once

#include <stepbind/runtime/cache/logs.hpp>
#include <stepbind/runtime/engine/planning/job.hpp>
#include <stepbind/runtime/engine/planning/resolver.hpp>

namespace stepbind::detail {

/// Saves a job from reading a large input only to check it.
inline void add_stamp(resolver& wires, value_address& at) try {
    if (!at.is_inline() && !at.packed && at.is != value_address::form::outputs &&
        at.stamp.empty() && at.members.empty() && wires.values.keeps_files())
        at.stamp = wires.digests.stamp_of(*open_address(at, wires.values), at.digest);
} catch (const error&) {
    return; // The job will say what is wrong with it.
}

inline std::vector<port_argument> shared_arguments(resolver& wires, const task_plan& plan) {
    std::vector<port_argument> ports;
    for (const wire_value& given : plan.shared)
        for (value_address& at : ports.emplace_back(given.as_argument()).addresses)
            add_stamp(wires, at);
    return ports;
}

inline job job_at(resolver& wires, const task_plan& plan, std::size_t position) {
    const std::string& task = wires.pipeline.task_names[plan.task];
    const listed_job& one = plan.jobs()[position];
    job made{position,
             plan.name_of(task, position),
             log_name(task, *plan.list, position),
             std::string(one.key.view()),
             plan.list->packs[one.pack],
             one.slot,
             one.index};
    for (std::size_t i = 0; plan.dealt && i < plan.dealt->ports.size(); ++i)
        add_stamp(wires, made.elements.emplace_back(plan.dealt->element_at(position, i).address));
    for (const std::size_t port : plan.naming_ports)
        for (value_address& at : plan.files_of(position, port, wires))
            made.files.push_back(std::move(at));
    if (const auto found = plan.replaced.find(position); found != plan.replaced.end())
        made.replaced = found->second;
    return made;
}

} // namespace stepbind::detail
