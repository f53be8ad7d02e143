// Checkpoints on disk. docs/store-format.md has the layout.
//
// Each checkpoint is a workspace of its own, whose record is written last. The one before it goes
// only after that, so a kill at any moment leaves one of the two whole.
#pragma once

#include <stepbind/runtime/digests/digester.hpp>
#include <stepbind/runtime/formats/json/structs.hpp>
#include <stepbind/runtime/store/nameless_staging.hpp>

namespace stepbind::detail {

inline constexpr std::string_view checkpoint_file = "_checkpoint.json";
inline constexpr std::string_view checkpoint_imports_file = "_imports";

struct checkpoint_record {
    std::string type{};   ///< A digest of its name and its structure.
    std::string file{};   ///< The value, beside the record.
    std::string name{};   ///< What an `sb::file` or an `sb::directory` was called.
    std::string digest{}; ///< Of the value, and of what was imported.
    std::string run{};
    std::string task{};
    std::string key{};
};

inline std::string checkpoints_folder(const store_backend& values) {
    return join(values.existing_work_folder(), "checkpoints");
}

/// The paths of this user's finished checkpoints in `place`. The newest is first.
inline name_list finished_checkpoints(const std::string& place) {
    name_list paths;
    for (const std::string& name : list_folder(place)) {
        const std::string path = join(place, name);
        if (const std::optional<file_status> status = status_of(path, AT_SYMLINK_NOFOLLOW);
            status && S_ISDIR(status->st_mode) && status->st_uid == ::geteuid() &&
            exists(join(path, checkpoint_file)))
            paths.insert(paths.begin(), path);
    }
    return paths;
}

/// Removes those in `place` that are older than the one at `kept`, or all of them. An
/// unfinished one goes too, unless a process holds it.
inline void remove_checkpoints(const std::string& place, const std::string& kept = {}) {
    for (const std::string& path : finished_checkpoints(place)) {
        if (!kept.empty() && path >= kept) continue;
        remove_file(join(path, checkpoint_file)); // First, so that the rest may go in any order.
        remove_tree(path);
    }
    remove_abandoned(place, kept);
    if (kept.empty()) ::rmdir(place.c_str());
}

/// A checkpoint that is being written, or that its writer still holds.
class checkpoint_draft final : public nameless_staging {
public:
    /// `place` has the checkpoints of one call.
    checkpoint_draft(const std::string& place, bool durable) : nameless_staging(place, durable) {
        // Python's are pickles, which nobody else may write. Any may come from private inputs.
        folder().make_private();
    }

    /// From here on, it outlives this process.
    void finish(const checkpoint_record& record, std::string_view imports) {
        if (!imports.empty()) write_file(path_of(checkpoint_imports_file), imports);
        // A power cut may leave the record without the value, which its digest then shows.
        replace_file_unsynced(path_of(checkpoint_file), json_of(record));
        const std::string place = parent_of(folder().path());
        if (durable()) {
            sync_trees({folder().path()});
            sync(place);
        }
        folder().keep(true);
    }
};

inline checkpoint_record read_checkpoint_record(const std::string& path) {
    auto record = parse_json_as<checkpoint_record>(
        stored_file::open(join(path, checkpoint_file))->bytes().view);
    check_child_name(record.file);
    if (!record.name.empty()) check_child_name(record.name);
    return record;
}

} // namespace stepbind::detail
