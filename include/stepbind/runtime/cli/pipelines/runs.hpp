// `runs ...`: the history of a store's runs.
#pragma once

#include <stepbind/runtime/cli/pipelines/history/report.hpp>
#include <stepbind/runtime/cli/pipelines/history/text.hpp>
#include <stepbind/runtime/cli/pipelines/options.hpp>
#include <stepbind/runtime/cli/run.hpp>
#include <stepbind/runtime/engine/history/restore.hpp>

namespace stepbind::detail {

inline constexpr option listing_options[] = {store_option, {"json"}};
inline constexpr option restore_options[] = {store_option, cache_option, no_sync_option};
inline constexpr option any_runs_options[] = {store_option, cache_option, no_sync_option, {"json"}};

/// The runs of the pipeline that the next word names, or of all.
inline std::vector<past_run> read_chosen_runs(const program& self, arguments& given) {
    const std::string pipeline = given.next_word();
    given.expect_end();
    const std::shared_ptr<const store_backend> values = self.open_store(given);
    // Another program's runs are shown too.
    if (!pipeline.empty() && !(is_valid_name(pipeline) && exists(runs_folder(*values, pipeline))))
        find_pipeline(self, pipeline);
    return read_runs(*values, pipeline);
}

inline void list_runs(const program& self, word_list rest) {
    arguments given(rest, listing_options);
    const std::vector<past_run> runs = read_chosen_runs(self, given);
    if (!given.has("json"))
        return runs.empty() ? report({"no runs are recorded\n"}) : print(list_as_text(runs));
    document list(document::form::list);
    for (const past_run& run : runs) list.push(run_as_json(run));
    print(to_json(list, 2) + '\n');
}

inline void show_run(const program& self, word_list rest) {
    arguments given(rest, listing_options);
    given.next_word();
    const std::string id = given.next_word();
    given.expect_end();
    const past_run run = find_run(*self.open_store(given), id);
    print(given.has("json") ? to_json(run_as_json(run), 2) + '\n' : run_as_text(run));
}

inline void diff_runs(const program& self, word_list rest) {
    arguments given(rest, {&store_option, 1});
    given.next_word();
    const std::string first = given.next_word();
    const std::string second = given.next_word();
    given.expect_end();
    const std::shared_ptr<const store_backend> values = self.open_store(given);
    print(differences_as_text(find_run(*values, first), find_run(*values, second)));
}

inline void report_runs(const program& self, word_list rest) {
    arguments given(rest, {&store_option, 1});
    given.next_word();
    print(report_as_html(read_chosen_runs(self, given)));
}

inline void restore_run(const program& self, word_list rest) {
    arguments given(rest, restore_options);
    given.next_word();
    const std::string id = given.next_word();
    given.expect_end();
    const std::shared_ptr<const store_backend> values = self.open_store(given);
    const past_run run = find_run(*values, id);
    cache_settings cache = cache_settings_of(given);
    if (!given.has("cache") && run.record.trace) cache.folder = run.record.trace->cache;
    try {
        const pipeline_description pipeline = find_pipeline(self, run.record.pipeline).graph();
        print_results(pipeline,
                      restoration(pipeline, run, *values, *open_results(*values, cache.folder))
                          .restore(!given.has("no-sync")));
    } catch (...) {
        rethrow_at({"run ", run.id()});
    }
}

inline void runs_command(const program& self, word_list rest) {
    // Options may come before the verb, as they may before a pipeline's name.
    const std::string verb = arguments(rest, any_runs_options).next_word();
    const auto execute = verb == "show"      ? show_run
                         : verb == "diff"    ? diff_runs
                         : verb == "restore" ? restore_run
                         : verb == "report"  ? report_runs
                                             : list_runs;
    execute(self, rest);
}

inline std::string runs_usage() {
    return "runs [--store DIR] [PIPELINE] [--json]\nruns show ID | diff ID ID | restore ID | "
           "report [PIPELINE]";
}

} // namespace stepbind::detail
