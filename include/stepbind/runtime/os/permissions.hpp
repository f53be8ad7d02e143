// The permissions of a file that replaces another, or is a copy of one.
#pragma once

#include <stepbind/runtime/os/trees.hpp>

namespace stepbind::detail {

/// How a new file or folder takes over from an old one. `usual` is the mode that a new file gets
/// here by default.
struct permission_rules {
    mode_t usual = 0666;
    /// Whether an executable file stays so. In a store it does not, as that is part of the value.
    bool keeps_execute = false;

    mode_t mode_for(const file_status& fresh, const file_status& old) const {
        // A copy of a private file stays private, whatever it replaces.
        const mode_t withheld = usual & ~fresh.st_mode;
        const mode_t access = (old.st_mode & 0666 & ~withheld) | S_IRUSR;
        const mode_t readers = (access & 0444) >> 2;
        const mode_t had = old.st_mode & 0111 & ~((withheld & 0444) >> 2);
        if (S_ISDIR(fresh.st_mode))
            return access | (S_ISDIR(old.st_mode) ? had : readers) | S_IRWXU |
                   (fresh.st_mode & S_ISGID);
        const bool was_executable = S_ISREG(old.st_mode) && had != 0;
        if ((fresh.st_mode & 0111) != 0) return access | (was_executable ? had : readers);
        return access | (was_executable && keeps_execute ? had : 0);
    }
};

/// Gives `fresh`, and each file in it, the group and the permissions of its counterpart at `old`.
inline void inherit_permissions(const std::string& fresh, const std::string& old,
                                const permission_rules& rules) {
    if (!exists(old)) return; // Which saves walking a new folder.
    walk_entries(fresh, [&](const std::string& below, const file_status& status) {
        const std::optional<file_status> before = status_of(old + below, AT_SYMLINK_NOFOLLOW);
        if (!before || !is_file_or_folder(*before) || !is_file_or_folder(status)) return;
        const std::string path = fresh + below;
        mode_t mode = rules.mode_for(status, *before);
        const std::string listed = read_attribute(old + below, access_list);
        // What the old group or an access list was allowed must not go to another group.
        if ((before->st_gid != status.st_gid &&
             ::chown(path.c_str(), static_cast<uid_t>(-1), before->st_gid) != 0) ||
            (!listed.empty() && !try_write_attribute(path, access_list, listed)))
            mode = group_as_others(mode);
        if (mode != (status.st_mode & 07777) || !listed.empty()) change_mode(path, mode);
    });
}

/// Takes from `copy`, and from each file in it, what `source` does not allow the group and others.
inline void restrict_permissions(const std::string& copy, const std::string& source) {
    walk_tree(copy, [&](const std::string& below, const file_status& status) {
        const std::optional<file_status> original = status_of(source + below);
        if (original && (status.st_mode & ~original->st_mode & 044) != 0)
            change_mode(copy + below, status.st_mode & (original->st_mode | 07700) & 07777);
    });
}

} // namespace stepbind::detail
