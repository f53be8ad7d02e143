// Running one job of an exported pipeline, by the rules of a local run.
#pragma once

#include <stepbind/runtime/export/common/engine_job.hpp>
#include <stepbind/runtime/export/common/shares.hpp>

namespace stepbind::detail {

inline void run_task_job(engine_job& one, const store_backend& values) {
    using enum exported_job::kind;
    const std::size_t task = one.job.task;
    handed_wires wires(one.graph, one.job, values, [&](const wire& from) {
        return from.from == wire::origin::input ? one.input(from.node) : one.output_of_task(from);
    });
    switch (one.job.is) {
    case run:
        if (!wires.is_wanted(task)) return one.skip();
        require_surroundings(one.step(), one.way_to_set_variables());
        return one.call_step({.ports = wires.shared_arguments(task), .label = one.task_name()});
    case split: return one.split(share_writer(wires, task));
    case share: {
        const share_reader own(wires, task, one.share_path());
        if (!own.calls.empty()) require_surroundings(one.step(), one.way_to_set_variables());
        return one.run_share(own);
    }
    case publish: return one.publish(wires);
    }
}

} // namespace stepbind::detail
