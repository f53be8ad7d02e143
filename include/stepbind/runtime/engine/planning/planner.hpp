// Planning a task: its jobs, the results that can be reused, and what the other jobs need to run.
#pragma once

#include <stepbind/runtime/cache/eviction.hpp>
#include <stepbind/runtime/engine/planning/copied_results.hpp>
#include <stepbind/runtime/engine/planning/gaps.hpp>
#include <stepbind/runtime/engine/planning/placement.hpp>

namespace stepbind::detail {

/// The keys of the pure jobs that the runs of a sweep have taken on.
struct sibling_keys {
    std::set<std::string, std::less<>> busy{};
    std::set<std::string, std::less<>> finished{};
};

class planner {
public:
    const plan_settings settings;
    pipeline_code code;
    run_status status{};                   ///< What the tasks that run last are told.
    const std::string run = unique_name(); ///< Marks the results of the jobs that it plans.
    std::string commit{};                  ///< Empty until it has handed out a job.

    planner(resolver& wires, plan_settings given)
        : settings(std::move(given)),
          code(wires.pipeline, wires.values, wires.digests, settings.program, settings.items),
          wires_(wires), values_(wires.values), own_(open_results(values_)),
          shared_(settings.cache.folder.empty() ? nullptr
                                                : open_results(values_, settings.cache.folder)) {}

    /// The tasks that `task` waits for must have their results. This replaces the task's list, and
    /// so withdraws every result that it does not reuse before any job can have a side effect.
    task_plan& plan(std::size_t task, const sibling_keys* siblings = nullptr) {
        task_plan& made = expand(task);
        const bool is_pure = uses_cache(wires_.pipeline.steps[task]);
        try {
            latest_results latest = read_latest(values_, wires_.stored_name(task));
            result_check check(wires_.pipeline.steps[task], made.identity.owner, values_,
                               wires_.digests);
            latest_reuse reuse(wires_, made, latest, check, settings);
            reuse.decide();
            const auto key_of = [&](std::size_t job) { return made.jobs()[job].key.view(); };
            for (std::size_t job = 0; siblings != nullptr && job < made.jobs().size(); ++job)
                if (made.is_due(job) && is_pure && siblings->busy.contains(key_of(job))) {
                    made.waits_for = key_of(job);
                    return made;
                }
            const bool may_write = !settings.dry && (made.is_changed || made.due_count() > 0);
            const descriptor held = may_write ? own_->lock(LOCK_SH) : descriptor();
            placement places(wires_, made, *own_, cache(), check, settings);
            if (is_pure)
                places.search_cache(
                    [&](std::size_t job) {
                        return !reuse.forced_rerun_reason(job).empty() &&
                               (siblings == nullptr || !siblings->finished.contains(key_of(job)));
                    },
                    [&] { return codes_to_come(made); });
            if (settings.dry) return made;

            require_selected_jobs(made);
            reuse.leave_other_jobs();
            if (made.is_changed && made.list->is_map) reuse.move_logs();
            latest.list.jobs = std::vector<listed_job>();
            if (made.due_count() > 0) begin_running(made, latest.list);
            if (made.due_count() > 0 && !is_pure && !wires_.lane.empty()) undo_usual_list(task);
            places.migrate();
            places.place_due_jobs();
            places.finish();
            replace_list(made, latest);
            made.is_listed = true;
            copy_guard copies(made, wires_);
            copies.restrict_results();
            if (is_pure && shared_ != nullptr) places.fill_shared_cache(copies);
        } catch (...) {
            rethrow_at(exit_code::not_stored, {wires_.pipeline.task_names[task]});
        }
        return made;
    }

    /// Reads the results that a task's jobs have left, and removes those that it no longer lists.
    void collect(task_plan& made) const {
        made.list->read_results(values_);
        try {
            if (made.is_listed) remove_unlisted(made);
        } catch (const error&) {
            return; // The next run or `gc` tries again.
        }
    }

    /// For a task whose other jobs have their results. Fails if it may not have so many gaps.
    void leave_gaps(task_plan& made, const failed_jobs& failed) const {
        mark_gaps(wires_, made, failed);
        try {
            commit_list(made);
        } catch (...) {
            rethrow_at(exit_code::not_stored, {wires_.pipeline.task_names[made.task]});
        }
    }

    /// Loads the results of the `wanted` tasks and of all before them, and fails unless they match
    /// the current inputs. An outside engine needs this, since each of its calls is a new process.
    /// Only the task `unfinished` may lack some.
    void recall(std::set<std::size_t> wanted, std::size_t unfinished = every_task) {
        for (const std::size_t task : with_all_upstream(wires_.pipeline, std::move(wanted))) {
            const std::string& name = wires_.pipeline.task_names[task];
            task_plan& made = expand(task);
            latest_results latest = read_latest(values_, wires_.stored_name(task));
            const bool is_this_runs = std::ranges::equal(made.jobs(), latest.list.jobs, {},
                                                         &listed_job::key, &listed_job::key);
            if (!is_this_runs && made.jobs().empty()) continue;
            if (is_this_runs ? !latest.list.is_complete() && task != unfinished
                             : latest.list.jobs.empty())
                fail(exit_code::bad_input, {"the task `", name, "` has not run"});
            if (!is_this_runs)
                fail(exit_code::bad_input,
                     {wires_.pipeline.name, ": the stored result of task `", name,
                      "` is not this run's, as ",
                      what_differs(wires_.pipeline.steps[task], made, latest, 0),
                      " or another run is using the store"});
            for (std::size_t i = 0; i < made.jobs().size(); ++i) {
                latest.list.jobs[i].label = std::move(made.jobs()[i].label);
                latest.list.jobs[i].index = std::move(made.jobs()[i].index);
            }
            latest.list.signature = made.list->signature;
            latest.list.titles = std::move(made.list->titles);
            *made.list = std::move(latest.list);
            made.is_listed = latest.version_1_names.empty();
            if (made.list->has_gaps() && allowed_failures(wires_.pipeline, task) == 0)
                fail(exit_code::bad_input, {"the task `", name, "` has failed"});
            require_few_gaps(wires_, task);
        }
    }

    /// Like `recall`, but passes over tasks that have no result. It is for a task that runs last.
    void recall_what_there_is(const std::set<std::size_t>& wanted) {
        for (const std::size_t task : wanted) {
            try {
                recall({task});
            } catch (const error&) {
                wires_.plans[task].reset();
            }
        }
    }

    job_common common_of(const task_plan& made) {
        const step_description& step = wires_.pipeline.steps[made.task];
        const task_node& node = wires_.pipeline.graph.tasks[made.task];
        commit = settings.source->commit();
        job_common common{.pipeline = std::string(wires_.pipeline.name),
                          .task = made.task,
                          .store = is_utf8(values_.address()) ? values_.address() : "",
                          .durable = settings.durable,
                          .ports = made.shared_at ? std::vector<port_argument>(step.ports.size())
                                                  : shared_arguments(wires_, made),
                          .shared = made.shared_at,
                          .code = made.code,
                          .scope = made.identity.scope,
                          .declaration = made.identity.declaration,
                          .program = step.options.version.empty() ? code.program.identify()
                                                                  : stamped_digest(),
                          .dependencies = made.identity.files,
                          .variables = made.identity.variables,
                          .files = made.shared_files,
                          .owner = made.identity.owner,
                          .run = run,
                          .commit = commit,
                          .home = wires_.home(),
                          .task_name = wires_.pipeline.task_names[made.task],
                          .force = settings.force,
                          .resume = settings.resume,
                          .allows_failures = allowed_failures(wires_.pipeline, made.task) > 0,
                          .is_batched = node.is_map() && node.options.batch > 1,
                          .retries = node.options.retries,
                          .timeout = node.options.timeout.count()};
        if (made.dealt) common.mapped_ports = made.dealt->ports;
        if (uses_cache(step) && shared_ != nullptr) common.shared_cache = settings.cache;
        if (!uses_cache(step)) common.signature = made.list->signature.key();
        if (node.is_last) common.status = status;
        for (const link& mapped : links_of(wires_.pipeline, made.task))
            if (mapped.mapped) common.ports[mapped.port].collection = mapped.gathers;
        return common;
    }

    /// How a task's code differs from that of its last results, which shows before its inputs are
    /// known. Empty if it does not.
    std::string what_code_changed(std::size_t task) {
        const task_list had = read_latest(values_, wires_.stored_name(task)).list;
        const step_code now = code.of(task);
        return had.signature.code.empty() || had.signature.code == now.digest()
                   ? ""
                   : what_code_differs(had, now);
    }

    /// Warns if results cannot be kept. The cache never fails a run.
    void check_cache() const try {
        if (shared_ != nullptr) shared_->check_writable();
    } catch (const error& cause) {
        report({wires_.pipeline.name, ": no results will be added to the cache: ", cause.what(),
                "\n"});
    }

    /// For the end of a run: removes the logs of elements that are gone, and trims the cache.
    void clean_up(bool trims = true) const try {
        remove_stale_logs(logs_folder(values_, wires_.home()), wires_.pipeline.task_names,
                          [&](std::size_t task) {
                              const std::optional<task_plan>& made = wires_.plans[task];
                              return made && made->is_listed ? made->list.get() : nullptr;
                          });
        if (!trims) return;
        if (shared_ != nullptr) own_->clear_staging(); // Trimming clears the cache's own.
        trim_cache(cache(), values_, settings.cache.size);
    } catch (const error& cause) {
        report({wires_.pipeline.name, ": the cache was not trimmed: ", cause.what(), "\n"});
    }

private:
    const result_store& cache() const { return shared_ != nullptr ? *shared_ : *own_; }

    /// The code of a task, and of the later pure ones if this process is to plan them too.
    name_list codes_to_come(const task_plan& made) {
        name_list codes{made.code};
        for (std::size_t task = 0; !settings.plans_one_task && task < wires_.plans.size(); ++task) {
            try {
                if (!wires_.plans[task] && uses_cache(wires_.pipeline.steps[task]))
                    codes.push_back(code.of(task).digest());
            } catch (const error&) {
                continue; // Planning that task says why.
            }
        }
        return codes;
    }

    task_plan& expand(std::size_t task) {
        return wires_.plans[task].emplace(expansion(wires_, code.of(task), task).expand());
    }

    void require_selected_jobs(const task_plan& made) const {
        const std::string& name = wires_.pipeline.task_names[made.task];
        const task_selection& chosen = settings.selection;
        if (const std::optional<std::size_t> only = chosen.only_job(made);
            only >= made.jobs().size())
            fail(exit_code::usage, {"it has no element ", cite(chosen.element)});
        else if (only && made.jobs()[*only].is_gap)
            fail(exit_code::bad_input,
                 {"its element ", cite(chosen.element), " has failed in an earlier task"});
        for (std::size_t job = 0;
             chosen.use_of(made.task) == task_use::only_stored && job < made.jobs().size(); ++job)
            if (made.is_due(job))
                fail(exit_code::bad_input,
                     {"`", made.name_of(name, job), "` has no result to use, as ",
                      *made.reasons[job], "; run with --until ", name, " first"});
    }

    void begin_running(task_plan& made, const task_heading& latest) {
        // A killed job's files may fill the disk.
        if (!std::exchange(is_staging_cleared_, true)) {
            own_->clear_staging();
            if (shared_ != nullptr) shared_->clear_staging();
        }
        // An engine may still have jobs of an earlier plan.
        if (latest.signature == made.list->signature) made.list->inputs = latest.inputs;
        if (made.is_changed) made.list->reason = made.first_reason();
    }

    /// A side effect in a sweep undoes that of the task's latest run outside it.
    void undo_usual_list(std::size_t task) const {
        const std::string usual = join(wires_.pipeline.name, wires_.pipeline.task_names[task]);
        if (std::optional<task_list> list = read_list(values_, usual); !list)
            values_.remove(older_names(values_, usual), settings.durable);
        else if (!std::exchange(list->is_undone, true))
            commit_list(usual, *list);
    }

    void commit_list(const std::string& task, const task_list& list) const {
        commit_value(*values_.begin(settings.durable), list_name(task),
                     [&](value_writer& out) { out.write(list_text(list)); });
    }

    void commit_list(const task_plan& made) const {
        commit_list(wires_.stored_name(made.task), *made.list);
    }

    /// Commits the list if it has changed, and then removes what an older release stored for the
    /// task. That is not part of the commit, since such a release could not finish one that removes
    /// names.
    void replace_list(const task_plan& made, const latest_results& latest) const {
        const std::string task = wires_.stored_name(made.task);
        if (!latest.without_result.empty()) {
            values_.remove(name_list{list_name(task)}, settings.durable);
            values_.remove(latest.without_result, settings.durable);
        }
        if (made.is_changed) commit_list(made);
        if (!latest.version_1_names.empty() || latest.has_leftovers)
            values_.remove(older_names(values_, task), settings.durable);
    }

    void remove_unlisted(task_plan& made) const {
        task_list& list = *made.list;
        if (!list.inputs.empty() && list.is_complete()) {
            list.inputs.clear();
            commit_list(made);
        }
        const std::string folder = folder_of_task(wires_.stored_name(made.task));
        const name_list names = own_->names_in(folder);
        if (names.empty()) return;
        std::map<pack_place, std::vector<std::size_t>> slots_in;
        for (const pack_place& pack : list.inputs) slots_in[pack];
        for (const listed_job& one : list.jobs)
            if (one.pack != no_pack) slots_in[list.packs[one.pack]].push_back(one.slot);
        for (const std::string& name : names) {
            const pack_place pack = own_->place_of(join(folder, name));
            const auto listed = slots_in.find(pack);
            if (listed == slots_in.end()) own_->drop(pack);
            if (listed == slots_in.end() || listed->second.empty() || !made.has_dropped) continue;
            std::ranges::sort(listed->second);
            read_pack(pack, values_, [&](std::size_t slot, const job_result& result) {
                if (!std::ranges::binary_search(listed->second, slot))
                    own_->drop_slot(pack, slot, result);
            });
        }
    }

    resolver& wires_;
    const store_backend& values_;
    std::unique_ptr<result_store> own_;
    std::unique_ptr<result_store> shared_;
    bool is_staging_cleared_ = false;
};

} // namespace stepbind::detail
