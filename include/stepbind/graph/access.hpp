// Running a pipeline's wiring, in the compiler for its check and at run time for its description.
#pragma once

#include <stepbind/graph/graph.hpp>

namespace stepbind::detail {

struct graph_access {

    /// Runs a pipeline's wiring. `pipeline` and `described` are null in the compiler.
    template <class Pipeline>
    static constexpr sentence run_wiring(const Pipeline* pipeline, pipeline_description* described,
                                         graph_data& data, std::size_t only = every_task) {
        wiring_scope outermost{task_name(Pipeline::name)};
        wiring<> wires(Pipeline::name, outermost);
        graph made(wires, described, only);
        Pipeline::wire_up(made, pipeline);
        data = std::move(wires.graph);
        data.inputs = std::move(outermost.declared);
        data.outputs = std::move(outermost.outputs);
        return wires.silenced ? sentence() : wires.fault;
    }

    template <class Pipeline>
    static pipeline_description describe(const Pipeline& pipeline, std::size_t only = every_task) {
        pipeline_description described{{Pipeline::name, pipeline.description}};
        run_wiring(&pipeline, &described, described.graph, only);
        for (const named_wire& output : described.graph.outputs) {
            port_description& port = described.ports.emplace_back(
                described.steps[output.given.node].ports[output.given.port]);
            port.name = output.name;
            port.role = port_role::output;
        }
        return described;
    }
};

} // namespace stepbind::detail
