// A pipeline as plain data: its tasks and the wires between them.
#pragma once

#include <stepbind/graph/wire.hpp>
#include <stepbind/step/description.hpp>

#include <set>

namespace stepbind::detail {

/// What an engine is asked to give a task. Zero asks for nothing.
struct task_options {
    unsigned retries = 0;
    std::chrono::milliseconds timeout{0};
    double cpus = 0;
    std::uint64_t memory = 0;
    unsigned gpus = 0;
};

/// A wire plugged into a port.
struct link {
    std::size_t port = 0;
    wire given{};
    collection gathers = collection::none; ///< How the port takes several values.
    bool mapped = false;
};

struct task_node {
    std::span<const checked_port> ports{};
    std::size_t first_link = 0;
    std::size_t end_link = 0;
    collection many = collection::none; ///< Not `none` for a map.
    task_options options{};
};

struct named_wire {
    std::string_view name;
    wire given;
};

/// Tasks in `[first, end)`; a nested pipeline is several.
struct task_range {
    std::size_t first = 0;
    std::size_t end = 0;
};

struct ordering {
    task_range earlier;
    task_range later;
};

/// The part of a pipeline that exists in the compiler too. Tasks come after all that they need.
struct graph_data {
    std::vector<checked_port> inputs;
    std::vector<task_node> tasks;
    std::vector<link> links;
    std::vector<std::vector<wire>> gatherings;
    std::vector<ordering> orderings;
    std::vector<named_wire> outputs;
};

/// A pipeline at run time. Its ports are `graph.inputs` and then `graph.outputs`.
struct pipeline_description : interface {
    graph_data graph{};
    std::vector<std::string> task_names{};
    std::vector<step_description> steps{}; ///< One for each task.
    std::vector<kept_literal> literals{};
    std::vector<std::shared_ptr<const void>> step_copies{};

    std::span<const link> links_of(std::size_t task) const {
        const task_node& node = graph.tasks[task];
        return std::span(graph.links).subspan(node.first_link, node.end_link - node.first_link);
    }

    /// The wires behind one: itself, or those that it gathers.
    std::span<const wire> sources_of(const wire& given) const {
        return given.from == wire::origin::gathered ? std::span(graph.gatherings[given.node])
                                                    : std::span(&given, 1);
    }

    /// The tasks that `task` was put after.
    std::set<std::size_t> ordered_before(std::size_t task) const {
        std::set<std::size_t> earlier;
        for (const ordering& rule : graph.orderings)
            if (task >= rule.later.first && task < rule.later.end)
                for (std::size_t one = rule.earlier.first; one < rule.earlier.end; ++one)
                    earlier.insert(one);
        return earlier;
    }

    /// All the tasks that `task` waits for.
    std::set<std::size_t> upstream_of(std::size_t task) const {
        std::set<std::size_t> upstream = ordered_before(task);
        for (const link& one : links_of(task))
            for (const wire& given : sources_of(one.given))
                if (given.from == wire::origin::task) upstream.insert(given.node);
        return upstream;
    }

    std::size_t find_task(std::string_view wanted) const {
        for (std::size_t i = 0; i < task_names.size(); ++i)
            if (task_names[i] == wanted) return i;
        fail(exit_code::usage, {name, " has no task ", cite(wanted)});
    }
};

} // namespace stepbind::detail
