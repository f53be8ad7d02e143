// The records of runs, in a history: a store's work folder, or a folder that is shared.
// docs/store-format.md has the layout.
#pragma once

#include <stepbind/runtime/digests/digest.hpp>
#include <stepbind/runtime/formats/json/structs.hpp>
#include <stepbind/runtime/os/workspace.hpp>
#include <stepbind/runtime/records/run_record.hpp>
#include <stepbind/runtime/run/redactor.hpp>
#include <stepbind/runtime/store/backend.hpp>

namespace stepbind::detail {

inline std::string id_of_run(std::string_view name) {
    return xxh3().add(name).text().substr(0, 10);
}

struct past_run {
    std::string path; ///< HISTORY/runs/PIPELINE/NAME.json
    run_record record;
    name_list tags{};

    /// Starts with the time, and is the same in every history.
    std::string name() const { return std::string(stem_of(path)); }
    std::string id() const { return id_of_run(stem_of(path)); }
    std::string history() const { return parent_of(parent_of(parent_of(path))); }
    std::string details_path() const { return concat({parent_of(path), "/", name(), ".keys"}); }

    /// A file that is there if the run is another store's, and was only restored or tagged here.
    std::string guest_path() const { return concat({parent_of(path), "/", name(), ".guest"}); }

    /// For one of its tasks that was planned: the digest that tells its results from any others.
    std::string results_of(const task_record& task) const {
        return task.lineage() != nullptr ? task.lineage()->results
                                         : digest({name(), task.name}).text();
    }
};

inline constexpr std::string_view shared_history_name = "history-v1";

inline std::string history_in_cache(std::string_view cache) {
    return join(cache, shared_history_name);
}

inline std::string runs_folder(std::string_view history, std::string_view pipeline = {}) {
    return concat({history, "/runs/", pipeline});
}

inline bool is_record_name(std::string_view file) {
    return file.ends_with(".json") && !file.starts_with('.');
}

/// The paths of a pipeline's records, or of all pipelines' if it is empty. The newest is first.
inline name_list record_paths(std::string_view history, const std::string& pipeline = {}) {
    name_list paths;
    for (const std::string& name :
         pipeline.empty() ? list_folder(runs_folder(history)) : std::vector{pipeline})
        for (const std::string& file : list_folder(runs_folder(history, name)))
            if (is_record_name(file)) paths.push_back(join(runs_folder(history, name), file));
    std::ranges::sort(paths, std::greater(),
                      [](const std::string& path) { return file_name_of(path); });
    return paths;
}

/// Warns, and gives nothing, if the record is damaged or from a later release.
inline std::optional<past_run> read_run(const std::string& path) {
    try {
        const descriptor file = try_open(path, O_RDONLY | O_NONBLOCK);
        if (!file && is_absence(errno)) return {};
        if (!file) fail_to("open", path);
        past_run run{path, parse_json_as<run_record>(read_to_end(file.get(), path))};
        if (run.record.version > run_record_version)
            fail({"it has version ", run.record.version, "; upgrade stepbind"});
        if (!run.record.parameters.is(document::form::object))
            fail({"its parameters are not an object"});
        // Release 0.2.0 recorded text that is called like a secret.
        run.record.parameters = redactor().hide_in(run.record.parameters);
        if (run.record.trace)
            run.record.trace->outputs = redactor().hide_in(run.record.trace->outputs);
        return run;
    } catch (const error& cause) {
        report({"left out the record ", printable(path), ": ", printable(cause.what()), "\n"});
        return {};
    }
}

/// Nothing if the pipeline has no record, or its newest one is unreadable.
inline std::optional<past_run> last_run(const store_backend& values, const std::string& pipeline) {
    const std::vector<std::string> paths = record_paths(values.existing_work_folder(), pipeline);
    return paths.empty() ? std::nullopt : read_run(paths[0]);
}

inline void remove_run(const past_run& run) {
    remove_file(run.details_path());
    remove_file(run.path);
    remove_file(run.guest_path());
}

/// If the record cannot be written, this only warns: the run's outputs are already stored.
inline void write_run(const past_run& run, std::string_view details = {}) {
    try {
        make_folders(parent_of(run.path));
        if (!run.record.tasks.empty()) write_file(run.details_path(), details);
        replace_file_unsynced(run.path, json_of(run.record) + '\n');
    } catch (const error& cause) {
        report({run.record.pipeline, ": the run's record was not kept: ", cause.what(), "\n"});
    }
}

} // namespace stepbind::detail
