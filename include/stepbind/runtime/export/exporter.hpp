// One entry in the table of exporters.
#pragma once

#include <stepbind/runtime/engine/graph_queries.hpp>
#include <stepbind/runtime/formats/document.hpp>

namespace stepbind::detail {

/// The options of `export`.
struct export_options {
    std::string image;
    std::string command; ///< The program, as the image finds it.
    document labels;
    document secrets{}; ///< Where each is mounted, by its name.
    bool imports_inputs = false;
};

struct exporter {
    std::string_view name;
    /// The text that `export` prints. A step comes as a graph of one task.
    std::string (*write)(const pipeline_description&, const export_options&);
    /// Whether it writes a spec for containers, and so needs `--image`.
    bool needs_image = false;
};

} // namespace stepbind::detail
