// A pipeline in Kubeflow's IR.
//
// An exit task waits for one other task. So a pipeline with a `g.finally` is two inner pipelines:
// one of the tasks that run last, which is the exit task, and one of all the rest.
#pragma once

#include <stepbind/runtime/export/kubeflow/task_spec.hpp>

namespace stepbind::detail {

class pipeline_spec_writer {
public:
    pipeline_spec_writer(const pipeline_description& pipeline, const export_options& options)
        : spec_(options), pipeline_(spec_.with_mounted_secrets(pipeline)),
          channels_(channels_of(pipeline_)) {
        // The SDK loads nothing but the task that has the spec's own name.
        spec_.reserve(kubeflow_name(pipeline.name));
        for (const std::string& name : pipeline.task_names)
            names_.push_back(spec_.claim(kubeflow_name(name)));
        for (std::size_t i = 0; i < channels_.size(); ++i) {
            const bool is_input = i < pipeline.input_count();
            channels_[i].carrier = carrier_of(pipeline, is_input ? wire{wire::origin::input, i}
                                                                 : pipeline.published(i));
            if (channels_[i].optional && channels_[i].carrier != carrier::parameter)
                fail(exit_code::usage, {pipeline.name, ": ", pipeline.ports[i].label(),
                                        ": Kubeflow fails a pipeline whose optional artifact is "
                                        "left out; make it required"});
        }
    }

    std::string text() {
        spec_.root = component_definitions(pipeline_, channels_);
        if (!has_last_task(pipeline_)) {
            add_tasks(spec_.root, false);
            return spec_.text(pipeline_);
        }
        const std::string main = spec_.claim("main");
        const std::string last = spec_.claim("finally");
        document exit = add_inner_pipeline(last, true);
        exit.at("dependentTasks").push(main);
        exit.at("triggerPolicy").add("strategy", "ALL_UPSTREAM_TASKS_COMPLETED");
        exit.at("inputs")
            .at("parameters")
            .at(status_input)
            .at("taskFinalStatus")
            .add("producerTask", main);
        document rest = add_inner_pipeline(main, false);
        spec_.root.at("dag").at("tasks").add(main, std::move(rest));
        spec_.root.at("dag").at("tasks").add(last, std::move(exit));
        return spec_.text(pipeline_);
    }

private:
    bool makes(std::size_t output, bool last) const {
        return pipeline_.graph.tasks[pipeline_.published(output).node].is_last == last;
    }

    bool takes(std::size_t input, bool last) const {
        for (std::size_t task = 0; task < names_.size(); ++task) {
            if (pipeline_.graph.tasks[task].is_last != last) continue;
            if (task_inputs(pipeline_, task).find({wire::origin::input, input}) != nullptr)
                return true;
        }
        return false;
    }

    /// Adds the tasks that run last, or the others, and the outputs that they make.
    void add_tasks(document& component, bool last) {
        document& tasks = component.at("dag").add("tasks", document::form::object);
        for (std::size_t task = 0; task < names_.size(); ++task) {
            try {
                // With an exit task nothing is cached, since Kubeflow updates the state that it
                // passes only when a task really runs.
                if (pipeline_.graph.tasks[task].is_last == last)
                    task_spec_writer(pipeline_, task, spec_, names_, !has_last_task(pipeline_))
                        .add_to(tasks);
            } catch (...) {
                rethrow_at(exit_code::usage,
                           {pipeline_.name, ": task `", pipeline_.task_names[task], "`"});
            }
        }
        if (tasks.items().empty())
            fail(exit_code::usage,
                 {pipeline_.name, ": Kubeflow needs at least one task besides g.finally"});
        for (std::size_t i = pipeline_.input_count(); i < channels_.size(); ++i)
            if (const wire& from = pipeline_.published(i); makes(i, last))
                pass_output(component, channels_[i], names_[from.node],
                            source_port(pipeline_, from).name);
    }

    /// Returns its task.
    document add_inner_pipeline(const std::string& name, bool last) {
        document component;
        add_tasks(component, last);
        document task = task_spec(name, false);
        std::vector<channel> its;
        for (std::size_t i = 0; i < channels_.size(); ++i) {
            const channel& one = channels_[i];
            const bool is_input = i < pipeline_.input_count();
            if (!(is_input ? takes(i, last) : makes(i, last))) continue;
            its.push_back(one);
            is_input ? pass_input(task, one, one.name)
                     : pass_output(spec_.root, one, name, one.name);
        }
        const document definitions = component_definitions(pipeline_, its);
        for (const document& section : definitions.items()) component.add(section.key(), section);
        if (last)
            component.at("inputDefinitions")
                .at("parameters")
                .add(status_input, document::object({{"parameterType", "TASK_FINAL_STATUS"},
                                                     {"isOptional", true}}));
        spec_.add_component(name, std::move(component));
        return task;
    }

    spec_document spec_;
    const pipeline_description pipeline_;
    std::vector<channel> channels_; ///< The pipeline's own.
    std::vector<std::string> names_;
};

} // namespace stepbind::detail
