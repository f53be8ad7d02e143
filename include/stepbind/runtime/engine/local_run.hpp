// One run of a pipeline on this machine: its turn, its tasks, its outputs and its record.
#pragma once

#include <stepbind/runtime/engine/publish.hpp>
#include <stepbind/runtime/engine/runner.hpp>

namespace stepbind::detail {

struct run_settings {
    std::string program; ///< How this program was started.
    std::size_t parallel = 1;
    document labels;
};

/// Runs of one pipeline on one store take turns, since they share their tasks' keys.
template <class = on_demand>
descriptor wait_for_turn(const std::string& folder, std::string_view pipeline) {
    make_folders(folder);
    descriptor turn = open_file(folder + "/lock", O_RDWR | O_CREAT);
    if (!lock(turn, LOCK_EX | LOCK_NB, folder)) {
        report({pipeline, ": waiting for another run of it on this store\n"});
        lock(turn, LOCK_EX, folder);
    }
    return turn;
}

template <class = on_demand>
void run_tasks(resolver<>& wires, planner<>& plans, run_report<>& seen,
               const run_settings& settings) {
    local_runner<>(wires, plans, seen, settings.program, settings.parallel).run();
    seen.close();
    for (const task_progress& task : seen.tasks)
        if (!task.failures.empty())
            fail(task.failures[0].code, {wires.pipeline.name, ": task `", task.failures[0].job,
                                         "` failed; what succeeded is kept for the next run"});
    if (signal_flags.stop != 0)
        fail({wires.pipeline.name, ": interrupted; what succeeded is kept for the next run"});
}

template <class = on_demand>
std::vector<saved_output> run_locally(resolver<>& wires, planner<>& plans, const request& asked,
                                      const run_settings& settings) {
    const pipeline_description& pipeline = wires.pipeline;
    std::string runs;
    descriptor turn;
    try {
        const destinations writable(pipeline, asked, wires.values);
        runs = concat({wires.values.work_folder(), "/runs/", pipeline.name});
        turn = wait_for_turn(runs, pipeline.name);
    } catch (...) {
        rethrow_at(exit_code::not_stored, {pipeline.name});
    }
    run_report<> seen(pipeline, asked.quiet);
    const auto leave_record = [&](std::string_view outcome) {
        try {
            write_file(concat({runs, "/", unique_name(), ".json"}),
                       json_of(seen.record(wires, settings.labels, outcome), 1) + '\n');
        } catch (const error& cause) {
            report({pipeline.name, ": the run's record was not kept: ", cause.what(), "\n"});
        }
    };
    std::vector<saved_output> saved;
    try {
        run_tasks(wires, plans, seen, settings);
        saved = publish(wires, asked);
    } catch (...) {
        leave_record(signal_flags.stop != 0 ? "interrupted" : "failed");
        throw;
    }
    leave_record("done");
    return saved;
}

} // namespace stepbind::detail
