// Kubeflow's two specs, as entries in the table of exporters.
#pragma once

#include <stepbind/runtime/export/kubeflow/component_spec.hpp>
#include <stepbind/runtime/export/kubeflow/job.hpp>
#include <stepbind/runtime/export/kubeflow/v1.hpp>

namespace stepbind::detail {

/// A step is a component, which may take what Kubeflow would lose on its way into a pipeline.
inline std::string export_kfp(const pipeline_description& graph, const export_options& options) {
    return export_component(graph, options);
}

inline std::string export_kfp_v1(const pipeline_description& graph, const export_options& options) {
    if (!graph.is_step)
        fail(exit_code::usage, {graph.name, " is a pipeline, and a v1 component.yaml holds one "
                                            "step; export its steps, or use kfp"});
    return export_v1_component(graph, options);
}

inline void execute_kfp(const engine_call& call) {
    std::span<const std::string> words = call.words;
    take_code_word(call, 0, words);
    if (words.size() != 1) refuse_foreign_arguments();
    kubeflow_job job(call, {}, words[0]);
    run_lone_step(job);
    job.finish();
}

inline void execute_kfp_v1(const engine_call& call) {
    if (!call.graph.is_step) refuse_foreign_arguments();
    std::span<const std::string> words = call.words;
    take_code_word(call, 0, words);
    execute_v1_component(call.graph.steps[0], words, call.placeholder_store);
}

inline constexpr std::string_view kfp_usage =
    "--image IMAGE [--command PATH] [--label KEY=VALUE]... [--secret NAME=PATH]... "
    "[--import-inputs] [--read PORT.OPTION=VALUE]...";

inline constexpr exporter kfp_exporter{"kfp", export_kfp, kfp_usage, execute_kfp};
inline constexpr exporter kfp_v1_exporter{"kfp-v1", export_kfp_v1, kfp_usage, execute_kfp_v1};

} // namespace stepbind::detail
