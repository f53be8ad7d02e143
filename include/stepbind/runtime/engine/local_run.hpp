// One run of a pipeline on this machine: its turn, its tasks, its outputs and its record.
#pragma once

#include <stepbind/runtime/engine/planning/resolver.hpp>
#include <stepbind/runtime/engine/publishing/publish.hpp>
#include <stepbind/runtime/engine/running/in_process_launcher.hpp>
#include <stepbind/runtime/engine/running/process_launcher.hpp>
#include <stepbind/runtime/engine/running/runner.hpp>

namespace stepbind::detail {

/// Runs of one pipeline on one store take turns, since they share their tasks' lists.
inline descriptor wait_for_turn(const std::string& folder, std::string_view pipeline) {
    make_folders(folder);
    descriptor turn = open_file(folder + "/lock", O_RDWR | O_CREAT);
    if (!lock(turn, LOCK_EX | LOCK_NB, folder)) {
        report({pipeline, ": waiting for another run of it on this store\n"});
        lock(turn, LOCK_EX, folder);
    }
    return turn;
}

/// The end of the message of a run that did not finish.
inline std::string how_to_resume(const run_report& seen, const run_settings& settings) {
    if (settings.resume_command.empty()) return "\npass resume=True to go on from what succeeded";
    return "\nto go on from what succeeded:\n " + seen.spell_command(settings.resume_command);
}

inline void run_tasks(resolver& wires, planner& plans, run_report& seen,
                      const run_settings& settings) {
    if (settings.in_process) {
        in_process_launcher here(wires.pipeline, wires.values, wires.hidden, plans.settings.program,
                                 seen.is_quiet());
        runner(wires, plans, seen, here, {{}, 1}).run();
    } else {
        process_launcher children(wires.values, wires.hidden, plans.settings.program);
        runner(wires, plans, seen, children, {capacity_for(wires.pipeline), settings.parallel})
            .run();
    }
    seen.close();
    // One that runs last may have failed only because another did.
    for (const bool is_last : {false, true})
        for (std::size_t task = 0; task < seen.tasks.size(); ++task) {
            if (seen.tasks[task].failures.empty() ||
                wires.pipeline.graph.tasks[task].is_last != is_last)
                continue;
            const task_failure& first = seen.tasks[task].failures[0];
            if (settings.in_process && first.cause) std::rethrow_exception(first.cause);
            fail(first.code, {wires.pipeline.name, ": task `", first.job, "` failed"});
        }
    if (signal_flags.stop != 0) fail({wires.pipeline.name, ": interrupted"});
}

/// `when_published` is called while it is still this run's turn.
inline std::vector<saved_output> run_locally(resolver& wires, planner& plans, const request& asked,
                                             const run_settings& settings,
                                             function_ref<void(const past_run&)> when_published) {
    const pipeline_description& pipeline = wires.pipeline;
    wires.require_secrets(asked);
    descriptor turn;
    try {
        // Checks early that the `--out` paths can be written. Taking the lock checks the store.
        request to_paths = asked;
        for (std::size_t i = pipeline.input_count(); i < asked.ports.size(); ++i)
            if (value_address& to = to_paths.ports[i].addresses[0];
                to.is == value_address::form::stored)
                to.is = value_address::form::json;
        const destinations writable(pipeline, to_paths, wires.values);
        wires.values.work_folder();
        turn = wait_for_turn(runs_folder(wires.values, pipeline.name), pipeline.name);
    } catch (...) {
        rethrow_at(exit_code::not_stored, {pipeline.name});
    }
    plans.check_cache();
    const double started = seconds_since_1970();
    run_report seen(pipeline, asked.quiet, settings, wires.hidden);
    wires.identify_inputs();
    wires.digests.remembered.save();
    run_recording recording(wires, settings.labels, plans.settings.cache.folder, started);
    write_run(recording.run); // This record remains if the run is killed.
    const bool is_partial = plans.settings.selection.is_partial();
    std::vector<saved_output> saved;
    const auto finish = [&](std::string_view outcome) {
        seen.add_tasks_to(recording);
        recording.finish(outcome, saved);
        plans.clean_up();
    };
    try {
        run_tasks(wires, plans, seen, settings);
        if (!is_partial) saved = publish(wires, asked);
    } catch (...) {
        finish(signal_flags.stop != 0 ? "interrupted" : "failed");
        wires.digests.remembered.save();
        if (settings.in_process) throw;
        const error cause = current_error();
        fail(cause.code(), {cause.what(), how_to_resume(seen, settings)});
    }
    const bool has_other_code = std::ranges::any_of(seen.tasks, [](const task_progress& task) {
        return task.is == task_progress::state::reused;
    });
    finish(is_partial ? "partial" : has_other_code ? "reused" : "done");
    is_partial ? wires.digests.remembered.save() : wires.digests.remembered.save_only_used();
    if (!is_partial) when_published(recording.run);
    return saved;
}

/// The work of `sb::run`.
inline void run_in_process(const pipeline_description& pipeline, const request& asked,
                           const store_backend& values) {
    resolver wires(pipeline, asked, values, false);
    planner plans(wires, {});
    run_locally(wires, plans, asked, {.in_process = true}, [](const past_run&) {});
}

} // namespace stepbind::detail
