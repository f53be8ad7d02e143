// A pipeline as plain data: its tasks and the wires between them.
#pragma once

#include <stepbind/graph/task_name.hpp>
#include <stepbind/graph/wire.hpp>
#include <stepbind/step/description.hpp>

#include <chrono>

namespace stepbind::detail {

/// What an engine is asked to give a task. Zero asks for nothing.
struct task_options {
    unsigned retries = 0;
    std::chrono::milliseconds timeout{0};
    double cpus = 0;
    std::uint64_t memory = 0;
    unsigned gpus = 0;
    std::size_t batch = 1; ///< How many of its elements one process may run.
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
    collection many = collection::none; ///< For a map, how its results make one value.
    task_options options{};
    std::size_t group = 0; ///< For a map, what it runs over.
    task_name name{};      ///< Used only in compile errors.
    bool is_last = false;  ///< Added by `g.finally`.

    constexpr bool is_map() const { return many != collection::none; }
};

/// What a map runs over. The tasks of a mapped pipeline share one.
struct map_group {
    std::vector<wire> axes{}; ///< In the order of the arguments.
    bool is_crossed = false;  ///< It has every combination of their elements.
    bool is_pipeline = false;
    bool is_by_position = false; ///< The names of its files do not count.
    std::size_t allowed_failures = 0;
    std::vector<std::string_view> arguments{}; ///< The name of each axis, at its `axis`.
};

struct named_wire {
    std::string_view name;
    wire given;
};

/// Tasks in `[first, end)`; a nested pipeline is several.
struct task_range {
    std::size_t first = 0;
    std::size_t end = 0;

    constexpr bool has(std::size_t task) const { return task >= first && task < end; }
};

struct ordering {
    task_range earlier;
    task_range later;
};

/// The tasks run only if the wire is true.
struct condition {
    task_range tasks;
    wire given;
};

/// The tasks and the wires between them. Tasks come after all that they need.
struct graph_view {
    std::span<const task_node> tasks{};
    std::span<const link> links{};
    std::span<const std::vector<wire>> gatherings{};
    std::span<const ordering> orderings{};
    std::span<const named_wire> outputs{};
    std::span<const map_group> groups{};
    std::span<const condition> conditions{};
};

inline constexpr std::size_t every_task = SIZE_MAX;

/// A pipeline as the runtime sees it, or a step as a pipeline of one task.
/// Its ports are its inputs and parameters, and then `graph.outputs`.
struct pipeline_description : interface {
    bool is_step = false;
    graph_view graph{};
    std::vector<std::string> task_names{};
    std::span<const step_description> steps{}; ///< One for each task.
    std::span<const kept_literal> literals{};
    std::shared_ptr<const void> owner{}; ///< Of what the spans point into.

    std::size_t input_count() const { return ports.size() - graph.outputs.size(); }
    /// The wire that one of its output ports publishes.
    const wire& published(std::size_t port) const {
        return graph.outputs[port - input_count()].given;
    }
};

} // namespace stepbind::detail
