// A task's jobs in one run, and their results as they become known.
#pragma once

#include <stepbind/runtime/cache/step_code.hpp>
#include <stepbind/runtime/digests/named_files.hpp>
#include <stepbind/runtime/engine/planning/dealer.hpp>

namespace stepbind::detail {

/// What the jobs of a map share is here once, so that a plan grows only with their number.
struct task_plan {
    std::size_t task = 0;
    step_code identity{};
    std::string code{};               ///< The digest of that.
    bool is_skipped = false;          ///< Its condition is false, so it has no jobs.
    std::vector<wire_value> shared{}; ///< For each port; not given if it is mapped or an output.
    std::optional<value_address> shared_at{}; ///< Where `shared` is, if it is too long for a job.
    std::optional<dealt_map> dealt{};
    std::vector<value_address> shared_files{}; ///< What the parameters in `shared` name.
    std::vector<std::size_t> naming_ports{};   ///< The mapped ones whose elements name files.
    mutable named_files files{};

    std::shared_ptr<task_list> list = std::make_shared<task_list>(); ///< Later tasks read from it.
    std::vector<const std::string*> reasons{}; ///< Why each job has to run; null if it need not.
    std::set<std::string> reason_texts{};
    std::map<std::size_t, std::string> replaced{}; ///< The folder of a job's previous result.
    std::string waits_for{};  ///< A key that another run is busy with. If set, nothing was planned.
    bool is_listed = false;   ///< Whether the store has its list.
    bool is_changed = false;  ///< Whether the store had another list.
    bool has_dropped = false; ///< Whether that had a result which this one lacks.
    bool has_other_imports = false; ///< Whether it has a result that fails its check of code.

    std::vector<listed_job>& jobs() const { return list->jobs; }
    bool has_outputs() const { return !is_skipped && list->is_complete(); }

    /// Whether a result is reused only because of `--from` or `--only`.
    bool has_other_code() const {
        return !is_skipped && (list->signature.code != code || has_other_imports);
    }

    /// The files that one job's elements name at a port.
    std::vector<value_address> files_of(std::size_t job, std::size_t port,
                                        wire_values& wires) const {
        port_argument given;
        for (const link& one : links_of(wires.pipeline, task))
            if (one.port == port) given.collection = one.gathers;
        for (std::size_t i = 0; i < dealt->ports.size(); ++i)
            if (dealt->ports[i] == port) given.add_element(dealt->element_at(job, i).address);
        const step_description& step = wires.pipeline.steps[task];
        return files.find(step, step.ports[port], given, wires.values, wires.digests);
    }

    bool is_due(std::size_t job) const { return job < reasons.size() && reasons[job] != nullptr; }

    std::size_t due_count() const {
        return reasons.size() - static_cast<std::size_t>(std::ranges::count(reasons, nullptr));
    }

    /// Empty if no job is due.
    std::string first_reason() const {
        const auto found = std::ranges::find_if(
            reasons, [](const std::string* reason) { return reason != nullptr; });
        return found != reasons.end() ? **found : "";
    }

    void make_due(std::size_t job, const std::string& reason) {
        reasons[job] = &*reason_texts.insert(reason).first;
    }

    /// `train`, or for an element `scale[3]` or `detect[a.png]`.
    std::string name_of(const std::string& task_name, std::size_t job) const {
        return list->is_map ? concat({task_name, "[", list->title_of(job), "]"}) : task_name;
    }
};

} // namespace stepbind::detail
