// Tagging a run, which copies its results to packs of its own, and letting go of them again.
#pragma once

#include <stepbind/runtime/engine/history/run_results.hpp>
#include <stepbind/runtime/records/run_copies.hpp>

namespace stepbind::detail {

/// Drops a run's tagged packs, unless it has a tag in `its_history`.
inline void release_results(const result_store& results, const std::string& its_history,
                            const std::string& run) {
    if (tagged_runs(its_history).contains(run)) return;
    for (const stored_pack& pack : results.list_tagged())
        if (tagged_run_of(pack.place) == run) results.drop(pack.place);
}

class tagging {
public:
    tagging(const history& all, const past_run& run)
        : all_(all), run_(run), digests_(all.values, run.record.pipeline, digest_trust::all) {}

    /// In the store, and in the shared cache that was given or that the run used.
    void tag(const std::string& name) {
        require_ended(run_);
        if (!all_.values.keeps_files())
            fail(exit_code::usage, {"a tag needs a store in a folder, since ",
                                    printable(all_.values.address()), " keeps nothing for good"});
        const std::string cache = all_.cache_of(run_);
        const std::string own = all_.values.work_folder();
        const descriptor own_tags = lock_tags(own);
        if (!cache.empty()) make_folders(history_in_cache(cache));
        const descriptor shared_tags =
            cache.empty() ? descriptor() : lock_tags(history_in_cache(cache));
        if (!exists(run_.path)) fail(exit_code::bad_input, {"`gc` has just removed it"});
        refuse_taken(name, read_tags(own), concat({", or first run `runs untag ", name, "`"}));
        std::set<run_tag> others = all_.tags;
        if (!cache.empty()) others.merge(read_tags(history_in_cache(cache)));
        refuse_taken(name, others, ", as that is another store's tag");
        keep_in(*open_results(all_.values), own, name, true);
        if (!cache.empty())
            keep_in(*open_results(all_.values, cache), history_in_cache(cache), name, false);
    }

private:
    void refuse_taken(const std::string& name, const std::set<run_tag>& tags,
                      std::string_view advice) const {
        for (const run_tag& other : tags)
            if (other.name == name && other.run != run_.name())
                fail(exit_code::usage, {cite(name), " is the tag of run ", id_of_run(other.run),
                                        "; choose another", advice});
    }

    /// The tag is written last, so that it always has all that it promises.
    void keep_in(const result_store& store, const std::string& its_history, const std::string& name,
                 bool is_own) try {
        run_results results(run_, all_.values, all_.cache_of(run_), all_.remote, digests_);
        if (!is_own) results.prefer_cache(); // What an earlier tag put there then stays.
        for (std::size_t i = 0; i < run_.record.tasks.size(); ++i) {
            const task_record& task = run_.record.tasks[i];
            if (!task.trace) continue;
            std::size_t missing = 0;
            task_list list = results.find(task, {}, missing);
            if (is_own) check_missing(run_, task, missing);
            if (missing == 0)
                for (const auto& [port, made] : task.trace->made)
                    require_recorded_output(list, task, port);
            copy_results(list, store, tagged_place(store, filing_code(task), run_.name(), i));
        }
        is_own ? take_in_run(run_, all_.values) : copy_run(run_, its_history);
        for (const std::string& file : files_of_run(run_)) {
            if (!exists(its_history + file)) continue;
            sync(its_history + file);
            sync(parent_of(its_history + file));
        }
        write_tag(its_history, {name, run_.name()});
    } catch (const error&) {
        release_results(store, its_history, run_.name());
        throw;
    }

    void copy_results(const task_list& list, const result_store& store, const pack_place& pack) {
        result_writer writer(store, {true, true, &digests_});
        for (std::size_t job = 0; job < list.jobs.size(); ++job) {
            const listed_job& one = list.jobs[job];
            if (!one.result || (list.packs[one.pack] == pack && one.slot == job)) continue;
            pack_writer& to = writer.to(pack);
            if (to.has(job, one.key.view())) to.withdraw(job);
            if (!copy_result({list.packs[one.pack], one.slot, one.result}, to, job, all_.values,
                             digests_, true))
                fail(exit_code::not_stored,
                     {"a result changed, or could not be copied; is the disk full?"});
        }
        writer.finish();
    }

    const history& all_;
    const past_run& run_;
    digester digests_;
};

/// Removes one of the store's own tags from each place that has it. Returns the id of its run.
inline std::string untag(const history& all, const std::string& name) {
    const std::string own = all.values.existing_work_folder();
    const std::set<run_tag> own_tags = read_tags(own);
    const auto found = std::ranges::find(own_tags, name, &run_tag::name);
    if (found == own_tags.end()) {
        const auto other = std::ranges::find(all.tags, name, &run_tag::name);
        if (other == all.tags.end())
            fail(exit_code::usage, {"no run in ", all.where(), " has the tag ", cite(name)});
        fail(exit_code::usage,
             {cite(name), " is another store's tag; to remove it all the same, ",
              "first make it yours too, with `runs tag ", id_of_run(other->run), " ", name, "`"});
    }
    const run_tag& tag = *found;
    if (const std::string path = remote_history() + tag.path();
        all.remote != nullptr && all.remote->files().contains(path))
        all.remote->transfers.remove(path);
    std::string cache = all.cache;
    for (const std::string& path : record_paths(own))
        if (const auto run = stem_of(path) == tag.run ? read_run(path) : std::nullopt)
            cache = all.cache_of(*run);
    for (const std::string& folder : sorted_set({cache, ""})) {
        const std::string its_history = folder.empty() ? own : history_in_cache(folder);
        const descriptor held = lock_tags(its_history);
        remove_file(its_history + tag.path());
        release_results(*open_results(all.values, folder), its_history, tag.run);
    }
    return id_of_run(tag.run);
}

} // namespace stepbind::detail
