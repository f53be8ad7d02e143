// Giving the runs that have just ended to a shared cache and to a remote.
#pragma once

#include <stepbind/runtime/engine/history/sharing.hpp>
#include <stepbind/runtime/engine/planning/planner.hpp>

namespace stepbind::detail {

/// Their outputs are stored, so a failure is only reported.
inline void share_runs(std::span<const past_run> runs, resolver& wires,
                       const plan_settings& settings) {
    const pipeline_description& pipeline = wires.pipeline;
    try {
        for (const past_run& run : runs)
            if (!settings.cache.folder.empty())
                copy_run(run, history_in_cache(settings.cache.folder));
    } catch (const error& cause) {
        report(
            {pipeline.name, ": the run's record was not added to the cache: ", cause.what(), "\n"});
    }
    if (settings.remote == nullptr || runs.empty()) return;
    const auto send = [&](remote_store& remote) {
        name_list codes;
        for (const past_run& run : runs)
            std::ranges::copy(filing_codes(run.record), std::back_inserter(codes));
        remote.read_indexes(codes);
        upload push(remote, wires.values, wires.digests);
        for (const past_run& run : runs) {
            run_results results(run, wires.values, settings.cache.folder, nullptr, wires.digests);
            add_results(
                push, run, results,
                [&](std::size_t task) { return pipeline.steps[task].options.cached; },
                [](const task_record&, std::size_t) {});
            push.add(run);
        }
        push.send();
    };
    if (signal_flags.stop != 0 || !settings.remote->attempt("the upload failed", send))
        report({pipeline.name,
                ": warning: the remote lacks this run; to send it later, give the same --remote to "
                "`runs push ",
                runs.size() == 1 ? runs[0].id() : "ID", "`\n"});
}

} // namespace stepbind::detail
