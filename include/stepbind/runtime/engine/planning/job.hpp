// A job is one call of a step in a pipeline: a task, or one element of a map. It travels to its
// process as one line, which engines pass on without looking inside: what it has in common with its
// task's other jobs, a tab, and the rest. Both are JSON.
#pragma once

#include <stepbind/graph/description.hpp>
#include <stepbind/runtime/cache/result_store.hpp>
#include <stepbind/runtime/cache/watched_value.hpp>

namespace stepbind::detail {

inline constexpr unsigned job_version = 11;

struct job_common {
    unsigned version = job_version;
    std::string pipeline{};
    std::size_t task = 0;
    std::string store{}; ///< Its address. Empty if that is not UTF-8, which JSON needs.
    bool durable = true;
    std::vector<port_argument> ports{};
    std::optional<value_address> shared{}; ///< A stored list with the arguments that `ports` lacks.
    std::vector<std::size_t> mapped_ports{}; ///< Where each of a job's elements goes.
    std::string code{};
    // What its code's digest was made from, for the job to check.
    std::string scope{};
    std::string declaration{};
    stamped_digest program{}; ///< Empty for a step with a version.
    std::vector<stamped_digest> dependencies{};
    name_list variables{};
    std::vector<value_address> files{}; ///< What its shared parameters name.
    std::string owner{};
    std::optional<cache_settings>
        shared_cache{}; ///< Absent unless its result is to be copied there.
    std::string run{};
    std::string commit{};
    std::optional<run_status> status{}; ///< For a task that runs last.
    std::string signature{}; ///< Of the list that it was planned for. Empty if the step is pure.
    std::string home{};      ///< What its task's list and logs are kept under.
    std::string task_name{};
    bool force = false;
    bool resume = false;
    bool allows_failures = false;
    bool is_batched = false;
    unsigned retries = 0;
    std::int64_t timeout = 0; ///< In milliseconds; zero for none.

    std::string stored_name() const { return join(home, task_name); }
};

struct job {
    std::size_t position = 0;
    std::string name{}; ///< `train`, or `scale[3]` for an element.
    std::string log{};  ///< Its file's name; empty for none.
    std::string key{};
    pack_place pack{};
    std::size_t slot = 0;
    extents index{};
    std::vector<value_address> elements{};
    std::vector<value_address> files{}; ///< What its elements name.
    std::string replaced{}; ///< The folder of the result that it takes its permissions from.
};

/// Jobs of one task that may share a process.
struct batch {
    job_common common{};
    std::vector<job> jobs{};
    std::vector<std::string> gpus{};
    task_options needs{};
};

/// A line that is not a batch's first may have an empty `common`.
inline std::string job_line(std::string_view common, const job& one) {
    return concat({common, "\t", json_of(one)});
}

class job_reader {
public:
    job_common common;
    bool is_new_common = false; ///< Whether the last line changed it.

    job read(std::string_view line) try {
        const std::string_view first = take_until(line, '\t');
        is_new_common = text_.empty() || (!first.empty() && first != text_);
        if (is_new_common) common = parse_json_as<job_common>(text_ = first);
        if (common.version != job_version) fail({"it has version ", common.version});
        auto one = parse_json_as<job>(line);
        check_store_name(one.pack.where);
        if (!one.log.empty()) check_child_name(one.log);
        return one;
    } catch (...) {
        rethrow_at(exit_code::usage,
                   {"the job is malformed, or was planned by another version of stepbind"});
    }

private:
    std::string text_;
};

inline void require_own_job(bool fits) {
    if (!fits) fail(exit_code::usage, {"the job was planned by another program"});
}

/// The arguments that all of a task's jobs have.
inline std::vector<port_argument> common_arguments(const job_common& common,
                                                   const store_backend& values, digester& digests) {
    std::vector<port_argument> ports = common.ports;
    if (!common.shared) return ports;
    auto shared = parse_json_as<std::vector<port_argument>>(
        open_unchanged(*common.shared, values, digests)->bytes().view);
    require_own_job(shared.size() == ports.size());
    for (std::size_t i = 0; i < shared.size(); ++i)
        if (shared[i].is_given()) ports[i] = std::move(shared[i]);
    return ports;
}

} // namespace stepbind::detail
