// The names of jobs' logs, and removing the logs of jobs that a task no longer has.
#pragma once

#include <stepbind/runtime/results/latest.hpp>

namespace stepbind::detail {

inline std::string logs_folder(const store_backend& values, std::string_view pipeline) {
    return concat({values.existing_work_folder(), "/logs/", pipeline});
}

inline std::string log_name(std::string_view task, const task_list& list, std::size_t position) {
    constexpr std::size_t longest_label = 150;
    if (!list.is_map) return concat({task, ".log"});
    std::string label = list.title_of(position);
    std::ranges::replace(label, '/', '%');
    return concat(
        {task, ".", label.size() > longest_label ? piece(position) : piece(label), ".log"});
}

/// A task's name may have dots, so a log belongs to a job only if some task lists that very name.
/// `list_of` is null for a task whose jobs are not known, and whose logs all stay.
inline void remove_stale_logs(const std::string& folder, const name_list& tasks,
                              function_ref<const task_list*(std::size_t task)> list_of) {
    const name_list logs = list_folder(folder);
    std::vector<bool> is_claimed(logs.size());
    std::vector<bool> is_kept(logs.size());
    const auto position_of = [&](const std::string& name) {
        return static_cast<std::size_t>(std::ranges::lower_bound(logs, name) - logs.begin());
    };
    for (std::size_t task = 0; task < tasks.size(); ++task) {
        const std::size_t first = position_of(tasks[task] + ".");
        const std::size_t end = position_of(tasks[task] + "/");
        const task_list* list = first < end ? list_of(task) : nullptr;
        for (std::size_t i = first; i < end; ++i)
            (list != nullptr ? is_claimed : is_kept)[i] = true;
        for (std::size_t job = 0; list != nullptr && job < list->jobs.size(); ++job) {
            const std::string name = log_name(tasks[task], *list, job);
            if (const std::size_t i = position_of(name); i < end && logs[i] == name)
                is_kept[i] = true;
        }
    }
    for (std::size_t i = 0; i < logs.size(); ++i)
        if (is_claimed[i] && !is_kept[i] && logs[i].ends_with(".log"))
            remove_tree(join(folder, logs[i]));
}

} // namespace stepbind::detail
