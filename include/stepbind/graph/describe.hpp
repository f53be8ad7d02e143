// A step as a pipeline of one task, which is how the runtime sees it.
#pragma once

#include <stepbind/graph/description.hpp>
#include <stepbind/step/describe.hpp>

namespace stepbind::detail {

/// The wires of a graph that has one task, with the same ports as its step.
template <std::size_t Ports>
struct one_task_graph {
    task_node task{};
    std::array<link, Ports> links{};
    std::array<named_wire, Ports> outputs{};

    constexpr explicit one_task_graph(const std::array<checked_port, Ports>& ports) : task{ports} {
        for (std::size_t i = 0; const checked_port& port : ports) {
            if (is_output(port.role))
                outputs[i - task.end_link] = {port.name, {wire::origin::task, 0, i, port.type}};
            else
                links[task.end_link++] = {i, {wire::origin::input, i, 0, port.type}};
            ++i;
        }
    }
    constexpr graph_view view() const {
        return {.tasks = {&task, 1},
                .links = {links.data(), task.end_link},
                .outputs = {outputs.data(), Ports - task.end_link}};
    }
};

/// The description borrows `step`.
template <step_like Step>
pipeline_description describe_graph_of(const Step& step, std::size_t /*only_task*/ = every_task,
                                       const format_extras& extras = {}) {
    static constexpr one_task_graph wires(typed_step<Step>::ports);
    static constexpr graph_view view = wires.view();
    const auto kept = std::make_shared<step_description>(typed_step<Step>::describe(step));
    kept->add_extras(extras);
    return {*kept, true, view, {std::string(Step::name)}, {kept.get(), 1}, {}, kept};
}

} // namespace stepbind::detail
