// One task of a pipeline in Kubeflow's IR: a container, or for a map, a count and a loop.
#pragma once

#include <stepbind/runtime/export/kubeflow/spec_document.hpp>
#include <stepbind/runtime/export/kubeflow/task_channels.hpp>

namespace stepbind::detail {

class task_spec_writer {
public:
    /// `names` has the name in Kubeflow of each task.
    task_spec_writer(const pipeline_description& pipeline, std::size_t task, spec_document& spec,
                     std::span<const std::string> names, bool may_be_cached)
        : pipeline_(pipeline), task_(task), spec_(spec), names_(names), seen_(pipeline, task),
          cached_(may_be_cached && pipeline.steps[task].options.cached) {}

    /// Adds it to a DAG's `tasks`. One that runs last waits only for others that do.
    void add_to(document& tasks) {
        document outer = task_spec(names_[task_], cached_);
        for (std::size_t i = 0; i < seen_.sources.size(); ++i) connect(outer, i);
        for (const std::size_t upstream : upstream_of(pipeline_, task_))
            if (is_last(upstream) == is_last(task_))
                outer.at("dependentTasks").push(names_[upstream]);
        if (seen_.is_map) {
            add_loop(add_count(outer, tasks), outer);
        } else {
            document component = definitions();
            if (is_last(task_)) {
                component.at("inputDefinitions")
                    .at("parameters")
                    .at(status_input)
                    .add("parameterType", "STRUCT");
                pass_input(outer, {std::string(status_input), no_port, carrier::parameter},
                           status_input);
            }
            add_work(names_[task_], std::move(component), outer);
        }
        if (is_skipped_by_kubeflow(pipeline_, task_))
            outer.at("triggerPolicy").add("condition", condition());
        tasks.add(names_[task_], outer);
    }

private:
    bool is_last(std::size_t task) const { return pipeline_.graph.tasks[task].is_last; }

    std::string condition() const {
        std::string all;
        for (const std::size_t i : seen_.conditions)
            append(all, {all.empty() ? "" : " && ", "inputs.parameter_values['",
                         seen_.channels[i].name, "'] == true"});
        return all;
    }

    /// An input's artifact type is its source's.
    document definition(std::size_t i, bool is_packed = false) const {
        channel one = seen_.channels[i];
        port_description port = seen_.port_of(i);
        if (i < seen_.sources.size() && seen_.sources[i].from != wire::origin::literal) {
            const port_description source = seen_.source_port(i);
            port.type = source.type;
            port.options.artifact_type = source.options.artifact_type;
        }
        port.has_default = false;
        if (is_packed) one.carrier = carrier::artifact;
        return channel_definition(one, port);
    }

    void define(document& component, std::size_t i, bool is_packed = false) const {
        const channel& one = seen_.channels[i];
        component.at(i < seen_.sources.size() ? "inputDefinitions" : "outputDefinitions")
            .at(section_of(one))
            .at(one.name)
            .assign(definition(i, is_packed));
    }

    document definitions() const {
        document component(document::form::object);
        for (std::size_t i = 0; i < seen_.channels.size(); ++i)
            define(component, i, seen_.is_packed(i));
        return component;
    }

    void connect(document& spec, std::size_t i) const try {
        const channel& one = seen_.channels[i];
        const wire& from = seen_.sources[i];
        if (one.optional && (seen_.is_map || has_last_task(pipeline_)))
            fail({"Kubeflow cannot pass a value that may be absent into ",
                  seen_.is_map ? "a map" : "a pipeline that has a g.finally",
                  "; make it required"});
        if (from.from == wire::origin::input)
            return pass_input(spec, one, pipeline_.ports[from.node].name);
        document& entry = spec.at("inputs").at(section_of(one)).at(one.name);
        if (from.from == wire::origin::task) {
            if (is_last(task_))
                fail({"Kubeflow cannot give a g.finally task an output of another task, which may "
                      "have failed; leave it out"});
            return entry.assign(
                output_of(names_[from.node], seen_.source_port(i).name, one.carrier));
        }
        const document& literal = *pipeline_.literals[from.node];
        const port_description port = seen_.port_of(i);
        check_carriable(port, literal);
        check_no_placeholder(literal);
        if (!one.mapped && one.gathers == collection::none)
            parse_inline(port, port_argument::to(value_address::form::json, to_json(literal)));
        entry.at("runtimeValue").at("constant").assign(as_parameter_value(*one.type, literal));
    } catch (...) {
        rethrow_at({seen_.port_of(i).label()});
    }

    /// The container that calls the step, with the task's options.
    void add_work(const std::string& name, document component, document& spec) {
        const task_options& options = pipeline_.graph.tasks[task_].options;
        // A time limit is for each element.
        const auto elements = static_cast<std::int64_t>(std::min(options.batch, limits::parts));
        name_list inputs;
        for (const wire& from : seen_.sources)
            if (from.from == wire::origin::input)
                inputs.emplace_back(pipeline_.ports[from.node].name);
        document& container = spec_.add_container(
            name, std::move(component), {pipeline_.name, pipeline_.task_names[task_]},
            std::chrono::ceil<std::chrono::seconds>(options.timeout * elements).count(), inputs);
        if (options.cpus > 0)
            container.at("resources")
                .add("resourceCpuRequest",
                     concat({static_cast<std::uint64_t>(std::ceil(options.cpus * 1000)), "m"}));
        if (options.memory > 0)
            container.at("resources").add("resourceMemoryRequest", concat({options.memory}));
        if (options.gpus > 0)
            container.at("resources")
                .add("accelerator", document::object({{"resourceType", "nvidia.com/gpu"},
                                                      {"resourceCount", concat({options.gpus})}}));
        // Argo counts the longest back-off from the start of the first attempt, so it is a year.
        if (options.retries > 0)
            spec.add("retryPolicy", document::object({{"maxRetryCount", options.retries},
                                                      {"backoffDuration", "5s"},
                                                      {"backoffFactor", 1},
                                                      {"backoffMaxDuration", "31536000s"}}));
    }

    /// Returns its name. The back end takes equal containers for one component, so this one has a
    /// word of its own.
    std::string add_count(document& outer, document& tasks) {
        std::string name = spec_.claim(names_[task_] + "-count");
        document counter;
        document count = task_spec(name, cached_);
        counter.at("outputDefinitions")
            .at("parameters")
            .at(positions_output)
            .add("parameterType", "LIST");
        for (std::size_t i = 0; i < seen_.sources.size(); ++i) {
            if (!seen_.is_counted(i)) continue;
            define(counter, i);
            connect(count, i);
            if (!seen_.is_packed(i)) continue;
            counter.at("outputDefinitions")
                .at("artifacts")
                .at(seen_.packed_name(i))
                .assign(definition(i, true));
            outer.at("inputs")
                .at("artifacts")
                .at(seen_.channels[i].name)
                .assign(output_of(name, seen_.packed_name(i), carrier::artifact));
        }
        if (outer["dependentTasks"]) count.add("dependentTasks", outer["dependentTasks"]);
        spec_.add_container(name, counter, {pipeline_.name, pipeline_.task_names[task_], "count"});
        tasks.add(name, count);
        return name;
    }

    /// Turns `outer` into a loop over the positions that the task `count` gives.
    void add_loop(const std::string& count, document& outer) {
        const std::string each_name = spec_.claim(names_[task_] + "-each");
        document loop = definitions();
        loop.at("inputDefinitions")
            .at("parameters")
            .at(position_input)
            .add("parameterType", "NUMBER_INTEGER");
        document each = task_spec(each_name, cached_);
        add_work(each_name, loop, each);
        pass_input(each, {std::string(position_input), no_port, carrier::parameter},
                   position_input);
        for (std::size_t i = 0; i < seen_.channels.size(); ++i) {
            const channel& one = seen_.channels[i];
            if (i < seen_.sources.size()) {
                pass_input(each, one, one.name);
            } else {
                loop.at("outputDefinitions")
                    .at("artifacts")
                    .at(one.name)
                    .add("isArtifactList", true);
                pass_output(loop, one, each_name, one.name);
            }
        }
        loop.at("dag").at("tasks").add(each_name, each);
        loop.at("inputDefinitions")
            .at("parameters")
            .at(positions_output)
            .add("parameterType", "LIST");
        spec_.add_component(names_[task_], loop);

        outer.at("inputs")
            .at("parameters")
            .add(positions_output, output_of(count, positions_output, carrier::parameter));
        outer.at("dependentTasks").push(count);
        outer.add(
            "parameterIterator",
            document::object({{"items", document::object({{"inputParameter", positions_output}})},
                              {"itemInput", position_input}}));
    }

    const pipeline_description& pipeline_;
    std::size_t task_;
    spec_document& spec_;
    std::span<const std::string> names_;
    task_channels seen_;
    bool cached_;
};

} // namespace stepbind::detail
