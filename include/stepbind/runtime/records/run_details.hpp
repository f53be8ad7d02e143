// The long part of a run's record, which listing runs skips. It is a file of named entries:
//
//     TASK         the task's list
//     TASK/jobs    for each job, the imprint of its result and which of the task's makers made that
//     TASK/imports for a step in another language, the digests of what it imported
//     /outputs     what it takes to publish the outputs without their pipeline
#pragma once

#include <stepbind/runtime/records/past_run.hpp>

namespace stepbind::detail {

inline constexpr std::size_t imprint_digits = 16;

/// Tells apart results that have one key. Two with the same imprint can stand for each other. It
/// has the start of each output's digest, so a file can be looked up by it.
inline std::string imprint_of(const job_result& result) {
    // By their names, since results of release 0.2.0 do not have the order of the declaration.
    std::vector<result_output> outputs;
    result.for_each_output([&](const result_output& made) { outputs.push_back(made); });
    std::ranges::sort(outputs, {}, [](const result_output& made) {
        return std::pair(made.port.starts_with('_'), made.port);
    });
    std::string imprint;
    std::string names(result.origin().owner);
    for (const result_output& made : outputs) {
        imprint += made.digest.substr(0, imprint_digits);
        names += made.name;
    }
    if (!names.empty() || imprint.empty())
        imprint += xxh3().add(names).text().substr(0, imprint_digits);
    return imprint;
}

/// The result that one job of a run had.
struct job_trace {
    std::string_view imprint; ///< Empty if it had none.
    std::size_t maker = SIZE_MAX;
};

/// How the results of a map are stored as one value.
struct collected_form {
    bool are_parts = false; ///< Of a table or a tensor, rather than the elements of a list.
    std::string format{};
    std::string part_type{};
    bool is_tensor = false;
    std::string dtype{};
    bool has_shapes = true; ///< A result has none for a tensor that a codec made of another type.
};

struct output_form {
    document type{}; ///< For its note.
    std::optional<collected_form> collected{};
};

using output_forms = std::map<std::string, output_form>;

inline std::string details_entry(std::string_view name, std::string_view content) {
    return concat({content.size(), " ", name, "\n", content});
}

/// What release 0.2.0 kept of a task's list, inside the run's record.
struct version_2_trace {
    std::vector<std::string> keys{};
    std::vector<extents> indices{};
    std::optional<std::vector<std::string>> labels{};
};
struct version_2_task {
    std::string name{};
    std::optional<version_2_trace> trace{};
};
struct version_2_record {
    std::vector<version_2_task> tasks{};
};

class run_details {
public:
    /// Fails if they are missing or damaged.
    explicit run_details(const past_run& run) {
        if (run.record.tasks.empty()) return;
        bytes_ = stored_file::open(run.record.version < 3 ? run.path : run.details_path())->bytes();
        if (run.record.version < 3) {
            version_2_ = parse_json_as<version_2_record>(bytes_.view);
            return;
        }
        for (std::string_view rest = bytes_.view; !rest.empty();) {
            std::size_t size = 0;
            const bool has_size = parse_all(take_until(rest, ' '), size);
            const std::string_view name = take_until(rest, '\n');
            if (!has_size || size > rest.size()) fail({cite(run.details_path()), " is damaged"});
            entries_[name] = rest.substr(0, size);
            rest.remove_prefix(size);
        }
    }

    /// For a task that was planned.
    task_list list_of(const std::string& task) const {
        for (const version_2_task& one : version_2_.tasks)
            if (one.name == task && one.trace) return converted(*one.trace);
        if (!entries_.contains(task)) fail({"the run's record is damaged"});
        return parse_list(entry(task));
    }

    /// None for a run of an earlier release. They borrow from this object.
    std::vector<job_trace> jobs_of(const std::string& task) const {
        std::vector<job_trace> jobs;
        for (std::string_view rest = entry(task + "/jobs"); !rest.empty();) {
            std::string_view line = take_until(rest, '\n');
            job_trace& one = jobs.emplace_back(job_trace{take_until(line, ' ')});
            parse_all(line, one.maker);
        }
        return jobs;
    }

    digests_by_name imports_of(const std::string& task) const {
        const std::string_view text = entry(task + "/imports");
        return text.empty() ? digests_by_name() : parse_json_as<digests_by_name>(text);
    }

    /// None for a run of an earlier release.
    output_forms outputs() const {
        return entries_.contains("/outputs") ? parse_json_as<output_forms>(entry("/outputs"))
                                             : output_forms();
    }

private:
    std::string_view entry(std::string_view name) const {
        const auto found = entries_.find(name);
        return found != entries_.end() ? found->second : "";
    }

    static task_list converted(const version_2_trace& trace) {
        const auto& [keys, indices, labels] = trace;
        task_list list;
        for (std::size_t i = 0; i < keys.size(); ++i)
            list.jobs.push_back({.key = std::string_view(keys[i]),
                                 .index = i < indices.size() ? indices[i] : extents(),
                                 .label = labels && i < labels->size() ? (*labels)[i] : ""});
        return list;
    }

    owned_bytes bytes_{};
    std::map<std::string_view, std::string_view> entries_;
    version_2_record version_2_;
};

} // namespace stepbind::detail
