// Exporting a pipeline to Kubeflow, and running one of its tasks.
#pragma once

#include <stepbind/runtime/export/kubeflow/exporters.hpp>
#include <stepbind/runtime/export/kubeflow/pipeline_spec.hpp>
#include <stepbind/runtime/export/kubeflow/task_container.hpp>

namespace stepbind::detail {

inline std::string export_kfp_pipeline(const pipeline_description& graph,
                                       const export_options& options) {
    return pipeline_spec_writer(graph, options).text();
}

/// The words are `TASK [count] [--code=DIGEST] INPUT`.
inline void execute_kfp_task(const engine_call& call) {
    using enum exported_job::kind;
    job_process process(call);
    if (process.words.size() < 2) refuse_foreign_arguments();
    const std::size_t task = find_task(call.graph, call.words[0]);
    const bool is_map = call.graph.graph.tasks[task].is_map();
    const bool counts = is_map && call.words[1] == "count";
    std::span<const std::string> words = process.words.subspan(counts ? 2 : 1);
    if (process.is_attempt()) words = words.last(1); // Its supervisor has checked the code.
    take_code_word(call, task, words);
    if (words.size() != 1) refuse_foreign_arguments();
    task_container job(call, {counts ? split : is_map ? share : run, task}, process);
    task_options applied = job.options();
    applied.retries = 0; // Kubeflow's own cover a lost pod too.
    process.run(job, call.placeholder_store, applied);
}

} // namespace stepbind::detail
