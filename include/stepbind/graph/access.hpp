// Running a pipeline's wiring, in the compiler for its check and at run time for its description.
#pragma once

#include <stepbind/graph/condition_checks.hpp>
#include <stepbind/graph/gap_checks.hpp>
#include <stepbind/graph/graph.hpp>

namespace stepbind::detail {

struct graph_access {
    /// Runs a pipeline's wiring. `pipeline` and `recording` are null in the compiler.
    template <class Pipeline>
    static constexpr sentence run_wiring(const Pipeline* pipeline, pipeline_recording* recording,
                                         graph_data& data, std::size_t only = every_task) {
        wiring_scope outermost{task_name(Pipeline::name)};
        wiring wires(Pipeline::name, outermost);
        graph made(wires, recording, only);
        Pipeline::wire_up(made, pipeline);
        if (std::is_constant_evaluated()) {
            condition_checks(wires).run();
            check_gaps(wires);
        }
        data = std::move(wires.graph);
        data.inputs = std::move(outermost.declared);
        data.outputs = std::move(outermost.outputs);
        return wires.silenced ? sentence() : wires.fault;
    }

    template <class Pipeline>
    static pipeline_recording record(const Pipeline& pipeline, std::size_t only = every_task) {
        pipeline_recording recording{{Pipeline::name, pipeline.options.doc}};
        run_wiring(&pipeline, &recording, recording.graph, only);
        for (named_wire& output : recording.graph.outputs) {
            output.given.has_gaps = may_have_gaps(recording.graph, output.given);
            port_description& port = recording.ports.emplace_back(
                recording.steps[output.given.node].ports[output.given.port]);
            port.name = output.name;
            port.role = port_role::output;
        }
        return recording;
    }
};

} // namespace stepbind::detail
