// A step as a Kubeflow v2 component, in the IR that the SDK loads.
#pragma once

#include <stepbind/runtime/export/kubeflow/spec_document.hpp>

namespace stepbind::detail {

inline std::string export_kfp(const pipeline_description& graph, const export_options& options) {
    spec_document spec(options);
    const step_description step = spec.with_mounted_secrets(graph.steps[0]);
    const std::vector<channel> channels = channels_of(step);
    name_list inputs;
    for (const channel& one : channels) inputs.push_back(one.name);
    // The SDK loads nothing but the task that has the spec's own name.
    if (options.imports_inputs) spec.reserve(kubeflow_name(step.name));
    const std::string name = spec.claim(kubeflow_name(step.name));
    spec.root = component_definitions(step, channels);
    name_list words = spec.code.of(graph, 0);
    words.emplace(words.begin(), step.name);
    spec.add_container(name, spec.root, words, 0, inputs);
    document task = task_spec(name, is_cached_by_kubeflow(step));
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
