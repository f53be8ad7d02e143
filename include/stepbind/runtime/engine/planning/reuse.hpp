// Which of a task's jobs can reuse one of its latest results. That needs the same key, and the
// job's position does not count.
#pragma once

#include <stepbind/runtime/cache/logs.hpp>
#include <stepbind/runtime/engine/planning/expansion.hpp>
#include <stepbind/runtime/engine/planning/plan_settings.hpp>
#include <stepbind/runtime/engine/planning/reasons.hpp>
#include <stepbind/runtime/engine/planning/result_check.hpp>
#include <stepbind/runtime/engine/planning/selection.hpp>

namespace stepbind::detail {

inline constexpr std::string_view never_cached = "its step is never cached";
inline constexpr std::string_view not_pure = "its step is not pure; .pure() would skip it";

/// `decide` gives each job one of the latest results, or a reason to run. Only `move_logs` writes.
class latest_reuse {
public:
    latest_reuse(resolver& wires, task_plan& plan, latest_results& latest, result_check& check,
                 const plan_settings& settings)
        : wires_(wires), check_(check), plan_(plan), list_(*plan.list), latest_(latest),
          had_(latest.list.jobs), step_(wires.pipeline.steps[plan.task]), settings_(settings),
          use_(settings.selection.use_of(plan.task)), only_job_(settings.selection.only_job(plan)),
          matches_(list_.jobs.size(), unmatched), is_taken_(had_.size()) {}

    void decide() {
        plan_.reasons.assign(list_.jobs.size(), nullptr);
        plan_.is_changed = list_.signature != latest_.list.signature ||
                           list_.jobs.size() != had_.size() || !latest_.version_1_names.empty() ||
                           list_.titles != latest_.list.titles ||
                           list_.is_map != latest_.list.is_map;
        match([&](std::size_t job) { return list_.jobs[job].key; });
        const std::string changed =
            what_differs(step_, plan_, latest_,
                         static_cast<std::size_t>(std::ranges::count(matches_, unmatched)));
        if (takes_any_code()) match_other_codes();

        list_.packs = latest_.list.packs;
        list_.reason = latest_.list.reason;
        list_.is_undone = latest_.list.is_undone && keeps_stale();
        plan_.is_changed = plan_.is_changed || list_.is_undone != latest_.list.is_undone;
        std::size_t results_left = static_cast<std::size_t>(
            std::ranges::count_if(had_, [](const listed_job& one) { return bool(one.result); }));
        for (std::size_t job = 0; job < list_.jobs.size(); ++job) {
            plan_.is_changed = plan_.is_changed || matches_[job] != job;
            keep_gap(job);
            if (list_.jobs[job].is_gap) continue;
            std::string reason(forced_rerun_reason(job));
            if (matches_[job] != unmatched) reason = take_over(job, reason);
            if (list_.jobs[job].result)
                --results_left;
            else
                plan_.make_due(job, reason.empty() ? changed : reason);
            plan_.is_changed = plan_.is_changed || list_.jobs[job].pack == no_pack;
        }
        plan_.has_dropped = results_left > 0;
        note_replaced();
    }

    /// Why a job runs whatever is stored; empty if it need not.
    std::string_view forced_rerun_reason(std::size_t job) const {
        if (settings_.force) return "--force was given";
        if (use_ == task_use::forced && only_job_.value_or(job) == job)
            return settings_.selection.reason;
        if (wires_.pipeline.graph.tasks[plan_.task].is_last) return "it runs last in every run";
        return step_.options.cached || keeps_stale() ? "" : never_cached;
    }

    /// With `--only` for one element, the others do not run, and keep whatever result they had.
    void leave_other_jobs() {
        for (std::size_t job = 0; only_job_ && job < list_.jobs.size(); ++job) {
            if (job == *only_job_ || !plan_.is_due(job)) continue;
            plan_.reasons[job] = nullptr;
            if (job < had_.size() && !is_taken_[job]) list_.jobs[job] = had_[job];
        }
    }

    /// An element without a name has its log under its position, which may have changed.
    void move_logs() const try {
        const std::string& task = wires_.pipeline.task_names[plan_.task];
        const std::string folder = logs_folder(wires_.values, wires_.home());
        name_list logs = list_folder(folder);
        std::erase_if(logs, [&](const std::string& name) { return !name.starts_with(task + "."); });
        std::vector<std::pair<std::string, std::string>> moves;
        for (std::size_t job = 0; job < matches_.size() && !logs.empty(); ++job) {
            if (matches_[job] == unmatched) continue;
            const std::string from = log_name(task, latest_.list, matches_[job]);
            const std::string to = log_name(task, list_, job);
            if (from == to) continue;
            // All step aside first, since one's new name may be another's old one.
            const bool has_log = std::ranges::binary_search(logs, from);
            if (has_log) rename_path(join(folder, from), join(folder, from + ".moving.log"));
            if (has_log || std::ranges::binary_search(logs, to))
                moves.emplace_back(has_log ? from + ".moving.log" : "", to);
        }
        for (const auto& [from, to] : moves)
            from.empty() ? remove_file(join(folder, to))
                         : rename_path(join(folder, from), join(folder, to));
    } catch (const error&) {
        return; // A log is no reason to fail.
    }

private:
    static constexpr std::size_t unmatched = SIZE_MAX;

    bool takes_any_code() const {
        return use_ == task_use::any_code || use_ == task_use::only_stored;
    }

    /// Whether a result that is out of date is kept. `--only` for one element leaves the others.
    bool keeps_stale() const { return takes_any_code() || only_job_; }

    /// A listed job matches at most one new job. If a step is not pure, equal elements must each
    /// run.
    void match(function_ref<job_key(std::size_t)> key_of) {
        std::vector<std::pair<job_key, std::size_t>> moved;
        const auto pair_up = [&](std::size_t job, std::size_t old) {
            matches_[job] = old;
            is_taken_[old] = true;
        };
        // A list mostly keeps its order, so the next job is tried before any search.
        for (std::size_t job = 0, next = 0; job < matches_.size(); ++job) {
            if (matches_[job] != unmatched || had_.empty()) continue;
            const job_key key = key_of(job);
            const auto fits = [&](std::size_t old) {
                return old < had_.size() && !is_taken_[old] && had_[old].key == key;
            };
            if (fits(job)) next = job;
            fits(next) ? pair_up(job, next++) : void(moved.emplace_back(key, job));
        }
        if (moved.empty()) return;
        std::multimap<std::string_view, std::size_t> others;
        for (std::size_t old = 0; old < had_.size(); ++old)
            if (!is_taken_[old]) others.emplace(had_[old].key.view(), old);
        for (const auto& [key, job] : moved)
            if (const auto found = others.extract(key.view())) pair_up(job, found.mapped());
    }

    void match_other_codes() {
        std::set<std::string_view> codes;
        for (std::size_t old = 0; old < had_.size(); ++old)
            if (!is_taken_[old] && had_[old].result) codes.insert(had_[old].result.origin().code);
        codes.erase(plan_.code);
        for (const std::string_view code : codes) {
            key_maker keys(wires_, plan_, code);
            match([&](std::size_t job) { return keys.key_of(job); });
        }
    }

    /// An element that failed is tried again, unless `--only` is for something else.
    void keep_gap(std::size_t job) {
        listed_job& one = list_.jobs[job];
        const listed_job* const old = matches_[job] != unmatched ? &had_[matches_[job]] : nullptr;
        const auto failure = latest_.list.failures.find(matches_[job]);
        if (failure != latest_.list.failures.end() &&
            allowed_failures(wires_.pipeline, plan_.task) > 0 &&
            (use_ == task_use::only_stored || only_job_.value_or(job) != job)) {
            one = {old->key, old->pack, old->slot, false, true, one.index, one.label};
            list_.failures[job] = failure->second;
        }
        plan_.is_changed = plan_.is_changed || (old != nullptr && old->is_gap != one.is_gap);
    }

    /// Returns why the job runs nevertheless; empty if it need not.
    std::string take_over(std::size_t job, const std::string& forced) {
        listed_job& one = list_.jobs[job];
        listed_job& old = had_[matches_[job]];
        plan_.is_changed = plan_.is_changed || one.label != old.label || one.index != old.index;
        if (old.result) {
            if (!forced.empty()) return forced;
            if (latest_.doubted.contains(std::string(old.key.view())))
                return "its inputs were loaded with a warning";
            const found_result made{list_.packs[old.pack], old.slot, old.result};
            std::string fault = check_.why_from_other_code(made);
            if (!fault.empty() && !keeps_stale()) return fault;
            plan_.has_other_imports = plan_.has_other_imports || !fault.empty();
            if (!step_.options.pure && !settings_.resume && !keeps_stale())
                return std::string(not_pure);
            if (latest_.list.is_undone && !list_.is_undone) return "a sweep has run its step since";
            if (fault = check_.why_outputs_are_invalid(made); !fault.empty()) return fault;
            // The result keeps the key of the code that made it.
            if (old.key != one.key) {
                list_.signature.code = old.result.origin().code;
                list_.code_parts = latest_.list.code_parts;
            }
            one.key = old.key;
        }
        // Without a result it keeps its slot, which a job of an earlier plan may yet fill.
        if (old.key == one.key) {
            one.pack = old.pack;
            one.slot = old.slot;
            one.was_due = old.was_due;
            one.result = std::exchange(old.result, {});
        }
        if (!forced.empty() || one.result) return forced;
        return std::string(old.is_gap ? "an element failed in its last run" : left_no_result);
    }

    /// A new result gets the permissions of the one before it.
    void note_replaced() {
        if (wires_.pipeline.graph.tasks[plan_.task].options.batch > 1) return;
        for (std::size_t job = 0; job < list_.jobs.size() && job < had_.size(); ++job)
            if (const listed_job& old = had_[job];
                plan_.is_due(job) && old.result &&
                list_.packs[old.pack].is == value_address::form::result)
                plan_.replaced[job] = list_.packs[old.pack].of_slot(old.slot);
    }

    resolver& wires_;
    result_check& check_;
    task_plan& plan_;
    task_list& list_;
    const latest_results& latest_;
    std::vector<listed_job>& had_;
    const step_description& step_;
    const plan_settings& settings_;
    task_use use_;
    std::optional<std::size_t> only_job_;
    std::vector<std::size_t> matches_; ///< Each job's place in `had_`.
    std::vector<bool> is_taken_;
};

} // namespace stepbind::detail
