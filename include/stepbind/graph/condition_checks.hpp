// What may depend on a task that might not run. `.when` comes after a task's arguments, so this is
// checked once the whole pipeline is wired.
#pragma once

#include <stepbind/graph/wiring.hpp>

namespace stepbind::detail {

class condition_checks {
public:
    constexpr explicit condition_checks(wiring& wires) : wires_(wires), graph_(wires.graph) {}

    constexpr void run() {
        if (graph_.conditions.empty() && !wires_.has_last_task) return;
        for (std::size_t task = 0; task < graph_.tasks.size(); ++task) {
            const task_node& node = graph_.tasks[task];
            for (std::size_t i = node.first_link; i < node.end_link; ++i)
                check_link(task, graph_.links[i]);
            if (node.is_map())
                for (const wire& axis : graph_.groups[node.group].axes)
                    if (may_be_missing(axis, task))
                        refuse(task, sentence() << "it runs over", axis, false);
            for (const condition& one : graph_.conditions)
                if (one.tasks.has(task) && !node.is_last && may_be_missing(one.given, task))
                    refuse(task, sentence() << "its condition is", one.given, false);
        }
    }

private:
    constexpr void check_link(std::size_t task, const link& made) {
        const checked_port& port = graph_.tasks[task].ports[made.port];
        const sentence opening = sentence() << noun(port.role) << " `" << port.name << "` takes";
        if (made.given.from != wire::origin::gathered) {
            if (made.given.each != wire::spread::by_axis && !port.may_be_absent &&
                may_be_missing(made.given, task))
                refuse(task, opening, made.given, true);
            return;
        }
        const schema& list = without_optional(*port.type);
        for (const wire& one : graph_.gatherings[made.given.node])
            if (list.is_vector && !list.element->may_be_absent && may_be_missing(one, task))
                refuse(task, sentence(opening) << ", as an element,", one, true);
    }

    /// Whether `task` could run though the task that makes `given` did not.
    constexpr bool may_be_missing(const wire& given, std::size_t task) const {
        if (given.from != wire::origin::task) return false;
        if (graph_.tasks[task].is_last) return true;
        for (const condition& needed : graph_.conditions) {
            bool is_shared = !needed.tasks.has(given.node);
            for (const condition& own : graph_.conditions)
                is_shared =
                    is_shared || (own.tasks.has(task) && own.given.has_source_of(needed.given));
            if (!is_shared) return true;
        }
        return false;
    }

    constexpr void refuse(std::size_t task, sentence why, const wire& given, bool may_be_optional) {
        graph_.tasks[given.node].name.spell(why << " an output of `");
        if (graph_.tasks[task].is_last)
            why << "`, which may have failed; make it a std::optional";
        else
            why << "`, which may be skipped; "
                << (may_be_optional ? "make it a std::optional, or " : "")
                << "give this task the same .when";
        wires_.refuse(graph_.tasks[task].name, why);
    }

    wiring& wires_;
    const graph_data& graph_;
};

} // namespace stepbind::detail
