// Kubeflow's two specs, as entries in the table of exporters.
#pragma once

#include <stepbind/runtime/export/kubeflow/pipeline_spec.hpp>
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

template <bool HasPipelines>
inline constexpr exporter kfp_exporter{"kfp", export_kfp<HasPipelines>, true};
inline constexpr exporter kfp_v1_exporter{"kfp-v1", export_kfp_v1, true};

} // namespace stepbind::detail
