// Every exporter. To add one, give it a folder beside this file and an entry here.
#pragma once

#include <stepbind/runtime/export/cwl/exporter.hpp>
#include <stepbind/runtime/export/drawing/drawing.hpp>
#include <stepbind/runtime/export/kubeflow/exporters.hpp>
#include <stepbind/runtime/export/snakemake/exporter.hpp>

namespace stepbind::detail {

inline constexpr exporter exporters[] = {
    kfp_exporter, kfp_v1_exporter, cwl_exporter, snakemake_exporter, dot_exporter, mermaid_exporter,
};

} // namespace stepbind::detail
