// Workers that call the step in this process, for `sb::run` and `--only`. They have no timeouts.
#pragma once

#include <stepbind/runtime/engine/running/job_caller.hpp>
#include <stepbind/runtime/engine/running/local_launcher.hpp>

namespace stepbind::detail {

class in_process_worker : public worker {
public:
    in_process_worker(const step_description& step, const batch& all,
                      std::vector<std::size_t> chosen, const store_backend& values,
                      const std::string& called_as, bool quiet)
        : batch_(all), chosen_(std::move(chosen)),
          caller_(step, all.common, values, called_as, quiet, nullptr) {}

    /// Runs the next job.
    std::optional<int> attend(worker_listener& listener) override {
        if (signal_ != 0) return -signal_;
        const job& one = next_job();
        const bool is_last = ++next_ == chosen_.size();
        exit_code code = exit_code::done;
        try {
            caller_.run(one);
            if (is_last) caller_.finish();
        } catch (const error& cause) {
            code = cause.code();
            listener.on_blame(caller_.is_elements_fault(cause), cause.what());
            listener.on_exception(std::current_exception());
        }
        if (is_last) return static_cast<int>(code);
        listener.on_job_end(static_cast<int>(code));
        return {};
    }

    void send(int signal) override { signal_ = signal; }

protected:
    const job& next_job() const { return batch_.jobs[chosen_.at(next_)]; }

private:
    const batch& batch_;
    std::vector<std::size_t> chosen_;
    job_caller caller_;
    std::size_t next_ = 0;
    int signal_ = 0;
};

class in_process_launcher final : public local_launcher {
public:
    in_process_launcher(const pipeline_description& pipeline, const store_backend& values,
                        redactor& hidden, std::string called_as, bool quiet)
        : local_launcher(values, hidden), pipeline_(pipeline), called_as_(std::move(called_as)),
          quiet_(quiet) {}

    /// What the step prints goes straight to this process's own streams.
    void launch(batch jobs, batch_listener& listener) override {
        for (job& one : jobs.jobs) one.log.clear();
        jobs.common.timeout = 0;
        local_launcher::launch(std::move(jobs), listener);
    }

private:
    std::unique_ptr<worker> start_worker(const batch& all,
                                         const std::vector<std::size_t>& chosen) override {
        return std::make_unique<in_process_worker>(pipeline_.steps[all.common.task], all, chosen,
                                                   values_, called_as_, quiet_);
    }

    void sleep_until(run_clock::time_point, std::vector<pollfd>) override {}

    const pipeline_description& pipeline_;
    std::string called_as_;
    bool quiet_;
};

} // namespace stepbind::detail
