// A toy exporter: a line for each task.
#pragma once

#include <stepbind/runtime/export/exporter.hpp>

namespace stepbind::detail {

inline std::string write_outline(const pipeline_description& graph, const export_options&) {
    std::string text;
    for (std::size_t task = 0; task < graph.steps.size(); ++task)
        append(text, {graph.task_names[task], ": ", links_of(graph, task).size(), " input\n"});
    return text;
}

inline constexpr exporter outline_exporter{"outline", write_outline};

} // namespace stepbind::detail
