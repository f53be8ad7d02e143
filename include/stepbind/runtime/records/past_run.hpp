// The records of a store's runs: `runs/PIPELINE/TIME.json` in its work folder. Beside each is
// `TIME.keys`, with the lists that its tasks had. Those may be long, and listing runs skips them.
#pragma once

#include <stepbind/runtime/digests/digest.hpp>
#include <stepbind/runtime/formats/json/structs.hpp>
#include <stepbind/runtime/os/workspace.hpp>
#include <stepbind/runtime/records/run_record.hpp>
#include <stepbind/runtime/run/redactor.hpp>
#include <stepbind/runtime/store/backend.hpp>

namespace stepbind::detail {

struct past_run {
    std::string path;
    run_record record;

    std::string id() const { return xxh3().add(stem_of(path)).text().substr(0, 10); }
    std::string lists_path() const {
        return concat({parent_of(path), "/", stem_of(path), ".keys"});
    }
};

inline std::string runs_folder(const store_backend& values, std::string_view pipeline = {}) {
    return concat({values.existing_work_folder(), "/runs/", pipeline});
}

/// The paths of a pipeline's records, or of all pipelines' if it is empty. The newest is first.
inline std::vector<std::string> record_paths(const store_backend& values,
                                             const std::string& pipeline) {
    std::vector<std::string> paths;
    for (const std::string& name :
         pipeline.empty() ? list_folder(runs_folder(values)) : std::vector{pipeline})
        for (const std::string& file : list_folder(runs_folder(values, name)))
            if (file.ends_with(".json") && !file.starts_with('.'))
                paths.push_back(join(runs_folder(values, name), file));
    std::sort(paths.begin(), paths.end(), [](const std::string& a, const std::string& b) {
        return file_name_of(a) > file_name_of(b);
    });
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

inline std::vector<past_run> read_runs(const store_backend& values, const std::string& pipeline) {
    std::vector<past_run> runs;
    for (const std::string& path : record_paths(values, pipeline))
        if (std::optional<past_run> run = read_run(path)) runs.push_back(std::move(*run));
    return runs;
}

/// Nothing if the pipeline has no record, or its newest one is unreadable.
inline std::optional<past_run> last_run(const store_backend& values, const std::string& pipeline) {
    const std::vector<std::string> paths = record_paths(values, pipeline);
    return paths.empty() ? std::nullopt : read_run(paths[0]);
}

/// The run whose id starts with `id`.
inline past_run find_run(const store_backend& values, std::string_view id) {
    if (id.empty()) fail(exit_code::usage, {"name a run by its id; `runs` lists them"});
    std::vector<std::string> paths = record_paths(values, {});
    std::erase_if(
        paths, [&](const std::string& path) { return !past_run{path, {}}.id().starts_with(id); });
    if (paths.size() != 1)
        fail(exit_code::usage,
             {paths.empty() ? "no run" : "more than one run", " in ", printable(values.address()),
              " has the id ", cite(id), "; `runs` lists them"});
    std::optional<past_run> run = read_run(paths[0]);
    if (!run) fail(exit_code::bad_input, {"the record of run ", id, " is unreadable"});
    return std::move(*run);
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

using lists_by_task = std::map<std::string, task_list>;

inline lists_by_task read_version_2_lists(const past_run& run) {
    lists_by_task lists;
    for (const version_2_task& task :
         parse_json_as<version_2_record>(stored_file::open(run.path)->bytes().view).tasks) {
        if (!task.trace) continue;
        const auto& [keys, indices, labels] = *task.trace;
        std::vector<listed_job>& jobs = lists[task.name].jobs;
        for (std::size_t i = 0; i < keys.size(); ++i)
            jobs.push_back({.key = std::string_view(keys[i]),
                            .index = i < indices.size() ? indices[i] : extents(),
                            .label = labels && i < labels->size() ? (*labels)[i] : ""});
    }
    return lists;
}

/// A task's list as a run's file of lists has it.
inline std::string run_list_entry(std::string_view task, std::string_view list) {
    return concat({list.size(), " ", task, "\n", list});
}

/// The lists of the tasks that a run planned. Fails if they are damaged.
inline lists_by_task read_run_lists(const past_run& run) {
    if (run.record.version < 3) return read_version_2_lists(run);
    lists_by_task lists;
    if (run.record.tasks.empty()) return lists;
    const owned_bytes bytes = stored_file::open(run.lists_path())->bytes();
    for (std::string_view rest = bytes.view; !rest.empty();) {
        std::size_t size = 0;
        const bool has_size = parse_all(take_until(rest, ' '), size);
        const std::string task(take_until(rest, '\n'));
        if (!has_size || size > rest.size()) fail({cite(run.lists_path()), " is damaged"});
        lists[task] = parse_list(rest.substr(0, size));
        rest.remove_prefix(size);
    }
    return lists;
}

inline void remove_run(const past_run& run) {
    remove_file(run.lists_path());
    remove_file(run.path);
}

/// If the record cannot be written, this only warns: the run's outputs are already stored.
inline void write_run(const past_run& run, std::string_view lists = {}) {
    try {
        make_folders(parent_of(run.path));
        if (!run.record.tasks.empty()) write_file(run.lists_path(), lists);
        replace_file(run.path, json_of(run.record, 1) + '\n');
    } catch (const error& cause) {
        report({run.record.pipeline, ": the run's record was not kept: ", cause.what(), "\n"});
    }
}

} // namespace stepbind::detail
