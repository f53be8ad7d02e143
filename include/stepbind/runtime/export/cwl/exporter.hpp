// CWL v1.2, as an entry in the table of exporters.
#pragma once

#include <stepbind/runtime/export/common/yaml.hpp>
#include <stepbind/runtime/export/cwl/executor.hpp>
#include <stepbind/runtime/export/cwl/named_types.hpp>

namespace stepbind::detail {

inline std::string cwl_text(const pipeline_description& graph, const document& process) {
    document head = document::object({{"cwlVersion", "v1.2"}, {"label", graph.name}});
    for (const task_node& task : graph.graph.tasks)
        if (task.options.gpus > 0)
            head.at("$namespaces").at("cwltool").assign("http://commonwl.org/cwltool#");
    return to_yaml(head) + to_yaml(cwl_named_types::declared_in(process));
}

inline std::string export_cwl(const pipeline_description& graph, const export_options& options) {
    return cwl_text(graph, cwl_step_tool(graph, options));
}

inline exported_job cwl_job_of(const pipeline_description& graph,
                               std::span<const std::string> words) {
    take_export_digest(graph, words);
    const exported_job job = take_job(graph, words);
    if (!words.empty()) refuse_foreign_arguments();
    return job;
}

inline void execute_cwl(const engine_call& call) {
    cwl_job job(call.graph, cwl_job_of(call.graph, call.words));
    run_lone_step(job);
    job.finish();
}

inline constexpr exporter cwl_exporter{
    "cwl", export_cwl, "[--image IMAGE] [--command PATH] [--read PORT.OPTION=VALUE]...",
    execute_cwl};

} // namespace stepbind::detail
