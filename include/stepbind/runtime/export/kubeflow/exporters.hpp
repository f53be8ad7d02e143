// Kubeflow's two specs, as entries in the table of exporters.
#pragma once

#include <stepbind/runtime/export/kubeflow/component_spec.hpp>
#include <stepbind/runtime/export/kubeflow/job.hpp>
#include <stepbind/runtime/export/kubeflow/v1.hpp>

namespace stepbind::detail {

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
