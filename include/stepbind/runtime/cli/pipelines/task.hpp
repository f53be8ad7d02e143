// `task plan`, `task run` and `task publish`. docs/engines.md describes them.
#pragma once

#include <stepbind/runtime/cli/pipelines/options.hpp>
#include <stepbind/runtime/cli/task.hpp>
#include <stepbind/runtime/engine/running/job_run.hpp>
#include <stepbind/runtime/engine/task_protocol.hpp>

namespace stepbind::detail {

/// Sets up the run that `PIPELINE [FLAGS]` names, and prints what `answer` says of it.
inline void answer_about_run(
    const program& self, word_list rest,
    function_ref<document(resolver&, planner&, const request&, const arguments&)> answer) {
    arguments given(rest, engine_options);
    const pipeline_description pipeline = find_pipeline(self, given.next_word()).graph();
    const request asked = read_ports(given, pipeline);
    const std::shared_ptr<const store_backend> values = self.open_store(given);
    resolver wires(pipeline, asked, *values, given.has("rehash"));
    planner plans(wires, plan_settings_of(self, given));
    print(to_json(answer(wires, plans, asked, given)) + '\n');
}

inline void task_plan_command(const program& self, word_list rest) {
    answer_about_run(
        self, rest,
        [](resolver& wires, planner& plans, const request& asked, const arguments& given) {
            check_outputs(wires.pipeline, asked, wires.values);
            return plan_for_engine(wires, plans, find_task(wires.pipeline, given.value("task")),
                                   given.pairs("failed"));
        });
}

inline void task_publish_command(const program& self, word_list rest) {
    answer_about_run(
        self, rest,
        [](resolver& wires, planner& plans, const request& asked, const arguments& given) {
            return publish_for_engine(wires, plans, asked, given.pairs("label"));
        });
}

/// Runs a job for each line. The last one's failure is that of the process.
inline void run_jobs(const program& self, const arguments& given, std::string_view lines) {
    lines = trim(lines);
    job next = parse_job(given.has("marks") ? take_until(lines, '\n') : std::exchange(lines, {}));
    const entry_point& entry = find_pipeline(self, next.pipeline);
    if (given.has("parent")) die_with(static_cast<pid_t>(given.count("parent", 0)));
    // `--store` wins, since a worker may reach the store by another path or socket.
    const std::string planned_for = next.store;
    if (planned_for.empty() && !given.has("store"))
        bad_usage({next.name, ": the job cannot name its store, whose path is not UTF-8; ",
                   "pass --store"});
    const std::shared_ptr<const store_backend> values = self.open_store(given, planned_for);
    const std::unique_ptr<const store_backend> anchor = anchored(*values);
    // Only this task's step is described, so that a job costs the same in a pipeline of any size.
    const std::size_t task = next.task;
    const pipeline_description one_task = entry.graph(task);
    require_own_job(task != every_task && one_task.steps.size() == 1);
    job_setting setting(one_task.steps[0], entry.name, anchor ? *anchor : *values, self.called_as);
    std::optional<mark_writer> marks;
    if (given.has("marks")) setting.marks = &marks.emplace(given.value("marks"));
    for (;; next = parse_job(take_until(lines, '\n'))) {
        exit_code code = exit_code::done;
        try {
            require_own_job(next.task == task && next.pipeline == entry.name);
            if (!given.has("store") && next.store != planned_for)
                bad_usage({next.name, ": the job was planned for the store ", next.store,
                           ", and the first of its batch for ", planned_for,
                           "; run each store's jobs in a batch of their own"});
            job_run(std::move(next), setting).run();
        } catch (const error& cause) {
            if (lines.empty() || signal_flags.stop != 0) throw;
            std::fflush(stdout);
            report({printable(cause.what()), "\n"});
            code = cause.code();
        }
        if (lines.empty()) return;
        signal_flags.listening = false;
        marks->end(code);
    }
}

inline void task_run_command(const program& self, word_list rest) {
    arguments given(rest, engine_options);
    given.expect_end();
    // So that a log is in order, and outlasts a crash.
    std::setvbuf(stdout, nullptr, _IOLBF, 0);
    run_jobs(self, given, read_to_end(STDIN_FILENO, "the job"));
}

} // namespace stepbind::detail
