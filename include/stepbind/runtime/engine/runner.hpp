// The local runner: each job is a child process of this program.
#pragma once

#include <stepbind/runtime/engine/job_log.hpp>
#include <stepbind/runtime/engine/planner.hpp>
#include <stepbind/runtime/engine/run_report.hpp>
#include <stepbind/runtime/os/process.hpp>

#include <list>

namespace stepbind::detail {

template <class = on_demand>
class local_runner {
public:
    local_runner(resolver<>& wires, planner<>& plans, run_report<>& seen, std::size_t parallel)
        : wires_(wires), plans_(plans), report_(seen), program_(plans.settings.program),
          executable_(own_executable(program_)), parallel_(parallel),
          logs_(concat({wires.values.work_folder(), "/logs/", wires.pipeline.name})),
          waits_(seen.tasks.size()), dependents_(seen.tasks.size()) {
        make_folders(logs_);
        for (std::size_t task = 0; task < waits_.size(); ++task) {
            for (const std::size_t upstream : upstream_of(wires.pipeline, task)) {
                dependents_[upstream].push_back(task);
                ++waits_[task];
            }
            if (waits_[task] == 0) ready_.push_back(task);
        }
    }

    /// Runs all that can be run. A failure stops only what depends on it.
    void run() {
        const signal_waiter<> waiter;
        for (;;) {
            if (signal_flags.stop != 0 && !std::exchange(stopping_, true))
                for (attempt& running : running_) begin_stopping(running);
            while (signal_flags.stop == 0 && running_.size() < parallel_ &&
                   !(queued_.empty() && ready_.empty())) {
                if (queued_.empty())
                    plan(take_front(ready_));
                else
                    start(take_front(queued_), 0, nullptr);
            }
            if (running_.empty()) return;
            report_.redraw(active_, finished_);
            std::vector<pollfd> logs;
            for (const attempt& running : running_)
                logs.push_back({running.log->outlet(), POLLIN, 0});
            waiter.wait_until(next_deadline(), std::move(logs));
            for (auto next = running_.begin(); next != running_.end();) attend(next++);
        }
    }

private:
    using state = task_progress::state;
    static constexpr std::chrono::seconds grace{10}; ///< Between SIGTERM and SIGKILL.
    static constexpr run_clock::time_point never = run_clock::time_point::max();

    struct due_job {
        std::size_t task;
        planned_job* planned;
    };

    struct attempt {
        due_job work;
        unsigned number;
        std::unique_ptr<child_process> child;
        std::unique_ptr<job_log<>> log;
        run_clock::time_point deadline;
        bool told_to_stop = false;
        bool timed_out = false;
    };

    template <class T>
    static T take_front(std::list<T>& queue) {
        T front = std::move(queue.front());
        queue.pop_front();
        return front;
    }

    const task_options& options_of(const due_job& one) const {
        return wires_.pipeline.graph.tasks[one.task].options;
    }
    std::string log_at(const std::string& place) const {
        std::string name = place.substr(place.find('/') + 1);
        std::replace(name.begin(), name.end(), '/', '.');
        return concat({logs_, "/", name, ".log"});
    }
    std::string log_of(const due_job& one) const { return log_at(one.planned->place); }

    void plan(std::size_t task) {
        task_progress& progress = report_.tasks[task];
        progress.started = run_clock::now();
        try {
            task_plan& made = plans_.plan(task);
            progress.jobs = made.jobs.size();
            for (const std::string& place : made.dropped) remove_tree(log_at(place));
            for (planned_job& one : made.jobs) {
                if (one.result) continue;
                if (progress.jobs_left++ == 0)
                    report_.event(wires_.pipeline.task_names[task], {"running, as ", one.reason});
                queued_.push_back({task, &one});
            }
        } catch (const error& cause) {
            progress.failures.push_back({wires_.pipeline.task_names[task],
                                         concat({"could not start: ", cause.what()}),
                                         cause.code()});
        }
        if (progress.jobs_left == 0) finish_task(task);
    }

    /// `log` is that of the earlier attempts, if there were any.
    void start(due_job work, unsigned number, std::unique_ptr<job_log<>> log) {
        task_progress& progress = report_.tasks[work.task];
        if (progress.attempts++ == 0) progress.started = run_clock::now();
        progress.is = state::running;
        active_.insert(work.task);
        try {
            if (log == nullptr) log = std::make_unique<job_log<>>(log_of(work));
            auto child = std::make_unique<child_process>(
                executable_,
                std::vector<std::string>{program_, "task", "run", "--store",
                                         wires_.values.address(), "--parent", concat({::getpid()})},
                json_of(plans_.job_for(*wires_.plans[work.task], *work.planned)),
                log->open_inlet());
            const std::chrono::milliseconds limit = options_of(work).timeout;
            running_.push_back({work, number, std::move(child), std::move(log),
                                limit.count() > 0 ? run_clock::now() + limit : never});
        } catch (const error& cause) {
            progress.failures.push_back(
                {work.planned->name, concat({"could not start: ", cause.what()})});
            if (--progress.jobs_left == 0) finish_task(work.task);
        }
    }

    run_clock::time_point next_deadline() const {
        run_clock::time_point next =
            report_.is_live() ? run_clock::now() + std::chrono::seconds(1) : never;
        for (const attempt& running : running_) next = std::min(next, running.deadline);
        return next;
    }

    static void begin_stopping(attempt& running) {
        if (std::exchange(running.told_to_stop, true)) return;
        running.child->send(SIGTERM);
        running.deadline = run_clock::now() + grace;
    }

    void attend(typename std::list<attempt>::iterator running) {
        if (const std::optional<int> status = running->child->status()) {
            attempt ended = std::move(*running);
            running_.erase(running);
            ended.child.reset();
            ended.log->finish();
            return conclude(ended, *status);
        }
        running->log->drain();
        if (run_clock::now() < running->deadline) return;
        if (running->told_to_stop) {
            running->child->send(SIGKILL);
            running->deadline = never;
        } else {
            running->timed_out = true;
            begin_stopping(*running);
        }
    }

    void conclude(attempt& ended, int status) {
        const due_job& work = ended.work;
        task_progress& progress = report_.tasks[work.task];
        progress.took = run_clock::now() - progress.started;
        if (status != 0 && signal_flags.stop != 0) return;
        // A function that calls exit(0) has stored nothing.
        if (status != 0 || !plans_.accept(*work.planned)) {
            const std::string what =
                ended.timed_out ? "timed out after " + spell_seconds(options_of(work).timeout)
                : status < 0
                    ? concat({"was killed by signal ", -status, " (", ::strsignal(-status), ")"})
                : status == 0 ? "exited without storing its outputs"
                              : concat({"failed with exit status ", status});
            const auto code = status >= 2 && status <= 4 && !ended.timed_out
                                  ? static_cast<exit_code>(status)
                                  : exit_code::failed;
            if (ended.number < options_of(work).retries && code != exit_code::usage &&
                code != exit_code::bad_input) {
                report_.event(work.planned->name, {what, "; trying again"});
                return start(work, ended.number + 1, std::move(ended.log));
            }
            progress.failures.push_back({work.planned->name, what, code, log_of(work)});
            note_failure(work);
        }
        ++progress.jobs_run;
        if (--progress.jobs_left == 0) finish_task(work.task);
    }

    /// So that the next run can say why it runs the job, even if this was its first.
    void note_failure(const due_job& failed) const try {
        withdraw_result(wires_.values, failed.planned->place, plans_.settings.durable);
    } catch (const error&) {
        return;
    }

    void finish_task(std::size_t task) {
        task_progress& progress = report_.tasks[task];
        progress.is = !progress.failures.empty() ? state::failed
                      : progress.attempts > 0    ? state::done
                                                 : state::cached;
        report_.event(wires_.pipeline.task_names[task],
                      {progress.outcome(),
                       progress.is == state::done ? " in " + spell_seconds(progress.took) : ""});
        active_.erase(task);
        ++finished_;
        if (progress.is == state::failed) return;
        for (const std::size_t dependent : dependents_[task])
            if (--waits_[dependent] == 0) ready_.push_back(dependent);
    }

    resolver<>& wires_;
    planner<>& plans_;
    run_report<>& report_;
    std::string program_;
    std::string executable_;
    std::size_t parallel_;
    std::string logs_;
    std::vector<std::size_t> waits_;
    std::vector<std::vector<std::size_t>> dependents_;
    std::list<std::size_t> ready_;
    std::list<due_job> queued_;
    std::list<attempt> running_;
    std::set<std::size_t> active_;
    std::size_t finished_ = 0;
    bool stopping_ = false;
};

} // namespace stepbind::detail
