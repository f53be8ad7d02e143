// How a directory store's values appear together.
//
// The values and a record of their keys are staged and synced. Renaming the record into place
// decides the commit. Whoever next holds the lock, the writer or anyone after a crash, then moves
// the values that are still staged and removes the record; doing that twice is harmless.
// A commit that is the rename of one file needs no record.
#pragma once

#include <stepbind/runtime/formats/json/structs.hpp>
#include <stepbind/runtime/store/directory_layout.hpp>
#include <stepbind/runtime/store/staging.hpp>

namespace stepbind::detail {

struct commit_record {
    std::string workspace;
    document values{document::form::object}; ///< Each key's staged file.

    std::string staged_path(const directory_layout& layout, const std::string& file) const {
        return concat({layout.staging(), "/", workspace, "/", file});
    }

    /// The name that a staged file takes: the key's stem, and its own extensions.
    static std::string final_name(std::string_view key, std::string_view staged) {
        return concat(
            {file_name_of(key), staged.substr(std::min(staged.find('.'), staged.size()))});
    }

    static commit_record read(const std::string& path) {
        const auto check_file_name = [](const std::string& name) {
            if (!is_valid_key(name) || contains(name, '/'))
                fail({cite(name), " is not a file's name"});
        };
        try {
            auto record =
                parse_json_as<commit_record>(read_to_end(open_file(path, O_RDONLY).get(), path));
            check_file_name(record.workspace);
            for (const document& entry : record.values.items()) {
                check_key(entry.key());
                check_file_name(entry.text());
            }
            return record;
        } catch (...) {
            rethrow_at({"the record of an unfinished commit, ", printable(path)});
        }
    }
};

/// Takes a superseded value away. A folder is only set aside, since someone may be reading it.
inline void retire(const directory_layout& layout, const std::string& path) {
    if (is_folder(path))
        rename_path(path, concat({layout.staging(), "/", unique_name(), retired_suffix}));
    else
        remove_file(path);
}

/// Moves a user's file out of an output's way. Two files cannot share a name, and stepbind must not
/// delete what it did not write.
inline void displace(const directory_layout& layout, const std::string& file, bool durable) {
    const std::string folder = layout.own("displaced/" + unique_name());
    make_folders(folder, durable);
    rename_path(join(layout.root, file), join(folder, file));
    if (durable) sync(folder);
    report({printable(file), " has the name of an output, and was moved to ", printable(folder),
            "\n"});
}

/// Takes away a file that has `key`'s stem.
inline void clear_away(const directory_layout& layout, const std::string& key,
                       const std::string& file, bool durable) {
    if (layout.is_earlier_value(key, file))
        retire(layout, join(layout.folder_of(key), file));
    else
        displace(layout, file, durable);
}

/// The files with `key`'s stem that must go before `staged` can be renamed to `name`. An old file
/// of the same name is not among them, because the rename replaces it atomically.
inline std::vector<std::string> files_in_the_way(const directory_layout& layout,
                                                 const std::string& key, const std::string& staged,
                                                 const std::string& name) {
    std::vector<std::string> files;
    for (std::string& old : layout.files_of(key))
        if (old != name || is_folder(staged) || is_folder(join(layout.folder_of(key), old)))
            files.push_back(std::move(old));
    return files;
}

/// Completes a decided commit. The caller holds the store's lock exclusively.
inline void complete_commit(const directory_layout& layout, const commit_record& record,
                            bool durable) {
    std::vector<std::string> folders;
    for (const document& entry : record.values.items()) {
        const std::string& key = entry.key();
        const std::string& file = entry.text();
        const std::string folder = layout.folder_of(key);
        const std::string staged = record.staged_path(layout, file);
        const std::string name = commit_record::final_name(key, file);
        if (exists(staged)) {
            if (contains(key, '/'))
                make_folders(folder, durable); // It may have been removed since.
            for (const std::string& old : files_in_the_way(layout, key, staged, name))
                clear_away(layout, key, old, durable);
            rename_path(staged, join(folder, name));
        }
        layout.record_name(key, name);
        folders.push_back(folder);
    }
    if (durable)
        for (const std::string& folder : sorted_set(std::move(folders))) sync(folder);
    remove_file(layout.commit_record());
}

/// Takes the store's lock exclusively, creating the store if need be, and finishes any commit that
/// was interrupted.
inline descriptor lock_for_writing(const directory_layout& layout, bool durable) {
    const std::string path = layout.own("version");
    descriptor version = open_file(path, O_RDWR | O_CREAT);
    lock(version, LOCK_EX, path);
    if (!layout.check_version(version)) {
        write_all(version.get(), directory_layout::version, path);
        if (retrying([&] {
                return ::ftruncate(version.get(), std::ssize(directory_layout::version));
            }) != 0)
            fail_to("write", path);
        if (durable) sync(version, path);
    }
    if (exists(layout.commit_record())) {
        sync(layout.own("")); // Its writer may have died before the record was on disk.
        const commit_record record = commit_record::read(layout.commit_record());
        try {
            complete_commit(layout, record, true);
        } catch (const error& cause) {
            restate(cause.code(),
                    {"an earlier commit cannot be finished: ", cause.what(),
                     ". Mend that, or copy the whole store to a file system that allows it"});
        }
    }
    return version;
}

class directory_transaction final : public file_staging {
public:
    directory_transaction(directory_layout layout, bool durable)
        : file_staging(layout.staging(), durable, true), layout_(std::move(layout)) {
        record_.workspace = file_name_of(folder().path());
    }

    std::string assign(const std::string& key, const staged_value& value) override {
        check_key(key);
        record_.values.add(key, value.file);
        return join(layout_.folder_of(key), commit_record::final_name(key, value.file));
    }

    void prepare() override {
        std::vector<std::string> staged;
        for (const document& entry : record_.values.items()) {
            const std::string& key = entry.key();
            const std::string& file = entry.text();
            if (contains(key, '/')) make_folders(layout_.folder_of(key), durable());
            staged.push_back(path_of(file));
        }
        if (!is_single())
            stage_record(std::move(staged));
        else if (durable())
            sync_trees(staged);
    }

    void commit() override {
        const descriptor held = lock_for_writing(layout_, durable());
        if (!is_single()) {
            commit_by_record();
        } else if (!try_commit_by_rename()) {
            stage_record({});
            commit_by_record();
        }
        sweep(layout_.staging(), folder().path());
    }

private:
    bool is_single() const { return record_.values.items().size() == 1; }
    std::string staged_record() const { return path_of("commit.json"); }

    /// Writes the record, and syncs it together with the values that are `unsynced`.
    void stage_record(std::vector<std::string> unsynced) const {
        write_file(staged_record(), json_of(record_));
        if (!durable()) return;
        unsynced.push_back(staged_record());
        sync_trees(unsynced);
        sync(folder().path());
        sync(layout_.staging());
    }

    /// Checks before the commit is decided, since a refused rename cannot be undone afterwards.
    void require_possible_moves() const {
        const auto moves_a_folder = [&](const document& entry) {
            if (is_folder(path_of(entry.text()))) return true;
            for (const std::string& old : layout_.files_of(entry.key()))
                if (is_folder(join(layout_.folder_of(entry.key()), old))) return true;
            return false;
        };
        const std::vector<document>& entries = record_.values.items();
        if (std::any_of(entries.begin(), entries.end(), moves_a_folder) && !can_rename_folders())
            fail({"the file system of ", printable(layout_.root),
                  " cannot rename folders, so nothing was changed; keep the store elsewhere, and "
                  "write here with --out and --overwrite"});
    }

    void commit_by_record() {
        require_possible_moves();
        rename_path(staged_record(), layout_.commit_record());
        folder().keep(true);
        try {
            if (durable()) sync(layout_.own(""));
            complete_commit(layout_, record_, durable());
        } catch (...) {
            restate(exit_code::failed, {current_error().what(),
                                        "; the next use of the store will finish this commit"});
        }
        folder().keep(false);
    }

    bool try_commit_by_rename() const {
        const std::string& key = record_.values.items().front().key();
        const std::string& file = record_.values.items().front().text();
        const std::string staged = path_of(file);
        const std::string name = commit_record::final_name(key, file);
        // A file with two extensions is found by its recorded name, which one rename cannot set
        // too.
        if (is_folder(staged) || !inner_format_of(name).empty() ||
            !inner_format_of(layout_.recorded_file(key)).empty() ||
            !files_in_the_way(layout_, key, staged, name).empty())
            return false;
        // The removal of the last commit's record must be on disk. Otherwise a power cut could
        // bring it back, and recovery would overwrite this value.
        if (durable()) sync(layout_.own(""));
        rename_path(staged, join(layout_.folder_of(key), name));
        layout_.record_name(key, name);
        if (durable()) sync(layout_.folder_of(key));
        return true;
    }

    directory_layout layout_;
    commit_record record_;
};

} // namespace stepbind::detail
