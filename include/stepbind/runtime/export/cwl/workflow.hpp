// A pipeline as one Workflow, with a tool inside it for each job.
#pragma once

#include <stepbind/runtime/export/cwl/tool.hpp>
#include <stepbind/runtime/run/published_type.hpp>

namespace stepbind::detail {

class cwl_workflow {
public:
    cwl_workflow(const pipeline_description& graph, const export_options& options)
        : graph_(graph), options_(options), export_digest_(export_digest_of(graph)),
          last_of_task_(graph.steps.size()) {
        refuse_last_tasks(graph, "CWL");
        for (const port_description& port : graph.ports)
            port_names_.push_back(names_.claim(port.name));
    }

    document write() && {
        for (const exported_job& job : jobs_of(graph_)) add_step(job);
        document whole = document::object({{"class", "Workflow"}});
        if (!graph_.doc.empty()) whole.add("doc", graph_.doc);
        if (!graph_.graph.groups.empty())
            whole.at("requirements").add("ScatterFeatureRequirement", document::form::object);
        whole.add("inputs", document::form::object);
        whole.add("outputs", document::form::object);
        for (std::size_t i = 0; i < graph_.input_count(); ++i)
            whole.at("inputs").add(port_names_[i], cwl_input(graph_, i));
        for (std::size_t i = graph_.input_count(); i < graph_.ports.size(); ++i) {
            const std::string& published = added_.back().ports.outputs[i];
            whole.at("outputs")
                .add(port_names_[i], cwl_output(graph_.ports[i], type_of_output(i)))
                .add("outputSource", published.empty() ? source_of(graph_.published(i))
                                                       : join(added_.back().name, published));
        }
        whole.add("steps", std::move(steps_));
        return whole;
    }

private:
    using kind = exported_job::kind;

    struct step {
        std::string name;
        cwl_ports ports;

        std::string sequel() const { return join(name, ports.sequel); }
    };

    void add_step(const exported_job& job) {
        const std::string task = job.is == kind::publish ? "publish" : graph_.task_names[job.task];
        step made{names_.claim(job.is == kind::split ? task + "_split" : task),
                  cwl_ports(graph_, job)};
        document tool = cwl_tool(graph_, job, options_, export_digest_);
        document entry =
            document::object({{"in", document::form::object}, {"out", document::form::list}});
        const auto take = [&](const std::string& name, const document& type,
                              const std::string& source) {
            tool.at("inputs").at(name).add("type", type);
            entry.at("in").add(name, source);
        };
        const auto give = [&](const std::string& name, const document& type) {
            tool.at("outputs").at(name).add("type", type);
            entry.at("out").push(name);
        };

        const cwl_ports& ports = made.ports;
        for (std::size_t i = 0; i < ports.wires.size(); ++i)
            take(ports.inputs[i], type_of(ports.wires[i]), source_of(ports.wires[i]));
        if (job.starts_task())
            for (const std::size_t earlier : ordered_before(graph_, job.task))
                take(made.ports.names.claim("after_" + graph_.task_names[earlier]), "Any?",
                     step_of(earlier).sequel());
        if (job.is == kind::share) {
            take(ports.scattered, "Directory", added_.back().sequel());
            entry.add("scatter", ports.scattered);
        }
        for (std::size_t i = 0; i < ports.outputs.size(); ++i)
            if (!ports.outputs[i].empty())
                give(ports.outputs[i],
                     job.is == kind::publish
                         ? type_of_output(i)
                         : type_of({.from = wire::origin::task, .node = job.task, .port = i}));
        if (!ports.sequel.empty())
            give(ports.sequel, job.is == kind::split   ? cwl_array("Directory")
                               : job.is == kind::share ? "Directory"
                                                       : "boolean?");

        if (job.calls_step()) {
            add_condition(job.task, made.ports, tool, entry);
            last_of_task_[job.task] = added_.size();
        }
        const bool is_idle = job.is == kind::publish && ports.wires.empty();
        entry.add("run", std::move(tool));
        if (!is_idle) steps_.add(made.name, std::move(entry));
        added_.push_back(std::move(made));
    }

    /// Only JavaScript could join several conditions. The task's first job looks at all of them
    /// anyway, so the runner is told of one.
    void add_condition(std::size_t task, cwl_ports& ports, document& tool, document& entry) const {
        for (const wire& condition : conditions_of(graph_, task)) {
            if (condition.from == wire::origin::literal || !is_cwl_value(graph_, condition))
                continue;
            const std::string name = ports.names.claim("wanted");
            document& link =
                entry.at("in").add(name, document::object({{"source", source_of(condition)}}));
            link.add("default", false); // For a condition whose own task was skipped.
            tool.at("inputs").at(name).add("type", "boolean");
            entry.add("when", concat({"$(inputs.", name, ")"}));
            return;
        }
    }

    const step& step_of(std::size_t task) const { return added_[last_of_task_[task]]; }

    std::string source_of(const wire& from) const {
        if (from.from == wire::origin::input) return port_names_[from.node];
        const step& maker = step_of(from.node);
        return from.many != collection::none ? maker.sequel()
                                             : join(maker.name, maker.ports.outputs[from.port]);
    }

    document type_of(const wire& from) const {
        if (from.from == wire::origin::input) return cwl_input(graph_, from.node)["type"];
        const bool is_optional = may_be_skipped(graph_, from);
        const document type = from.many == collection::none
                                  ? cwl_type_of(source_port(graph_, from))
                                  : cwl_array(is_optional ? "Directory?" : "Directory");
        return is_optional ? cwl_optional(type) : type;
    }

    document type_of_output(std::size_t port) const {
        const wire& from = graph_.published(port);
        if (from.many == collection::none) return type_of(from);
        const document type = cwl_file_type(collected_format(graph_.ports[port], from));
        return may_be_skipped(graph_, from) ? cwl_optional(type) : type;
    }

    const pipeline_description& graph_;
    const export_options& options_;
    std::string export_digest_;
    identifiers names_{cwl_reserved_keys, "-"}; ///< Of the inputs, the outputs and the steps.
    name_list port_names_;
    std::vector<step> added_;
    std::vector<std::size_t> last_of_task_; ///< The place in `added_` of each task's last job.
    document steps_{document::form::object};
};

} // namespace stepbind::detail
