// `gc`: removing old run records and cached results.
#pragma once

#include <stepbind/runtime/cache/cleanup.hpp>
#include <stepbind/runtime/cli/pipeline_options.hpp>

namespace stepbind::detail {

inline constexpr option gc_options[] = {store_option,         cache_option,
                                        {"keep-runs", "N"},   {"older-than", "AGE"},
                                        {"max-size", "SIZE"}, {"dry-run"}};

template <class = on_demand>
cleanup_rules cleanup_rules_of(const arguments& given) {
    cleanup_rules rules{.max_size = size_option(given, "max-size"),
                        .is_shared = given.has("cache")};
    if (given.has("keep-runs") && !parse_all(given.value("keep-runs"), rules.keep_runs.emplace()))
        bad_usage({"--keep-runs takes a number from 0 up, found ", cite(given.value("keep-runs"))});
    if (!given.has("older-than")) return rules;
    try {
        rules.older_than = static_cast<double>(count_of(
                               time_parser(given.value("older-than")).duration(), 1, 1000)) /
                           1000;
        if (*rules.older_than < 0) fail({"it cannot be negative"});
    } catch (...) {
        rethrow_at(exit_code::usage, {"--older-than"});
    }
    return rules;
}

template <class = on_demand>
void collect_garbage(const program& self, word_list rest) {
    arguments given(rest, gc_options);
    given.expect_end();
    const cleanup_rules rules = cleanup_rules_of(given);
    const std::shared_ptr<const store_backend> values = self.open_store(given);
    const std::unique_ptr<result_cache> cache =
        open_cache(*values, {cache_settings_of(given).folder, UINT64_MAX});
    garbage found;
    try {
        found = find_garbage(*values, *cache, rules);
        if (!given.has("dry-run")) remove_garbage(found, *cache);
    } catch (...) {
        rethrow_at(exit_code::not_stored, {"gc"});
    }
    const std::string_view verb = given.has("dry-run") ? "would remove" : "removed";
    std::string text;
    for (const past_run& run : found.runs)
        append(text, {verb, " run ", run.id(), " of ", printable(run.record.pipeline, ""), "\n"});
    std::uint64_t size = 0;
    for (const cache_entry& entry : found.results) size += entry.size;
    print(concat({text, verb, " ", found.results.size(),
                  found.results.size() == 1 ? " result (" : " results (", spell_size(size),
                  "), leaving ", spell_size(found.kept_size), " in the cache\n"}));
}

template <bool HasPipelines>
void gc_command(const program& self, [[maybe_unused]] word_list rest) {
    if constexpr (HasPipelines)
        collect_garbage(self, rest);
    else
        refuse_without_pipelines(self);
}

inline std::string gc_usage() {
    return "gc [--store DIR] [--cache DIR] [--keep-runs N] [--older-than 30d] [--max-size 10G] "
           "[--dry-run]";
}

} // namespace stepbind::detail
