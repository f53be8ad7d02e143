// Whose file is at an `--out` path.
//
// Its note is an extended attribute, which appears with the file and needs no store. Where the file
// system has none, the note is in the store.
#pragma once

#include <stepbind/runtime/os/links.hpp>
#include <stepbind/runtime/store/directory_layout.hpp>

namespace stepbind::detail {

struct path_rules {
    bool durable = true;
    bool overwrite = false; ///< Whether anything at the path may be destroyed.
    /// Keeps what is displaced. Null for a path that an engine gave, where no file is a user's.
    const store_backend* store = nullptr;
};

/// Whether anything would be lost with what is at `path`. `mktemp` leaves an empty file or folder.
inline bool holds_data(const std::string& path) {
    const std::optional<file_status> status = status_of(path);
    return status && (S_ISDIR(status->st_mode) ? !list_folder(path).empty() : status->st_size > 0);
}

class path_owner {
public:
    path_owner(std::string path, const path_rules& rules) : path_(std::move(path)), rules_(rules) {}

    bool is_users() const {
        if (!holds_data(path_)) return false;
        if (rules_.store == nullptr) return is_folder(path_);
        return !file_note::parse(read_attribute(path_, attribute)).vouches_for(path_) &&
               !file_note::read(note_in_store()).vouches_for(path_);
    }

    /// Fails if a user's data is there, and could not be displaced.
    void require_replaceable() const {
        if (rules_.overwrite || !is_users()) return;
        if (is_folder(path_))
            fail({cite(path_),
                  " is a folder with files in it that are not as stepbind wrote them; name "
                  "another path, or add --overwrite to replace it"});
        try {
            require_displaced_folder();
        } catch (const error& cause) {
            fail({cite(path_), " is not as stepbind wrote it, and the store cannot keep it: ",
                  cause.what(), "; name another path, or add --overwrite to replace it"});
        }
    }

    /// Notes that `staged` is about to replace what is there.
    void claim(const std::string& staged) const {
        if (rules_.store == nullptr) return;
        file_note note(staged, file_name_of(path_), {});
        if (is_named_value() || !try_write_attribute(staged, attribute, note.text()))
            note.write(note_in_store(), parent_of(path_));
    }

    /// Displaces a user's data. A file stays in place too, so that its replacement is atomic.
    void keep_users_file() const {
        if (rules_.overwrite || rules_.store == nullptr || !is_users()) return;
        require_displaced_folder();
        displace(path_, rules_.store->existing_work_folder(), rules_.durable,
                 [&](const std::string& to) {
                     if (is_folder(path_)) return rename_path(path_, to);
                     if (try_link(path_, to)) return;
                     copy_file(open_file(path_, O_RDONLY), path_, to);
                     sync(to);
                 });
    }

private:
    static constexpr const char* attribute = "user.stepbind";

    void require_displaced_folder() const {
        if (!rules_.store->keeps_files()) fail({"it is not a folder"});
        const std::string folder = displaced_folder(rules_.store->existing_work_folder());
        make_folders(folder, rules_.durable);
        if (::access(folder.c_str(), W_OK) != 0) fail_to("write in", folder);
    }

    /// Whether the path is in the store's own folder, so that a commit may replace it later.
    bool is_named_value() const {
        return rules_.store->keeps_files() && is_store_name(short_stem_of(path_)) &&
               real_path(parent_of(path_)) == real_path(rules_.store->address());
    }

    std::string note_in_store() const {
        if (is_named_value())
            return directory_layout{rules_.store->address()}.note_of(short_stem_of(path_));
        const std::string place = real_path(path_);
        boost::crc_optimal<64, 0x42F0E1EBA9EA3693> sum;
        sum.process_bytes(place.data(), place.size());
        return concat({rules_.store->existing_work_folder(), "/paths/", sum.checksum(), ".json"});
    }

    std::string path_;
    path_rules rules_;
};

} // namespace stepbind::detail
