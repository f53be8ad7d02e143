// Setting several names so that no step sees some of them old and some new.
//
// The daemon sets one name at a time. So a writer first gives each value that it will replace a
// second name, which says so, and a reader that meets such a value among others waits.
#pragma once

#include <stepbind/runtime/os/workspace.hpp>
#include <stepbind/vineyard/client.hpp>

namespace stepbind::detail::vineyard {

/// What names stand for, or are to. Nothing for one that has no value.
using named_ids = std::vector<std::pair<std::string, std::optional<object_id>>>;

/// It has the old id in it, so one that a crash leaves means nothing once the value is replaced.
inline std::string notice_name(std::string_view name, std::optional<object_id> old) {
    return concat({"_replacing/", name, "/", old ? spell_id(*old) : "none"});
}

/// What a pipeline keeps for its tasks is never read together.
inline bool is_read_with_others(const named_ids::value_type& entry) {
    return !contains(entry.first, '/');
}

/// Writers on this machine take turns by a lock in `work_folder`.
inline void set_names(client& daemon, const named_ids& changes, const std::string& work_folder) {
    descriptor turn;
    std::vector<std::string> notices;
    if (std::ranges::count_if(changes, is_read_with_others) > 1) {
        make_folders(work_folder);
        turn = open_file(join(work_folder, "names.lock"), O_RDWR | O_CREAT);
        lock(turn, LOCK_EX, work_folder);
        for (const auto& [name, id] : changes)
            if (const std::optional<object_id> old = daemon.get_name(name); old != id)
                daemon.put_name(id ? *id : *old, notices.emplace_back(notice_name(name, old)));
    }
    for (const auto& [name, id] : changes)
        if (id)
            daemon.put_name(*id, name);
        else if (daemon.get_name(name))
            daemon.drop_name(name);
    for (const std::string& notice : notices) daemon.drop_name(notice);
}

/// The name among `seen` that keeps them from being one state of the store; empty if none does.
inline std::string unsettled_name(client& daemon, const named_ids& seen) {
    if (std::ranges::count_if(seen, is_read_with_others) < 2) return {};
    for (const auto& [name, id] : seen)
        if (daemon.get_name(notice_name(name, id))) return name;
    for (const auto& [name, id] : seen)
        if (daemon.get_name(name) != id) return name;
    return {};
}

} // namespace stepbind::detail::vineyard
