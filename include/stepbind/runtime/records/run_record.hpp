// The record that each run of a pipeline leaves. It is stored as JSON, so its fields' names are
// part of the store's format. Those that are optional are absent from the records of earlier
// releases.
#pragma once

#include <stepbind/runtime/formats/free_json.hpp>
#include <stepbind/runtime/results/task_list.hpp>
#include <stepbind/types/schema_of.hpp>
#include <stepbind/values/raw_tensor.hpp>

#include <chrono>
#include <map>

namespace stepbind::detail {

inline constexpr unsigned run_record_version = 3;

/// A run that made some of a task's results.
struct maker_record {
    std::string run{}; ///< As its results have it.
    std::string commit{};
    bool is_this_run = false;
};

/// Where a task's inputs and its results came from.
struct task_lineage {
    bool is_pure = false;
    std::string results{}; ///< A digest that is the same wherever just these results are used.
    /// For each port: `TASK/PORT`, the name of an input or a parameter, or `=` and a value.
    std::map<std::string, name_list> from{};
    name_list depends_on{}; ///< Its script, and the files and variables that it declares.
    std::vector<maker_record> makers{};
    std::optional<name_list> map_outputs{}; ///< For a map, in the order of its results' imprints.
};

/// The task in one of those sources; empty if it is no task's output.
inline std::string_view task_in_source(std::string_view source) {
    return source.starts_with('=') || !contains(source, '/') ? ""
                                                             : source.substr(0, source.rfind('/'));
}

/// What a task was given and what came of it. For a map, a digest stands for all its elements.
struct task_trace {
    std::string step{};
    std::string code{};
    std::string reason{}; ///< Why its first job ran; empty if none did.
    double start = 0;     ///< In seconds since the run started.
    digests_by_name read{};
    digests_by_name made{};
    std::optional<task_lineage> lineage{};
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

    /// Null if it was never planned, or an earlier release recorded it.
    const task_lineage* lineage() const {
        return trace && trace->lineage ? &*trace->lineage : nullptr;
    }

    name_list sources_of(const std::string& port) const {
        return lineage() != nullptr && lineage()->from.contains(port) ? lineage()->from.at(port)
                                                                      : name_list();
    }

    std::span<const maker_record> makers() const {
        return lineage() != nullptr ? lineage()->makers : std::span<const maker_record>();
    }
};

/// Enough to recognise a file or a folder.
struct content_record {
    std::string digest{};
    std::string suffix{};   ///< It counts in the digest, and a copy may have another.
    bool is_folder = false; ///< If so, it has a listing.
};

/// Where one of the pipeline's outputs came from.
struct published_record {
    std::string name{};
    std::string type{};
    std::string task{};
    std::string port{};
    std::optional<content_record> content{};
    std::optional<std::string> element_suffix{}; ///< For a map, that of its first result.
    /// For one that was skipped: whether the run read the stored value of its name, which must then
    /// stay.
    std::optional<bool> is_also_input{};
};

/// How a run was started. Other people read it, so it has no environment and no secret.
struct launch_record {
    name_list command{};
    std::string folder{};
    std::string host{};
    std::string program{};
    std::string program_digest{};
    std::string commit{}; ///< Empty if no task ran, or the program is in no checkout.
};

struct run_trace {
    double ended = 0;    ///< In seconds since 1970.
    std::string cache{}; ///< What `--cache` was given.
    digests_by_name inputs{};
    document outputs{document::form::object}; ///< Those that are brief.
    document metrics{document::form::object}; ///< Every figure of an `sb::metrics`.
    std::vector<published_record> published{};
    /// What the store's notes said of the inputs that were there: the results that each was from.
    std::optional<digests_by_name> input_results{};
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
    std::optional<launch_record> launch{};

    /// A run is `reused` if, with `--from`, it has published what other code made.
    bool has_outputs() const { return is_one_of(outcome, {"done", "reused", "gaps"}); }
    bool has_published() const { return has_outputs() && !sweep; }

    std::span<const published_record> published() const {
        return trace ? trace->published : std::span<const published_record>();
    }

    /// In seconds since 1970.
    double ended() const {
        return trace ? trace->ended
                     : static_cast<double>(started.time_since_epoch().count()) + seconds;
    }

    /// Null if it has no such task.
    const task_record* find_task(std::string_view name) const {
        for (const task_record& task : tasks)
            if (task.name == name) return &task;
        return nullptr;
    }

    /// For a task's output or an input. Empty for any other source.
    std::string digest_of_source(const std::string& source) const {
        const task_record* const task = find_task(task_in_source(source));
        if (task != nullptr ? !task->trace : !trace) return {};
        const digests_by_name& all = task != nullptr ? task->trace->made : trace->inputs;
        const auto found = all.find(task != nullptr ? std::string(file_name_of(source)) : source);
        return found != all.end() ? found->second : "";
    }

    /// Those that its results were made at, which for a reused result is not the run's own.
    name_list commits() const {
        name_list all;
        const auto add = [&](const std::string& commit) {
            if (!commit.empty() && std::ranges::count(all, commit) == 0) all.push_back(commit);
        };
        if (launch) add(launch->commit);
        for (const task_record& task : tasks)
            for (const maker_record& maker : task.makers()) add(maker.commit);
        return all;
    }
};

} // namespace stepbind::detail
