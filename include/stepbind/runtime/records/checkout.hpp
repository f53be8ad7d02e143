// The commit of the checkout that this program lies in, or that its wheel was built from.
#pragma once

#include <stepbind/runtime/external/finding.hpp>
#include <stepbind/runtime/os/capture.hpp>

namespace stepbind::detail {

/// Ends the commit of a checkout whose tracked files had changes.
inline constexpr std::string_view dirty_suffix = "-dirty";

/// Empty if the program is in no checkout, or git is not there to say.
inline std::string ask_git_for_commit() try {
    // A wheel may be installed inside any checkout, which is not where its code came from.
    if (!packaged_folder().empty()) return read_file(join(packaged_folder(), "commit"));
    const std::string git = find_program("git");
    if (git.empty() || own_folder().empty()) return {};
    // In a hook, git's own variables name the repository that runs the hook.
    const captured_run answer = capture(
        {git,
         {"git", "--no-optional-locks", "-C", own_folder(), "status", "--porcelain=v2", "--branch",
          "--no-ahead-behind", "--untracked-files=no"},
         {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"}},
        std::chrono::seconds(30));
    constexpr std::string_view heading = "# branch.oid ";
    std::string_view commit;
    bool has_changes = false;
    for (std::string_view rest = answer.output; !rest.empty();) {
        const std::string_view line = take_until(rest, '\n');
        if (line.starts_with(heading)) commit = line.substr(heading.size());
        has_changes = has_changes || !line.starts_with('#');
    }
    if (answer.status != 0 || commit.empty() || commit == "(initial)") return {};
    return concat({commit, has_changes ? dirty_suffix : ""});
} catch (const error&) {
    return {};
}

/// Asks git at most once, and only when a task is about to run.
class checkout {
public:
    const std::string& commit() {
        return commit_ ? *commit_ : commit_.emplace(ask_git_for_commit());
    }

private:
    std::optional<std::string> commit_;
};

/// As people cite one.
inline std::string short_commit(std::string_view commit) {
    return concat({commit.substr(0, 12), commit.ends_with(dirty_suffix) ? dirty_suffix : ""});
}

} // namespace stepbind::detail
