// Removing the checkpoints that no run is likely to go on from.
#pragma once

#include <stepbind/runtime/checkpoints/folder.hpp>

namespace stepbind::detail {

inline constexpr double usual_checkpoint_age = 7 * 24 * 60 * 60;

/// Whether a running step holds one of the checkpoints in `place`.
inline bool is_checkpoint_in_use(const std::string& place) {
    return std::ranges::any_of(list_folder(place), [&](const std::string& name) {
        const descriptor guard =
            name.ends_with(".lock") ? try_open(join(place, name), O_RDWR) : descriptor();
        return guard && ::flock(guard.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    });
}

/// The places whose latest checkpoint is unfinished, older than `age` seconds, or `is_outdated`.
inline name_list abandoned_checkpoints(const store_backend& values, double age,
                                       function_ref<bool(const std::string& path)> is_outdated) {
    name_list places;
    for (const std::string& name : list_folder(checkpoints_folder(values))) {
        const std::string place = join(checkpoints_folder(values), name);
        const std::optional<file_status> status = status_of(place, AT_SYMLINK_NOFOLLOW);
        if (!status || !is_digest(name) || status->st_uid != ::geteuid() ||
            is_checkpoint_in_use(place))
            continue;
        const name_list finished = finished_checkpoints(place);
        if (finished.empty() || std::difftime(std::time(nullptr), status->st_mtime) >= age ||
            is_outdated(finished[0]))
            places.push_back(place);
    }
    return places;
}

} // namespace stepbind::detail
