// Tagging a run, which copies its results to packs of its own, and letting go of them again.
#pragma once

#include <stepbind/runtime/engine/history/run_results.hpp>

namespace stepbind::detail {

/// Drops a run's tagged packs, unless it has a tag in `its_history`.
inline void release_results(const result_store& results, const std::string& its_history,
                            const std::string& run) {
    if (std::ranges::any_of(read_tags(its_history),
                            [&](const run_tag& tag) { return tag.run == run; }))
        return;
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
        std::set<run_tag> tags = all_.tags;
        if (!cache.empty()) tags.merge(read_tags(history_in_cache(cache)));
        for (const run_tag& other : tags)
            if (other.name == name && other.run != run_.name())
                fail(exit_code::usage, {cite(name), " is the tag of run ", id_of_run(other.run),
                                        "; choose another, or first run `runs untag ", name, "`"});
        keep_in(*open_results(all_.values), all_.values.work_folder(), name, true);
        if (!cache.empty())
            keep_in(*open_results(all_.values, cache), history_in_cache(cache), name, false);
    }

private:
    /// The tag is written last, so that it always has all that it promises.
    void keep_in(const result_store& store, const std::string& its_history, const std::string& name,
                 bool is_first) try {
        run_results results(run_, all_.values, all_.cache_of(run_), all_.remote, digests_);
        for (std::size_t i = 0; i < run_.record.tasks.size(); ++i) {
            const task_record& task = run_.record.tasks[i];
            if (!task.trace) continue;
            std::size_t missing = 0;
            task_list list = results.find(task, {}, missing);
            if (is_first) check_missing(run_, task, missing);
            if (missing == 0)
                for (const auto& [port, made] : task.trace->made)
                    require_recorded_output(list, task, port);
            copy_results(list, store, tagged_place(store, filing_code(task), run_.name(), i));
        }
        copy_run(run_, its_history);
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

/// Removes a tag from each place that has it. Where runs in several places have it, only the
/// nearest run loses it. Returns that run's id.
inline std::string untag(const history& all, const std::string& name) {
    const std::string own = all.values.existing_work_folder();
    std::set<run_tag> tags = read_tags(own);
    if (std::ranges::count(tags, name, &run_tag::name) == 0) tags = all.tags;
    std::erase_if(tags, [&](const run_tag& tag) { return tag.name != name; });
    if (tags.empty())
        fail(exit_code::usage, {"no run in ", all.where(), " has the tag ", cite(name)});
    if (tags.size() > 1)
        fail(exit_code::usage, {"more than one run in ", all.where(), " has the tag ", cite(name),
                                "; untag it from the store that tagged the one to lose it"});
    const run_tag& tag = *tags.begin();
    if (const std::string path = concat({"/", shared_history_name, tag.path()});
        all.remote != nullptr && all.remote->files().contains(path))
        all.remote->transfers.remove(path);
    std::string cache = all.cache;
    for (const std::string& path : record_paths(own))
        if (const auto run = stem_of(path) == tag.run ? read_run(path) : std::nullopt)
            cache = all.cache_of(*run);
    for (const std::string& folder : sorted_set({cache, ""})) {
        const std::string its_history = folder.empty() ? own : history_in_cache(folder);
        remove_file(its_history + tag.path());
        release_results(*open_results(all.values, folder), its_history, tag.run);
    }
    return id_of_run(tag.run);
}

} // namespace stepbind::detail
