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
        : pipeline_(pipeline), task_(task), spec_(spec), names_(names), inputs_(pipeline, task),
          cached_(may_be_cached && is_cached_by_kubeflow(pipeline.steps[task])) {}

    /// Adds it to a DAG's `tasks`. One that runs last waits only for others that do.
    void add_to(document& tasks) {
        document outer = task_spec(names_[task_], cached_);
        for (const std::size_t upstream : upstream_of(pipeline_, task_))
            if (is_last(upstream) == is_last(task_))
                outer.at("dependentTasks").push(names_[upstream]);
        pipeline_.graph.tasks[task_].is_map() ? add_loop(add_count(outer, tasks), outer)
                                              : add_plain(outer);
        tasks.add(names_[task_], outer);
    }

private:
    bool is_last(std::size_t task) const { return pipeline_.graph.tasks[task].is_last; }

    static void define_parameter(document& component, std::string_view name,
                                 std::string_view type) {
        component.at("inputDefinitions").at("parameters").at(name).at("parameterType").assign(type);
    }

    static document shares_definition() {
        return channel_definition({}, {{.type = &schema_of<directory>}});
    }

    /// A component that has the step's outputs.
    document with_outputs() const {
        document component(document::form::object);
        for_each_port(pipeline_.steps[task_], true, exit_code::usage, [&](std::size_t i) {
            const channel one = output_channel_of(pipeline_, task_, i);
            component.at("outputDefinitions")
                .at(section_of(one))
                .add(one.name, channel_definition(one, pipeline_.steps[task_].ports[i]));
        });
        return component;
    }

    /// Gives the input to a `component`, and to the `task` that runs it.
    void take(const wire& from, const channel& one, document& component, document& task) const try {
        port_description source = source_port(pipeline_, from);
        source.has_default = false;
        component.at("inputDefinitions")
            .at(section_of(one))
            .at(one.name)
            .assign(channel_definition(one, source));
        if (one.optional && has_last_task(pipeline_))
            fail({"Kubeflow cannot pass a value that may be absent into a pipeline that has a "
                  "g.finally; make it required"});
        if (from.from == wire::origin::input) return pass_input(task, one, source.name);
        if (is_last(task_))
            fail({"Kubeflow cannot give a g.finally task an output of another task, which may "
                  "have failed; leave it out"});
        task.at("inputs")
            .at(section_of(one))
            .at(one.name)
            .assign(output_of(names_[from.node], source.name, one.carrier));
    } catch (...) {
        rethrow_at({source_port(pipeline_, from).label()});
    }

    void add_plain(document& outer) {
        document component = with_outputs();
        for (const task_input& one : inputs_.all) take(one.from, one.via, component, outer);
        if (is_last(task_)) {
            define_parameter(component, status_input, "STRUCT");
            pass_input(outer, {std::string(status_input), 0, carrier::parameter}, status_input);
        }
        if (is_skipped_by_kubeflow(pipeline_, task_)) add_condition(component, outer);
        add_work(names_[task_], std::move(component), outer);
    }

    /// kfp.local finds a condition's value by its name, and not among the task's inputs.
    void add_condition(document& component, document& outer) const {
        std::string all;
        for (const wire& from : conditions_of(pipeline_, task_)) {
            const std::string name =
                concat({"pipelinechannel--",
                        from.from == wire::origin::task ? names_[from.node] + "--" : "",
                        source_port(pipeline_, from).name});
            take(from, {name, 0, carrier::parameter, &schema_of<bool>}, component, outer);
            append(all,
                   {all.empty() ? "" : " && ", "inputs.parameter_values['", name, "'] == true"});
        }
        outer.at("triggerPolicy").add("condition", all);
    }

    /// What follows `task kfp`.
    name_list words(bool counts) const {
        name_list all{std::string(pipeline_.name), pipeline_.task_names[task_]};
        if (counts) all.emplace_back("count");
        for (std::string& word : cached_ ? spec_.code.of(pipeline_, task_) : name_list())
            all.push_back(std::move(word));
        return all;
    }

    /// The container that calls the step, with the task's options.
    void add_work(const std::string& name, document component, document& spec) {
        const task_options& options = pipeline_.graph.tasks[task_].options;
        // A time limit is for each element.
        const auto elements = static_cast<std::int64_t>(std::min(options.batch, limits::parts));
        name_list inputs;
        for (const task_input& one : inputs_.all)
            if (one.from.from == wire::origin::input)
                inputs.emplace_back(pipeline_.ports[one.from.node].name);
        document& container = spec_.add_container(
            name, std::move(component), words(false),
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

    /// Returns its name.
    std::string add_count(const document& outer, document& tasks) {
        std::string name = spec_.claim(names_[task_] + "-count");
        document counter;
        document count = task_spec(name, cached_);
        counter.at("outputDefinitions")
            .at("parameters")
            .at(positions_output)
            .add("parameterType", "LIST");
        counter.at("outputDefinitions").at("artifacts").add(shares_artifact, shares_definition());
        for (const task_input& one : inputs_.all)
            if (one.is_counted()) take(one.from, one.via, counter, count);
        if (outer["dependentTasks"]) count.add("dependentTasks", outer["dependentTasks"]);
        spec_.add_container(name, counter, words(true));
        tasks.add(name, count);
        return name;
    }

    /// Turns `outer` into a loop over the positions that the task `count` gives.
    void add_loop(const std::string& count, document& outer) {
        const std::string each_name = spec_.claim(names_[task_] + "-each");
        document loop = with_outputs();
        document each = task_spec(each_name, cached_);
        for (const task_input& one : inputs_.all) {
            if (!one.enters_loop()) continue;
            take(one.from, one.via, loop, outer);
            pass_input(each, one.via, one.via.name);
        }
        loop.at("inputDefinitions").at("artifacts").add(shares_artifact, shares_definition());
        outer.at("inputs")
            .at("artifacts")
            .add(shares_artifact, output_of(count, shares_artifact, carrier::artifact));
        pass_input(each, {std::string(shares_artifact)}, shares_artifact);
        define_parameter(loop, position_input, "NUMBER_INTEGER");
        pass_input(each, {std::string(position_input), 0, carrier::parameter}, position_input);
        add_work(each_name, loop, each);

        for_each_port(pipeline_.steps[task_], true, exit_code::usage, [&](std::size_t i) {
            const channel one = output_channel_of(pipeline_, task_, i);
            loop.at("outputDefinitions").at("artifacts").at(one.name).add("isArtifactList", true);
            pass_output(loop, one, each_name, one.name);
        });
        loop.at("dag").at("tasks").add(each_name, each);
        const std::string items = concat({"pipelinechannel--", count, "-", positions_output});
        define_parameter(loop, items, "LIST");
        spec_.add_component(names_[task_], loop);
        outer.at("inputs")
            .at("parameters")
            .add(items, output_of(count, positions_output, carrier::parameter));
        outer.at("dependentTasks").push(count);
        outer.add("parameterIterator",
                  document::object({{"items", document::object({{"inputParameter", items}})},
                                    {"itemInput", position_input}}));
    }

    const pipeline_description& pipeline_;
    std::size_t task_;
    spec_document& spec_;
    std::span<const std::string> names_;
    task_inputs inputs_;
    bool cached_;
};

} // namespace stepbind::detail
