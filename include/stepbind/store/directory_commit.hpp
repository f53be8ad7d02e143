// How a directory store's values appear together.
//
// The values and a record of their keys are staged and synced. Renaming the record into place
// decides the commit. Whoever next holds the lock, the writer or anyone after a crash, then moves
// the values that are still staged and removes the record; doing that twice is harmless.
#pragma once

#include <stepbind/formats/json_reader.hpp>
#include <stepbind/formats/json_writer.hpp>
#include <stepbind/store/directory_layout.hpp>
#include <stepbind/store/staging.hpp>

namespace stepbind::detail {

struct commit_record {
    std::string workspace;
    document files{document::form::object}; ///< Each key's staged file.

    std::string staged_path(const directory_layout& layout, const document& file) const {
        return concat({layout.staging(), "/", workspace, "/", file.text()});
    }

    /// The name that a staged file takes: the key's stem, and its own extension.
    static std::string final_name(std::string_view key, std::string_view staged) {
        return concat({file_name_of(key), staged.substr(stem_of(staged).size())});
    }

    std::string text() const {
        return to_json(document::object({{"workspace", workspace}, {"values", files}}));
    }

    static commit_record read(const std::string& path) {
        try {
            const document record =
                parse_document(read_to_end(open_file(path, O_RDONLY).get(), path));
            const auto single_name = [](const std::string& name) {
                if (!is_valid_key(name) || contains(name, '/'))
                    fail({cite(name), " is not a file's name"});
                return name;
            };
            commit_record read{single_name(record["workspace"].text())};
            for (const document& value : record["values"].items()) {
                check_key(value.key());
                read.files.add(value.key(), single_name(value.text()));
            }
            return read;
        } catch (...) {
            rethrow_at({"the record of an unfinished commit, ", printable(path)});
        }
    }
};

/// Takes a superseded value away. A folder is only set aside, since someone may be reading it.
inline void retire(const directory_layout& layout, const std::string& path) {
    const std::optional<file_status> status = status_of(path, AT_SYMLINK_NOFOLLOW);
    if (!status) return;
    if (S_ISDIR(status->st_mode))
        rename_path(path, concat({layout.staging(), "/", unique_name(), retired_suffix}));
    else
        remove_file(path);
}

/// A name can have only one file, but one that stepbind does not know is not its to delete.
inline void displace(const directory_layout& layout, const std::string& file, bool durable) {
    const std::string folder = layout.own("displaced/" + unique_name());
    make_folders(folder, durable);
    rename_path(join(layout.root, file), join(folder, file));
    if (durable) sync(folder);
    report({printable(file), " has the name of an output, and was moved to ", printable(folder),
            "\n"});
}

/// Completes a decided commit. The caller holds the store's lock exclusively.
inline void complete_commit(const directory_layout& layout, const commit_record& record,
                            bool durable) {
    std::vector<std::string> folders;
    for (const document& file : record.files.items()) {
        const std::string& key = file.key();
        const std::string folder = layout.folder_of(key);
        const std::string staged = record.staged_path(layout, file);
        const std::string name = commit_record::final_name(key, file.text());
        folders.push_back(folder);
        if (const std::optional<file_status> status = status_of(staged)) {
            for (const std::string& old : layout.files_of(key)) {
                // A file renamed over a file leaves no moment at which other programs find neither.
                const std::optional<file_status> replaced =
                    status_of(join(folder, old), AT_SYMLINK_NOFOLLOW);
                if (old == name && !S_ISDIR(status->st_mode) &&
                    !(replaced && S_ISDIR(replaced->st_mode)))
                    continue;
                if (layout.is_earlier_value(key, old))
                    retire(layout, join(folder, old));
                else
                    displace(layout, old, durable);
            }
            rename_path(staged, join(folder, name));
        }
        layout.record_name(key, name);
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
        if (durable) sync(version, path);
    }
    if (exists(layout.commit_record())) {
        sync(layout.own("")); // Its writer may have died before the record was on disk.
        complete_commit(layout, commit_record::read(layout.commit_record()), true);
    }
    return version;
}

class directory_transaction final : public file_staging {
public:
    directory_transaction(directory_layout layout, bool durable)
        : file_staging(layout.staging(), durable, true), layout_(std::move(layout)) {
        record_.workspace = file_name_of(folder().path());
    }

    std::string assign(const std::string& key, const part& value) override {
        check_key(key);
        record_.files.add(key, value.file);
        return join(layout_.folder_of(key), commit_record::final_name(key, value.file));
    }

    void prepare() override {
        for (const document& file : record_.files.items())
            if (contains(file.key(), '/')) make_folders(layout_.folder_of(file.key()), durable());
        write_file(staged_record(), record_.text());
        if (!durable()) return;
        std::vector<std::string> staged{staged_record()};
        for (const document& file : record_.files.items()) staged.push_back(path_of(file.text()));
        sync_trees(staged);
        sync(folder().path());
        sync(layout_.staging());
    }

    void commit() override {
        const descriptor held = lock_for_writing(layout_, durable());
        rename_path(staged_record(), layout_.commit_record());
        folder().keep(true);
        try {
            if (durable()) sync(layout_.own(""));
            complete_commit(layout_, record_, durable());
        } catch (...) {
            fail({current_error().what(), "; the next use of the store will finish this commit"});
        }
        folder().keep(false);
        sweep(layout_.staging(), folder().path());
    }

private:
    std::string staged_record() const { return path_of("commit.json"); }

    directory_layout layout_;
    commit_record record_;
};

} // namespace stepbind::detail
