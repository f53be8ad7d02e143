// Reading the results of releases 0.1.0 and 0.2.0 where they are. A task moves them to packs when
// it is next planned.
//
//     values/PIPELINE/TASK[/POSITION]/_receipt.json    a job's latest result, beside its outputs
//     cache/results-v1/KEY/_result.json                a pure step's, and a line with its checksum
#pragma once

#include <stepbind/runtime/os/file_patterns.hpp>
#include <stepbind/runtime/results/task_list.hpp>

#include <set>

namespace stepbind::detail {

struct receipt_output {
    std::string digest{};
    std::string suffix{};
    extents shape{};
    std::string location{};
    std::optional<std::string> name{};
};

struct receipt_result {
    key_parts signature{};
    std::map<std::string, receipt_output> outputs{};
    std::string run{};
    double started = 0;
    double seconds = 0;
    std::optional<std::string> label{};
    /// There are some if an input loaded with doubt. Such a result is never reused.
    std::optional<std::vector<std::string>> warnings{};

    job_result converted() const {
        job_result result({signature.key(), signature.code, run, started, seconds});
        for (const auto& [port, made] : outputs)
            result.add({port, made.digest, made.suffix, joined_numbers(made.shape), made.location,
                        made.name.value_or("")});
        return result;
    }
};

/// It has no result if its job failed, or if release 0.1.0 wrote it.
struct receipt {
    std::optional<receipt_result> result{};
    std::optional<std::string> label{};
};

inline std::string receipt_name(std::string_view job) { return concat({job, "/_receipt"}); }

inline receipt read_receipt(const store_backend& values, std::string_view job) try {
    const std::shared_ptr<stored_value> value = find_value(values, receipt_name(job));
    return value != nullptr ? parse_json_as<receipt>(value->bytes().view) : receipt();
} catch (const error&) {
    return {};
}

/// The result in an entry of the cache; nothing if that is missing or damaged.
inline std::optional<receipt_result> read_cached_receipt(const pack_place& entry,
                                                         const store_backend& values) try {
    if (entry.is != value_address::form::result) return read_receipt(values, entry.where).result;
    const std::string path = result_path(values, entry.where + "/_result.json");
    const std::string text = read_file(path);
    std::string_view rest = text;
    const std::string_view json = take_until(rest, '\n');
    if (trim(rest) != xxh3().add(json).text()) return {};
    return parse_json_as<receipt_result>(json);
} catch (const error&) {
    return {};
}

/// A task's latest results, and what an older release has left of them.
struct latest_results {
    task_list list{};
    name_list version_1_names{};     ///< All that the older release stored for the task.
    name_list without_result{};      ///< Of those, the receipts that have none.
    std::set<std::string> doubted{}; ///< The keys of results that have warnings.
    bool has_leftovers = false;      ///< Whether a list has some of those beside it.
};

inline name_list older_names(const store_backend& values, const std::string& task) {
    name_list names = values.names_under(task + "/");
    std::erase(names, list_name(task));
    return names;
}

/// `names` are the task's `older_names`.
inline latest_results read_receipts(const store_backend& values, const std::string& task,
                                    name_list names) {
    latest_results found{.version_1_names = std::move(names)};
    std::ranges::sort(found.version_1_names, is_naturally_before);
    task_list& list = found.list;
    for (const std::string& name : found.version_1_names) {
        const std::string job = parent_of(name);
        if (name != receipt_name(job)) continue;
        const receipt made = read_receipt(values, job);
        list.is_map = job != task;
        listed_job& one = list.jobs.emplace_back(listed_job{.label = made.label.value_or("")});
        if (!made.result) {
            found.without_result.push_back(name);
            continue;
        }
        if (list.signature.code.empty()) list.signature = made.result->signature;
        one.result = made.result->converted();
        one.key = one.result.key();
        one.label = made.result->label.value_or("");
        list.place(one, {value_address::form::stored, job}, 0);
        if (made.result->warnings) found.doubted.emplace(one.key.view());
    }
    return found;
}

} // namespace stepbind::detail
