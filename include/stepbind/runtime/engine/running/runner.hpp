// The runner. It plans each task once those before it are done, and launches its jobs in batches
// whenever their resources are free.
#pragma once

#include <stepbind/runtime/engine/planning/planner.hpp>
#include <stepbind/runtime/engine/running/launcher.hpp>
#include <stepbind/runtime/engine/running/resources.hpp>
#include <stepbind/runtime/engine/running/run_report.hpp>
#include <stepbind/runtime/engine/running/siblings.hpp>

#include <deque>
#include <list>

namespace stepbind::detail {

/// A failure stops only what depends on it. dispatcher.hpp drives it.
class runner {
public:
    /// `siblings` is null outside a sweep.
    runner(resolver& wires, planner& plans, run_report& seen, launcher& launches,
           resource_pool& resources, sibling_jobs* siblings = nullptr)
        : wires_(wires), pipeline_(wires.pipeline), plans_(plans),
          selection_(plans.settings.selection), report_(seen), launcher_(launches),
          resources_(resources), siblings_(siblings), waits_(seen.tasks.size()),
          dependents_(seen.tasks.size()) {
        begin_stage(false);
    }

    /// Launches a batch or plans a task. False if it can do neither now.
    bool advance() { return launch_next() || plan_next(); }

    /// Whether any of its batches is running.
    bool is_busy() {
        launched_.remove_if([](const launched_batch& one) { return one.has_ended; });
        return !launched_.empty();
    }

    bool has_work() const { return !ready_.empty() || !waiting_.empty() || !postponed_.empty(); }
    bool is_live() const { return report_.is_live(); }
    void redraw() { report_.redraw(active_, finished_); }

    /// Gives up what has not started, and goes on to the tasks of `g.finally`. False if it has
    /// done that before. It must not be busy.
    bool begin_last_tasks() {
        ready_.clear();
        waiting_.clear();
        postponed_.clear();
        if (std::exchange(has_begun_last_, true)) return false;
        // A task that was interrupted may have some results.
        for (const std::size_t task : active_)
            wires_.plans[task]->list->read_results(wires_.values);
        plans_.status = report_.status();
        begin_stage(true);
        return true;
    }

private:
    using state = task_progress::state;

    struct launched_batch final : batch_listener {
        runner& owner;
        std::size_t task;
        resource_claim claim;
        bool has_ended = false;

        launched_batch(runner& its_owner, std::size_t its_task, resource_claim its_claim)
            : owner(its_owner), task(its_task), claim(std::move(its_claim)) {}

        void on_line(const job& one, std::string_view line) override {
            owner.report_.echo(task, one.name, line);
        }
        void on_progress(std::string_view note) override { owner.report_.tasks[task].note = note; }
        void on_attempt(const job& one, const attempt& ended) override {
            owner.conclude(task, one, ended);
        }
        void on_end() override {
            owner.resources_.give_back(claim);
            has_ended = true;
        }
    };

    /// The jobs of a task that have not been launched.
    struct waiting_jobs {
        job_common common;
        std::deque<std::size_t> positions{};
    };

    void begin_stage(bool of_last_tasks) {
        const auto is_in_stage = [&](std::size_t task) {
            return pipeline_.graph.tasks[task].is_last == of_last_tasks &&
                   selection_.use_of(task) != task_use::left_out;
        };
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

    bool is_shared(std::size_t task) const {
        return siblings_ != nullptr && uses_cache(pipeline_.steps[task]);
    }

    bool plan_next() {
        std::erase_if(postponed_, [&](const auto& one) {
            if (siblings_->busy.contains(one.second)) return false;
            ready_.push_back(one.first);
            return true;
        });
        if (ready_.empty()) return false;
        const std::size_t task = ready_.front();
        ready_.pop_front();
        task_progress& progress = report_.tasks[task];
        progress.started = run_clock::now();
        try {
            if (const task_plan& made = plans_.plan(task, siblings_); made.waits_for.empty()) {
                queue_jobs(made);
            } else {
                postponed_.emplace(task, made.waits_for);
                wires_.plans[task].reset();
                return true;
            }
        } catch (const error& cause) {
            progress.failures.push_back({.job = pipeline_.task_names[task],
                                         .what = concat({"could not start: ", cause.what()}),
                                         .code = cause.code(),
                                         .cause = std::current_exception()});
            wires_.plans[task].reset();
        }
        if (progress.jobs_left == 0) finish_task(task);
        return true;
    }

    void queue_jobs(const task_plan& made) {
        task_progress& progress = report_.tasks[made.task];
        progress.jobs = made.jobs().size();
        if (made.due_count() == 0) return;
        waiting_jobs due{plans_.common_of(made)};
        // `--only` is for a debugger, which should stop at the first failure.
        if (selection_.is_only) due.common.retries = 0;
        for (std::size_t position = 0; position < progress.jobs; ++position)
            if (made.is_due(position) && claim(made, position)) due.positions.push_back(position);
        if (due.positions.empty()) return;
        progress.jobs_left = due.positions.size();
        waiting_.emplace(made.task, std::move(due));
        report_.event(pipeline_.task_names[made.task], {"running, as ", made.first_reason()});
    }

    /// False for a job that has failed in another run of the sweep, and so fails here too.
    bool claim(const task_plan& made, std::size_t position) {
        const task_failure* const failed =
            is_shared(made.task) ? siblings_->claim(made.jobs()[position].key.view()) : nullptr;
        if (failed == nullptr) return true;
        task_failure& failure = report_.tasks[made.task].failures.emplace_back(*failed);
        failure.job = made.name_of(pipeline_.task_names[made.task], position);
        failure.position = position;
        return false;
    }

    /// Launches a batch of the first task that fits, if any does.
    bool launch_next() {
        const auto next = std::ranges::find_if(
            waiting_, [&](const auto& one) { return resources_.fits(options_of(one.first)); });
        if (next == waiting_.end()) return false;
        const std::size_t task = next->first;
        waiting_jobs& due = next->second;
        launched_batch& launched =
            launched_.emplace_back(*this, task, resources_.take(options_of(task)));
        batch jobs{due.common, {}, launched.claim.gpus, options_of(task)};
        for (; !due.positions.empty() && jobs.jobs.size() < options_of(task).batch;
             due.positions.pop_front())
            jobs.jobs.push_back(job_at(wires_, *wires_.plans[task], due.positions.front()));
        if (due.positions.empty()) waiting_.erase(next);

        task_progress& progress = report_.tasks[task];
        if (std::exchange(progress.is, state::running) != state::running)
            progress.started = run_clock::now();
        active_.insert(task);
        launcher_.launch(std::move(jobs), launched);
        return true;
    }

    void conclude(std::size_t task, const job& one, const attempt& ended) {
        task_progress& progress = report_.tasks[task];
        progress.took = run_clock::now() - progress.started;
        progress.note.clear();
        ++progress.attempts;
        switch (ended.is) {
        case attempt::outcome::stopped: return;
        case attempt::outcome::retried:
            return report_.event(one.name, {ended.what, "; trying again"});
        case attempt::outcome::done:
            progress.in_processes += std::chrono::duration<double>(ended.took).count();
            break;
        case attempt::outcome::failed:
            progress.failures.push_back({one.name, ended.what, ended.code,
                                         join(logs_folder(wires_.values, wires_.home()), one.log),
                                         progress.failures.size() < most_failures_shown
                                             ? inputs_of(wires_, *wires_.plans[task], one)
                                             : "",
                                         ended.cause, ended.gap, one.position});
        }
        ++progress.jobs_run;
        if (--progress.jobs_left == 0) finish_task(task);
    }

    void collect(task_plan& made, task_progress& progress) {
        plans_.collect(made);
        for (std::size_t position = 0; position < made.jobs().size(); ++position) {
            const job_result& result = made.jobs()[position].result;
            if (!made.is_due(position)) continue;
            if (result)
                progress.in_jobs += result.origin().seconds;
            else if (progress.failures.empty())
                progress.failures.push_back(
                    {made.name_of(pipeline_.task_names[made.task], position),
                     "stored a result that cannot be read", exit_code::not_stored});
        }
    }

    /// `--only` is for a debugger, and lets nothing pass.
    void leave_gaps(task_plan& made, task_progress& progress) const {
        failed_jobs failed;
        for (const task_failure& failure : progress.failures)
            if (failure.gap) failed[failure.position] = *failure.gap;
        if (failed.empty() || selection_.is_only) return;
        if (failed.size() < progress.failures.size()) {
            // The run's message and its exit code are those of the first.
            std::swap(
                progress.failures[0],
                *std::ranges::find_if(progress.failures, [](const auto& one) { return !one.gap; }));
            progress.why_no_gaps = concat({"the failure of `", progress.failures[0].job,
                                           "` is not its element's own, so it leaves no gap"});
            return;
        }
        try {
            plans_.leave_gaps(made, failed);
            progress.failures.clear();
            progress.failed_elements = failed_elements_of(pipeline_, made);
        } catch (const error& cause) {
            progress.why_no_gaps = cause.what();
        }
    }

    void finish_task(std::size_t task) {
        task_progress& progress = report_.tasks[task];
        std::optional<task_plan>& plan = wires_.plans[task];
        if (plan) {
            collect(*plan, progress);
            if (is_shared(task)) siblings_->release(*plan, progress.failures);
            leave_gaps(*plan, progress);
        }
        progress.is = !progress.failures.empty() ? state::failed
                      : plan->is_skipped         ? state::skipped
                      : plan->list->has_gaps()   ? state::gaps
                      : plan->has_other_code()   ? state::reused
                      : progress.attempts > 0    ? state::done
                                                 : state::cached;
        report_.event(pipeline_.task_names[task],
                      {progress.outcome(),
                       progress.is == state::done ? " in " + spell_seconds(progress.took) : ""});
        active_.erase(task);
        ++finished_;
        if (progress.is == state::failed) return;
        for (const std::size_t dependent : dependents_[task])
            if (--waits_[dependent] == 0) ready_.push_back(dependent);
    }

    resolver& wires_;
    const pipeline_description& pipeline_;
    planner& plans_;
    const task_selection& selection_;
    run_report& report_;
    launcher& launcher_;
    resource_pool& resources_;
    sibling_jobs* siblings_;
    std::vector<std::size_t> waits_;
    std::vector<std::vector<std::size_t>> dependents_;
    std::list<std::size_t> ready_;
    std::map<std::size_t, waiting_jobs> waiting_;  ///< By task.
    std::map<std::size_t, std::string> postponed_; ///< With the key that another run is busy with.
    std::list<launched_batch> launched_;
    std::set<std::size_t> active_;
    std::size_t finished_ = 0;
    bool has_begun_last_ = false;
};

} // namespace stepbind::detail
