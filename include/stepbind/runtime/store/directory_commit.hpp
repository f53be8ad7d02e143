// How a directory store's values appear together.
//
// The values and a list of their names are staged and synced. Renaming that list into place
// decides the commit. Whoever next holds the lock, the writer or anyone after a crash, then moves
// the values that are still staged and removes the list; doing that twice is harmless.
#pragma once

#include <stepbind/runtime/formats/json/structs.hpp>
#include <stepbind/runtime/store/directory_layout.hpp>

namespace stepbind::detail {

struct pending_commit {
    std::string workspace;
    document values{document::form::object}; ///< Each name's staged file, or null to remove it.

    std::string staged_path(const directory_layout& layout, const std::string& file) const {
        return concat({layout.staging(), "/", workspace, "/", file});
    }

    /// The name that a staged file takes: the name's stem, and its own extensions.
    static std::string final_name(std::string_view name, std::string_view staged) {
        return concat(
            {file_name_of(name), staged.substr(std::min(staged.find('.'), staged.size()))});
    }

    static pending_commit read(const std::string& path) {
        const auto check_file_name = [](const std::string& file_name) {
            if (!is_store_name(file_name) || contains(file_name, '/'))
                fail({cite(file_name), " is not a file's name"});
        };
        try {
            auto pending = parse_json_as<pending_commit>(read_file(path));
            check_file_name(pending.workspace);
            for (const document& entry : pending.values.items()) {
                check_store_name(entry.key());
                if (entry) check_file_name(entry.text());
            }
            return pending;
        } catch (...) {
            rethrow_at({"the list of an unfinished commit, ", printable(path)});
        }
    }
};

/// What a commit does to one name.
struct value_change {
    std::string name;
    std::string staged{}; ///< Empty to remove the value.
    std::string target{};
    std::vector<std::string> old_files{}; ///< Where files of that name are, or may be.
    file_note note{}; ///< The name's, which is the new one unless it is removed.

    /// Whether the file at `path` may be destroyed. Only stepbind writes between tasks.
    bool may_destroy(const std::string& path) const {
        return contains(name, '/') ||
               (staged.empty() ? note.vouches_for(path) : note.vouches_for_replaced(path));
    }

    void read_note(const directory_layout& layout) {
        if (!contains(name, '/')) note = file_note::read(layout.note_of(name));
    }
};

inline std::vector<value_change> changes_in(const directory_layout& layout,
                                            const pending_commit& pending) {
    const std::vector<document>& entries = pending.values.items();
    const auto is_named = [](const document& entry) { return !contains(entry.key(), '/'); };
    const std::vector<std::string> listing = std::any_of(entries.begin(), entries.end(), is_named)
                                                 ? layout.short_listing()
                                                 : std::vector<std::string>();
    std::vector<value_change> changes;
    for (const document& entry : entries) {
        value_change& change = changes.emplace_back(value_change{entry.key()});
        change.old_files = layout.files_in_the_way(change.name, !entry, listing);
        if (!entry) continue;
        change.staged = pending.staged_path(layout, entry.text());
        change.target = join(layout.folder_of(change.name),
                             pending_commit::final_name(change.name, entry.text()));
        // A file of an unknown format is not in the way of a recorded one, until it is the target.
        if (std::count(change.old_files.begin(), change.old_files.end(), change.target) == 0)
            change.old_files.push_back(change.target);
    }
    return changes;
}

/// Takes a file out of the way.
inline void clear_away(const directory_layout& layout, const std::string& path, bool may_destroy,
                       bool durable) {
    if (!may_destroy)
        displace(path, layout.own(""), durable,
                 [&](const std::string& to) { rename_path(path, to); });
    else if (is_folder(path)) // It is only retired, since someone may be reading it.
        rename_path(path, concat({layout.staging(), "/", unique_name(), retired_suffix}));
    else
        remove_file(path);
}

/// Whether one rename may put the staged value over the file at `path`, and leave nothing to do.
inline bool renames_over(const value_change& change, const std::string& path) {
    const std::optional<file_status> old = status_of(path, AT_SYMLINK_NOFOLLOW);
    const std::optional<file_status> staged = status_of(change.staged);
    return path == change.target && old && !S_ISDIR(old->st_mode) &&
           !S_ISDIR(staged.value().st_mode) &&
           (is_same_file(staged, *old) || change.may_destroy(path));
}

inline void apply_change(const directory_layout& layout, const value_change& change, bool durable) {
    const bool removes = change.staged.empty();
    if (removes || exists(change.staged)) {
        // The folder of a value between tasks may have been removed since.
        if (!removes && contains(change.name, '/')) make_folders(parent_of(change.target), durable);
        for (const std::string& old : change.old_files)
            if ((removes || !renames_over(change, old)) && exists(old))
                clear_away(layout, old, change.may_destroy(old), durable);
        if (!removes) rename_path(change.staged, change.target);
    }
    if (removes)
        layout.forget_name(change.name);
    else
        layout.remember_file(change.name, std::string(file_name_of(change.target)));
}

/// Completes a decided commit. The caller holds the store's lock exclusively.
inline void complete_commit(const directory_layout& layout, std::span<const value_change> changes,
                            bool durable) {
    std::vector<std::string> folders;
    for (const value_change& change : changes) {
        apply_change(layout, change, durable);
        folders.push_back(layout.folder_of(change.name));
    }
    if (durable)
        for (const std::string& folder : sorted_set(std::move(folders))) sync(folder);
    remove_file(layout.commit_file());
}

/// Takes the store's lock exclusively, creating the store if need be, and finishes any commit that
/// was interrupted.
inline descriptor lock_for_writing(const directory_layout& layout, bool durable) {
    const std::string path = layout.own("version");
    descriptor version = open_file(path, O_RDWR | O_CREAT);
    lock(version, LOCK_EX, path);
    if (!layout.check_version(version)) {
        overwrite_file(path, directory_layout::version);
        if (durable) sync(version, path);
    }
    if (exists(layout.commit_file())) {
        sync(layout.own("")); // Its writer may have died before the list was on disk.
        const pending_commit pending = pending_commit::read(layout.commit_file());
        try {
            std::vector<value_change> changes = changes_in(layout, pending);
            for (value_change& change : changes) change.read_note(layout);
            complete_commit(layout, changes, true);
        } catch (const error& cause) {
            restate(cause.code(),
                    {"an earlier commit cannot be finished: ", cause.what(),
                     ". Mend that, or copy the whole store to a file system that allows it"});
        }
    }
    return version;
}

} // namespace stepbind::detail
