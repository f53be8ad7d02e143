// Calling a step for an engine that hands it files, and takes its outputs from a folder.
#pragma once

#include <stepbind/runtime/run/serve.hpp>

namespace stepbind::detail {

/// Saves a step's outputs in a folder, as plain files with their ports' names. `asked` has its
/// inputs, and those of its outputs that are to be handed back instead.
inline std::vector<saved_output> serve_into(const std::string& folder, const step_description& step,
                                            request asked, const extents& index = {}) {
    const directory_backend plain(folder);
    for (std::size_t i = 0; i < step.ports.size(); ++i)
        if (is_output(step.ports[i].role) && !asked.ports[i].is_given())
            asked.ports[i].addresses = {{.where = std::string(step.ports[i].name), .index = index}};
    std::vector<saved_output> saved = serve(step, asked, plain);
    plain.dissolve();
    return saved;
}

} // namespace stepbind::detail
