// Finding the results that a past run had, from its record alone, wherever they are by now.
#pragma once

#include <stepbind/runtime/engine/history/history.hpp>

namespace stepbind::detail {

/// What a task's results are filed under, in tagged packs and on a remote. No run ever looks for
/// those of a step that is not pure.
inline std::string filing_code(const task_record& task) {
    const std::string& code = task.trace.value().code;
    const bool is_pure = task.lineage() != nullptr && task.lineage()->is_pure;
    return is_pure && is_digest(code) ? code : digest({"not pure", code}).text();
}

/// Of those that were planned.
inline name_list filing_codes(const run_record& record) {
    name_list codes;
    for (const task_record& task : record.tasks)
        if (task.trace) codes.push_back(filing_code(task));
    return codes;
}

class run_results {
public:
    const run_details details;

    /// `cache` may be empty, and `remote` null.
    run_results(const past_run& run, const store_backend& values, const std::string& cache,
                remote_store* remote, digester& digests)
        : details(run), run_(run), values_(values), remote_(remote), digests_(digests) {
        stores_.push_back(open_results(values));
        if (!cache.empty()) stores_.push_back(open_results(values, cache));
    }

    /// Has `find` take the cache's copy of a result that the store has too.
    void prefer_cache() { std::ranges::reverse(stores_); }

    using job_test = function_ref<bool(const result_name&)>;

    /// The list of a task that was planned. A job that is `wanted` has its result if that is still
    /// there, and `ports` are intact in it. No `ports` stands for all. `missing` counts the others.
    task_list find(const task_record& task, const name_list& ports, job_test wanted,
                   std::size_t& missing) {
        task_search search{*this, task, ports, details.list_of(task.name),
                           details.jobs_of(task.name)};
        for (std::size_t job = 0; job < search.list.jobs.size(); ++job)
            if (!search.list.jobs[job].is_gap &&
                (search.jobs.empty() || !search.name_at(job).imprint.empty()) &&
                wanted(search.name_at(job)))
                search.left.insert(job);
        missing = 0;
        if (search.left.empty()) return std::move(search.list);
        const task_list listed = search.list;
        const auto number = static_cast<std::size_t>(&task - run_.record.tasks.data());
        // Tagged packs come first: only tags can share their files.
        for (const auto& store : stores_)
            if (values_.keeps_files())
                search.look_in(tagged_place(*store, filing_code(task), run_.name(), number));
        search.look_up(*stores_[0], true);
        search.look_at(listed);
        search.look_at_latest();
        for (const auto& store : stores_) search.look_up(*store, false);
        if (remote_ != nullptr) search.ask(*remote_);
        missing = search.left.size();
        return std::move(search.list);
    }

    task_list find(const task_record& task, const name_list& ports, std::size_t& missing) {
        return find(task, ports, [](const result_name&) { return true; }, missing);
    }

private:
    struct task_search {
        run_results& owner;
        const task_record& task;
        const name_list& ports;
        task_list list;
        std::vector<job_trace> jobs; ///< Release 0.2.0 recorded only keys.
        std::set<std::size_t> left{};

        result_name name_at(std::size_t job) const {
            return {std::string(list.jobs[job].key.view()),
                    job < jobs.size() ? std::string(jobs[job].imprint) : ""};
        }

        bool take(std::size_t job, const found_result& found) {
            if (!left.contains(job) || found.result.key() != list.jobs[job].key.view() ||
                !has_outputs_of(job, found.result) || !is_intact(found))
                return false;
            list.place(list.jobs[job], found.pack, found.slot);
            list.jobs[job].result = found.result;
            left.erase(job);
            return true;
        }

        bool has_outputs_of(std::size_t job, const job_result& result) const {
            return jobs.empty() || imprint_of(result) == jobs.at(job).imprint;
        }

        bool is_intact(const found_result& found) const try {
            found.result.for_each_output([&](const result_output& made) {
                if (!made.packed_size &&
                    (ports.empty() || std::ranges::count(ports, made.port) > 0))
                    open_unchanged(found.address_of(made.port), owner.values_, owner.digests_);
            });
            return true;
        } catch (const error&) {
            return false;
        }

        /// In a tagged pack, each job's slot is its position.
        void look_in(const pack_place& pack) {
            task_list tagged = list;
            for (std::size_t slot = 0; listed_job & one : tagged.jobs)
                tagged.place(one, pack, slot++);
            look_at(std::move(tagged));
        }

        void look_at(task_list other) {
            if (left.empty()) return;
            other.read_results(owner.values_);
            for (std::size_t job = 0; const listed_job& one : other.jobs) {
                if (one.result) take(job, {other.packs[one.pack], one.slot, one.result});
                ++job;
            }
        }

        /// For results that release 0.2.0 made. Equal elements take those for their key in turn.
        void look_at_latest() {
            if (left.empty() || !is_store_name(join(owner.run_.record.pipeline, task.name))) return;
            const task_list latest =
                read_latest(owner.values_, join(owner.run_.record.pipeline, task.name)).list;
            std::multimap<std::string_view, const listed_job*> by_key;
            for (const listed_job& one : latest.jobs)
                if (one.result) by_key.emplace(one.key.view(), &one);
            for (const std::size_t job : std::vector(left.begin(), left.end()))
                if (const auto here = by_key.lower_bound(list.jobs[job].key.view());
                    here != by_key.end() && take(job, {latest.packs[here->second->pack],
                                                       here->second->slot, here->second->result}))
                    by_key.erase(here);
        }

        cache_search search_in(const result_store& store) const {
            cache_search search(store, owner.values_);
            for (const std::size_t job : left) search.want(list.jobs[job].key, job);
            return search;
        }

        void look_up(const result_store& store, bool only_tagged) {
            for (const std::string& code : sorted_set({filing_code(task), task.trace.value().code}))
                search_in(store).run(code, [&](std::size_t job, const found_result& found) {
                    return (!only_tagged || (is_tagged(found.pack) && !jobs.empty())) &&
                           take(job, found);
                });
        }

        void ask(remote_store& remote) {
            const auto lacking = [&] {
                std::vector<result_name> names;
                for (const std::size_t job : left) names.push_back(name_at(job));
                return names;
            };
            if (left.empty()) return;
            remote.read_indexes(filing_codes(owner.run_.record));
            remote.fetch(filing_code(task), lacking(), {}, [&](std::span<const pack_place> packs) {
                search_in(*owner.stores_[0])
                    .run_in(packs, [&](std::size_t job, const found_result& found) {
                        return take(job, found);
                    });
                return lacking();
            });
        }
    };

    const past_run& run_;
    const store_backend& values_;
    remote_store* remote_;
    digester& digests_;
    std::vector<std::unique_ptr<result_store>> stores_; ///< In the order of preference.
};

/// Fails unless `list`, which has all its results, gives the output that the run recorded. The
/// records of release 0.2.0 do not say whether a task is a map, so this finds that out.
inline void require_recorded_output(task_list& list, const task_record& task,
                                    const std::string& port) {
    const digests_by_name& made = task.trace.value().made;
    if (!made.contains(port)) fail({"the run's record is damaged"});
    if (task.lineage() == nullptr && list.digest_of(port) != made.at(port)) list.is_map = true;
    if (list.digest_of(port) != made.at(port))
        fail({"a later run on the same inputs gave another result, which replaced it"});
}

[[noreturn]] inline void refuse_lost_result(const task_record& task) {
    fail(exit_code::bad_input,
         {"its result is no longer kept, as ",
          task.lineage() != nullptr && !task.lineage()->is_pure
              ? "its step is not pure, and a store keeps only the latest of those without a tag"
              : "it was dropped from the cache or edited",
          "; a store that still has it can share it with `runs push`, or with `runs tag` and a "
          "--cache"});
}

/// For keeping or sharing a run. Fails if one of its outputs needs the task's `missing` results,
/// and otherwise says that they are gone.
inline void check_missing(const past_run& run, const task_record& task, std::size_t missing) {
    if (missing == 0) return;
    for (const published_record& output : run.record.trace.value().published) {
        try {
            if (output.task == task.name) refuse_lost_result(task);
        } catch (...) {
            rethrow_at({"output ", cite(output.name)});
        }
    }
    report({"run ", run.id(), ": ", missing, " of the results of task `", printable(task.name),
            "` are gone; its outputs do not need them\n"});
}

/// Fails for a run that has no results to keep.
inline void require_ended(const past_run& run) {
    if (!run.record.trace)
        fail(exit_code::bad_input, {"release 0.1.0 recorded it, and kept no earlier results"});
    if (run.record.outcome == "unfinished")
        fail(exit_code::bad_input, {"it is still going, or was killed"});
}

} // namespace stepbind::detail
