// The definitions that only a program with pipelines needs. See definitions.hpp.
#pragma once

#include <stepbind/core/linkage.hpp>
#include <stepbind/runtime/cli/in_process.hpp>
#include <stepbind/runtime/cli/pipelines/table.hpp>
#include <stepbind/runtime/export/pipeline_table.hpp>

// NOLINTBEGIN(misc-definitions-in-headers): with STEPBIND_COMPILED, one file includes this.
namespace stepbind::detail {

STEPBIND_DETAIL_LINKAGE const engine_tables& pipeline_engine() {
    static constexpr engine_tables tables{pipeline_commands, pipeline_exporters};
    return tables;
}

STEPBIND_DETAIL_LINKAGE void run_pipeline_here(const pipeline_description& pipeline,
                                               const store_backend& values,
                                               std::span<const port_literal> arguments) {
    run_in_process(pipeline, request_with(pipeline, arguments), values);
}

} // namespace stepbind::detail
// NOLINTEND(misc-definitions-in-headers)
