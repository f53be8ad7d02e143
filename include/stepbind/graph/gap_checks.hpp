// What may take the output of a map that allows failures. `.allow_failures` may come after its
// task's outputs are used, so this is checked once the whole pipeline is wired.
#pragma once

#include <stepbind/graph/wiring.hpp>

namespace stepbind::detail {

constexpr bool may_have_gaps(const graph_data& graph, const wire& given) {
    return given.from == wire::origin::task && graph.tasks[given.node].is_map() &&
           graph.groups[graph.tasks[given.node].group].allowed_failures > 0;
}

/// Inside a mapped pipeline, a task is not run for an element that has failed.
constexpr bool fits_gaps(const wire& given, const link& made, const schema& wanted) {
    if (given.each == wire::spread::by_position) return true;
    if (made.gathers == collection::none) return made.mapped && wanted.may_be_absent;
    const schema& list = without_optional(wanted);
    return made.gathers == collection::list && list.element->may_be_absent;
}

constexpr void check_gaps(wiring& wires) {
    const graph_data& graph = wires.graph;
    if (std::ranges::none_of(graph.groups, &map_group::allowed_failures)) return;
    for (const task_node& node : graph.tasks) {
        for (std::size_t i = node.first_link; i < node.end_link; ++i) {
            const link& made = graph.links[i];
            const checked_port& port = node.ports[made.port];
            for (const wire& given : made.given.from == wire::origin::gathered
                                         ? std::span(graph.gatherings[made.given.node])
                                         : std::span(&made.given, 1)) {
                if (!may_have_gaps(graph, given) || fits_gaps(given, made, *port.type)) continue;
                const bool is_one = made.mapped && made.gathers == collection::none;
                sentence why;
                graph.tasks[given.node].name.spell(why << "takes an output of `")
                    << "`, whose failed elements leave gaps; make it a "
                    << (is_one ? "std::optional<" : "std::vector<std::optional<")
                    << spelled(without_optional(*given.type)).view() << (is_one ? ">" : ">>");
                wires.refuse(node.name, port, why);
            }
        }
    }
}

} // namespace stepbind::detail
