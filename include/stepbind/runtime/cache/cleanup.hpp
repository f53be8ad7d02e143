// Removing old run records, and the cached results that no run needs. It touches no value of the
// store, and a running pipeline needs neither a record nor the cache.
#pragma once

#include <stepbind/runtime/cache/history.hpp>
#include <stepbind/runtime/cache/store_cache.hpp>

#include <set>

namespace stepbind::detail {

struct cleanup_rules {
    std::optional<std::size_t> keep_runs{}; ///< Of each pipeline.
    std::optional<double> older_than{};     ///< In seconds.
    std::optional<std::uint64_t> max_size{};
    bool is_shared = false; ///< Whether other stores may use the cache.
};

struct garbage {
    std::vector<past_run> runs{};
    std::vector<cache_entry> results{};
    std::uint64_t kept_size = 0;
};

inline garbage find_garbage(const store_backend& values, const result_cache& cache,
                            const cleanup_rules& rules) {
    // Listed first, so that what a running pipeline adds meanwhile is not taken for unused.
    const std::vector<cache_entry> entries = cache.list();
    const auto is_old = [&, now = seconds_since_1970()](double time) {
        return rules.older_than && now - time > *rules.older_than;
    };
    garbage found;
    std::set<std::string> needed;
    std::set<std::string> released;
    std::map<std::string, std::size_t> newer_runs;
    bool knows_every_user = !rules.is_shared;
    for (const std::string& path : record_paths(values, {})) {
        std::optional<past_run> run = read_run(path);
        knows_every_user = knows_every_user && run;
        if (!run) continue;
        const run_record& record = run->record;
        const std::size_t newer = newer_runs[record.pipeline]++;
        const double ended =
            record.trace
                ? record.trace->ended
                : static_cast<double>(record.started.time_since_epoch().count()) + record.seconds;
        const bool may_be_running = newer == 0 && record.outcome == "unfinished";
        const bool goes = !may_be_running && (rules.keep_runs || rules.older_than) &&
                          newer >= rules.keep_runs.value_or(0) &&
                          (!rules.older_than || is_old(ended));
        for (const task_record& task : record.tasks)
            if (task.trace)
                (goes ? released : needed).insert(task.trace->keys.begin(), task.trace->keys.end());
        if (goes) found.runs.push_back(std::move(*run));
    }
    for (const placed_result& one : standing_results(values, values.keys(true)))
        if (!one.place.starts_with(cached_prefix)) needed.insert(one.result.signature.key());

    const auto is_unused = [&](const cache_entry& entry) {
        return !needed.contains(entry.key) &&
               (knows_every_user || released.contains(entry.key) || is_old(entry.last_used));
    };
    for (const cache_entry& entry : entries)
        if (!is_unused(entry)) found.kept_size += entry.size;
    for (const cache_entry& entry : entries) {
        const bool unused = is_unused(entry);
        if (!unused && found.kept_size <= rules.max_size.value_or(UINT64_MAX)) continue;
        if (!unused) found.kept_size -= entry.size;
        found.results.push_back(entry);
    }
    return found;
}

inline void remove_garbage(const garbage& found, const result_cache& cache) {
    // Results go first. In a shared cache, only a run's record shows that a result is this store's.
    for (const cache_entry& entry : found.results) cache.drop(entry.key);
    for (const past_run& run : found.runs) remove_file(run.path);
    cache.trim();
}

} // namespace stepbind::detail
