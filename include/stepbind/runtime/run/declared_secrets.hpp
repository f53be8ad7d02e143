// Checking that no secret is written into a program's declarations.
#pragma once

#include <stepbind/runtime/run/graph_queries.hpp>
#include <stepbind/runtime/run/redactor.hpp>

namespace stepbind::detail {

/// A default or a literal is shown and exported, so it must not be the secret itself.
inline void check_declared_secrets(const pipeline_description& graph) {
    const auto check = [&](const port_description& port, const kept_literal& given) {
        if (port.is_secret && given != nullptr && *given && !is_secret_source(given->text()))
            fail(exit_code::usage, {graph.name, ": ", port.label(), ": ", secret_rule});
    };
    for (const port_description& port : graph.ports) check(port, port.fallback);
    for (std::size_t task = 0; task < graph.steps.size(); ++task)
        for (const link& one : links_of(graph, task))
            if (one.given.from == wire::origin::literal)
                check(graph.steps[task].ports[one.port], graph.literals[one.given.node]);
}

} // namespace stepbind::detail
