// A lane, PIPELINE@LANE, has the lists and the logs of one combination of a sweep.
#pragma once

#include <stepbind/runtime/cache/cache.hpp>
#include <stepbind/runtime/cache/logs.hpp>

namespace stepbind::detail {

/// Removes each lane that `goes`, with the results that only its lists kept. No sweep may be using
/// such a lane.
inline void
remove_lanes(const store_backend& values,
             function_ref<bool(std::string_view pipeline, std::string_view lane)> goes) {
    const std::unique_ptr<result_store> own = open_results(values);
    for (const std::string& task : stored_tasks(values)) {
        const std::string home = parent_of(task);
        std::string_view lane = home;
        const std::string_view pipeline = take_until(lane, '@');
        if (lane.empty() || !goes(pipeline, lane)) continue;
        values.remove(name_list{list_name(task)}, false);
        for (const std::string& name : own->names_in(folder_of_task(task)))
            own->drop(own->place_of(join(folder_of_task(task), name)));
        remove_tree(logs_folder(values, home));
    }
}

} // namespace stepbind::detail
