// Where things are in a directory store, and which file a key stands for.
//
//     NAME.EXT                     a value
//     .stepbind/version            the format version, and the store's lock
//     .stepbind/names/NAME         a symbolic link to the file that stepbind last gave that name
//     .stepbind/values/KEY.EXT     a value between tasks
//     .stepbind/staging/           workspaces, and replaced folders that are still being read
//     .stepbind/displaced/         files that had a value's stem, and may have been no value
//     .stepbind/commit.json        a commit that is decided and not yet complete
#pragma once

#include <stepbind/runtime/os/trees.hpp>
#include <stepbind/runtime/store/backend.hpp>

namespace stepbind::detail {

struct directory_layout {
    static constexpr std::string_view version = "1\n";

    std::string root;

    std::string own(std::string_view name) const {
        return concat({join(root, ".stepbind/"), name});
    }
    std::string staging() const { return own("staging"); }
    std::string commit_record() const { return own("commit.json"); }
    std::string folder_of(std::string_view key) const {
        return contains(key, '/') ? own(join("values", parent_of(key))) : root;
    }

    /// The file that stepbind last gave `key`; empty if it has no record of one.
    std::string recorded_file(const std::string& key) const {
        return contains(key, '/') ? std::string()
                                  : std::string(file_name_of(link_target(own("names/" + key))));
    }

    /// Whether a file with `key`'s stem is an earlier value, rather than perhaps someone's
    /// model.py.
    bool is_earlier_value(const std::string& key, const std::string& file) const {
        return contains(key, '/') || is_one_of(format_of(file), usual_formats) ||
               file == recorded_file(key);
    }

    /// The names of the files and folders that have `key`'s stem. More than one is a conflict.
    std::vector<std::string> files_of(const std::string& key) const {
        const std::string folder = folder_of(key);
        const std::string_view stem = file_name_of(key);
        std::vector<std::string> files;
        const std::string recorded = recorded_file(key);
        if (stem_of(recorded) == stem && exists(join(folder, recorded))) {
            // Another program may have saved the name since, in a format of its own. Asking for the
            // usual ones notices that without the cost of listing a large folder.
            files.push_back(recorded);
            for (const std::string_view format : usual_formats)
                if (std::string other = concat({stem, ".", format});
                    other != recorded && exists(join(folder, other)))
                    files.push_back(std::move(other));
            return files;
        }
        for (std::string& name : list_folder(folder))
            if (stem_of(name) == stem) files.push_back(std::move(name));
        return files;
    }

    /// The record is only a shortcut, so a file system without symbolic links does without it.
    void record_name(const std::string& key, const std::string& file) const {
        const std::string link = own("names/" + key);
        const std::string target = "../../" + file;
        if (contains(key, '/') || link_target(link) == target) return;
        make_folders(own("names"));
        remove_file(link);
        if (retrying([&] { return ::symlink(target.c_str(), link.c_str()); }) != 0 &&
            errno != EPERM && errno != ENOTSUP && errno != ENOSYS)
            fail_to("create", link);
    }

    void forget_name(const std::string& key) const {
        if (!contains(key, '/')) remove_file(own("names/" + key));
    }

    /// Refuses a store that a later stepbind wrote. Returns false for one that has no version yet.
    bool check_version(const descriptor& file) const {
        char text[32];
        const std::string_view found(text, read_into(file.get(), text, sizeof text, 0, root));
        if (!version.starts_with(found))
            fail({"the store ", printable(root), " has format version ", cite(trim(found)),
                  ", and this program reads ", trim(version), "; upgrade stepbind"});
        return found == version;
    }

private:
    static constexpr std::string_view usual_formats[] = {
        "json",    "jsonl", "csv",   "tsv",    "npy",    "dillpkl", "pkl", "pdpkl",
        "parquet", "arrow", "parts", "bundle", "joblib", "bst",     "pt"};
};

} // namespace stepbind::detail
