// Where an exported Snakefile keeps things, from the root of the store. The exporter and the
// executor share this.
#pragma once

#include <stepbind/runtime/digests/xxh3.hpp>
#include <stepbind/runtime/export/common/code_identity.hpp>
#include <stepbind/runtime/run/published_type.hpp>
#include <stepbind/runtime/store/fingerprint.hpp>

namespace stepbind::detail {

inline constexpr std::string_view snakemake_folder = ".stepbind/snakemake/";

inline constexpr std::string_view views_place = ".stepbind/snakemake/_views";

/// Holds a task's results, or for a map one numbered folder of them for each share.
inline std::string results_place(const pipeline_description& graph, std::size_t task) {
    return concat({snakemake_folder, graph.name, "/", graph.task_names[task]});
}

inline std::string shares_place(const pipeline_description& graph, std::size_t task) {
    return results_place(graph, task) + ".shares";
}

/// Snakemake must know a rule's files before it runs. This one stands in for an output whose
/// extension shows only afterwards, or that may not be made. It holds the output's path.
inline std::string marker_place(std::string_view output) {
    return concat({snakemake_folder, output, ".made"});
}

/// Holds the name of the export that last stored an output, a space, and the `witness_of` it.
inline std::string witness_place(std::string_view output) {
    return concat({snakemake_folder, output, ".witness"});
}

inline bool is_marker(std::string_view path) {
    return path.ends_with(".made") && path.find(snakemake_folder) != path.npos;
}

/// Enough to know the value at `path` again. Snakemake touches only what a rule `declared`, so a
/// value behind a marker need not be read whole.
inline std::string witness_of(const std::string& path, std::string_view declared) {
    if (path.empty()) return {}; // A task that was skipped stored no value.
    return concat({file_name_of(path), " ",
                   is_marker(declared) ? fingerprint_of(path) : content_digest(path)});
}

/// The file or folder that a rule declares for one of the outputs of `graph`.
inline std::string output_place(const pipeline_description& graph, std::size_t output) {
    const port_description& port = graph.ports[output];
    std::string_view format = saved_format(*port.type, port.entries);
    if (port.type->kind == kind::optional && format != "json") format = {};
    const wire& from = graph.published(output);
    if (from.many != collection::none) format = collected_format(port, from);
    if (may_be_skipped(graph, from)) format = {};
    // A codec may write a file or a folder.
    return file_formats.knows(format) ? concat({port.name, ".", format}) : marker_place(port.name);
}

} // namespace stepbind::detail
