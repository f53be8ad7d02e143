// Whose file it is. stepbind may destroy a file or a folder only if `file_note::vouches_for` it.
// Anything else that is in the way is the user's, and is displaced or left alone.
#pragma once

#include <stepbind/runtime/formats/json/reader.hpp>
#include <stepbind/runtime/formats/json/writer.hpp>
#include <stepbind/runtime/formats/value_writer.hpp>
#include <stepbind/runtime/os/workspace.hpp>
#include <stepbind/runtime/store/fingerprint.hpp>

namespace stepbind::detail {

/// What stepbind knows of the file that it last saved at one place.
///
/// A note is written before its file moves there, so it also describes the previous file, which a
/// crash may leave. It is not synced: a note that is lost only has a file displaced.
class file_note {
public:
    file_note() = default;

    /// For a staged file or folder that will be called `name`.
    file_note(const std::string& staged, std::string_view name, const staged_value& value)
        : tree_(document::object({{"file", printable(name, "")},
                                  {"fingerprint", fingerprint_of(staged, true)},
                                  {"type", value.type},
                                  {"pipeline", value.publisher},
                                  {"results", value.results}})),
          staged_inode_(inode_of(staged)) {}

    /// A damaged note vouches for nothing.
    static file_note parse(std::string_view text) {
        file_note note;
        try {
            if (!text.empty()) note.tree_ = parse_document(text);
        } catch (const error&) {
            return {};
        }
        return note;
    }

    static file_note read(const std::string& path) {
        const descriptor file = try_open(path, O_RDONLY | O_NONBLOCK);
        if (!file && !is_absence(errno) && errno != EACCES) fail_to("open", path);
        return parse(file ? read_to_end(file.get(), path) : "");
    }

    std::string text() const { return to_json(tree_) + '\n'; }

    /// False for an `sb::file` or an `sb::directory`, whose content is someone else's.
    bool is_for_typed_value() const {
        const document* type = &tree_["type"];
        while ((*type)["element"]) type = &(*type)["element"];
        return *type && !is_one_of((*type)["kind"].text(), {"file", "directory", "codec", "any"});
    }

    /// The pipeline whose output is at `path`, unchanged; empty if there is none.
    std::string publisher_of(const std::string& path) const {
        const document& entry = entry_for(path);
        return !entry["pipeline"].text().empty() && describes(entry, path)
                   ? entry["pipeline"].text()
                   : "";
    }

    /// The digest of the results that were published at `path`, which may have been edited since.
    std::string results_at(const std::string& path) const {
        return entry_for(path)["results"].text();
    }

    /// Whether stepbind wrote what is at `path`, and nobody has changed it since.
    bool vouches_for(const std::string& path) const { return describes(entry_for(path), path); }

    /// The same during the commit that this note is for, when only the previous file can be ours.
    /// That needs no inode, so the commit can be finished in a copy of the store.
    bool vouches_for_replaced(const std::string& path) const {
        const document& previous = tree_["previous"];
        return previous["file"].text() == file_name_of(path) && describes(previous, path);
    }

    /// Replaces the note at `path`, which is about a file in `folder`, and takes over what that
    /// says of the file. A failure to write it is ignored.
    void write(const std::string& path, const std::string& folder) {
        const document previous = entry_in_use(path, folder);
        if (previous) tree_.add("previous", previous);
        // What is there now is not the new file, even if it has the same content.
        if (const std::string other = inode_of(join(folder, tree_["file"].text()));
            !other.empty() && other != staged_inode_)
            tree_.add("not_inode", other);
        try {
            if (!previous) make_folders(parent_of(path));
            overwrite_file(path, text());
        } catch (const error&) {
            return;
        }
    }

private:
    static bool describes(const document& entry, const std::string& path) try {
        return entry && entry["fingerprint"].text() == fingerprint_of(path);
    } catch (const error&) {
        if (errno != EACCES) throw;
        return false;
    }

    /// What the note at `path` says of the file that is in `folder` now; null if nothing.
    static document entry_in_use(const std::string& path, const std::string& folder) {
        const file_note last = read(path);
        for (const document* entry : {&last.tree_["previous"], &last.tree_})
            if (const std::string file = join(folder, (*entry)["file"].text());
                *entry && &last.entry_for(file) == entry)
                return document::object({{"file", (*entry)["file"]},
                                         {"fingerprint", (*entry)["fingerprint"]},
                                         {"type", (*entry)["type"]},
                                         {"pipeline", (*entry)["pipeline"]},
                                         {"results", (*entry)["results"]},
                                         {"inode", inode_of(file)}});
        return {};
    }

    /// Empty if nothing is there.
    static std::string inode_of(const std::string& path) {
        const std::optional<file_status> status = status_of(path, AT_SYMLINK_NOFOLLOW);
        return status ? concat({status->st_ino}) : "";
    }

    /// Null unless `path` exists and may be one of the two files.
    const document& entry_for(const std::string& path) const {
        static const document none;
        const std::string name = printable(file_name_of(path), "");
        const std::string inode = tree_ ? inode_of(path) : "";
        const document& previous = tree_["previous"];
        if (inode.empty()) return none;
        if (previous["file"].text() == name && previous["inode"].text() == inode) return previous;
        return tree_["file"].text() == name && tree_["not_inode"].text() != inode ? tree_ : none;
    }

    document tree_;
    std::string staged_inode_;
};

inline std::string displaced_folder(std::string_view work_folder) {
    return join(work_folder, "displaced");
}

/// `keep` is given the path to move or copy the file to. Returns the folder that this is in.
inline std::string keep_displaced(const std::string& path, std::string_view work_folder,
                                  bool durable, function_ref<void(const std::string&)> keep) {
    std::string folder = join(displaced_folder(work_folder), unique_name());
    make_folders(parent_of(folder), durable);
    // Its own folder may have been all that kept others from reading it.
    make_folders(folder, durable, status_of(parent_of(path)).value().st_mode);
    keep(join(folder, file_name_of(path)));
    if (durable) sync(folder);
    return folder;
}

/// Keeps a user's file or folder, which is in the way of an output.
inline void displace(const std::string& path, std::string_view work_folder, bool durable,
                     function_ref<void(const std::string&)> keep) {
    const std::string folder = keep_displaced(path, work_folder, durable, keep);
    report({printable(file_name_of(path)), " has the name of an output, and was moved to ",
            printable(folder), ", since it is not as stepbind wrote it\n"});
}

} // namespace stepbind::detail
