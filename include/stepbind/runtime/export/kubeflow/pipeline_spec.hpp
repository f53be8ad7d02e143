// A pipeline in Kubeflow's IR.
#pragma once

#include <stepbind/runtime/export/kubeflow/component_spec.hpp>
#include <stepbind/runtime/export/kubeflow/task_channels.hpp>

namespace stepbind::detail {

template <class = on_demand>
class pipeline_spec_writer {
public:
    pipeline_spec_writer(const pipeline_description& pipeline, const export_options& options)
        : pipeline_(pipeline), spec_(options) {}

    std::string text() {
        std::vector<channel> channels = channels_of(pipeline_);
        const std::size_t first_output = pipeline_.input_count();
        for (std::size_t i = 0; i < first_output; ++i) {
            channels[i].carrier = carrier_of(pipeline_, {wire::origin::input, i});
            if (channels[i].optional && channels[i].carrier != carrier::parameter)
                fail(exit_code::usage, {pipeline_.name, ": ", pipeline_.ports[i].label(),
                                        ": Kubeflow fails a pipeline whose optional artifact is "
                                        "left out; make it required"});
        }
        for (std::size_t i = first_output; i < channels.size(); ++i)
            channels[i].carrier = carrier_of(pipeline_, pipeline_.published(i));
        spec_.root = component_definitions(pipeline_, channels);
        spec_.root.at("dag").add("tasks", document::form::object);
        for (std::size_t task = 0; task < pipeline_.steps.size(); ++task) {
            try {
                add_task(task);
            } catch (...) {
                rethrow_at(exit_code::usage,
                           {pipeline_.name, ": task `", pipeline_.task_names[task], "`"});
            }
        }
        for (std::size_t i = first_output; i < channels.size(); ++i) {
            const wire& from = pipeline_.published(i);
            pass_output(spec_.root, channels[i], name_of_task(from.node),
                        pipeline_.steps[from.node].ports[from.port].name);
        }
        return spec_.text(pipeline_);
    }

private:
    std::string name_of_task(std::size_t task) const {
        return kubeflow_name(pipeline_.task_names[task]);
    }

    /// The names that a map adds must not be those of other tasks.
    std::string helper_name(std::size_t task, std::string_view suffix) const {
        std::string name = concat({name_of_task(task), suffix});
        for (std::size_t other = 0; other < pipeline_.steps.size(); ++other)
            if (name_of_task(other) == name)
                fail({"its loop needs the name `", name, "`, which another task has"});
        return name;
    }

    void add_task(std::size_t task) {
        const map_group* group = group_of(pipeline_, task);
        if (const std::string_view feature = pipeline_.graph.tasks[task].is_last       ? "g.finally"
                                             : !conditions_of(pipeline_, task).empty() ? ".when"
                                             : group != nullptr && group->is_pipeline
                                                 ? "a map of a pipeline"
                                                 : "";
            !feature.empty())
            fail({feature, " cannot be exported to Kubeflow"});
        const task_channels seen(pipeline_, task);
        const std::string name = name_of_task(task);
        document outer = task_spec(name, pipeline_.steps[task].options.cached);
        for (std::size_t i = 0; i < seen.sources.size(); ++i)
            connect(outer, task, seen.channels[i], seen.sources[i]);
        for (const std::size_t upstream : upstream_of(pipeline_, task))
            outer.at("dependentTasks").push(name_of_task(upstream));
        if (seen.is_map)
            add_loop(task, seen, outer);
        else
            add_work(task, name, definitions(task, seen), outer);
        spec_.root.at("dag").at("tasks").add(name, outer);
    }

    /// An input's artifact type is its source's.
    document definitions(std::size_t task, const task_channels& seen,
                         bool mapped_only = false) const {
        document component(document::form::object);
        for (std::size_t i = 0; i < seen.channels.size(); ++i) {
            const channel& one = seen.channels[i];
            if (mapped_only && !one.mapped) continue;
            port_description port = pipeline_.steps[task].ports[one.port];
            const bool input = i < seen.sources.size();
            if (input && seen.sources[i].from != wire::origin::literal) {
                const wire& from = seen.sources[i];
                const port_description& source = from.from == wire::origin::input
                                                     ? pipeline_.ports[from.node]
                                                     : pipeline_.steps[from.node].ports[from.port];
                port.type = source.type;
                port.options.artifact_type = source.options.artifact_type;
            }
            port.has_default = false;
            component.at(input ? "inputDefinitions" : "outputDefinitions")
                .at(section_of(one))
                .add(one.name, channel_definition(one, port));
        }
        return component;
    }

    void connect(document& spec, std::size_t task, const channel& one, const wire& from) const {
        if (from.from == wire::origin::input)
            return pass_input(spec, one, pipeline_.ports[from.node].name);
        document& entry = spec.at("inputs").at(section_of(one)).at(one.name);
        if (from.from == wire::origin::literal) {
            const port_description& port = pipeline_.steps[task].ports[one.port];
            try {
                check_carriable(port, *pipeline_.literals[from.node]);
                if (!one.mapped)
                    parse_inline(port, port_argument::to(value_address::form::json,
                                                         to_json(*pipeline_.literals[from.node])));
            } catch (...) {
                rethrow_at({port.label()});
            }
            entry.at("runtimeValue")
                .add("constant", as_parameter_value(*one.type, *pipeline_.literals[from.node]));
            return;
        }
        const bool parameter = one.carrier == carrier::parameter;
        entry.add(parameter ? "taskOutputParameter" : "taskOutputArtifact",
                  document::object({{"producerTask", name_of_task(from.node)},
                                    {parameter ? "outputParameterKey" : "outputArtifactKey",
                                     pipeline_.steps[from.node].ports[from.port].name}}));
    }

    /// The container that calls the step, with the task's options.
    void add_work(std::size_t task, const std::string& name, document component, document& spec) {
        const task_options& options = pipeline_.graph.tasks[task].options;
        document& container = spec_.add_container(
            name, std::move(component), {pipeline_.name, pipeline_.task_names[task]},
            std::chrono::ceil<std::chrono::seconds>(options.timeout).count());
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
        if (options.retries > 0)
            spec.add("retryPolicy", document::object({{"maxRetryCount", options.retries}}));
    }

    /// What the back end would lose on the way into a loop.
    void check_loop_inputs(std::size_t task, const task_channels& seen) const {
        for (std::size_t i = 0; i < seen.sources.size(); ++i) {
            const channel& one = seen.channels[i];
            const std::string label = pipeline_.steps[task].ports[one.port].label();
            if (one.carrier == carrier::artifact_list)
                fail({label, ": Kubeflow cannot pass the results of one map into another; put a "
                             "step between them that takes and returns the whole"});
            if (one.optional)
                fail({label, ": Kubeflow cannot pass a value that may be absent into a map; make "
                             "it required"});
            for (const wire& other : std::span(seen.sources).first(i))
                if (one.carrier == carrier::artifact && other.from == seen.sources[i].from &&
                    other.node == seen.sources[i].node && other.port == seen.sources[i].port)
                    fail({label, ": Kubeflow cannot pass one artifact into a map twice"});
        }
    }

    /// Turns `outer` into a loop over the positions that a new task counts.
    void add_loop(std::size_t task, const task_channels& seen, document& outer) {
        check_loop_inputs(task, seen);
        const bool cached = pipeline_.steps[task].options.cached;
        const channel position{std::string(position_input), 0, carrier::parameter};
        const document integer = document::object({{"parameterType", "NUMBER_INTEGER"}});
        const document list = document::object({{"parameterType", "LIST"}});

        const std::string count_name = helper_name(task, "-count");
        document counter = definitions(task, seen, true);
        counter.at("outputDefinitions").at("parameters").add(positions_output, list);
        spec_.add_container(count_name, counter, {pipeline_.name, pipeline_.task_names[task]});
        document count = task_spec(count_name, cached);
        for (std::size_t i = 0; i < seen.sources.size(); ++i)
            if (seen.channels[i].mapped) connect(count, task, seen.channels[i], seen.sources[i]);
        if (outer["dependentTasks"]) count.add("dependentTasks", outer["dependentTasks"]);
        spec_.root.at("dag").at("tasks").add(count_name, count);

        const std::string each_name = helper_name(task, "-each");
        document loop = definitions(task, seen);
        loop.at("inputDefinitions").at("parameters").add(position_input, integer);
        document each = task_spec(each_name, cached);
        add_work(task, each_name, loop, each);
        pass_input(each, position, position_input);
        for (std::size_t i = 0; i < seen.channels.size(); ++i) {
            const channel& one = seen.channels[i];
            if (i < seen.sources.size()) {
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
        loop.at("inputDefinitions").at("parameters").add(positions_output, list);
        spec_.add_component(name_of_task(task), loop);

        outer.at("inputs")
            .at("parameters")
            .at(positions_output)
            .add("taskOutputParameter",
                 document::object(
                     {{"producerTask", count_name}, {"outputParameterKey", positions_output}}));
        outer.at("dependentTasks").push(count_name);
        outer.add(
            "parameterIterator",
            document::object({{"items", document::object({{"inputParameter", positions_output}})},
                              {"itemInput", position_input}}));
    }

    const pipeline_description& pipeline_;
    pipeline_spec spec_;
};

} // namespace stepbind::detail
