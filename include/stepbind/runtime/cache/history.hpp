// The records of a store's runs: `runs/PIPELINE/TIME.json` in its work folder.
#pragma once

#include <stepbind/runtime/cache/run_record.hpp>
#include <stepbind/runtime/digests/digest.hpp>
#include <stepbind/runtime/formats/json/structs.hpp>
#include <stepbind/runtime/os/workspace.hpp>
#include <stepbind/runtime/run/redactor.hpp>
#include <stepbind/runtime/store/backend.hpp>

namespace stepbind::detail {

struct past_run {
    std::string path;
    run_record record;

    std::string id() const { return xxh3().add(stem_of(path)).text().substr(0, 10); }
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

/// If the record cannot be written, this only warns: the run's outputs are already stored.
inline void write_run(const past_run& run) {
    try {
        make_folders(parent_of(run.path));
        replace_file(run.path, json_of(run.record, 1) + '\n');
    } catch (const error& cause) {
        report({run.record.pipeline, ": the run's record was not kept: ", cause.what(), "\n"});
    }
}

} // namespace stepbind::detail
