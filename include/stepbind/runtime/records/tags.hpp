// A tag is an empty file `tags/TAG@RUN` in a history. So nobody's tag ever replaces another's, even
// in a bucket, and one listing gives them all.
#pragma once

#include <stepbind/runtime/records/past_run.hpp>

#include <set>

namespace stepbind::detail {

struct run_tag {
    std::string name;
    std::string run; ///< The name of its record.

    auto operator<=>(const run_tag&) const = default;

    /// From its history.
    std::string path() const { return concat({"/tags/", name, "@", run}); }

    static std::optional<run_tag> parse(std::string_view file) {
        const std::string_view name = take_until(file, '@');
        if (!is_tag(name) || file.empty()) return {};
        return run_tag{std::string(name), std::string(file)};
    }

    static bool is_tag(std::string_view name) {
        const auto is_allowed = [](char c) { return is_alphanumeric(c) || contains("._-", c); };
        return !name.empty() && name.size() <= 100 && is_alphanumeric(name[0]) &&
               std::ranges::all_of(name, is_allowed);
    }
};

inline void check_tag(std::string_view name) {
    if (!run_tag::is_tag(name))
        fail(exit_code::usage,
             {cite(name), " cannot be a tag; use up to 100 letters, digits, dots, "
                          "_ and -, starting with a letter or a digit"});
    if (name.size() <= id_of_run("").size() &&
        name.find_first_not_of("0123456789abcdef") == name.npos)
        fail(exit_code::usage,
             {"the tag ", cite(name), " could be the start of a run's id; try v", name});
}

inline std::set<run_tag> read_tags(std::string_view history) {
    std::set<run_tag> tags;
    for (const std::string& file : list_folder(join(history, "tags")))
        if (std::optional<run_tag> tag = run_tag::parse(file)) tags.insert(std::move(*tag));
    return tags;
}

/// The names of their records.
inline std::set<std::string> tagged_runs(std::string_view history) {
    std::set<std::string> names;
    for (const run_tag& tag : read_tags(history)) names.insert(tag.run);
    return names;
}

/// Tagging and `gc` take turns, so that no run is removed while it is being tagged. There is no
/// lock where nothing may be written.
inline descriptor lock_tags(const std::string& history) {
    const std::string path = join(history, "tags.lock");
    descriptor file = try_open(path, O_RDWR | O_CREAT);
    if (file) retrying([&] { return ::flock(file.get(), LOCK_EX); });
    return file;
}

inline void write_tag(const std::string& history, const run_tag& tag) {
    const std::string path = history + tag.path();
    if (exists(path)) return;
    make_folders(parent_of(path), true);
    write_file(path, {});
    sync(parent_of(path));
}

} // namespace stepbind::detail
