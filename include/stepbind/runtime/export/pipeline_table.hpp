// The exporters that need the engine for a pipeline. For one, each takes the place of the entry of
// its name in table.hpp.
#pragma once

#include <stepbind/runtime/export/cwl/pipelines.hpp>
#include <stepbind/runtime/export/kubeflow/pipelines.hpp>
#include <stepbind/runtime/export/snakemake/pipelines.hpp>

namespace stepbind::detail {

inline constexpr exporter pipeline_exporters[] = {
    {"kfp", export_kfp_pipeline, kfp_usage, execute_kfp_task},
    {"cwl", export_cwl_workflow, cwl_exporter.usage, execute_cwl_task},
    {"snakemake", export_snakemake, snakemake_exporter.usage, execute_snakemake_task},
};

} // namespace stepbind::detail
