// The options that every command about a pipeline's run reads alike.
#pragma once

#include <stepbind/runtime/cli/program.hpp>
#include <stepbind/runtime/engine/planning/reuse.hpp>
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
    if (given.has("cache") && (folder.empty() || is_url(folder) || !is_utf8(folder)))
        bad_usage({"--cache takes a folder, found ", cite(folder)});
    return {folder.empty() ? folder : absolute(folder),
            size_option(given, "cache-size").value_or(default_cache_size)};
}

inline plan_settings plan_settings_of(const program& self, const arguments& given) {
    refuse_force_with_resume(given);
    return {self.called_as,
            !given.has("no-sync"),
            given.has("force"),
            given.has("dry-run") || given.has("check"),
            cache_settings_of(given),
            given.has("resume"),
            &self};
}

inline const entry_point& find_pipeline(const program& self, std::string_view name) {
    const entry_point& entry = self.find(name);
    if (entry.is_step) bad_usage({entry.name, " is a step; start it with `run`"});
    return entry;
}

} // namespace stepbind::detail
