// Kubeflow's two specs, as entries in the table of exporters.
#pragma once

#include <stepbind/runtime/export/kubeflow/component_spec.hpp>
#include <stepbind/runtime/export/kubeflow/pipeline_spec.hpp>
#include <stepbind/runtime/export/kubeflow/task_container.hpp>
#include <stepbind/runtime/export/kubeflow/v1.hpp>

namespace stepbind::detail {

/// A step is a component, which may take what Kubeflow would lose on its way into a pipeline.
template <bool HasPipelines>
std::string export_kfp(const pipeline_description& graph, const export_options& options) {
    if constexpr (HasPipelines) {
        if (!graph.is_step) return pipeline_spec_writer<>(graph, options).text();
    }
    return export_component(graph.steps[0], options);
}

inline std::string export_kfp_v1(const pipeline_description& graph, const export_options& options) {
    if (!graph.is_step)
        fail(exit_code::usage, {graph.name, " is a pipeline, and a v1 component.yaml holds one "
                                            "step; export its steps, or use kfp"});
    return export_v1_component(graph.steps[0], options);
}

/// The words are `INPUT` for a step, and `TASK [count] INPUT` for a pipeline.
template <bool HasPipelines>
void execute_kfp(const engine_call& call) {
    const auto& [graph, words, called_as, unused] = call;
    const bool counts = words.size() == 3 && words[1] == "count";
    if (words.size() != (graph.is_step ? 1 : counts ? 3 : 2)) refuse_foreign_arguments();
    if (graph.is_step)
        execute_component(graph, words[0], unused);
    else if constexpr (HasPipelines)
        task_container<>(graph, find_task(graph, words[0]), words.back(), unused).run();
}

inline void execute_kfp_v1(const engine_call& call) {
    if (!call.graph.is_step) refuse_foreign_arguments();
    execute_v1_component(call.graph.steps[0], call.words, call.unused);
}

inline constexpr std::string_view kfp_usage =
    "--image IMAGE [--command PATH] [--label KEY=VALUE]... [--secret NAME=PATH]... "
    "[--import-inputs] [--read PORT.OPTION=VALUE]...";

template <bool HasPipelines>
inline constexpr exporter kfp_exporter{"kfp", export_kfp<HasPipelines>, kfp_usage,
                                       execute_kfp<HasPipelines>};
inline constexpr exporter kfp_v1_exporter{"kfp-v1", export_kfp_v1, kfp_usage, execute_kfp_v1};

} // namespace stepbind::detail
