// The jobs that a step or a pipeline becomes for an engine that hands files from one to the next.
//
// A plain task is one job. A map is one job that splits its elements into shares, and one job for
// each share. A last job gives the pipeline's outputs their names.
#pragma once

#include <stepbind/runtime/digests/digest.hpp>
#include <stepbind/runtime/export/exporter.hpp>

#include <cmath>

namespace stepbind::detail {

struct exported_job {
    enum class kind { run, split, share, publish };
    static constexpr std::string_view verbs[] = {"run", "split", "share", "publish"};

    kind is = kind::run;
    std::size_t task = 0; ///< Unless it publishes.

    /// Whether it calls a step, and so has the task's outputs and resources.
    bool calls_step() const { return is == kind::run || is == kind::share; }
    /// Whether it is its task's first, which waits for its turn and looks at its conditions.
    bool starts_task() const { return is == kind::run || is == kind::split; }
};

inline std::vector<exported_job> jobs_of(const pipeline_description& graph) {
    using enum exported_job::kind;
    std::vector<exported_job> jobs;
    for (std::size_t task = 0; task < graph.steps.size(); ++task) {
        const bool is_map = graph.graph.tasks[task].is_map();
        if (is_map) jobs.push_back({split, task});
        jobs.push_back({is_map ? share : run, task});
    }
    if (!graph.is_step) jobs.push_back({publish});
    return jobs;
}

/// Why a task reads a wire.
struct wire_use {
    enum class kind { shared, mapped, axis, condition };

    kind is = kind::shared;
    wire from{};
    std::string_view port{};            ///< Unless it is an axis or a condition.
    std::optional<std::size_t> place{}; ///< Among the wires that a port gathers, or the conditions.
};

/// In the order of the task's ports. Count every axis of a mapped pipeline, even one that this
/// task does not read.
inline std::vector<wire_use> wire_uses_of(const pipeline_description& graph, std::size_t task) {
    using enum wire_use::kind;
    std::vector<wire_use> uses;
    for (const link& one : links_of(graph, task))
        for (std::size_t i = 0; const wire& from : sources_of(graph, one.given)) {
            uses.push_back(
                {one.mapped ? mapped : shared, from, graph.steps[task].ports[one.port].name});
            if (one.given.from == wire::origin::gathered) uses.back().place = i++;
        }
    if (const map_group* const group = group_of(graph, task))
        for (const wire& list : group->axes)
            for (const wire& from : sources_of(graph, list)) uses.push_back({axis, from});
    for (std::size_t i = 0; const wire& from : conditions_of(graph, task))
        uses.push_back({condition, from, {}, i++});
    return uses;
}

/// Literals stay in the program.
inline bool is_handed_over(const wire& from) {
    return from.from == wire::origin::input || from.from == wire::origin::task;
}

/// The pipeline's inputs and the tasks' outputs that a job reads, each once.
inline std::vector<wire> wires_of(const pipeline_description& graph, const exported_job& job) {
    std::vector<wire> wires;
    const auto add = [&](const wire& from) {
        if (is_handed_over(from) &&
            std::ranges::none_of(wires, [&](const wire& one) { return one.has_source_of(from); }))
            wires.push_back(from);
    };
    if (job.is == exported_job::kind::publish) {
        for (const named_wire& output : graph.graph.outputs) add(output.given);
        return wires;
    }
    for (const wire_use& use : wire_uses_of(graph, job.task))
        if (use.is == wire_use::kind::shared ? job.calls_step() : job.starts_task()) add(use.from);
    return wires;
}

/// Changes when an export no longer fits the program. Exports hold it, so a release must not
/// change how it is made.
inline std::string export_digest_of(const pipeline_description& graph) {
    digest layout({graph.name});
    for (const port_description& port : graph.ports) layout.add({port.name, noun(port.role)});
    for (const exported_job& job : jobs_of(graph)) {
        layout.add({exported_job::verbs[static_cast<std::size_t>(job.is)]});
        for (const wire& from : wires_of(graph, job))
            layout.add({from.from == wire::origin::task ? graph.task_names[from.node] : "",
                        source_port(graph, from).name});
        if (!job.starts_task()) continue;
        layout.add({graph.task_names[job.task], conditions_of(graph, job.task).size()});
        for (const std::size_t earlier : ordered_before(graph, job.task)) layout.add({earlier});
    }
    return layout.text().substr(0, 8);
}

/// What follows `task ENGINE NAME LAYOUT` in a job's command.
inline name_list words_for(const pipeline_description& graph, const exported_job& job) {
    name_list words{std::string(exported_job::verbs[static_cast<std::size_t>(job.is)])};
    if (!graph.is_step && job.is != exported_job::kind::publish)
        words.push_back(graph.task_names[job.task]);
    return words;
}

inline void take_export_digest(const pipeline_description& graph,
                               std::span<const std::string>& words) {
    if (words.empty()) refuse_foreign_arguments();
    if (words[0] != export_digest_of(graph))
        fail(exit_code::usage, {graph.name, ": its ports or tasks have changed since it was "
                                            "exported; export it again"});
    words = words.subspan(1);
}

inline exported_job take_job(const pipeline_description& graph,
                             std::span<const std::string>& words) {
    for (const exported_job& job : jobs_of(graph)) {
        const name_list own = words_for(graph, job);
        if (words.size() < own.size() || !std::equal(own.begin(), own.end(), words.begin()))
            continue;
        words = words.subspan(own.size());
        return job;
    }
    refuse_foreign_arguments();
}

inline std::uint64_t divided_rounding_up(std::uint64_t amount, std::uint64_t unit) {
    return amount / unit + (amount % unit != 0 ? 1 : 0);
}

/// A time limit is for each element, and a job may run a batch of them. Zero means no limit.
inline std::uint64_t seconds_allowed(const task_options& asked) {
    constexpr double longest = 1e9;
    const double seconds = std::chrono::duration<double>(asked.timeout).count();
    return static_cast<std::uint64_t>(
        std::min(longest, std::ceil(seconds * static_cast<double>(asked.batch))));
}

inline void refuse_last_tasks(const pipeline_description& graph, std::string_view engine) {
    for (std::size_t task = 0; task < graph.steps.size(); ++task)
        if (graph.graph.tasks[task].is_last)
            fail(exit_code::usage,
                 {graph.name, ": task `", graph.task_names[task], "`: ", engine,
                  " cannot run a job after another has failed, as g.finally asks"});
}

} // namespace stepbind::detail
