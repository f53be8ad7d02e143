// Removing old run records, and the results and logs that nothing needs. It touches no named value,
// no tagged run and no task's latest results, so it is safe beside a running pipeline.
#pragma once

#include <stepbind/runtime/cache/eviction.hpp>
#include <stepbind/runtime/cache/history_leftovers.hpp>
#include <stepbind/runtime/cache/lanes.hpp>
#include <stepbind/runtime/records/run_details.hpp>
#include <stepbind/runtime/records/tags.hpp>

#include <unordered_set>

namespace stepbind::detail {

struct cleanup_rules {
    std::optional<std::size_t> keep_runs{}; ///< Of each pipeline.
    std::optional<double> older_than{};     ///< In seconds.
    std::optional<std::uint64_t> max_size{};
    std::string shared_history{}; ///< That of the cache, if other stores may use it.
};

class cleanup {
public:
    std::vector<past_run> runs; ///< Those that go.
    std::size_t result_count = 0;

    cleanup(const store_backend& values, const result_store& cache, const cleanup_rules& rules)
        : values_(values), cache_(cache), rules_(rules), knows_every_user_(!is_shared()),
          own_tags_(lock_tags(values.existing_work_folder())),
          shared_tags_(is_shared() ? lock_tags(rules.shared_history) : descriptor()) {
        choose_runs();
        if (is_shared()) choose_shared_runs();
        for (const std::string& task : stored_tasks(values))
            if (!lanes_that_go_.contains(parent_of(task)))
                add_keys(needed_, read_latest(values, task).list);
        results_.emplace(cache, values, rules.max_size.value_or(UINT64_MAX),
                         [&](const stored_pack& pack) { return is_unused(pack); });
        for (const stored_pack& pack : results_->dropped)
            result_count += std::max<std::size_t>(keys_in(pack).size(), 1);
    }

    const eviction& results() const { return results_.value(); }

    void carry_out() const {
        remove_lanes(values_, [&](std::string_view pipeline, std::string_view lane) {
            return lanes_that_go_.contains(concat({pipeline, "@", lane}));
        });
        // Results go first. In a shared cache, only a run's record shows that one is this store's.
        results().carry_out();
        for (const past_run& run : shared_runs_) remove_run(run);
        for (const past_run& run : runs) remove_run(run);
        remove_leftovers(values_.existing_work_folder(), *open_results(values_));
        if (is_shared()) remove_leftovers(rules_.shared_history, cache_);
        cache_.clear_staging();
        remove_unlisted_task_packs();
        remove_logs();
    }

private:
    using key_set = std::unordered_set<std::string>;

    static void add_keys(key_set& keys, const task_list& list) {
        for (const listed_job& one : list.jobs) keys.emplace(one.key.view());
    }

    bool is_old(double time) const { return rules_.older_than && now_ - time > *rules_.older_than; }

    bool is_shared() const { return !rules_.shared_history.empty(); }

    void note_keys(const past_run& run, bool goes) try {
        const run_details details(run);
        for (const task_record& task : run.record.tasks)
            if (task.trace) add_keys(goes ? released_ : needed_, details.list_of(task.name));
    } catch (const error&) {
        knows_every_user_ = knows_every_user_ && goes;
    }

    /// The cache's copy of a run goes with the store's. Another store's run goes only by its age.
    void choose_shared_runs() {
        const std::set<std::string> tagged = tagged_runs(rules_.shared_history);
        std::map<std::string, bool> own; // Whether each goes.
        for (const std::string& path : record_paths(values_.existing_work_folder()))
            own[std::string(stem_of(path))];
        for (const past_run& run : runs)
            if (!exists(run.guest_path())) own[run.name()] = true;
        for (const std::string& path : record_paths(rules_.shared_history)) {
            std::optional<past_run> run = read_run(path);
            if (!run) continue;
            const auto here = own.find(run->name());
            const bool goes = !tagged.contains(run->name()) &&
                              (here != own.end() ? here->second : is_old(run->record.ended()));
            note_keys(*run, goes);
            if (goes) shared_runs_.push_back(std::move(*run));
        }
    }

    void choose_runs() {
        const std::set<std::string> tagged = tagged_runs(values_.existing_work_folder());
        std::map<std::string, std::size_t> newer_runs;
        std::set<std::string> lanes;
        for (const std::string& path : record_paths(values_.existing_work_folder())) {
            std::optional<past_run> run = read_run(path);
            knows_every_user_ = knows_every_user_ && run;
            if (!run) continue;
            const run_record& record = run->record;
            const std::size_t newer = newer_runs[record.pipeline]++;
            const bool may_be_running = newer == 0 && record.outcome == "unfinished";
            const bool goes = !may_be_running && !tagged.contains(run->name()) &&
                              (rules_.keep_runs || rules_.older_than) &&
                              newer >= rules_.keep_runs.value_or(0) &&
                              (!rules_.older_than || is_old(record.ended()));
            note_keys(*run, goes);
            // A lane is its newest run's, and an unfinished one may be running.
            if (const std::string lane =
                    record.sweep ? record.pipeline + "@" + record.sweep->lane : "";
                record.sweep && lanes.insert(lane).second && goes && record.outcome != "unfinished")
                lanes_that_go_.insert(lane);
            if (goes) runs.push_back(std::move(*run));
        }
    }

    name_list keys_in(const stored_pack& pack) const {
        if (pack.is_version_1) return {std::string(file_name_of(pack.place.where))};
        name_list keys;
        try {
            read_pack(pack.place, values_, [&](std::size_t, const job_result& result) {
                keys.emplace_back(result.key());
            });
        } catch (const error&) {
            // A file that cannot be read now may be whole, and needed.
            const auto status = status_of(result_path(values_, join(pack.place.where, pack_file)));
            if (status && S_ISREG(status->st_mode)) throw;
        }
        return keys;
    }

    bool is_unused(const stored_pack& pack) const {
        // A run may have used it since the records were read.
        if (pack.last_used >= now_) return false;
        const name_list keys = keys_in(pack);
        const auto is_in = [&](const key_set& set) {
            return std::ranges::any_of(keys,
                                       [&](const std::string& key) { return set.contains(key); });
        };
        return !is_in(needed_) && (knows_every_user_ || is_in(released_) || is_old(pack.last_used));
    }

    /// A run removes these itself, unless it is killed, or someone has removed the tasks' lists.
    void remove_unlisted_task_packs() const {
        const std::unique_ptr<result_store> own = open_results(values_);
        std::vector<pack_place> packs;
        for (const std::string& task : own->names_in(std::string(task_packs)))
            for (const std::string& name : own->names_in(join(task_packs, task)))
                packs.push_back(own->place_of(concat({task_packs, "/", task, "/", name})));
        // A task that is being planned has written packs that it has yet to list.
        const descriptor held = is_shared() ? own->lock(LOCK_EX) : descriptor();
        const std::set<pack_place> listed = listed_packs(values_);
        for (const pack_place& pack : packs)
            if (!listed.contains(pack)) own->drop(pack);
        own->clear_staging();
    }

    void remove_logs() const {
        std::map<std::string, name_list> pipelines;
        for (const std::string& task : stored_tasks(values_))
            pipelines[parent_of(task)].emplace_back(file_name_of(task));
        for (const auto& pipeline : pipelines) {
            std::optional<task_list> list;
            remove_stale_logs(
                logs_folder(values_, pipeline.first), pipeline.second, [&](std::size_t task) {
                    list = read_list(values_, join(pipeline.first, pipeline.second[task]));
                    return list ? &*list : nullptr;
                });
        }
    }

    const store_backend& values_;
    const result_store& cache_;
    cleanup_rules rules_;
    double now_ = seconds_since_1970();
    bool knows_every_user_;
    descriptor own_tags_;
    descriptor shared_tags_;
    std::set<std::string> lanes_that_go_;
    key_set needed_;
    key_set released_;                  ///< The keys of the runs that go.
    std::vector<past_run> shared_runs_; ///< Those that go.
    std::optional<eviction> results_;
};

} // namespace stepbind::detail
