// Every exporter. To add one, give it a folder beside this file and an entry here.
#pragma once

#include <stepbind/runtime/export/cwl/exporter.hpp>
#include <stepbind/runtime/export/drawing/drawing.hpp>
#include <stepbind/runtime/export/kubeflow/exporters.hpp>
#include <stepbind/runtime/export/snakemake/exporter.hpp>

namespace stepbind::detail {

template <bool HasPipelines>
inline constexpr exporter exporters[] = {
    kfp_exporter<HasPipelines>,       kfp_v1_exporter, cwl_exporter<HasPipelines>,
    snakemake_exporter<HasPipelines>, dot_exporter,    mermaid_exporter,
};

} // namespace stepbind::detail
