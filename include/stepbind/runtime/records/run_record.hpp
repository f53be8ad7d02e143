// The record that each run of a pipeline leaves. It is stored as JSON, so its fields' names are
// part of the store's format. Those that are optional are absent from the records of release 0.1.0.
#pragma once

#include <stepbind/runtime/formats/free_json.hpp>
#include <stepbind/runtime/results/task_list.hpp>
#include <stepbind/types/schema_of.hpp>
#include <stepbind/values/raw_tensor.hpp>

#include <chrono>
#include <map>

namespace stepbind::detail {

inline constexpr unsigned run_record_version = 3;

/// What a task was given and what came of it. For a map, a digest stands for all its elements.
struct task_trace {
    std::string step{};
    std::string code{};
    std::string reason{}; ///< Why its first job ran; empty if none did.
    double start = 0;     ///< In seconds since the run started.
    digests_by_name read{};
    digests_by_name made{};
};

struct task_record {
    std::string name{};
    std::string outcome{};
    double seconds = 0;
    std::size_t jobs = 0;
    std::size_t jobs_run = 0;
    std::size_t attempts = 0;
    std::optional<std::string> failure{}; ///< What happened to the first job that failed.
    /// Those that left gaps, with what happened to each.
    std::optional<std::map<std::string, std::string>> failed_elements{};
    std::optional<task_trace> trace{}; ///< Absent if it was never planned.
};

/// Where one of the pipeline's outputs came from.
struct published_record {
    std::string name{};
    std::string type{};
    std::string task{};
    std::string port{};
};

struct run_trace {
    double ended = 0;    ///< In seconds since 1970.
    std::string cache{}; ///< What `--cache` was given.
    digests_by_name inputs{};
    document outputs{document::form::object}; ///< Those that are brief.
    document metrics{document::form::object}; ///< Every figure of an `sb::metrics`.
    std::vector<published_record> published{};
};

/// For a run that is one combination of a sweep.
struct sweep_record {
    std::string id{};
    std::string lane{}; ///< Its lists and its logs are under PIPELINE@LANE.
    document values{};  ///< Of what was swept, by PORT or PORT.FIELD.
};

struct run_record {
    unsigned version = run_record_version;
    std::string pipeline{};
    std::chrono::sys_seconds started{};
    double seconds = 0;
    std::string outcome{};
    std::map<std::string, std::string> labels{};
    document parameters{document::form::object};
    std::map<std::string, std::string> inputs{}; ///< Each one's path or name.
    std::vector<task_record> tasks{};
    std::optional<run_trace> trace{};
    std::optional<sweep_record> sweep{};

    /// A run is `reused` if, with `--from`, it has published what other code made.
    bool has_outputs() const { return is_one_of(outcome, {"done", "reused", "gaps"}); }
    bool has_published() const { return has_outputs() && !sweep; }

    /// Null if it has no such task.
    const task_record* find_task(std::string_view name) const {
        for (const task_record& task : tasks)
            if (task.name == name) return &task;
        return nullptr;
    }
};

} // namespace stepbind::detail
