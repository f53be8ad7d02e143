// Setting several names so that no step sees some of them old and some new.
//
// The daemon sets one name at a time, and has no lock that ends with its holder. So a writer first
// gives each new value a second name, which says that it is pending, and a reader that meets such a
// value among others waits.
#pragma once

#include <stepbind/vineyard/client.hpp>

namespace stepbind::detail::vineyard {

/// What names stand for, or are to. Nothing for one that has no value.
using named_ids = std::vector<std::pair<std::string, std::optional<object_id>>>;

/// It has the id in it, so one that a crash leaves means nothing once the value is replaced.
inline std::string pending_name(std::string_view name, std::optional<object_id> id) {
    return concat({"_pending/", name, "/", id ? spell_id(*id) : "none"});
}

/// What a pipeline keeps for its tasks is never read together.
inline bool go_together(const named_ids& all) {
    return std::ranges::count_if(all, [](const auto& one) { return !contains(one.first, '/'); }) >
           1;
}

/// `changes` has each name once.
inline void set_names(client& daemon, const named_ids& changes) {
    const auto set_all = [&] {
        for (const auto& [name, id] : changes)
            if (id)
                daemon.put_name(*id, name);
            else if (daemon.get_name(name))
                daemon.drop_name(name);
    };
    const auto stands = [&](const auto& one) { return daemon.get_name(one.first) == one.second; };
    if (!go_together(changes)) return set_all();
    // A name needs an object, even one that says that a value is to go.
    for (const auto& [name, id] : changes)
        if (const std::optional<object_id> named = id ? id : daemon.get_name(name))
            daemon.put_name(*named, pending_name(name, id));
    // Another writer's names may land among these.
    do set_all();
    while (!std::ranges::all_of(changes, stands));
    for (const auto& [name, id] : changes)
        if (daemon.get_name(pending_name(name, id))) daemon.drop_name(pending_name(name, id));
}

/// The name among `seen` that keeps them from being one state of the store; empty if none does.
inline std::string unsettled_name(client& daemon, const named_ids& seen) {
    if (!go_together(seen)) return {};
    for (const auto& [name, id] : seen)
        if (daemon.get_name(pending_name(name, id))) return name;
    for (const auto& [name, id] : seen)
        if (daemon.get_name(name) != id) return name;
    return {};
}

} // namespace stepbind::detail::vineyard
