// Where a path really leads.
#pragma once

#include <stepbind/runtime/os/trees.hpp>
#include <stepbind/runtime/text/number.hpp>

#include <filesystem>

namespace stepbind::detail {

/// The descriptor of this process that `path` names, such as 1 for /dev/stdout; -1 if none. Another
/// process would find something else there.
inline int own_descriptor(std::string_view path) {
    constexpr std::string_view streams[] = {"/dev/stdin", "/dev/stdout", "/dev/stderr"};
    for (int number = 0; number < 3; ++number)
        if (path == streams[number]) return number;
    int number = -1;
    return is_one_of(parent_of(path), {"/dev/fd", "/proc/self/fd"}) &&
                   parse_all(file_name_of(path), number)
               ? number
               : -1;
}

/// What writing to `path` would reach, even if that does not exist yet. It has no trailing slash.
inline std::string link_destination(std::string path) {
    constexpr int most_links = 40; // As in Linux.
    for (int links = 0; links < most_links; ++links) {
        while (path.size() > 1 && path.ends_with('/')) path.pop_back();
        const std::string target = own_descriptor(path) < 0 ? link_target(path) : "";
        if (target.empty()) return path;
        path = target.starts_with('/') || !contains(path, '/') ? target
                                                               : join(parent_of(path), target);
    }
    errno = ELOOP;
    fail_to("follow", path);
}

/// An absolute path without links or dots, as far as `path` exists. It has no trailing slash.
inline std::string real_path(const std::string& path) {
    std::error_code unresolved;
    std::string real = std::filesystem::weakly_canonical(absolute(path), unresolved);
    if (unresolved) real = absolute(path);
    while (real.size() > 1 && real.ends_with('/')) real.pop_back();
    return real;
}

/// For real paths: whether `path` is `folder`, or is in it.
inline bool is_within(std::string_view path, std::string_view folder) {
    return path == folder || path.starts_with(join(folder, ""));
}

inline bool paths_overlap(std::string_view a, std::string_view b) {
    return is_within(a, b) || is_within(b, a);
}

} // namespace stepbind::detail
