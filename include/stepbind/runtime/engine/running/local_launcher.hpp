// Launching on this machine, where the supervisors take turns on the runner's own thread.
#pragma once

#include <stepbind/runtime/engine/running/supervisor.hpp>

#include <list>

namespace stepbind::detail {

/// A class that derives from it says what a worker is.
class local_launcher : public launcher, protected worker_source {
public:
    local_launcher(const store_backend& values, redactor& hidden)
        : values_(values), hidden_(hidden) {}

    void launch(batch jobs, batch_listener& listener) override {
        worker_source& workers = *this;
        supervisors_.emplace_back(std::move(jobs), listener, workers, values_, hidden_);
    }

    void wait(std::optional<run_clock::duration> patience) override {
        run_clock::time_point deadline =
            patience ? now() + *patience : run_clock::time_point::max();
        std::vector<pollfd> outlets;
        for (const supervisor& one : supervisors_) {
            outlets.push_back({one.outlet(), POLLIN, 0});
            deadline = std::min(deadline, one.deadline());
        }
        sleep_until(deadline, std::move(outlets));
        supervisors_.remove_if([](supervisor& one) { return one.attend(); });
    }

    void stop() override {
        for (supervisor& one : supervisors_) one.stop();
    }

    /// Waits until every batch has ended, and passes on a request to stop.
    void wait_for_all() {
        while (!supervisors_.empty()) {
            if (signal_flags.stop != 0) stop();
            wait({});
        }
    }

protected:
    /// Returns sooner if a worker may have news.
    virtual void sleep_until(run_clock::time_point deadline, std::vector<pollfd> outlets) = 0;

    const store_backend& values_;

private:
    redactor& hidden_;
    std::list<supervisor> supervisors_;
};

} // namespace stepbind::detail
