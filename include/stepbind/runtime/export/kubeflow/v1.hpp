// A step as a Kubeflow v1 component.yaml, and the flags that its container is started with.
#pragma once

#include <stepbind/runtime/export/kubeflow/job.hpp>
#include <stepbind/runtime/export/kubeflow/spec_document.hpp>

namespace stepbind::detail {

inline std::string export_kfp_v1(const pipeline_description& graph, const export_options& options) {
    if (!graph.is_step)
        fail(exit_code::usage, {graph.name, " is a pipeline, and a v1 component.yaml holds one "
                                            "step; export its steps, or use kfp"});
    const step_description& step = graph.steps[0];
    if (options.imports_inputs || !options.secrets.items().empty())
        fail(exit_code::usage, {"a v1 component.yaml can hold no importer and no secret; use kfp"});
    if (!options.labels.items().empty())
        fail(exit_code::usage,
             {"a v1 component cannot carry pod labels; add them in the pipeline that uses it"});
    document spec = document::object({{"name", step.name}});
    if (!step.doc.empty()) spec.add("description", spaced_out(step.doc));
    name_list first = code_words(options).of(graph, 0);
    first.emplace(first.begin(), step.name);
    document container = container_of(options, "kfp-v1", first);
    document& words = container.at("args");
    for (const channel& one : channels_of(step)) {
        const port_description& port = step.ports[one.port];
        const bool output = is_output(port.role);
        const bool by_value = one.carrier == carrier::parameter;
        if (port.is_secret && port.is_required())
            fail(exit_code::usage, {step.name, ": ", port.label(),
                                    ": a v1 component.yaml cannot mount a secret; use kfp"});
        if (one.carrier == carrier::artifact_list)
            fail(exit_code::usage,
                 {step.name, ": ", port.label(),
                  ": Kubeflow v1 has no lists of artifacts; take one file with .as_artifact()"});
        document& entry =
            spec.at(output ? "outputs" : "inputs").push(document::object({{"name", one.name}}));
        if (by_value)
            entry.add("type", parameter_type_of(*port.type).v1);
        else if (!port.options.artifact_type.empty())
            entry.add("type", port.options.artifact_type);
        if (const std::string doc = description_of(port); !doc.empty())
            entry.add("description", doc);
        const bool has_default = by_value && defaults_to_value(port);
        if (has_default)
            entry.add("default", parameter_text(default_in_spec(port)));
        else if (one.optional)
            entry.add("optional", true);

        const document flag = document::list({output     ? "--out"
                                              : by_value ? "--value"
                                                         : "--path",
                                              one.name,
                                              document::object({{output     ? "outputPath"
                                                                 : by_value ? "inputValue"
                                                                            : "inputPath",
                                                                 one.name}})});
        const document condition = document::object({{"isPresent", one.name}});
        // The schema allows one word in each branch.
        for (const document& word : flag.items())
            words.push(!one.optional || has_default
                           ? word
                           : document::object({{"if", document::object({{"cond", condition},
                                                                        {"then", word}})}}));
    }
    if (!is_cached_by_kubeflow(step))
        spec.at("metadata")
            .at("annotations")
            .add("pipelines.kubeflow.org/max_cache_staleness", "P0D");
    spec.at("implementation").add("container", container);
    return to_yaml(spec);
}

/// `words` are triples: `--value PORT TEXT`, `--path PORT PATH` or `--out PORT PATH`.
inline void execute_v1_component(const step_description& step, std::span<const std::string> words,
                                 const store_backend& placeholder_store) {
    request asked{.ports = std::vector<port_argument>(step.ports.size()),
                  .overwrite = true,
                  .has_engine_paths = true};
    asked.check_returned = [](const port_description&, const document& value) { to_json(value); };
    std::vector<std::string> parameter_files(step.ports.size());
    for (; !words.empty(); words = words.subspan(3)) {
        const bool output = words[0] == "--out";
        const std::size_t i = words.size() < 3 ? step.ports.size() : step.find(words[1], output);
        if (i == step.ports.size() || !is_one_of(words[0], {"--value", "--path", "--out"}))
            fail(exit_code::usage,
                 {step.name, ": these flags are not from its component.yaml; export it again"});
        const bool handed_back = output && carrier_of(step.ports[i]) == carrier::parameter;
        if (handed_back) parameter_files[i] = words[2];
        try {
            asked.ports[i] = words[0] == "--value"
                                 ? given_as_parameter(*step.ports[i].type, words[2])
                                 : port_argument::to(handed_back ? value_address::form::json
                                                                 : value_address::form::path,
                                                     words[2]);
        } catch (...) {
            rethrow_at(exit_code::usage, {step.name, ": ", step.ports[i].label()});
        }
    }
    for (std::size_t i = 0; i < step.ports.size(); ++i)
        if (is_output(step.ports[i].role) && !asked.ports[i].is_given())
            fail(exit_code::usage, {step.name, ": ", step.ports[i].label(), " has no path"});
    require_surroundings(step, way_to_set_pod_variables);
    const std::vector<saved_output> saved = serve(step, asked, placeholder_store);
    for (std::size_t i = 0; i < saved.size(); ++i) {
        const document& value = saved[i].value;
        try {
            if (!parameter_files[i].empty())
                write_atomically(parameter_files[i], value.is(document::form::number)
                                                         ? value.text()
                                                         : parameter_text(as_parameter_value(
                                                               *step.ports[i].type, value)));
        } catch (...) {
            rethrow_at(exit_code::not_stored, {step.name, ": ", step.ports[i].label()});
        }
    }
}

} // namespace stepbind::detail
