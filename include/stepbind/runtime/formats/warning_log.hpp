// Warnings from loading a job's inputs. The first few are kept with its result.
#pragma once

#include <stepbind/core/limits.hpp>
#include <stepbind/runtime/os/posix.hpp>

#include <mutex>
#include <vector>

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

/// Where the warnings about one value go.
struct warning_sink {
    std::string label{}; ///< What each one opens with. If it is empty, they are dropped.
    warning_log* log = nullptr;

    void warn(pieces what) const {
        if (label.empty()) return;
        const std::string line = concat({label, "warning: ", concat(what)});
        report({line, "\n"});
        if (log != nullptr) log->add(line);
    }
};

} // namespace stepbind::detail
