// A pipeline's wires in one job, to which an engine has handed just the values that it reads.
#pragma once

#include <stepbind/runtime/engine/planning/wire_values.hpp>
#include <stepbind/runtime/export/common/jobs.hpp>

namespace stepbind::detail {

class handed_wires final : public wire_values {
public:
    /// `find` is asked for each wire that the job reads. For the output of a task that was
    /// skipped, its answer is not given.
    handed_wires(const pipeline_description& graph, const exported_job& job,
                 const store_backend& source, function_ref<port_argument(const wire&)> find)
        : wire_values(graph, source, digest_trust::only_own) {
        for (const wire& from : wires_of(graph, job)) {
            const port_description& port = source_port(graph, from);
            const bool is_parameter = port.role == port_role::parameter;
            try {
                port_argument& given = handed_.emplace_back(entry{from, find(from)}).value;
                // Kubeflow may carry a parameter as an artifact.
                if (!is_parameter || (given.is_given() && !given.is_inline())) continue;
                given = settled_parameter(graph, from.node, given);
                hidden.add(port, given);
            } catch (...) {
                rethrow_at(is_parameter ? exit_code::usage : exit_code::bad_input,
                           {graph.name, ": ",
                            from.from == wire::origin::task
                                ? concat({"task `", graph.task_names[from.node], "`: "})
                                : "",
                            port.label()});
            }
        }
    }

    bool is_missing(const wire& from) const override {
        return from.from == wire::origin::task && !handed(from).is_given();
    }

    /// The arguments of a task's ports. Those of mapped ports are left empty.
    std::vector<port_argument> shared_arguments(std::size_t task) {
        std::vector<port_argument> ports(pipeline.steps[task].ports.size());
        for (const link& one : links_of(pipeline, task))
            ports[one.port] = one.mapped ? port_argument{.collection = one.gathers}
                                         : resolve(one.given, one.gathers).as_argument();
        return ports;
    }

private:
    struct entry {
        wire from;
        port_argument value;
    };

    const port_argument& handed(const wire& from) const {
        for (const entry& one : handed_)
            if (one.from.has_source_of(from)) return one.value;
        refuse_foreign_arguments();
    }

    port_argument locate_input(std::size_t input) override {
        return handed({wire::origin::input, input});
    }
    wire_value locate_output(const wire& from) override { return handed(from); }

    std::vector<entry> handed_;
};

} // namespace stepbind::detail
