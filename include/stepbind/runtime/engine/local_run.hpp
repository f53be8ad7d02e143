// One run of a pipeline from this process: its turn, its tasks, its outputs and its record.
#pragma once

#include <stepbind/runtime/engine/planning/resolver.hpp>
#include <stepbind/runtime/engine/publishing/publish.hpp>
#include <stepbind/runtime/engine/publishing/sharing.hpp>
#include <stepbind/runtime/engine/running/dispatcher.hpp>
#include <stepbind/runtime/engine/running/in_process_launcher.hpp>
#include <stepbind/runtime/engine/running/slurm_launcher.hpp>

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

/// Where a run's jobs go.
struct job_site {
    std::unique_ptr<launcher> launches;
    resource_pool resources;
};

inline job_site site_for(resolver& wires, const std::string& program, const run_settings& settings,
                         bool quiet) {
    if (settings.in_process)
        return {std::make_unique<in_process_launcher>(wires.pipeline, wires.values, wires.hidden,
                                                      program, quiet),
                {{}, 1}};
    const auto this_machine = [&] {
        return resource_pool(capacity_for(wires.pipeline), settings.parallel);
    };
    if (!settings.on_slurm)
        return {std::make_unique<process_launcher>(wires.values, wires.hidden, program),
                this_machine()};
    // Steps that overlap are not held back by Slurm.
    return {std::make_unique<slurm_launcher>(wires.values, wires.hidden, program),
            find_slurm_place() == slurm_place::step ? this_machine()
                                                    : resource_pool::elsewhere(settings.parallel)};
}

/// Checks that the store and the `--out` paths can be written, and waits for the run's turn.
inline descriptor begin_turn(resolver& wires, const request& asked) {
    const pipeline_description& pipeline = wires.pipeline;
    wires.require_secrets(asked);
    try {
        request to_paths = asked;
        for (std::size_t i = pipeline.input_count(); i < asked.ports.size(); ++i)
            if (value_address& to = to_paths.ports[i].addresses[0];
                to.is == value_address::form::stored)
                to.is = value_address::form::json;
        const destinations writable(pipeline, to_paths, wires.values);
        wires.values.work_folder();
        return wait_for_turn(runs_folder(wires.values.existing_work_folder(), pipeline.name),
                             pipeline.name);
    } catch (...) {
        rethrow_at(exit_code::not_stored, {pipeline.name});
    }
}

/// For when no task runs any longer. Fails as the first of them did.
inline void require_success(const pipeline_description& pipeline, const run_report& seen,
                            const run_settings& settings) {
    // One that runs last may have failed only because another did.
    for (const bool is_last : {false, true})
        for (std::size_t task = 0; task < seen.tasks.size(); ++task) {
            if (seen.tasks[task].failures.empty() || pipeline.graph.tasks[task].is_last != is_last)
                continue;
            const task_failure& first = seen.tasks[task].failures[0];
            if (settings.in_process && first.cause) std::rethrow_exception(first.cause);
            fail(first.code, {pipeline.name, ": task `", first.job, "` failed"});
        }
    if (signal_flags.stop != 0) fail({pipeline.name, ": interrupted"});
}

inline std::string_view outcome_of_failure() {
    return signal_flags.stop != 0 ? "interrupted" : "failed";
}

inline std::string_view outcome_of_success(const resolver& wires) {
    const bool has_other_code =
        std::ranges::any_of(wires.plans, [](const std::optional<task_plan>& plan) {
            return plan && plan->has_other_code();
        });
    return has_gaps(wires) ? "gaps" : has_other_code ? "reused" : "done";
}

/// `when_recorded` is called after a success, while it is still this run's turn.
inline std::vector<saved_output> run_locally(resolver& wires, planner& plans, const request& asked,
                                             const run_settings& settings,
                                             function_ref<void(const past_run&)> when_recorded) {
    const descriptor turn = begin_turn(wires, asked);
    wires.look_again(asked);
    plans.check_cache();
    const double started = seconds_since_1970();
    run_report seen(wires.pipeline, asked.quiet, settings, wires.hidden);
    wires.identify_inputs();
    wires.digests.remembered.save();
    run_recording recording(wires, plans, settings.notes, started);
    write_run(recording.run); // This record remains if the run is killed.
    const bool is_partial = plans.settings.selection.is_partial();
    published_outputs outputs;
    const auto finish = [&](std::string_view outcome) {
        seen.add_tasks_to(recording);
        recording.finish(outcome, outputs);
        share_runs({&recording.run, 1}, wires, plans.settings);
        plans.clean_up();
    };
    try {
        {
            const job_site site = site_for(wires, plans.settings.program, settings, asked.quiet);
            dispatch_alone(wires, plans, seen, *site.launches, site.resources);
        }
        seen.close();
        require_success(wires.pipeline, seen, settings);
        if (!is_partial) outputs = publish(wires, asked);
    } catch (...) {
        finish(outcome_of_failure());
        wires.digests.remembered.save();
        if (settings.in_process) throw;
        const error cause = current_error();
        fail(cause.code(), {cause.what(), how_to_resume(seen, settings)});
    }
    finish(is_partial ? "partial" : outcome_of_success(wires));
    is_partial ? wires.digests.remembered.save() : wires.digests.remembered.save_only_used();
    when_recorded(recording.run);
    return std::move(outputs.saved);
}

/// The work of `sb::run`.
inline void run_in_process(const pipeline_description& pipeline, const request& asked,
                           const store_backend& values) {
    resolver wires(pipeline, asked, values, false);
    planner plans(wires, {});
    run_locally(wires, plans, asked, {.in_process = true}, [](const past_run&) {});
}

} // namespace stepbind::detail
