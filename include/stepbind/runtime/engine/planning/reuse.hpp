// Which of a task's jobs need not run. A job can reuse only a result with the same key. That comes
// from the job's own place, from another place in its map, or for a pure step, from the cache.
#pragma once

#include <stepbind/runtime/cache/result_cache.hpp>
#include <stepbind/runtime/engine/planning/resolver.hpp>
#include <stepbind/runtime/engine/planning/selection.hpp>

namespace stepbind::detail {

struct plan_settings {
    std::string program{}; ///< How this program was started.
    bool durable = true;
    bool force = false; ///< Whether to run every job, even one that has a result.
    bool dry = false;   ///< Whether nothing may be written.
    cache_settings cache{};
    task_selection selection{};
};

constexpr bool uses_cache(const step_description& step) {
    return step.options.pure && step.options.cached;
}

/// Why the result of `last` is not one for `wanted`; empty if it is.
inline std::string what_differs(const step_description& step, const receipt& last,
                                const job_signature& wanted) {
    if (last.failed) return "its last run failed";
    if (last.signature) return "an earlier release of stepbind last ran it";
    if (!last.result) return "it has not run before";
    const job_signature& had = last.result->signature;
    if (had.code != wanted.code) return "its code changed";
    if (had.after != wanted.after) return "a task that it is ordered after has another result";
    for (const port_description& port : step.ports)
        if (const std::string name(port.name);
            !is_output(port.role) &&
            (!had.ports.contains(name) || had.ports.at(name) != wanted.ports.at(name)))
            return port.label() + " changed";
    return had.key() != wanted.key() ? "its receipt is damaged" : "";
}

class result_reuse {
public:
    /// `changes` gives the transaction that puts results in their places.
    result_reuse(resolver& wires, task_plan& plan, const result_cache& cache,
                 const plan_settings& options, function_ref<transaction&()> changes)
        : wires_(wires), plan_(plan), step_(wires.pipeline.steps[plan.task]), cache_(cache),
          options_(options), changes_(changes) {}

    /// Gives each job a result or a reason to run. Returns the task's keys that no job has a use
    /// for.
    std::vector<std::string> decide() {
        bool all_settled = true;
        for (planned_job& one : plan_.jobs) {
            one.reason = reason_to_insist(one);
            if (!one.reason.empty()) continue;
            try_own_place(one);
            all_settled = all_settled && one.result;
        }
        if (!plan_.is_map && plan_.has_outputs()) return {};
        std::vector<std::string> unused = unused_keys();
        if (all_settled) return unused;
        for (placed_result& one : standing_results(wires_.values, unused))
            set_aside(std::move(one));
        for (planned_job& one : plan_.jobs)
            if (!one.result && reason_to_insist(one).empty() &&
                (try_other_place(one) || (uses_cache(step_) && try_cache(one))))
                one.reason.clear();
        return unused;
    }

private:
    bool takes_any_code() const {
        const task_use use = options_.selection.use_of(plan_.task);
        return use == task_use::any_code || use == task_use::only_stored;
    }

    /// Why a job runs whatever is stored; empty if it need not.
    std::string_view reason_to_insist(const planned_job& one) const {
        if (options_.force) return "--force was given";
        if (options_.selection.use_of(plan_.task) == task_use::forced &&
            options_.selection.picks(plan_, one))
            return options_.selection.reason;
        if (wires_.pipeline.graph.tasks[plan_.task].is_last) return "it runs last in every run";
        return step_.options.cached || takes_any_code() ? "" : "its step is never cached";
    }

    void try_own_place(planned_job& one) {
        receipt last = read_receipt(wires_.values, one.place);
        job_signature wanted = one.signature;
        if (takes_any_code() && last.result) wanted.code = last.result->signature.code;
        one.reason = what_differs(step_, last, wanted);
        if (!last.result) return;
        placed_result standing{std::move(*last.result), one.place};
        if (!one.reason.empty()) return set_aside(std::move(standing));
        one.reason = damage_to(standing);
        if (!one.reason.empty()) return;
        if (wanted.code != one.signature.code) {
            // The result keeps the key of the code that made it.
            one.is_from_other_code = true;
            one.key = wanted.key();
            one.signature = std::move(wanted);
        }
        if (uses_cache(step_) && !options_.cache.folder.empty() && !options_.dry)
            share(standing, one.key);
        if (relabel(standing.result, one) && !options_.dry)
            stage_receipt({standing.result}, one.place, changes_());
        one.result = std::move(standing);
    }

    /// False if it had the job's label already.
    static bool relabel(job_result& result, const planned_job& one) {
        if (result.label.value_or("") == one.label) return false;
        result.label = one.label.empty() ? std::nullopt : std::optional(one.label);
        return true;
    }

    void set_aside(placed_result spare) {
        std::string key = spare.result.signature.key();
        spare_.emplace(std::move(key), std::move(spare));
    }

    /// A result is moved to at most one job. If a step is not pure, two equal elements must each
    /// run.
    bool try_other_place(planned_job& one) {
        const auto spare = spare_.extract(one.key);
        const auto open = [&](const value_address& at) { return open_address(at, wires_.values); };
        return spare && damage_to(spare.mapped()).empty() && take(one, spare.mapped(), open);
    }

    bool try_cache(planned_job& one) {
        const std::optional<placed_result> kept = cache_.find(one.key);
        if (!kept || kept->result.warnings || (options_.dry && !damage_to(*kept).empty()) ||
            !take(one, *kept, [&](const value_address& at) { return cache_.open(at); }))
            return false;
        if (!options_.dry) cache_.note_use(one.key);
        return true;
    }

    /// It checks the copies, since the originals may change or go at any time.
    bool take(planned_job& one, const placed_result& from, address_opener open) {
        if (options_.dry) {
            one.result = from;
            return true;
        }
        transaction& changes = changes_();
        std::vector<std::pair<std::string, staged_value>> copies;
        try {
            for (const port_description& port : step_.ports) {
                if (!is_output(port.role)) continue;
                const value_address at = from.address_of(port.name);
                const std::unique_ptr<value_writer> out = changes.create();
                out->adopt(*open(at));
                const staged_value& copy =
                    copies.emplace_back(join(one.place, port.name), out->close()).second;
                if (wires_.digests.digest_of_own(*copy.open()) != at.digest) return false;
            }
        } catch (const error&) {
            return false;
        }
        for (const auto& [key, copy] : copies) changes.assign(key, copy);
        one.result = {from.result, one.place};
        one.result->result.reason.clear();
        relabel(one.result->result, one);
        stage_receipt({one.result->result}, one.place, changes);
        return true;
    }

    /// Empty if every output is as it was made.
    std::string damage_to(const placed_result& made) {
        if (made.result.warnings) return "its inputs were loaded with a warning";
        for (const port_description& port : step_.ports) {
            if (!is_output(port.role)) continue;
            try {
                const value_address at = made.address_of(port.name);
                const std::shared_ptr<stored_value> value = try_open_address(
                    at, [&](const std::string& key) { return find_value(wires_.values, key); });
                if (value == nullptr) return port.label() + " is missing";
                if (wires_.digests.identify(*value).digest != at.digest)
                    return port.label() + " was changed";
            } catch (const error&) {
                return port.label() + " is unreadable";
            }
        }
        return {};
    }

    /// Adds an up-to-date result to a shared cache, which lacks it if it was made without
    /// `--cache`.
    void share(const placed_result& standing, const std::string& key) const try {
        if (cache_.find(key)) return;
        cache_.keep(standing.result, [&](const std::string& port) {
            return open_address(standing.address_of(port), wires_.values);
        });
    } catch (const error&) {
        return; // The run has said already if the cache cannot be written.
    }

    std::vector<std::string> unused_keys() const {
        const std::string task = wires_.place_of(plan_.task);
        std::set<std::string> used;
        if (plan_.is_map && !plan_.is_skipped) used.insert(shared_key(task));
        for (const planned_job& one : plan_.jobs) {
            used.insert(receipt_key(one.place));
            for (const port_description& port : step_.ports)
                if (is_output(port.role)) used.insert(join(one.place, port.name));
            for (std::size_t i = 0; i < one.elements.size(); ++i)
                if (one.elements[i].write) used.insert(element_key(one.place, i));
        }
        std::vector<std::string> keys = wires_.values.keys_under(task + "/");
        std::erase_if(keys, [&](const std::string& key) { return used.contains(key); });
        return keys;
    }

    resolver& wires_;
    task_plan& plan_;
    const step_description& step_;
    const result_cache& cache_;
    const plan_settings& options_;
    function_ref<transaction&()> changes_;
    std::multimap<std::string, placed_result>
        spare_; ///< Results that another job may take, by key.
};

} // namespace stepbind::detail
