// Where things are in a directory store, and which file a name stands for.
//
//     NAME.EXT                     a value
//     .stepbind/version            the format version, and the store's lock
//     .stepbind/names/NAME.txt     the name of the file that stepbind last gave that name
//     .stepbind/names/NAME.json    the note by which it recognises that file
//     .stepbind/names/NAME         what NAME.txt holds, as a symbolic link, from release 0.1.0
//     .stepbind/values/NAME.EXT    a value between tasks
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

    std::string own(std::string_view file_name) const {
        return concat({join(root, ".stepbind/"), file_name});
    }
    std::string staging() const { return own("staging"); }
    std::string commit_file() const { return own("commit.json"); }
    std::string folder_of(std::string_view name) const {
        return contains(name, '/') ? own(join("values", parent_of(name))) : root;
    }

    /// The file that stepbind last gave `name`; empty if it knows of none.
    std::string last_file_of(const std::string& name) const {
        if (contains(name, '/')) return {};
        const descriptor file = try_open(name_file(name), O_RDONLY | O_NONBLOCK);
        if (!file && !is_absence(errno)) fail_to("open", name_file(name));
        return std::string(
            file_name_of(file ? read_to_end(file.get(), name) : link_target(own("names/" + name))));
    }

    std::string note_of(std::string_view name) const {
        return own(concat({"names/", name, ".json"}));
    }

    /// Whether stepbind saved the file at `path` from a typed value. Releases before 0.3.0 left no
    /// note, and only the name shows that it is theirs.
    bool holds_own_value(const std::string& name, const std::string& path) const {
        if (!exists(note_of(name))) return last_file_of(name) == file_name_of(path);
        const file_note note = file_note::read(note_of(name));
        return note.is_for_typed_value() && note.vouches_for(path);
    }

    /// The names in the store's own folder, if listing them is quicker than asking for each format.
    std::vector<std::string> short_listing() const {
        const std::optional<file_status> status = status_of(root);
        const bool is_quick =
            status && status->st_size <= 4096 && ::access(root.c_str(), R_OK) == 0;
        return is_quick ? list_folder(root) : std::vector<std::string>();
    }

    /// The names of the files and folders that have `name`'s stem. More than one is a conflict.
    /// `listing` is empty, or from `short_listing`.
    std::vector<std::string> files_of(const std::string& name,
                                      std::span<const std::string> listing = {}) const {
        const std::string folder = folder_of(name);
        const std::string_view stem = file_name_of(name);
        const auto is_there = [&](const std::string& file_name) {
            return listing.empty() ? exists(join(folder, file_name))
                                   : std::binary_search(listing.begin(), listing.end(), file_name);
        };
        std::vector<std::string> files;
        const std::string recorded = last_file_of(name);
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
        for (std::string& file_name : list_folder(folder))
            if (stem_of(file_name) == stem ||
                (contains(name, '/') && short_stem_of(file_name) == stem))
                files.push_back(std::move(file_name));
        return files;
    }

    /// A file such as `NAME.nii.gz` whose entry in `names` was lost. It may as well be a user's
    /// archive, so it is loaded only if nothing else has the name, and saving the name leaves it
    /// alone.
    std::vector<std::string> unlisted_files_of(const std::string& name) const {
        std::vector<std::string> files = list_folder(folder_of(name));
        std::erase_if(files, [&](const std::string& file_name) {
            return short_stem_of(file_name) != file_name_of(name);
        });
        return files;
    }

    /// As `store_backend` has it.
    std::vector<std::string> files_in_the_way(const std::string& name, bool any_extension,
                                              std::span<const std::string> listing = {}) const {
        std::vector<std::string> files =
            any_extension ? unlisted_files_of(name) : files_of(name, listing);
        for (std::string& file : files) file = join(folder_of(name), file);
        return files;
    }

    /// The name that a file in the store's folder is listed under.
    std::string name_of_file(const std::string& file) const {
        const std::string stem(short_stem_of(file));
        return stem != stem_of(file) && last_file_of(stem) == file ? stem
                                                                   : std::string(stem_of(file));
    }

    /// This is only a shortcut, so failing to keep it fails nothing. It is a plain file,
    /// which every file system has and every archive keeps.
    void remember_file(const std::string& name, const std::string& file) const try {
        if (contains(name, '/') || (last_file_of(name) == file && exists(name_file(name)))) return;
        forget_file(name);
        make_folders(own("names"));
        write_file(name_file(name), file);
    } catch (const error&) {
        return;
    }

    void forget_name(const std::string& name) const {
        if (contains(name, '/')) return;
        forget_file(name);
        remove_tree(note_of(name));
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
    std::string name_file(const std::string& name) const {
        return own(concat({"names/", name, ".txt"}));
    }

    void forget_file(const std::string& name) const {
        remove_tree(name_file(name));
        remove_tree(
            own("names/" + name)); // A copy of the store may have made a folder of the link.
    }
};

} // namespace stepbind::detail
