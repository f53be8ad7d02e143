// Giving each of a task's jobs its slot in a pack, and bringing into the store's packs the results
// that are elsewhere: in a shared cache, or where an older release put them.
#pragma once

#include <stepbind/runtime/cache/cache.hpp>
#include <stepbind/runtime/engine/planning/copied_results.hpp>
#include <stepbind/runtime/engine/planning/job_making.hpp>
#include <stepbind/runtime/engine/planning/reuse.hpp>
#include <stepbind/runtime/engine/planning/slot_source.hpp>

#include <unordered_map>

namespace stepbind::detail {

class placement {
public:
    /// `cache` is `own`, unless `--cache` was given.
    placement(resolver& wires, task_plan& plan, const result_store& own, const result_store& cache,
              result_check& check, const plan_settings& settings)
        : wires_(wires), check_(check), plan_(plan), list_(*plan.list),
          step_(wires.pipeline.steps[plan.task]), own_(own), cache_(cache), settings_(settings),
          pack_size_(list_.is_map && wires.values.keeps_files()
                         ? std::min<std::size_t>(
                               wires.pipeline.graph.tasks[plan.task].options.batch, limits::parts)
                         : 1),
          writer_(own, {settings.durable, pack_size_ > 1, &wires.digests}) {}

    /// Gives a due job the cache's result, or else the remote's, unless it `is_forced`. `codes`
    /// gives those that the remote should be asked about together with this task's.
    void search_cache(function_ref<bool(std::size_t job)> is_forced,
                      function_ref<name_list()> codes) {
        std::optional<pack_place> last_used;
        const auto take_cached = [&](std::size_t job, const found_result& found) {
            if (!reuse(job, found)) return false;
            if (!settings_.dry && std::exchange(last_used, found.pack) != found.pack)
                cache_.note_use(found.pack);
            return true;
        };
        search_for_due(cache_, is_forced).run(plan_.code, take_cached);
        // A shared cache may have been emptied since a run was tagged.
        if (&cache_ != &own_)
            search_for_due(own_, is_forced)
                .run(plan_.code, [&](std::size_t job, const found_result& found) {
                    return is_tagged(found.pack) && reuse(job, found);
                });
        if (settings_.remote != nullptr && !due_results(is_forced).empty())
            settings_.remote->attempt("going on without fetching results",
                                      [&](remote_store& remote) {
                                          if (!remote.has_indexes_of(plan_.code))
                                              remote.read_indexes(codes());
                                          fetch(remote, is_forced);
                                      });
    }

    /// Moves the latest results of an older release into packs. Their files are linked.
    void migrate() {
        for (std::size_t job = 0; job < list_.jobs.size(); ++job) {
            listed_job& one = list_.jobs[job];
            if (one.pack == no_pack || is_own(list_.packs[one.pack])) continue;
            const listed_job old = one;
            const pack_place pack = list_.packs[old.pack];
            if (!old.result || !take(one, {pack, old.slot, old.result}))
                fail({"its result from an earlier release could not be moved; run it again"});
        }
    }

    /// Gives each due job a slot, and stores the inputs that are too large to travel in a job.
    void place_due_jobs() {
        slot_source output_slots = new_slots();
        slot_source input_slots(own_, pack_size_, plan_.code, wires_.stored_name(plan_.task));
        std::unordered_map<std::string_view, const listed_job*> first_of_key;
        for (std::size_t job = 0; job < list_.jobs.size(); ++job) {
            listed_job& one = list_.jobs[job];
            if (!plan_.is_due(job)) continue;
            // A pure step gives equal elements the same result, so only the first runs.
            if (const listed_job* first =
                    uses_cache(step_) ? first_of_key.try_emplace(one.key.view(), &one).first->second
                                      : &one;
                first != &one) {
                plan_.is_changed =
                    plan_.is_changed || one.pack != first->pack || one.slot != first->slot;
                one.pack = first->pack;
                one.slot = first->slot;
                plan_.reasons[job] = nullptr;
                continue;
            }
            if (one.pack == no_pack) {
                const auto [pack, slot] = output_slots.next(one.key);
                list_.place(one, pack, slot);
            }
            one.was_due = true;
            if (plan_.dealt)
                plan_.dealt->write_elements(
                    job, [&](const element& item) { return write_input(input_slots, item.write); });
        }
        if (plan_.dealt) plan_.dealt->stop_writing();
        write_shared(input_slots);
    }

    void finish() { writer_.finish(); }

    /// Adds to a shared cache the results that it lacks, since they were made without `--cache`.
    void fill_shared_cache(const copy_guard& copies) const try {
        std::vector<bool> is_cached(list_.jobs.size());
        cache_search search(cache_, wires_.values);
        for (std::size_t job = 0; job < list_.jobs.size(); ++job)
            if (list_.jobs[job].result) search.want(list_.jobs[job].key, job);
        search.run(plan_.code, [&](std::size_t job, const found_result& found) {
            if (!check_.why_from_other_code(found).empty()) return false;
            try {
                copies.restrict_result(job, found);
            } catch (const error&) { // NOLINT(bugprone-empty-catch): it may be another user's copy.
            }
            is_cached[job] = true;
            return true;
        });

        slot_source shared_slots(cache_, pack_size_, plan_.code);
        result_writer shared(cache_, {false, pack_size_ > 1, &wires_.digests});
        for (std::size_t job = 0; job < list_.jobs.size(); ++job) {
            const listed_job& one = list_.jobs[job];
            if (!one.result || is_cached[job] || one.result.origin().code != plan_.code ||
                plan_.has_other_imports)
                continue;
            const found_result made{list_.packs[one.pack], one.slot, one.result};
            if (size_of_files(made, wires_.values) > settings_.cache.size) continue;
            const auto [pack, slot] = shared_slots.next(one.key);
            copy_result(made, shared.to(pack), slot, wires_.values, wires_.digests);
        }
    } catch (const error&) {
        return; // The run has said already if the cache cannot be written.
    }

private:
    cache_search search_for_due(const result_store& where,
                                function_ref<bool(std::size_t)> is_forced) const {
        cache_search search(where, wires_.values);
        for (std::size_t job = 0; job < list_.jobs.size(); ++job)
            if (plan_.is_due(job) && !is_forced(job)) search.want(list_.jobs[job].key, job);
        return search;
    }

    std::vector<result_name> due_results(function_ref<bool(std::size_t)> is_forced) const {
        std::vector<result_name> names;
        for (std::size_t job = 0; job < list_.jobs.size(); ++job)
            if (plan_.is_due(job) && !is_forced(job))
                names.push_back({std::string(list_.jobs[job].key.view())});
        return names;
    }

    void fetch(remote_store& remote, function_ref<bool(std::size_t)> is_forced) {
        const fetch_target target{settings_.dry ? nullptr : &own_,
                                  [&] { return copies_.new_pack(plan_.code); }};
        remote.fetch(plan_.code, due_results(is_forced), target,
                     [&](std::span<const pack_place> packs) {
                         search_for_due(own_, is_forced)
                             .run_in(packs, [&](std::size_t job, const found_result& found) {
                                 return reuse(job, found);
                             });
                         return due_results(is_forced);
                     });
    }

    bool reuse(std::size_t job, const found_result& found) {
        if (!check_.why_from_other_code(found).empty() || !take(list_.jobs[job], found))
            return false;
        plan_.reasons[job] = nullptr;
        plan_.is_changed = true;
        list_.jobs[job].was_due = false;
        return true;
    }

    bool is_own(const pack_place& pack) const {
        const pack_place root = own_.place_of("");
        return pack.is == root.is && pack.where.starts_with(root.where) &&
               is_store_name(pack.where);
    }

    /// With a shared cache, the store holds only the latest results.
    slot_source new_slots() const {
        const bool is_cached_here = uses_cache(step_) && &cache_ == &own_;
        return {own_, pack_size_, plan_.code, is_cached_here ? "" : wires_.stored_name(plan_.task)};
    }

    bool take(listed_job& one, const found_result& found) {
        if (settings_.dry || (is_own(found.pack) && !is_tagged(found.pack))) {
            if (!check_.why_outputs_are_invalid(found).empty()) return false;
            list_.place(one, found.pack, found.slot);
            one.result = found.result;
            return true;
        }
        const auto [pack, slot] = copies_.next(one.key);
        job_result copy = copy_result(found, writer_.to(pack), slot, wires_.values, wires_.digests);
        if (!copy) return false;
        list_.place(one, pack, slot);
        one.result = std::move(copy);
        vouch_for_outputs({pack, slot, one.result}, wires_.values, wires_.digests);
        return true;
    }

    value_address write_input(slot_source& input_slots, function_ref<void(value_writer&)> write) {
        const auto [pack, slot] = input_slots.next({});
        pack_writer& target = writer_.to(pack);
        const std::unique_ptr<value_writer> out = target.staging().create();
        write(*out);
        output_draft draft{"input", out->close()};
        draft.digest = wires_.digests.digest_of_own(*draft.staged.open());
        const job_result added = target.add(slot, {.key = draft.digest}, {&draft, 1});
        if (slot == 0) list_.inputs.push_back(pack);
        plan_.is_changed = true;
        value_address at = pack.address_of(added, slot, "input");
        at.name = {};
        return at;
    }

    void write_shared(slot_source& input_slots) {
        constexpr std::size_t longest_in_a_job = 4096;
        if (plan_.due_count() < 2) return;
        if (const std::string text = json_of(shared_arguments(wires_, plan_));
            text.size() > longest_in_a_job)
            plan_.shared_at = write_input(input_slots, [&](value_writer& out) {
                out.format = "json";
                out.write(text);
            });
    }

    resolver& wires_;
    result_check& check_;
    task_plan& plan_;
    task_list& list_;
    const step_description& step_;
    const result_store& own_;
    const result_store& cache_;
    const plan_settings& settings_;
    std::size_t pack_size_;
    result_writer writer_;
    slot_source copies_ = new_slots();
};

} // namespace stepbind::detail
