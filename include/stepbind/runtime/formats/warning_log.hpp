// The first warnings from loading a job's inputs, which are kept with its result.
#pragma once

#include <stepbind/core/limits.hpp>
#include <stepbind/runtime/os/posix.hpp>

#include <mutex>

namespace stepbind::detail {

/// Several threads may add to one.
class warning_log {
public:
    void add(const std::string& line) {
        const std::lock_guard guard(mutex_);
        if (lines_.size() < limits::shown_warnings) lines_.push_back(printable(line, ""));
    }

    std::vector<std::string> lines() const {
        const std::lock_guard guard(mutex_);
        return lines_;
    }

private:
    mutable std::mutex mutex_;
    std::vector<std::string> lines_;
};

/// Prints a warning, and adds it to `log` unless that is null.
inline void warn(warning_log* log, const std::string& line) {
    report({line, "\n"});
    if (log != nullptr) log->add(line);
}

} // namespace stepbind::detail
