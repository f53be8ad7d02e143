// How a run went, for a task that runs last.
#pragma once

#include <string>
#include <vector>

namespace stepbind {

/// The function of a `g.finally` step may take one first, or after its context. It needs no port.
struct run_status {
    std::string pipeline{};
    bool succeeded = true;    ///< Every other task is done, up to date or skipped.
    bool interrupted = false; ///< SIGINT or SIGTERM stopped the run.
    std::vector<std::string> failed_tasks{};
    std::string message{};                      ///< What happened to the first of those.
    std::vector<std::string> failed_elements{}; ///< Those that `.allow_failures` let pass.
};

} // namespace stepbind
