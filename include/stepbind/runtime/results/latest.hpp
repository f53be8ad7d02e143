// A task's latest results, in whichever release's layout the store has them.
#pragma once

#include <stepbind/runtime/results/version_1.hpp>

namespace stepbind::detail {

/// Nothing if the task has no list, or a damaged one, which only means that its jobs run again.
inline std::optional<task_list> read_list(const store_backend& values,
                                          const std::string& task) try {
    const std::shared_ptr<stored_value> value = find_value(values, list_name(task));
    return value != nullptr ? std::optional(parse_list(value->bytes().view)) : std::nullopt;
} catch (const error&) {
    return {};
}

/// A list counts over receipts, which a killed migration may have left: release 0.2.0 removes the
/// list before it runs a job. Release 0.1.0 does not, and shows by receipts that have no result.
inline latest_results read_latest(const store_backend& values, const std::string& task) {
    std::optional<task_list> list = read_list(values, task);
    name_list older = older_names(values, task);
    const std::string first_job = list && list->is_map ? task + "/0" : task;
    if (list && std::ranges::find(older, receipt_name(first_job)) != older.end() &&
        !read_receipt(values, first_job).result)
        list.reset();
    if (!list) return read_receipts(values, task, std::move(older));
    list->read_results(values);
    return {.list = std::move(*list), .has_leftovers = !older.empty()};
}

/// The PIPELINE/TASK of every task that the store knows.
inline name_list stored_tasks(const store_backend& values) {
    name_list tasks;
    for (const std::string& name : values.names(true))
        if (!name.starts_with('_'))
            tasks.push_back(name.substr(0, name.find('/', name.find('/') + 1)));
    return sorted_set(std::move(tasks));
}

/// The same without those of sweeps, whose values are reached through their runs.
inline name_list usual_tasks(const store_backend& values) {
    name_list tasks = stored_tasks(values);
    std::erase_if(tasks, [](const std::string& task) { return contains(task, '@'); });
    return tasks;
}

/// A value between tasks, whose name is PIPELINE/TASK/PORT or PIPELINE/TASK/POSITION/PORT.
using task_value_visitor = function_ref<void(const std::string& name, const value_address&)>;

inline void for_each_task_value(const store_backend& values, const std::string& task,
                                task_value_visitor visit) {
    const latest_results latest = read_latest(values, task);
    const task_list& list = latest.list;
    std::map<std::string, std::string> labels;
    for (std::size_t i = 0; i < list.jobs.size(); ++i) {
        const listed_job& one = list.jobs[i];
        if (!latest.version_1_names.empty() && one.result)
            labels[list.packs[one.pack].where] = one.label;
        if (!latest.version_1_names.empty()) continue;
        one.result.for_each_output([&](const result_output& made) {
            if (made.port == imports_output) return;
            visit(concat({task, list.is_map ? concat({"/", i}) : "", "/", made.port}),
                  list.address_of(one, made.port));
        });
    }
    for (const std::string& name : latest.version_1_names)
        if (!file_name_of(name).starts_with('_'))
            visit(name, {.where = name, .label = labels[parent_of(name)]});
}

inline name_list task_value_names(const store_backend& values) {
    name_list names;
    for (const std::string& task : usual_tasks(values))
        for_each_task_value(values, task, [&](const std::string& name, const value_address&) {
            names.push_back(name);
        });
    return sorted_set(std::move(names));
}

/// Finds a named value, or one between tasks. Null if there is none.
inline std::shared_ptr<stored_value> find_any_value(const store_backend& values,
                                                    const std::string& wanted) {
    std::shared_ptr<stored_value> found = find_value(values, wanted);
    if (found != nullptr || std::ranges::count(wanted, '/') < 2) return found;
    for_each_task_value(values, wanted.substr(0, wanted.find('/', wanted.find('/') + 1)),
                        [&](const std::string& name, const value_address& at) {
                            if (name == wanted) found = open_address(at, values);
                        });
    return found;
}

} // namespace stepbind::detail
