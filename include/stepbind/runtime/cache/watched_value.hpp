// Making sure that a value is the one that was planned, from before it is read until after.
#pragma once

#include <stepbind/runtime/digests/digester.hpp>
#include <stepbind/runtime/run/inputs.hpp>

namespace stepbind::detail {

class watched_value {
public:
    /// Fails with exit 3 unless `value` has the digest that `at` names. `by_path`
    /// is for a file or folder that will be opened again through its path, which could lead
    /// elsewhere.
    watched_value(const value_address& at, stored_value& value, digester& digests, bool by_path)
        : where_(at.where), digest_(at.digest), members_(at.members), digests_(digests) {
        const auto* file = dynamic_cast<const stored_file*>(&value);
        if (file == nullptr) {
            require(digests.identify(value).digest == at.digest);
            return;
        }
        if (by_path) times_ = read_path_times(file->opened_at(), *file);
        const survey files(*file, at.members);
        before_ = files.entries;
        stamp_ = at.stamp;
        require_content(value, files);
    }

    /// Fails with exit 3 unless `value`, which may have been opened anew, was the same all along.
    void verify(stored_value& value) {
        const auto* file = dynamic_cast<const stored_file*>(&value);
        if (file == nullptr) return require(digests_.identify(value).digest == digest_);
        if (times_) {
            // Moving a file away and back changes its time and its folder's. A new hard link to it,
            // or a new file beside it, changes only one.
            const path_times now = read_path_times(times_->path, *file);
            require(now.changed == times_->changed ||
                    now.folder_modified == times_->folder_modified);
        }
        const survey files(*file, members_);
        // Making a `__pycache__` moves its folder's time.
        require(survey::edits_of(files.entries, files.with_bytecode) ==
                survey::edits_of(before_, files.with_bytecode));
        require_content(value, files);
    }

private:
    struct path_times {
        std::string path;
        std::int64_t changed;
        std::int64_t folder_modified;
    };

    void require(bool unchanged) const {
        if (!unchanged) refuse_changed(printable(where_));
    }

    void require_content(stored_value& value, const survey& files) {
        if (!stamp_.empty() && files.changes() == stamp_) return;
        const stamped_digest found = digests_.identify(value, files);
        require(found.digest == digest_);
        stamp_ = found.stamp;
    }

    path_times read_path_times(const std::string& path, const stored_file& file) const {
        const file_status opened = status_of(file.file());
        const std::optional<file_status> name = status_of(path, AT_SYMLINK_NOFOLLOW);
        const std::optional<file_status> folder = status_of(parent_of(path));
        require(name && folder && is_same_file(status_of(path), opened));
        if (!S_ISLNK(name->st_mode)) return {path, changed_at(opened), modified_at(*folder)};
        // Either the link or the file that it leads to may be moved.
        const path_times real = read_path_times(std::filesystem::canonical(path), file);
        return {path, std::max(real.changed, changed_at(*name)),
                std::max(real.folder_modified, modified_at(*folder))};
    }

    std::string where_;
    std::string digest_;
    name_list members_;
    digester& digests_;
    std::vector<survey::entry> before_;
    std::string stamp_;
    std::optional<path_times> times_;
};

/// Opens the value that `at` names. Fails with exit 3 if it is gone or has another digest.
inline std::shared_ptr<stored_value>
open_unchanged(const value_address& at, const store_backend& values, digester& digests) try {
    std::shared_ptr<stored_value> value = open_address(at, values);
    if (digests.identify(*value).digest != at.digest) refuse_changed(printable(at.where));
    return value;
} catch (const error& cause) {
    restate(exit_code::bad_input, {cause.what()});
}

/// `open_unchanged` for many values, which reads a pack once for all that it takes from it in a
/// row.
class value_opener {
public:
    value_opener(const store_backend& values, digester& digests)
        : values_(values), digests_(digests) {}

    std::shared_ptr<stored_value> open(const value_address& at) try {
        if (at.is_inline()) return open_address(at, values_);
        if (!at.packed) return open_unchanged(at, values_, digests_);
        if (!pack_ || at.where != where_ || !pack_->has(*at.packed))
            pack_.emplace(result_path(values_, where_ = at.where));
        std::shared_ptr<stored_value> value = pack_->value_at(*at.packed);
        if (digests_.identify(*value).digest != at.digest) refuse_changed(value->label);
        return value;
    } catch (const error& cause) {
        restate(exit_code::bad_input, {cause.what()});
    }

private:
    const store_backend& values_;
    digester& digests_;
    std::string where_;
    std::optional<pack_bytes> pack_;
};

/// Remembers the digests of a value that was just committed. A failure is ignored.
inline void vouch_for(const value_address& at, const store_backend& values, digester& digests) try {
    if (values.keeps_files() && !at.packed) digests.remember_committed(*open_address(at, values));
} catch (const error&) {
    return;
}

} // namespace stepbind::detail
