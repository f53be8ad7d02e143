// `show` in a program with pipelines, which also shows the values between tasks.
#pragma once

#include <stepbind/runtime/cli/show.hpp>
#include <stepbind/runtime/results/latest.hpp>

namespace stepbind::detail {

/// A line for each element of the map whose output is PIPELINE/TASK/PORT; empty if it is none.
inline std::string results_of_map(const store_backend& values, const std::string& name) {
    if (!is_store_name(name) || std::ranges::count(name, '/') != 2) return {};
    const task_list list = read_latest(values, parent_of(name)).list;
    std::string text;
    for (std::size_t i = 0; list.is_map && i < list.jobs.size(); ++i) {
        const listed_job& one = list.jobs[i];
        std::string shown = one.is_gap ? "failed" : "no result";
        if (one.result) {
            const std::shared_ptr<stored_value> value =
                open_address(list.address_of(one, file_name_of(name)), values);
            shown = value->format == "json" ? std::string(trim(content_of(*value)))
                                            : summary_of(*value);
        }
        append(text, {list.title_of(i), ": ", shown, "\n"});
    }
    return text;
}

inline std::string show_any(const store_backend& values, const std::string& name) {
    if (name.empty()) {
        std::string text = show_named(values, name);
        for (const std::string& task : usual_tasks(values))
            for_each_task_value(values, task, [&](const std::string& its, const value_address& at) {
                append_listing_row(text, its, at, values);
            });
        return text;
    }
    if (std::string text = results_of_map(values, name); !text.empty()) return text;
    const std::shared_ptr<stored_value> value = find_any_value(values, name);
    if (value == nullptr) fail({not_in_store(values, name)});
    return content_of(*value);
}

inline void show_any_command(const program& self, word_list rest) {
    show_with(show_any, self, rest);
}

} // namespace stepbind::detail
