// The digest of what a step declares.
#pragma once

#include <stepbind/runtime/digests/code/program_code.hpp>
#include <stepbind/runtime/digests/type_structure.hpp>

namespace stepbind::detail {

/// One for each port whose type's name does not say all.
inline std::vector<code_part> structures_of(const step_description& step) {
    std::vector<code_part> parts;
    for (const port_description& port : step.ports)
        if (std::string structure = digest_of_structure(*port.type); !structure.empty())
            parts.push_back({"the type of " + port.label(), std::move(structure)});
    return parts;
}

/// `scope` tells a step with a version from the program's others of that name and version.
inline std::string digest_of_declaration(const step_description& step, std::string_view scope,
                                         std::span<const code_part> structures) {
    digest all({step.name, step.options.version, "", scope});
    for (const port_description& port : step.ports) {
        all.add({port.name, port.type->name, port.allowed, port.entries.size()});
        for (const codec_entry& entry : port.entries) all.add({entry.format});
    }
    for (const std::string_view word : step.external.words) all.add({word});
    if (step.external.call != nullptr)
        all.add({step.external.stdin_name, step.external.stdout_name});
    for (const code_part& structure : structures) all.add({structure.digest});
    return all.text();
}

} // namespace stepbind::detail
