// A job is one call of a step in a pipeline: a task, or one element of a map. It travels to its
// process as one line of JSON, which engines pass on without looking inside.
#pragma once

#include <stepbind/runtime/cache/result_cache.hpp>
#include <stepbind/runtime/digests/digester.hpp>

namespace stepbind::detail {

inline constexpr unsigned job_version = 6;

struct job {
    unsigned version = job_version;
    std::string pipeline{};
    std::size_t task = 0;
    std::string name{};  ///< `train`, or `scale[3]` for a part.
    std::string store{}; ///< Its address. Empty if that is not UTF-8, which JSON needs.
    std::string place{}; ///< The prefix of its values' keys.
    bool durable = true;
    std::vector<port_argument> ports{};
    std::optional<value_address> shared{}; ///< A stored list with the arguments that `ports` lacks.
    job_signature signature{};
    std::string scope{}; ///< With the next two, what its code's digest was made from.
    stamped_digest program{};
    stamped_digest external{};
    std::optional<cache_settings> cache{}; ///< Absent unless its result is to be kept.
    std::string run{};
    std::string reason{};
    std::string label{};
    std::optional<run_status> status{}; ///< For a task that runs last.
};

inline job parse_job(std::string_view text) {
    try {
        auto planned = parse_json_as<job>(text);
        if (planned.version != job_version) fail({"it has version ", planned.version});
        return planned;
    } catch (...) {
        rethrow_at(exit_code::usage,
                   {"the job is malformed, or was planned by another version of stepbind"});
    }
}

} // namespace stepbind::detail
