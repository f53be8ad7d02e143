// What the runs of a sweep know of each other's pure jobs, so that each runs once.
#pragma once

#include <stepbind/runtime/engine/planning/planner.hpp>
#include <stepbind/runtime/engine/running/job_failure.hpp>

namespace stepbind::detail {

class sibling_jobs : public sibling_keys {
public:
    /// Takes a job on, and gives null. If it has failed in another run, it gives that failure.
    const task_failure* claim(std::string_view key) {
        if (const auto found = failed_.find(key); found != failed_.end()) return &found->second;
        busy.emplace(key);
        return nullptr;
    }

    /// For a task that has ended.
    void release(const task_plan& made, std::span<const task_failure> failures) {
        for (std::size_t position = 0; position < made.jobs().size(); ++position) {
            if (!made.is_due(position)) continue;
            const std::string key(made.jobs()[position].key.view());
            busy.erase(key);
            finished.insert(key);
        }
        for (const task_failure& failure : failures)
            if (failure.position < made.jobs().size())
                failed_.emplace(made.jobs()[failure.position].key.view(), failure);
    }

private:
    std::map<std::string, task_failure, std::less<>> failed_;
};

} // namespace stepbind::detail
