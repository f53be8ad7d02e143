// A task's jobs in one run, and their results as they become known.
#pragma once

#include <stepbind/runtime/cache/receipt.hpp>
#include <stepbind/runtime/engine/planning/elements.hpp>

namespace stepbind::detail {

// Beside its outputs, a task keeps what is too large to travel in its jobs.
inline std::string shared_key(std::string_view task) { return concat({task, "/_shared"}); }
inline std::string element_key(std::string_view job, std::size_t which) {
    return concat({job, "/_element-", which});
}

struct planned_job {
    std::string name{};              ///< `train`, or for an element `scale[3]` or `detect[a.png]`.
    std::string label{};             ///< Its element's name, if that has one.
    std::string place{};             ///< The prefix of its values' keys.
    std::vector<element> elements{}; ///< One for each of the plan's `mapped_ports`.
    extents index{};                 ///< Of its part.
    std::string location{};          ///< Where its part lives.
    job_signature signature{};
    std::string key{};
    std::string reason{}; ///< Why it has to run; empty if it has a result.
    std::optional<placed_result> result{};
    bool is_from_other_code = false; ///< Its result is reused only because of `--from` or `--only`.
};

/// What messages call the job at `position` of a map.
inline std::string element_name(std::string_view task, const planned_job& one,
                                std::size_t position) {
    return concat({task, "[", one.label.empty() ? concat({position}) : one.label, "]"});
}

/// What the jobs of a map share is here once, so that a plan grows only with their number.
struct task_plan {
    std::size_t task = 0;
    std::string scope{};
    std::string code{};
    stamped_digest external{}; ///< Of its script or command.
    bool is_map = false;
    bool is_skipped = false;             ///< Its condition is false, so it has no jobs.
    std::vector<port_argument> shared{}; ///< For each port; not given if it is mapped or an output.
    std::optional<value_address>
        shared_at{}; ///< Where `shared` is stored, if it is too long for each job.
    std::vector<std::size_t> mapped_ports{}; ///< One that gathers several values is here for each.
    std::vector<planned_job> jobs{};
    std::vector<std::string>
        dropped{}; ///< The places of jobs that an earlier run had, and this one has not.

    bool has_outputs() const {
        return !is_skipped && std::all_of(jobs.begin(), jobs.end(), [](const planned_job& one) {
            return one.result.has_value();
        });
    }
};

} // namespace stepbind::detail
