// A launcher starts a supervisor for each batch, somewhere, and passes on what that reports. The
// runner knows no more than this about where jobs run.
#pragma once

#include <stepbind/runtime/engine/planning/job.hpp>

namespace stepbind::detail {

using run_clock = std::chrono::steady_clock;

inline double in_seconds(run_clock::duration span) {
    return static_cast<double>(
               std::chrono::duration_cast<std::chrono::milliseconds>(span).count()) /
           1000;
}

inline std::string spell_seconds(run_clock::duration span) {
    const auto hundredths =
        static_cast<std::uint64_t>(
            std::chrono::duration_cast<std::chrono::milliseconds>(span).count() + 5) /
        10;
    return concat({hundredths / 100, ".", zero_padded(hundredths % 100, 2), " s"});
}

/// How one attempt at a job ended.
struct attempt {
    enum class outcome {
        done,
        retried, ///< It failed, and another attempt follows.
        failed,
        stopped, ///< The run was interrupted.
    };

    outcome is = outcome::done;
    std::string what{}; ///< What happened, unless it is done.
    exit_code code = exit_code::done;
    run_clock::duration took{}; ///< Since its process started, or the previous job there ended.
    std::exception_ptr cause{}; ///< If it ran in this process.
    std::optional<std::string> gap{}; ///< What happened, if it failed and may leave a gap.
};

/// Hears from one batch's supervisor.
class batch_listener {
public:
    virtual ~batch_listener() = default;
    virtual void on_line(const job&, std::string_view /*printed*/) {}
    virtual void on_progress(std::string_view /*note*/) {}
    virtual void on_attempt(const job&, const attempt&) = 0;
    /// Nothing of the batch runs any longer. Unless it was stopped, each job is done or has failed.
    virtual void on_end() {}
};

class launcher {
public:
    virtual ~launcher() = default;
    /// It borrows `listener` until the batch has ended.
    virtual void launch(batch jobs, batch_listener& listener) = 0;
    /// Returns when there may have been news, when a signal comes, or after `patience`. Attempts
    /// and ends are reported only from here.
    virtual void wait(std::optional<run_clock::duration> patience) = 0;
    /// Asks all that is running to stop.
    virtual void stop() = 0;
};

} // namespace stepbind::detail
