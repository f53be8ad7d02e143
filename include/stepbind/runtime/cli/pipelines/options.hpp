// The options that every command about a pipeline's run reads alike.
#pragma once

#include <stepbind/runtime/cli/program.hpp>
#include <stepbind/runtime/engine/publishing/recording.hpp>
#include <stepbind/runtime/text/sizes.hpp>

namespace stepbind::detail {

inline std::optional<std::uint64_t> size_option(const arguments& given, std::string_view name) {
    if (!given.has(name)) return {};
    const std::optional<std::uint64_t> size = parse_size(given.value(name));
    if (!size)
        bad_usage(
            {"--", name, " takes a size such as 500M or 10G, found ", cite(given.value(name))});
    return size;
}

inline cache_settings cache_settings_of(const arguments& given) {
    const std::string folder = given.value("cache");
    if (is_url(folder) || (folder.find(':') < folder.find('/') && !exists(folder)))
        bad_usage({"--cache takes a folder; to use a bucket or a server, give --remote"});
    if (given.has("cache") && (folder.empty() || !is_utf8(folder)))
        bad_usage({"--cache takes a folder, found ", cite(folder)});
    return {folder.empty() ? folder : absolute(folder),
            size_option(given, "cache-size").value_or(default_cache_size)};
}

inline plan_settings plan_settings_of(const program& self, const arguments& given,
                                      std::string_view pipeline, const store_backend& values) {
    refuse_force_with_resume(given);
    plan_settings settings{self.called_as,
                           !given.has("no-sync"),
                           given.has("force"),
                           given.has("dry-run") || given.has("check"),
                           cache_settings_of(given),
                           given.has("resume"),
                           &self};
    if (given.has("remote"))
        settings.remote =
            std::make_shared<run_remote>(given.value("remote"), values, settings.dry, pipeline);
    return settings;
}

/// The program's name, `run` and `words`, without the credentials that a remote may spell out.
inline name_list redacted_run_words(const program& self, const arguments& given,
                                    const name_list& words) {
    redactor hidden;
    hide_parameters_of_remote(given.value("remote"), hidden);
    name_list command{self.called_as, "run"};
    for (const std::string& word : words)
        command.push_back(given.has("remote") && word.ends_with(given.value("remote"))
                              ? hidden.hide(word)
                              : word);
    return command;
}

inline run_notes run_notes_of(const program& self, const arguments& given) {
    return {given.pairs("label"),
            redacted_run_words(self, given, given.without({"deliver", "parent"}))};
}

inline const entry_point& find_pipeline(const program& self, std::string_view name) {
    const entry_point& entry = self.find(name);
    if (entry.is_step) bad_usage({entry.name, " is a step; start it with `run`"});
    return entry;
}

} // namespace stepbind::detail
