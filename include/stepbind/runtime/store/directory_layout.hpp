// Where things are in a directory store, and which file a key stands for.
//
//     NAME.EXT                     a value
//     .stepbind/version            the format version, and the store's lock
//     .stepbind/names/NAME.txt     the name of the file that stepbind last gave that name
//     .stepbind/names/NAME.json    the note by which it recognises that file
//     .stepbind/names/NAME         the same as a symbolic link, which release 0.1.0 wrote
//     .stepbind/values/KEY.EXT     a value between tasks
//     .stepbind/staging/           workspaces, and replaced folders that are still being read
//     .stepbind/displaced/         users' files that were in the way of an output
//     .stepbind/paths/             notes about `--out` paths that cannot hold their own
//     .stepbind/commit.json        a commit that is decided and not yet complete
#pragma once

#include <stepbind/runtime/formats/table.hpp>
#include <stepbind/runtime/store/backend.hpp>
#include <stepbind/runtime/store/ownership.hpp>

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
        if (contains(key, '/')) return {};
        const descriptor name = try_open(name_file(key), O_RDONLY | O_NONBLOCK);
        if (!name && !is_absence(errno)) fail_to("open", name_file(key));
        return std::string(
            file_name_of(name ? read_to_end(name.get(), key) : link_target(own("names/" + key))));
    }

    std::string note_of(std::string_view key) const {
        return own(concat({"names/", key, ".json"}));
    }

    /// Whether stepbind saved the file at `path` from a typed value. Releases before 0.3.0 left no
    /// note, and only the name shows that it is theirs.
    bool holds_own_value(const std::string& key, const std::string& path) const {
        if (contains(key, '/')) return true;
        if (!exists(note_of(key))) return recorded_file(key) == file_name_of(path);
        const file_note note = file_note::read(note_of(key));
        return note.is_for_typed_value() && note.vouches_for(path);
    }

    /// The names in the store's own folder, if listing them is quicker than asking for each format.
    std::vector<std::string> short_listing() const {
        const bool is_small = status_of(root).value().st_size <= 4096;
        return is_small ? list_folder(root) : std::vector<std::string>();
    }

    /// The names of the files and folders that have `key`'s stem. More than one is a conflict.
    /// `listing` is empty, or from `short_listing`.
    std::vector<std::string> files_of(const std::string& key,
                                      std::span<const std::string> listing = {}) const {
        const std::string folder = folder_of(key);
        const std::string_view stem = file_name_of(key);
        const auto is_there = [&](const std::string& name) {
            return listing.empty() ? exists(join(folder, name))
                                   : std::binary_search(listing.begin(), listing.end(), name);
        };
        std::vector<std::string> files;
        const std::string recorded = recorded_file(key);
        if (short_stem_of(recorded) == stem && is_there(recorded)) {
            // Another program may have saved the name since, in a format of its own. Asking for the
            // known ones notices that without the cost of listing a large folder.
            files.push_back(recorded);
            for (const file_format& format : file_formats.entries)
                for (const std::string_view extension : format.outline.extensions)
                    if (std::string other = concat({stem, ".", extension});
                        other != recorded && is_there(other))
                        files.push_back(std::move(other));
            return files;
        }
        for (std::string& name : list_folder(folder))
            if (stem_of(name) == stem || (contains(key, '/') && short_stem_of(name) == stem))
                files.push_back(std::move(name));
        return files;
    }

    /// A file such as `KEY.nii.gz` whose record was lost. It may as well be a user's archive, so it
    /// is loaded only if nothing else has the name, and saving the name leaves it alone.
    std::vector<std::string> unrecorded_files_of(const std::string& key) const {
        std::vector<std::string> files = list_folder(folder_of(key));
        std::erase_if(files, [&](const std::string& name) {
            return short_stem_of(name) != file_name_of(key);
        });
        return files;
    }

    /// As `store_backend` has it.
    std::vector<std::string> files_in_the_way(const std::string& key, bool any_extension,
                                              std::span<const std::string> listing = {}) const {
        std::vector<std::string> files =
            any_extension ? unrecorded_files_of(key) : files_of(key, listing);
        for (std::string& file : files) file = join(folder_of(key), file);
        return files;
    }

    /// The name that a file in the store's folder is listed under.
    std::string key_of(const std::string& file) const {
        const std::string stem(short_stem_of(file));
        return stem != stem_of(file) && recorded_file(stem) == file ? stem
                                                                    : std::string(stem_of(file));
    }

    /// The record is only a shortcut, so failing to keep it fails nothing. It is a plain file,
    /// which every file system has and every archive keeps.
    void record_name(const std::string& key, const std::string& file) const try {
        if (contains(key, '/') || (recorded_file(key) == file && exists(name_file(key)))) return;
        forget_file(key);
        make_folders(own("names"));
        write_file(name_file(key), file);
    } catch (const error&) {
        return;
    }

    void forget_name(const std::string& key) const {
        if (contains(key, '/')) return;
        forget_file(key);
        remove_tree(note_of(key));
    }

    /// Refuses a store that a later stepbind wrote. Returns false if the file needs to be written:
    /// it is new, or holds a stray line, as 0.1.0 could leave when its standard streams were
    /// closed.
    bool check_version(const descriptor& file) const {
        char text[32];
        const std::string_view found(text, read_into(file.get(), text, sizeof text, 0, root));
        const std::string_view number = trim(found.substr(0, found.find('\n')));
        if (all_digits(number) && number != trim(version))
            fail({"the store ", printable(root), " has format version ", number,
                  ", and this program reads ", trim(version),
                  "; upgrade stepbind. If no later release has used the store, put ", trim(version),
                  " back in ", printable(own("version"))});
        return found == version;
    }

private:
    std::string name_file(const std::string& key) const {
        return own(concat({"names/", key, ".txt"}));
    }

    void forget_file(const std::string& key) const {
        remove_tree(name_file(key));
        remove_tree(own("names/" + key)); // A copy of the store may have made a folder of the link.
    }
};

} // namespace stepbind::detail
