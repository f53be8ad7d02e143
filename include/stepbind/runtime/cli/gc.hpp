// `gc`: removing old run records, cached results and displaced files.
#pragma once

#include <stepbind/runtime/cache/cleanup.hpp>
#include <stepbind/runtime/cli/pipelines/options.hpp>

namespace stepbind::detail {

/// The first `step_gc_option_count` are for a program without pipelines too.
inline constexpr option gc_options[] = {store_option, {"displaced"},      {"older-than", "AGE"},
                                        {"dry-run"},  {"keep-runs", "N"}, {"max-size", "SIZE"},
                                        cache_option};
inline constexpr std::size_t step_gc_option_count = 4;

/// In seconds.
inline std::optional<double> age_option(const arguments& given) try {
    if (!given.has("older-than")) return {};
    const auto millis = count_of(time_parser(given.value("older-than")).duration(), 1, 1000);
    if (millis < 0) fail({"it cannot be negative"});
    return static_cast<double>(millis) / 1000;
} catch (...) {
    rethrow_at(exit_code::usage, {"--older-than"});
}

template <class = on_demand>
cleanup_rules cleanup_rules_of(const arguments& given) {
    cleanup_rules rules{.older_than = age_option(given),
                        .max_size = size_option(given, "max-size"),
                        .is_shared = given.has("cache")};
    if (given.has("keep-runs") && !parse_all(given.value("keep-runs"), rules.keep_runs.emplace()))
        bad_usage({"--keep-runs takes a number from 0 up, found ", cite(given.value("keep-runs"))});
    return rules;
}

/// These are users' files, so they go only with `--displaced`. Returns what to print.
inline std::string collect_displaced(const store_backend& values, const arguments& given) {
    const std::string root = displaced_folder(values.existing_work_folder());
    const std::optional<double> age = age_option(given);
    std::string text;
    std::size_t kept = 0;
    for (const std::string& name : list_folder(root)) {
        std::int64_t since = 0; // A folder's name starts with when it was made.
        parse_all(name.substr(0, name.find_first_not_of("0123456789")), since);
        const bool goes =
            given.has("displaced") && (!age || std::difftime(std::time(nullptr), since) >= *age);
        for (const std::string& file : list_folder(join(root, name))) {
            if (goes)
                append(text, {given.has("dry-run") ? "would remove " : "removed ",
                              printable(join(join(root, name), file), ""), "\n"});
            kept += goes ? 0 : 1;
        }
        if (goes && !given.has("dry-run")) remove_whole(join(root, name));
    }
    if (kept > 0)
        append(text, {"kept ", kept, " of your files in ", printable(root, ""),
                      given.has("displaced") ? "" : "; --displaced removes them", "\n"});
    return text;
}

template <class = on_demand>
std::string collect_results(const store_backend& values, const arguments& given) {
    const cleanup_rules rules = cleanup_rules_of(given);
    const std::unique_ptr<result_cache> cache =
        open_cache(values, {cache_settings_of(given).folder, UINT64_MAX});
    const garbage found = find_garbage(values, *cache, rules);
    if (!given.has("dry-run")) remove_garbage(found, *cache);
    const std::string_view verb = given.has("dry-run") ? "would remove" : "removed";
    std::string text;
    for (const past_run& run : found.runs)
        append(text, {verb, " run ", run.id(), " of ", printable(run.record.pipeline, ""), "\n"});
    std::uint64_t size = 0;
    for (const cache_entry& entry : found.results) size += entry.size;
    return concat({text, verb, " ", found.results.size(),
                   found.results.size() == 1 ? " result (" : " results (", spell_size(size),
                   "), leaving ", spell_size(found.kept_size), " in the cache\n"});
}

template <bool HasPipelines>
void gc_command(const program& self, word_list rest) {
    arguments given(rest,
                    {gc_options, HasPipelines ? std::size(gc_options) : step_gc_option_count});
    given.expect_end();
    const std::shared_ptr<const store_backend> values = self.open_store(given);
    try {
        if constexpr (HasPipelines) print(collect_results(*values, given));
        print(collect_displaced(*values, given));
    } catch (...) {
        rethrow_at(exit_code::not_stored, {"gc"});
    }
}

template <bool HasPipelines>
std::string gc_usage() {
    return concat({"gc [--store DIR] ",
                   HasPipelines ? "[--cache DIR] [--keep-runs N] [--max-size 10G] " : "",
                   "[--displaced] [--older-than 30d] [--dry-run]"});
}

} // namespace stepbind::detail
