// Driving the runners of one or several runs, which share a launcher and its resources.
#pragma once

#include <stepbind/runtime/engine/running/runner.hpp>

namespace stepbind::detail {

/// Where a dispatcher gets its runners.
class run_source {
public:
    virtual ~run_source() = default;
    /// Null if no other is to start now.
    virtual runner* open_next() = 0;
    /// For one that has ended. After an interruption, `signal_flags.stop` is set.
    virtual void close(runner& ended) = 0;
};

class dispatcher {
public:
    dispatcher(run_source& runs, launcher& launches, const resource_pool& resources)
        : runs_(runs), launcher_(launches), resources_(resources) {}

    void run() {
        run_until_idle();
        if (open_.empty()) return;
        // The last tasks run after an interruption too, until there is another.
        for (runner* one : open_) one->begin_last_tasks();
        const int stop = signal_flags.stop.exchange(0);
        is_interrupted_ = true;
        run_until_idle();
        signal_flags.stop = stop;
        for (runner* one : open_) runs_.close(*one);
    }

private:
    void run_until_idle() {
        for (;;) {
            while (signal_flags.stop == 0 && advance()) continue;
            if (std::ranges::none_of(open_, &runner::is_busy)) return;
            if (signal_flags.stop != 0) launcher_.stop();
            for (runner* one : open_) one->redraw();
            launcher_.wait(std::ranges::any_of(open_, &runner::is_live)
                               ? std::optional<run_clock::duration>(std::chrono::seconds(1))
                               : std::nullopt);
        }
    }

    /// The earliest run comes first, so that its result is known early.
    bool advance() {
        if (resources_.is_full()) return false;
        for (auto next = open_.begin(); next != open_.end(); ++next) {
            runner& one = **next;
            if (one.advance()) return true;
            if (one.is_busy() || one.has_work() || is_interrupted_) continue;
            if (one.begin_last_tasks()) return true;
            open_.erase(next);
            runs_.close(one);
            return true;
        }
        runner* const opened = is_interrupted_ ? nullptr : runs_.open_next();
        if (opened != nullptr) open_.push_back(opened);
        return opened != nullptr;
    }

    run_source& runs_;
    launcher& launcher_;
    const resource_pool& resources_;
    std::list<runner*> open_;
    bool is_interrupted_ = false;
};

/// Runs all of one run that can be run.
inline void dispatch_alone(resolver& wires, planner& plans, run_report& seen, launcher& launches,
                           resource_pool resources) {
    struct one_run final : run_source {
        runner* next = nullptr;
        runner* open_next() override { return std::exchange(next, nullptr); }
        void close(runner&) override {}
    } source;
    runner only(wires, plans, seen, launches, resources);
    source.next = &only;
    dispatcher(source, launches, resources).run();
}

} // namespace stepbind::detail
