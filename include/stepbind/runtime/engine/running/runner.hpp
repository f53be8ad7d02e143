// The local runner. It starts each task once those before it are done and its resources are free.
#pragma once

#include <stepbind/runtime/engine/planning/planner.hpp>
#include <stepbind/runtime/engine/running/job_run.hpp>
#include <stepbind/runtime/engine/running/supervisor.hpp>

namespace stepbind::detail {

class local_runner {
public:
    local_runner(resolver& wires, planner& plans, run_report& seen, const run_settings& settings)
        : wires_(wires), pipeline_(wires.pipeline), plans_(plans),
          selection_(plans.settings.selection), report_(seen), in_process_(settings.in_process),
          resources_(pipeline_, settings.parallel),
          logs_(concat({wires.values.work_folder(), "/logs/", pipeline_.name})),
          waits_(seen.tasks.size()), dependents_(seen.tasks.size()) {
        make_folders(logs_);
    }

    /// Runs all that can be run. A failure stops only what depends on it.
    void run() {
        std::optional<signal_waiter> waiter;
        if (!in_process_) waiter.emplace();
        run_stage(false, waiter);
        plans_.status = report_.status();
        // The last tasks run after an interruption too, until there is another.
        const int stop = signal_flags.stop.exchange(0);
        run_stage(true, waiter);
        if (stop != 0) signal_flags.stop = stop;
    }

private:
    using state = task_progress::state;

    void run_stage(bool of_last_tasks, const std::optional<signal_waiter>& waiter) {
        begin_stage(of_last_tasks);
        for (;;) {
            while (signal_flags.stop == 0 && !resources_.is_full() && (start_next() || plan_next()))
                continue;
            if (running_.empty()) return;
            report_.redraw(active_, finished_);
            std::vector<pollfd> outlets;
            run_clock::time_point deadline = report_.is_live()
                                                 ? run_clock::now() + std::chrono::seconds(1)
                                                 : run_clock::time_point::max();
            for (job_process& process : running_) {
                if (signal_flags.stop != 0) process.begin_stopping();
                outlets.push_back({process.outlet(), POLLIN, 0});
                deadline = std::min(deadline, process.deadline());
            }
            waiter->wait_until(deadline, std::move(outlets));
            running_.remove_if([&](job_process& process) { return attend(process); });
        }
    }

    void begin_stage(bool of_last_tasks) {
        const auto is_in_stage = [&](std::size_t task) {
            return pipeline_.graph.tasks[task].is_last == of_last_tasks &&
                   selection_.use_of(task) != task_use::left_out;
        };
        ready_.clear();
        queued_.clear();
        for (std::size_t task = 0; task < waits_.size(); ++task) {
            if (!is_in_stage(task)) continue;
            for (const std::size_t upstream : upstream_of(pipeline_, task)) {
                if (!is_in_stage(upstream)) continue;
                dependents_[upstream].push_back(task);
                ++waits_[task];
            }
            if (waits_[task] == 0) ready_.push_back(task);
        }
    }

    const task_options& options_of(std::size_t task) const {
        return pipeline_.graph.tasks[task].options;
    }

    /// `name` is an element's label or position; empty unless the task is a map.
    std::string log_at(std::size_t task, std::string name) const {
        std::replace(name.begin(), name.end(), '/', '%');
        return concat(
            {logs_, "/", pipeline_.task_names[task], name.empty() ? "" : ".", name, ".log"});
    }
    std::string log_of(const due_job& one) const {
        const std::string& label = one.planned->label;
        if (!wires_.plans[one.task]->is_map) return log_at(one.task, {});
        return log_at(one.task, label.empty() || label.size() > 150
                                    ? std::string(file_name_of(one.planned->place))
                                    : label);
    }

    bool plan_next() {
        if (ready_.empty()) return false;
        const std::size_t task = ready_.front();
        ready_.pop_front();
        task_progress& progress = report_.tasks[task];
        progress.started = run_clock::now();
        try {
            queue_jobs(plans_.plan(task));
        } catch (const error& cause) {
            progress.failures.push_back({pipeline_.task_names[task],
                                         concat({"could not start: ", cause.what()}),
                                         cause.code(),
                                         {},
                                         {},
                                         std::current_exception()});
        }
        if (progress.jobs_left == 0) finish_task(task);
        return true;
    }

    void queue_jobs(task_plan& made) {
        const std::string& name = pipeline_.task_names[made.task];
        const task_use use = selection_.use_of(made.task);
        task_progress& progress = report_.tasks[made.task];
        progress.jobs = made.jobs.size();
        for (const std::string& place : made.dropped)
            remove_tree(log_at(made.task, place == wires_.place_of(made.task)
                                              ? ""
                                              : std::string(file_name_of(place))));
        for (planned_job& one : made.jobs) {
            if (one.result || (use == task_use::forced && !selection_.picks(made, one))) continue;
            if (use == task_use::only_stored)
                fail(exit_code::bad_input,
                     {pipeline_.name, ": `", one.name, "` has no result to use, as ", one.reason,
                      "; run with --until ", name, " first"});
            if (progress.jobs_left++ == 0) report_.event(name, {"running, as ", one.reason});
            queued_[made.task].push_back({made.task, &one});
        }
        if (use == task_use::forced && !selection_.element.empty() && progress.jobs_left == 0)
            fail(exit_code::usage,
                 {pipeline_.name, ": task `", name, "` has no element ", cite(selection_.element)});
    }

    /// Starts a process for the first task that fits, if any does.
    bool start_next() {
        for (auto next = queued_.begin(); next != queued_.end(); ++next) {
            auto& [task, waiting] = *next;
            if (!resources_.fits(options_of(task))) continue;
            std::list<due_job> batch;
            while (!waiting.empty() && batch.size() < (in_process_ ? 1 : options_of(task).batch))
                batch.splice(batch.end(), waiting, waiting.begin());
            task_progress& progress = report_.tasks[task];
            if (std::exchange(progress.is, state::running) != state::running)
                progress.started = run_clock::now();
            active_.insert(task);
            if (waiting.empty()) queued_.erase(next);
            in_process_ ? run_here(std::move(batch.front())) : start_process(std::move(batch));
            return true;
        }
        return false;
    }

    void start_process(std::list<due_job> batch) {
        const std::size_t task = batch.front().task;
        job_process& process =
            running_.emplace_back(std::move(batch), options_of(task).timeout, report_);
        process.claim = resources_.take(options_of(task));
        try {
            std::string input;
            for (due_job& one : process.jobs) {
                if (one.log == nullptr)
                    one.log = std::make_unique<job_log>(log_of(one), options_of(task).batch > 1);
                append(input, {json_of(plans_.job_for(*wires_.plans[task], *one.planned)), "\n"});
            }
            const std::string& program = plans_.settings.program;
            process.start(own_executable(program),
                          {program, "task", "run", "--store", wires_.values.address(), "--parent",
                           concat({::getpid()})},
                          input, resources_.variable_for(process.claim));
        } catch (const error& cause) {
            // Only the first job fails, since it alone may be the cause. The others are queued
            // again.
            const std::string name = process.jobs.front().planned->name;
            process.jobs.pop_front();
            release(process);
            running_.pop_back();
            ++report_.tasks[task].attempts;
            report_.tasks[task].failures.push_back(
                {name, concat({"could not start: ", cause.what()})});
            if (--report_.tasks[task].jobs_left == 0) finish_task(task);
        }
    }

    /// Frees its resources, and queues the jobs that it never started.
    void release(job_process& process) {
        resources_.give_back(process.claim);
        if (!process.jobs.empty())
            queued_[process.task].splice(queued_[process.task].begin(), process.jobs);
    }

    bool attend(job_process& process) {
        const bool has_ended = process.attend(
            [&](due_job& work, const job_ending& how) { conclude(std::move(work), how); });
        if (has_ended) release(process);
        return has_ended;
    }

    void run_here(due_job work) {
        try {
            const std::unique_ptr<const store_backend> anchor = anchored(wires_.values);
            job_setting setting(pipeline_.steps[work.task], pipeline_.name,
                                anchor ? *anchor : wires_.values, plans_.settings.program);
            setting.quiet = report_.is_quiet();
            job_run(plans_.job_for(*wires_.plans[work.task], *work.planned), setting).run();
        } catch (const error& cause) {
            return conclude(std::move(work), {static_cast<int>(cause.code())},
                            std::current_exception());
        }
        conclude(std::move(work), {});
    }

    std::string spell_ending(const job_ending& how, std::size_t task) const {
        if (how.timed_out) return "timed out after " + spell_seconds(options_of(task).timeout);
        if (how.status < 0)
            return concat(
                {"was killed by signal ", -how.status, " (", ::strsignal(-how.status), ")"});
        return how.status == 0 ? "exited without storing its outputs"
                               : concat({"failed with exit status ", how.status});
    }

    void conclude(due_job work, const job_ending& how, std::exception_ptr cause = {}) {
        const std::size_t task = work.task;
        task_progress& progress = report_.tasks[task];
        progress.took = run_clock::now() - progress.started;
        progress.note.clear();
        ++progress.attempts;
        if (how.status != 0 && signal_flags.stop != 0) return;
        // A function that calls exit(0) has stored nothing.
        if (how.status == 0 && plans_.accept(*work.planned)) {
            progress.in_processes += std::chrono::duration<double>(how.took).count();
            progress.in_jobs += work.planned->result->result.seconds;
        } else {
            const auto code = how.status >= 2 && how.status <= 4 && !how.timed_out
                                  ? static_cast<exit_code>(how.status)
                                  : exit_code::failed;
            if (work.attempts++ < options_of(task).retries && code != exit_code::usage &&
                code != exit_code::bad_input && !(in_process_ && selection_.is_partial())) {
                report_.event(work.planned->name, {spell_ending(how, task), "; trying again"});
                return queued_[task].push_front(std::move(work));
            }
            progress.failures.push_back(
                {work.planned->name, spell_ending(how, task), code, log_of(work),
                 inputs_of(wires_, *wires_.plans[task], *work.planned), std::move(cause)});
            note_failure(work);
        }
        ++progress.jobs_run;
        if (--progress.jobs_left == 0) finish_task(task);
    }

    /// So that the next run can say why it runs the job, even if this was its first.
    void note_failure(const due_job& failed) const try {
        withdraw_result(wires_.values, failed.planned->place, plans_.settings.durable,
                        failed.planned->label);
    } catch (const error&) {
        return;
    }

    void finish_task(std::size_t task) {
        task_progress& progress = report_.tasks[task];
        const std::optional<task_plan>& plan = wires_.plans[task];
        const auto is_reused = [](const planned_job& one) { return one.is_from_other_code; };
        progress.is = !progress.failures.empty() ? state::failed
                      : plan->is_skipped         ? state::skipped
                      : std::any_of(plan->jobs.begin(), plan->jobs.end(), is_reused) ? state::reused
                      : progress.attempts > 0                                        ? state::done
                                              : state::cached;
        report_.event(pipeline_.task_names[task],
                      {progress.outcome(),
                       progress.is == state::done ? " in " + spell_seconds(progress.took) : ""});
        active_.erase(task);
        ++finished_;
        if (progress.is == state::failed) {
            if (plan && plan->has_outputs()) wires_.plans[task].reset(); // Its planning failed.
            return;
        }
        for (const std::size_t dependent : dependents_[task])
            if (--waits_[dependent] == 0) ready_.push_back(dependent);
    }

    resolver& wires_;
    const pipeline_description& pipeline_;
    planner& plans_;
    const task_selection& selection_;
    run_report& report_;
    bool in_process_;
    resource_pool resources_;
    std::string logs_;
    std::vector<std::size_t> waits_;
    std::vector<std::vector<std::size_t>> dependents_;
    std::list<std::size_t> ready_;
    std::map<std::size_t, std::list<due_job>> queued_; ///< By task.
    std::list<job_process> running_;
    std::set<std::size_t> active_;
    std::size_t finished_ = 0;
};

} // namespace stepbind::detail
