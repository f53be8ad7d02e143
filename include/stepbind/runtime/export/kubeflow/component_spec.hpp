// A step as a Kubeflow v2 component, in the IR that the SDK loads.
#pragma once

#include <stepbind/core/version.hpp>
#include <stepbind/runtime/export/exporter.hpp>
#include <stepbind/runtime/export/kubeflow/channels.hpp>
#include <stepbind/runtime/export/kubeflow/yaml.hpp>
#include <stepbind/values/labels.hpp>

namespace stepbind::detail {

/// A name as Kubeflow wants it for tasks and components.
inline std::string kubeflow_name(std::string_view name) {
    std::string folded;
    for (const char c : name)
        if (is_alphanumeric(c) || !folded.ends_with('-'))
            folded += is_alphanumeric(c) ? to_lower(c) : '-';
    if (folded.ends_with('-')) folded.pop_back();
    return folded;
}

/// Kubernetes expands $(NAME) in a container's command, and halves $$.
inline std::string literal_argument(std::string_view text) {
    std::string escaped;
    for (const char c : text) escaped.append(c == '$' ? 2 : 1, c);
    return escaped;
}

inline const char* section_of(const channel& one) {
    return one.carrier == carrier::parameter ? "parameters" : "artifacts";
}

inline document channel_definition(const channel& one, const port_description& port) {
    document definition(document::form::object);
    if (one.carrier == carrier::parameter) {
        definition.add("parameterType", parameter_type_of(*one.type).v2);
        if (one.optional && port.has_default && *port.fallback) {
            check_carriable(port, *port.fallback);
            definition.add("defaultValue", as_parameter_value(*one.type, *port.fallback));
        }
    } else {
        definition.add("artifactType", document::object({{"schemaTitle", artifact_type_of(port)},
                                                         {"schemaVersion", "0.0.1"}}));
        if (one.carrier == carrier::artifact_list) definition.add("isArtifactList", true);
    }
    if (one.optional) definition.add("isOptional", true);
    if (!port.options.doc.empty()) definition.add("description", port.options.doc);
    return definition;
}

inline document component_definitions(const interface& owner,
                                      const std::vector<channel>& channels) {
    document component(document::form::object);
    for (const channel& one : channels) {
        const port_description& port = owner.ports[one.port];
        try {
            if (port.has_default) default_of(port);
            component.at(is_output(port.role) ? "outputDefinitions" : "inputDefinitions")
                .at(section_of(one))
                .add(one.name, channel_definition(one, port));
        } catch (...) {
            rethrow_at(exit_code::usage, {owner.name, ": ", port.label()});
        }
    }
    return component;
}

/// The parts of a PipelineSpec, and of the Kubernetes platform spec that may follow it.
class pipeline_spec {
public:
    document root;

    explicit pipeline_spec(const export_options& options) : options_(options) {
        for (const document& label : options.labels.items())
            if (const std::string fault = label_fault(label.key(), label.text(), kubernetes_fault);
                !fault.empty())
                fail(exit_code::usage, {fault});
    }

    void add_component(const std::string& name, document component) {
        components_.add("comp-" + name, std::move(component));
    }

    /// Adds a component that runs `prog task kfp ARGUMENTS {{$}}`, and returns its container.
    document& add_container(const std::string& name, document component,
                            std::initializer_list<std::string_view> arguments,
                            std::int64_t seconds = 0) {
        component.add("executorLabel", "exec-" + name);
        add_component(name, std::move(component));
        document words = document::list({"task", "kfp"});
        for (const std::string_view word : arguments) words.push(word);
        words.push("{{$}}");
        document pod;
        if (!options_.labels.items().empty()) pod.at("podMetadata").add("labels", options_.labels);
        if (seconds > 0) pod.add("activeDeadlineSeconds", seconds);
        if (pod) pods_.add("exec-" + name, pod);
        return executors_.add("exec-" + name, document::form::object)
            .add(
                "container",
                document::object({{"image", options_.image},
                                  {"command", document::list({literal_argument(options_.command)})},
                                  {"args", words}}));
    }

    std::string text(const interface& owner) const {
        document info = document::object({{"name", kubeflow_name(owner.name)}});
        if (!owner.doc.empty()) info.add("description", owner.doc);
        std::string yaml = to_yaml(
            document::object({{"pipelineInfo", info},
                              {"schemaVersion", "2.1.0"},
                              {"sdkVersion", concat({"stepbind-", version})},
                              {"root", root},
                              {"components", components_},
                              {"deploymentSpec", document::object({{"executors", executors_}})}}));
        if (!pods_) return yaml;
        document platform;
        platform.at("platforms").at("kubernetes").at("deploymentSpec").add("executors", pods_);
        return concat({yaml, "---\n", to_yaml(platform)});
    }

private:
    const export_options& options_;
    document components_{document::form::object};
    document executors_{document::form::object};
    document pods_;
};

inline document task_spec(const std::string& name, bool cached) {
    return document::object({{"taskInfo", document::object({{"name", name}})},
                             {"componentRef", document::object({{"name", "comp-" + name}})},
                             {"cachingOptions", document::object({{"enableCache", cached}})}});
}

/// Has a task's input take the enclosing component's input called `from`.
inline void pass_input(document& task, const channel& one, std::string_view from) {
    task.at("inputs")
        .at(section_of(one))
        .at(one.name)
        .add(one.carrier == carrier::parameter ? "componentInputParameter"
                                               : "componentInputArtifact",
             from);
}

/// Has a component's output be the output called `key` of one of its tasks.
inline void pass_output(document& component, const channel& one, std::string_view task,
                        std::string_view key) {
    document& entry = component.at("dag").at("outputs").at(section_of(one)).at(one.name);
    if (one.carrier == carrier::parameter)
        entry.add("valueFromParameter",
                  document::object({{"producerSubtask", task}, {"outputParameterKey", key}}));
    else
        entry.at("artifactSelectors")
            .push(document::object({{"producerSubtask", task}, {"outputArtifactKey", key}}));
}

inline std::string export_component(const step_description& step, const export_options& options) {
    const std::string name = kubeflow_name(step.name);
    const std::vector<channel> channels = channels_of(step);
    pipeline_spec spec(options);
    spec.root = component_definitions(step, channels);
    spec.add_container(name, spec.root, {step.name});
    document task = task_spec(name, step.options.cached);
    for (const channel& one : channels) {
        if (is_output(step.ports[one.port].role))
            pass_output(spec.root, one, name, one.name);
        else
            pass_input(task, one, one.name);
    }
    spec.root.at("dag").at("tasks").add(name, task);
    return spec.text(step);
}

} // namespace stepbind::detail
