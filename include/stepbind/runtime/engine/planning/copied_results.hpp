// A result that is a copy of one of its job's inputs stays as private as that input.
//
// Permissions are no part of a key, so a reused result may be from before the input was restricted.
#pragma once

#include <stepbind/runtime/engine/planning/resolver.hpp>

namespace stepbind::detail {

inline void restrict_copied_results(const task_plan& plan, resolver& wires) try {
    const step_description& step = wires.pipeline.steps[plan.task];
    const store_backend& values = wires.values;
    if (!values.keeps_files() || !wires.digests.saw_private()) return;
    const auto path_of = [&](const value_address& at) {
        const std::shared_ptr<stored_value> value = open_address(at, values);
        auto& file = dynamic_cast<stored_file&>(*value);
        file.forgo_pin();
        return file.opened_at();
    };
    using by_digest = std::map<std::string, value_address, std::less<>>;
    // Only a codec can copy a file.
    const auto add = [&](by_digest& inputs, std::size_t port, const value_address& at) {
        if (!step.ports[port].entries.empty() && !at.packed && wires.digests.was_private(at.digest))
            inputs[at.digest] = at;
    };
    by_digest shared;
    for (std::size_t port = 0; port < plan.shared.size(); ++port)
        for (std::size_t i = 0; i < plan.shared[port].count; ++i)
            add(shared, port, plan.shared[port].at(i));
    for (std::size_t job = 0; job < plan.jobs().size(); ++job) {
        const listed_job& one = plan.jobs()[job];
        by_digest own;
        for (std::size_t i = 0; one.result && plan.dealt && i < plan.dealt->ports.size(); ++i)
            add(own, plan.dealt->ports[i], plan.dealt->element_at(job, i).address);
        one.result.for_each_output([&](const result_output& output) {
            for (const by_digest* inputs : {&own, &shared})
                if (const auto source = inputs->find(output.digest);
                    source != inputs->end() && !output.packed_size)
                    restrict_permissions(path_of(plan.list->address_of(one, output.port)),
                                         path_of(source->second));
        });
    }
} catch (...) {
    rethrow_at(exit_code::bad_input, {"keeping a copy as private as its source"});
}

} // namespace stepbind::detail
