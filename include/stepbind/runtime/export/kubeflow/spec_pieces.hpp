// The small messages that Kubeflow's IR is made of: definitions, tasks and their inputs.
#pragma once

#include <stepbind/runtime/export/exporter.hpp>
#include <stepbind/runtime/export/kubeflow/caching.hpp>
#include <stepbind/runtime/export/kubeflow/channels.hpp>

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

/// Argo allows 128 characters for the name of a loop's template, which has its task's twice.
inline std::string short_enough(const std::string& name) {
    constexpr std::size_t longest = 56;
    constexpr std::size_t digits = 8;
    return name.size() <= longest
               ? name
               : kubeflow_name(concat({name.substr(0, longest - digits - 1), "-",
                                       digest({name}).text().substr(0, digits)}));
}

/// A container whose command is `PROGRAM task EXPORTER [--read=...] WORDS...`.
inline document container_of(const export_options& options, std::string_view exporter,
                             const name_list& words) {
    document arguments = document::list({"task", exporter});
    for (const std::string& word : options.read_words)
        arguments.push(surviving(word, "set the option in code, with .read"));
    for (const std::string& word : words) arguments.push(word);
    return document::object(
        {{"image", surviving(options.image, "give another --image")},
         {"command", document::list({surviving(options.command, "give another --command")})},
         {"args", arguments}});
}

inline const char* section_of(const channel& one) {
    return one.carrier == carrier::parameter ? "parameters" : "artifacts";
}

/// Kubeflow records and shows every parameter, so a secret's says what to type.
inline std::string description_of(const port_description& port) {
    std::string doc = spaced_out(port.options.doc);
    if (!port.is_secret) return doc;
    return concat({doc, doc.empty() ? "" : "; ", secret_rule});
}

inline document channel_definition(const channel& one, const port_description& port) {
    document definition(document::form::object);
    if (one.carrier == carrier::parameter) {
        definition.add("parameterType", parameter_type_of(*one.type).v2);
        if (one.optional && defaults_to_value(port)) {
            check_carriable(port, *port.fallback);

            definition.add("defaultValue", default_in_spec(port));
        }
    } else {
        definition.add("artifactType", document::object({{"schemaTitle", artifact_type_of(port)},
                                                         {"schemaVersion", "0.0.1"}}));
        if (one.carrier == carrier::artifact_list) definition.add("isArtifactList", true);
    }
    if (one.optional) definition.add("isOptional", true);
    if (const std::string doc = description_of(port); !doc.empty())
        definition.add("description", doc);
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
        .assign(document::object({{one.carrier == carrier::parameter ? "componentInputParameter"
                                                                     : "componentInputArtifact",
                                   from}}));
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

/// An input that takes another task's output.
inline document output_of(std::string_view task, std::string_view key, carrier by) {
    const bool parameter = by == carrier::parameter;
    return document::object(
        {{parameter ? "taskOutputParameter" : "taskOutputArtifact",
          document::object({{"producerTask", task},
                            {parameter ? "outputParameterKey" : "outputArtifactKey", key}})}});
}

} // namespace stepbind::detail
