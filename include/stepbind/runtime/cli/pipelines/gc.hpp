// `gc` in a program with pipelines, which also removes old run records and results.
#pragma once

#include <stepbind/runtime/cache/cleanup.hpp>
#include <stepbind/runtime/cli/gc.hpp>
#include <stepbind/runtime/cli/pipelines/options.hpp>

namespace stepbind::detail {

inline constexpr option gc_results_options[] = {
    store_option,       {"displaced"},        {"older-than", "AGE"}, {"dry-run"},
    {"keep-runs", "N"}, {"max-size", "SIZE"}, cache_option};

inline cleanup_rules cleanup_rules_of(const arguments& given) {
    cleanup_rules rules{.older_than = age_option(given),
                        .max_size = size_option(given, "max-size"),
                        .shared_history = given.has("cache")
                                              ? history_in_cache(cache_settings_of(given).folder)
                                              : ""};
    if (given.has("keep-runs") && !parse_all(given.value("keep-runs"), rules.keep_runs.emplace()))
        bad_usage({"--keep-runs takes a number from 0 up, found ", cite(given.value("keep-runs"))});
    return rules;
}

inline std::string collect_results(const store_backend& values, const arguments& given) {
    const cleanup_rules rules = cleanup_rules_of(given);
    const std::unique_ptr<result_store> cache =
        open_results(values, cache_settings_of(given).folder);
    const cleanup found(values, *cache, rules);
    if (!given.has("dry-run")) {
        found.carry_out();
        remove_tree(remote_store::mirror_in(values));
    }
    const std::string_view verb = given.has("dry-run") ? "would remove" : "removed";
    std::string text;
    for (const past_run& run : found.runs)
        append(text, {verb, " run ", run.id(), " of ", printable(run.record.pipeline, ""), "\n"});
    std::uint64_t size = 0;
    for (const stored_pack& pack : found.results().dropped) size += pack.size;
    return concat({text, verb, " ", found.result_count,
                   found.result_count == 1 ? " result (" : " results (", spell_size(size),
                   "), leaving ", spell_size(found.results().kept_size), " in the cache\n"});
}

/// Whether a checkpoint's task has since been planned without its job, or has the job's result.
inline bool is_outdated_checkpoint(const store_backend& values, const std::string& path) try {
    const checkpoint_record record = read_checkpoint_record(path);
    return !record.task.empty() &&
           std::ranges::none_of(
               read_latest(values, record.task).list.jobs,
               [&](const listed_job& one) { return one.key.view() == record.key && !one.result; });
} catch (const error&) {
    return false;
}

inline void gc_results_command(const program& self, word_list rest) {
    arguments given(rest, gc_results_options);
    given.expect_end();
    const std::shared_ptr<const store_backend> values = self.open_store(given);
    try {
        print(collect_results(*values, given));
        print(collect_checkpoints(*values, given, [&](const std::string& path) {
            return is_outdated_checkpoint(*values, path);
        }));
        print(collect_displaced(*values, given));
    } catch (...) {
        rethrow_at(exit_code::not_stored, {"gc"});
    }
}

inline std::string gc_results_usage() {
    return "gc [--store DIR] [--cache DIR] [--keep-runs N] [--max-size 10G] [--displaced] "
           "[--older-than 30d] [--dry-run]";
}

inline choices gc_results_choices(const program&, word_list) {
    return choices_of(gc_results_options);
}

} // namespace stepbind::detail
