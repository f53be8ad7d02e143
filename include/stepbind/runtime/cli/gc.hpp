// `gc`: removing abandoned checkpoints and displaced files.
#pragma once

#include <stepbind/runtime/checkpoints/abandoned.hpp>
#include <stepbind/runtime/cli/program.hpp>

namespace stepbind::detail {

inline constexpr option gc_options[] = {
    store_option, {"displaced"}, {"older-than", "AGE"}, {"dry-run"}};

/// In seconds.
inline std::optional<double> age_option(const arguments& given) try {
    if (!given.has("older-than")) return {};
    const auto millis = count_of(time_parser(given.value("older-than")).duration(), 1, 1000);
    if (millis < 0) fail({"it cannot be negative"});
    return static_cast<double>(millis) / 1000;
} catch (...) {
    rethrow_at(exit_code::usage, {"--older-than"});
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

/// Returns what to print.
inline std::string collect_checkpoints(const store_backend& values, const arguments& given,
                                       function_ref<bool(const std::string& path)> is_outdated) {
    const name_list places = abandoned_checkpoints(
        values, age_option(given).value_or(usual_checkpoint_age), is_outdated);
    for (const std::string& place : given.has("dry-run") ? name_list() : places)
        remove_checkpoints(place);
    return places.empty()
               ? ""
               : concat({given.has("dry-run") ? "would remove " : "removed ", places.size(),
                         " abandoned checkpoint", places.size() == 1 ? "\n" : "s\n"});
}

inline void gc_command(const program& self, word_list rest) {
    arguments given(rest, gc_options);
    given.expect_end();
    const std::shared_ptr<const store_backend> values = self.open_store(given);
    try {
        print(collect_checkpoints(*values, given, [](const std::string&) { return false; }));
        print(collect_displaced(*values, given));
    } catch (...) {
        rethrow_at(exit_code::not_stored, {"gc"});
    }
}

inline std::string gc_usage() {
    return "gc [--store DIR] [--displaced] [--older-than 30d] [--dry-run]";
}

inline choices gc_choices(const program&, word_list) { return choices_of(gc_options); }

} // namespace stepbind::detail
