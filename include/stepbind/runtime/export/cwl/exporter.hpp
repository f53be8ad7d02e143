// CWL v1.2, as an entry in the table of exporters.
#pragma once

#include <stepbind/runtime/export/common/yaml.hpp>
#include <stepbind/runtime/export/cwl/executor.hpp>
#include <stepbind/runtime/export/cwl/named_types.hpp>
#include <stepbind/runtime/export/cwl/workflow.hpp>

namespace stepbind::detail {

template <bool HasPipelines>
std::string export_cwl(const pipeline_description& graph, const export_options& options) {
    document head = document::object({{"cwlVersion", "v1.2"}, {"label", graph.name}});
    for (const task_node& task : graph.graph.tasks)
        if (task.options.gpus > 0)
            head.at("$namespaces").at("cwltool").assign("http://commonwl.org/cwltool#");
    document process;
    if (graph.is_step)
        process = cwl_step_tool(graph, options);
    else if constexpr (HasPipelines)
        process = cwl_workflow<>(graph, options).write();
    return to_yaml(head) + to_yaml(cwl_named_types::declared_in(process));
}

template <bool HasPipelines>
void execute_cwl(const engine_call& call) {
    std::span<const std::string> words = call.words;
    take_layout(call.graph, words);
    const exported_job job = take_job(call.graph, words);
    if (!words.empty()) refuse_foreign_arguments();
    cwl_executor executor(call.graph, job);
    if (call.graph.is_step)
        executor.run_step();
    else if constexpr (HasPipelines)
        executor.run_task(call.unused);
}

template <bool HasPipelines>
inline constexpr exporter cwl_exporter{
    "cwl", export_cwl<HasPipelines>,
    "[--image IMAGE] [--command PATH] [--read PORT.OPTION=VALUE]...", execute_cwl<HasPipelines>};

} // namespace stepbind::detail
