// What a run or an outside engine tells the planner.
#pragma once

#include <stepbind/runtime/cache/cache.hpp>
#include <stepbind/runtime/engine/planning/selection.hpp>
#include <stepbind/runtime/records/checkout.hpp>
#include <stepbind/runtime/remote/run_remote.hpp>

namespace stepbind::detail {

struct plan_settings {
    std::string program{}; ///< How this program was started.
    bool durable = true;
    bool force = false; ///< Whether to run every job, even one that has a result.
    bool dry = false;   ///< Whether nothing may be written.
    cache_settings cache{};
    bool resume = false; ///< Whether a step that is not pure may keep its latest result.
    /// What `run_cli` was given. Null if several steps are to run in one process.
    const program_items* items = nullptr;
    task_selection selection{};
    std::shared_ptr<checkout> source = std::make_shared<checkout>(); ///< One for a whole sweep.
    std::shared_ptr<run_remote> remote{}; ///< Likewise. Null without `--remote`.
    bool plans_one_task = false;          ///< As for an outside engine.
};

} // namespace stepbind::detail
