// A result that is a copy of one of its job's inputs stays as private as that input.
//
// Permissions are no part of a key, so a reused result may be from before the input was restricted.
#pragma once

#include <stepbind/runtime/engine/planning/resolver.hpp>

namespace stepbind::detail {

/// The results that `plan` has must be in their places.
inline void restrict_copied_results(const task_plan& plan, resolver& wires) try {
    const step_description& step = wires.pipeline.steps[plan.task];
    const store_backend& values = wires.values;
    if (!values.keeps_files()) return;
    const auto path_of = [&](const value_address& at) {
        const std::shared_ptr<stored_value> value = open_address(at, values);
        auto& file = dynamic_cast<stored_file&>(*value);
        file.forgo_pin();
        return file.opened_at();
    };
    using by_digest = std::map<std::string_view, const value_address*>;
    // Only a codec can copy a file.
    const auto add = [&](by_digest& inputs, std::size_t port, const value_address& at) {
        if (!step.ports[port].entries.empty() && wires.digests.was_private(at.digest))
            inputs[at.digest] = &at;
    };
    by_digest shared;
    for (std::size_t i = 0; i < plan.shared.size(); ++i)
        for (const value_address& at : plan.shared[i].addresses) add(shared, i, at);
    for (const planned_job& one : plan.jobs) {
        if (!one.result) continue;
        by_digest own;
        for (std::size_t i = 0; i < one.elements.size(); ++i)
            add(own, plan.mapped_ports[i], one.elements[i].address);
        for (const auto& [port, output] : one.result->result.outputs)
            for (const by_digest* inputs : {&own, &shared})
                if (const auto source = inputs->find(output.digest); source != inputs->end())
                    restrict_permissions(path_of(one.result->address_of(port)),
                                         path_of(*source->second));
    }
} catch (...) {
    rethrow_at(exit_code::bad_input, {"keeping a copy as private as its source"});
}

} // namespace stepbind::detail
