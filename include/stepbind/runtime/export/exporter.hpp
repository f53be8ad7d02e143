// One entry in the table of exporters.
#pragma once

#include <stepbind/runtime/formats/document.hpp>
#include <stepbind/runtime/run/graph_queries.hpp>
#include <stepbind/runtime/store/backend.hpp>

namespace stepbind::detail {

/// The options of `export`.
struct export_options {
    std::string image;
    std::string command; ///< The program, as the image finds it.
    document labels;
    document secrets{}; ///< Where each is mounted, by its name.
    bool imports_inputs = false;
    std::vector<std::string> read_words{}; ///< Each `--read`, for between `task EXPORTER` and NAME.
    std::string called_as{};               ///< This program, which is exporting.
};

/// A call of `task EXPORTER [--read=...] NAME WORDS...`, which an engine makes as an export told it
/// to.
struct engine_call {
    const pipeline_description& graph;
    std::span<const std::string> command; ///< All that follows `task`.
    std::span<const std::string> words;
    const std::string& called_as;
    const store_backend& placeholder_store; ///< For a call whose values all have paths.
};

[[noreturn]] inline void refuse_foreign_arguments() {
    fail(exit_code::usage, {"these arguments are not from an exported spec; export it again"});
}

struct exporter {
    std::string_view name;
    /// The text that `export` prints. A step comes as a graph of one task. Pipelines come here too,
    /// unless pipeline_table.hpp has an entry of this name.
    std::string (*write)(const pipeline_description&, const export_options&);
    /// The options that it takes, as `--help` shows them. `export` refuses any other, and insists
    /// on `--image` if that comes first, without brackets.
    std::string_view usage{};
    /// Runs a job of what it wrote; null if nothing runs that.
    void (*execute)(const engine_call&) = nullptr;
};

} // namespace stepbind::detail
