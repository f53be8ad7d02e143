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

/// The words are `TASK [count] INPUT`.
inline void execute_kfp_task(const engine_call& call) {
    const auto& [graph, command, words, called_as, placeholder_store] = call;
    const bool counts = words.size() == 3 && words[1] == "count";
    if (words.size() != (counts ? 3 : 2)) refuse_foreign_arguments();
    task_container(graph, find_task(graph, words[0]), words.back(), placeholder_store).run();
}

} // namespace stepbind::detail
