// A launcher whose workers are no processes and whose clock is not real, so that the planner, the
// runner and the supervisor are tested together, at once and always in the same order.
#pragma once

#include "checks.hpp"

#include <stepbind/runtime/engine/local_run.hpp>

namespace support {

namespace detail = sb::detail;
using namespace std::chrono_literals;
using journal = std::vector<std::string>;

/// What happens at one attempt. Without a script, a job takes a second and calls its step.
struct fake_attempt {
    std::chrono::seconds takes = 1s;
    int status = 0;      ///< If it is not zero, the worker ends with it.
    bool stores = false; ///< Whether the step is called even so.
    bool ignores_sigterm = false;
    bool cannot_start = false;
    bool interrupts = false; ///< The user presses Ctrl-C while it runs.
    std::string prints{};
};

using fake_script = std::map<std::string, std::deque<fake_attempt>>; ///< By the job's name.

class fake_launcher final : public detail::local_launcher {
public:
    journal events; ///< As in "3 start a[0]", where 3 is the second.

    fake_launcher(detail::resolver& wires, fake_script script)
        : local_launcher(wires.values, wires.hidden), pipeline_(wires.pipeline),
          script_(std::move(script)) {}

private:
    class fake_worker final : public detail::in_process_worker {
    public:
        fake_worker(fake_launcher& owner, const detail::batch& all,
                    const std::vector<std::size_t>& chosen)
            : in_process_worker(owner.pipeline_.steps[all.common.task], all, chosen, owner.values_,
                                "", true),
              owner_(owner) {
            for (const std::string& gpu : all.gpus) gpus_ += " on " + gpu;
            begin();
            if (current_.cannot_start) throw sb::error("no room");
        }

        std::optional<int> attend(detail::worker_listener& listener) override {
            if (killed_by_ != 0) return -killed_by_;
            if (owner_.now_ < ends_) return {};
            if (!current_.prints.empty()) listener.on_output(current_.prints);
            if (current_.status != 0 && current_.stores) in_process_worker::attend(listener);
            if (current_.status != 0) return current_.status;
            const std::optional<int> status = in_process_worker::attend(listener);
            if (!status) begin();
            return status;
        }

        void send(int signal) override {
            owner_.note((signal == SIGTERM ? "SIGTERM " : "SIGKILL ") + next_job().name);
            if (signal == SIGTERM && current_.ignores_sigterm) return;
            killed_by_ = signal;
            owner_.wake_ups_.erase(owner_.wake_ups_.find(ends_));
            owner_.wake_ups_.insert(owner_.now_);
        }

    private:
        void begin() {
            std::deque<fake_attempt>& left = owner_.script_[next_job().name];
            current_ = left.empty() ? fake_attempt() : left.front();
            if (!left.empty()) left.pop_front();
            if (current_.cannot_start) return;
            owner_.note("start " + next_job().name + gpus_);
            owner_.wake_ups_.insert(ends_ = owner_.now_ + current_.takes);
            if (current_.interrupts) detail::signal_flags.stop = SIGINT;
        }

        fake_launcher& owner_;
        std::string gpus_;
        fake_attempt current_;
        detail::run_clock::time_point ends_;
        int killed_by_ = 0;
    };

    void note(const std::string& what) {
        events.push_back(std::to_string(now_.time_since_epoch() / 1s) + " " + what);
    }

    std::unique_ptr<detail::worker> start_worker(const detail::batch& all,
                                                 const std::vector<std::size_t>& chosen) override {
        return std::make_unique<fake_worker>(*this, all, chosen);
    }

    detail::run_clock::time_point now() const override { return now_; }

    void sleep_until(detail::run_clock::time_point deadline, std::vector<pollfd>) override {
        if (!wake_ups_.empty() && *wake_ups_.begin() <= deadline) {
            deadline = *wake_ups_.begin();
            wake_ups_.erase(deadline);
        }
        REQUIRE_MESSAGE(deadline != detail::run_clock::time_point::max(), "it would wait for ever");
        now_ = std::max(now_, deadline);
    }

    const detail::pipeline_description& pipeline_;
    fake_script script_;
    detail::run_clock::time_point now_;
    std::multiset<detail::run_clock::time_point> wake_ups_;
};

struct fake_options {
    fake_script script{};
    std::size_t parallel = 1;
    detail::capacity machine{};
    detail::plan_settings planning{};
};

struct fake_outcome {
    journal events;
    journal outcomes; ///< As in "a: done", for each task.
    journal reasons;  ///< As in "a: its code changed", for each task that had a job due.
    journal failures;
};

struct fake_engine : scratch_store {
    /// Publishes if no task has failed. The pipeline's inputs come from the store.
    fake_outcome run(const detail::pipeline_description& pipeline,
                     fake_options options = {}) const {
        detail::request asked = request_by_name(pipeline);
        asked.durable = options.planning.durable = false;
        options.planning.resume = true; // So that a step need not be pure to show what is reused.
        detail::resolver wires(pipeline, asked, *backend_of(store), false);
        detail::planner plans(wires, std::move(options.planning));
        const detail::run_settings settings{.in_process = true};
        detail::run_report seen(pipeline, true, settings, wires.hidden);
        fake_launcher fake(wires, std::move(options.script));
        dispatch_alone(wires, plans, seen, fake, {options.machine, options.parallel});
        const bool was_stopped = detail::signal_flags.stop.exchange(0) != 0;

        fake_outcome seen_here{fake.events, {}, {}, {}};
        for (std::size_t task = 0; task < seen.tasks.size(); ++task) {
            const std::string name = pipeline.task_names[task] + ": ";
            seen_here.outcomes.push_back(name + std::string(seen.tasks[task].outcome()));
            if (wires.plans[task] && wires.plans[task]->due_count() > 0)
                seen_here.reasons.push_back(name + wires.plans[task]->first_reason());
            for (const detail::task_failure& failure : seen.tasks[task].failures)
                seen_here.failures.push_back(failure.job + " " + failure.what);
        }
        if (!was_stopped && seen_here.failures.empty() && !plans.settings.selection.is_partial())
            publish(wires, asked);
        plans.clean_up();
        return seen_here;
    }

    /// The files below the store's work folder that have this name.
    std::vector<std::filesystem::path> files_called(std::string_view name) const {
        std::vector<std::filesystem::path> found;
        for (const auto& entry :
             std::filesystem::recursive_directory_iterator(folder / ".stepbind"))
            if (entry.path().filename() == name) found.push_back(entry.path());
        return found;
    }
};

} // namespace support
