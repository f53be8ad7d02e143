// Sending a past run to a remote.
#pragma once

#include <stepbind/runtime/engine/history/history.hpp>
#include <stepbind/runtime/engine/history/run_results.hpp>
#include <stepbind/runtime/remote/upload.hpp>

namespace stepbind::detail {

/// Adds to `push` what the remote lacks of the results of the `wanted` tasks. `when_missing` is
/// told how many of a task's are gone.
inline void add_results(upload& push, const past_run& run, run_results& results,
                        function_ref<bool(std::size_t task)> wanted,
                        function_ref<void(const task_record&, std::size_t)> when_missing) {
    for (std::size_t i = 0; const task_record& task : run.record.tasks) {
        if (!wanted(i++) || !task.trace) continue;
        const std::string code = filing_code(task);
        std::size_t missing = 0;
        const task_list list = results.find(
            task, {}, [&](const result_name& name) { return !push.has(code, name); }, missing);
        when_missing(task, missing);
        for (const listed_job& one : list.jobs)
            if (one.result) push.add(code, {list.packs[one.pack], one.slot, one.result});
    }
}

/// Sends a run with its tags, and returns how many results went with it.
inline std::size_t push_run(const history& all, const past_run& run) {
    require_ended(run);
    for (const run_tag& tag : all.tags)
        if (tag.run != run.name() && std::ranges::count(run.tags, tag.name) > 0)
            fail(exit_code::usage, {"its tag ", cite(tag.name), " is also that of run ",
                                    id_of_run(tag.run), "; untag this one, and give it another"});
    digester digests(all.values, run.record.pipeline, digest_trust::all);
    all.remote->read_indexes(filing_codes(run.record));
    upload push(*all.remote, all.values, digests);
    run_results results(run, all.values, all.cache_of(run), nullptr, digests);
    add_results(
        push, run, results, [](std::size_t) { return true; },
        [&](const task_record& task, std::size_t missing) { check_missing(run, task, missing); });
    push.add(run);
    push.send();
    return push.result_count;
}

} // namespace stepbind::detail
