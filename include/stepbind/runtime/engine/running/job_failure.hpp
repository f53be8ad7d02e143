// What to tell someone whose job has failed: what it was given, and how to run it again alone.
#pragma once

#include <stepbind/runtime/engine/planning/job.hpp>
#include <stepbind/runtime/engine/planning/resolver.hpp>

namespace stepbind::detail {

struct task_failure {
    std::string job;
    std::string what;
    exit_code code = exit_code::failed;
    std::string log{};
    std::string inputs{};             ///< A line for each.
    std::exception_ptr cause{};       ///< If it ran in this process.
    std::optional<std::string> gap{}; ///< What happened, if it may leave a gap.
    std::size_t position = SIZE_MAX;  ///< Of its job, if that was launched.
};

inline std::string spell_address(const value_address& at, const store_backend& values) {
    if (at.is_inline()) return at.where.size() > 100 ? at.where.substr(0, 100) + "..." : at.where;
    if (at.is == value_address::form::outputs) return join(at.where, at.name);
    try {
        return open_address(at, values)->label;
    } catch (const error&) {
        return at.where;
    }
}

inline std::string inputs_of(const resolver& wires, const task_plan& plan, const job& one) {
    std::vector<port_argument> given;
    for (const wire_value& shared : plan.shared) given.push_back(shared.as_argument());
    for (std::size_t i = 0; i < one.elements.size(); ++i)
        given[plan.dealt->ports[i]].addresses.push_back(one.elements[i]);
    std::string lines;
    for (std::size_t i = 0; i < given.size(); ++i) {
        const std::vector<value_address>& all = given[i].addresses;
        if (all.empty()) continue;
        value_address first = all[0];
        if (first.is_inline()) first.where = wires.hidden.hide(first.where);
        append(lines, {"  ", wires.pipeline.steps[plan.task].ports[i].label(), ": ",
                       printable(spell_address(first, wires.values), ""),
                       all.size() > 1 ? concat({" and ", all.size() - 1, " more"}) : "", "\n"});
    }
    return lines;
}

} // namespace stepbind::detail
