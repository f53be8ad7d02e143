// Planning a task: its jobs, the results that can be reused, and what the other jobs need to run.
#pragma once

#include <stepbind/runtime/cache/store_cache.hpp>
#include <stepbind/runtime/engine/planning/copied_results.hpp>
#include <stepbind/runtime/engine/planning/expansion.hpp>
#include <stepbind/runtime/engine/planning/reuse.hpp>
#include <stepbind/runtime/engine/running/job.hpp>

namespace stepbind::detail {

class planner {
public:
    const plan_settings settings;
    run_status status{}; ///< What the tasks that run last are told.

    planner(resolver& wires, plan_settings given)
        : settings(std::move(given)), wires_(wires), program_(settings.program, wires.digests),
          cache_(open_cache(wires.values, settings.cache)) {}

    /// The tasks that `task` waits for must have their results. This moves every reusable result to
    /// its job's place, and removes whatever else earlier runs of the task left.
    task_plan& plan(std::size_t task) {
        task_plan& made = expand(task);
        std::unique_ptr<transaction> changes;
        const auto begin = [&]() -> transaction& {
            if (changes == nullptr) changes = wires_.values.begin(settings.durable);
            changes->audience = &wires_.digests;
            return *changes;
        };
        try {
            const std::vector<std::string> unused =
                result_reuse(wires_, made, *cache_, settings, begin).decide();
            if (settings.dry) return made;
            if (uses_cache(wires_.pipeline.steps[task])) cache_->sweep_leftovers();
            prepare_jobs(made, begin);
            const bool has_changes = changes != nullptr;
            if (has_changes) {
                changes->prepare();
                changes->commit();
                changes.reset();
            }
            wires_.values.remove(unused, settings.durable);
            restrict_copied_results(made, wires_);
            // Only now, since removing one of a file's names moves its change time too.
            for (const planned_job& one : made.jobs)
                if (has_changes && one.result)
                    vouch_for_outputs(*one.result, wires_.values, wires_.digests);
            for (const std::string& key : unused)
                if (key == receipt_key(parent_of(key))) made.dropped.push_back(parent_of(key));
        } catch (...) {
            rethrow_at(exit_code::not_stored, {wires_.pipeline.task_names[task]});
        }
        return made;
    }

    /// Loads the results of the `wanted` tasks and of all before them, and fails unless they match
    /// the current inputs. An outside engine needs this, since each of its calls is a new process.
    void recall(std::set<std::size_t> wanted) {
        for (const std::size_t task : with_all_upstream(wires_.pipeline, std::move(wanted)))
            for (planned_job& one : expand(task).jobs) {
                const std::string& name = wires_.pipeline.task_names[task];
                receipt last = read_receipt(wires_.values, one.place);
                if (!last.result) fail(exit_code::bad_input, {"the task `", name, "` has not run"});
                if (const std::string why =
                        what_differs(wires_.pipeline.steps[task], last, one.signature);
                    !why.empty())
                    fail(exit_code::bad_input,
                         {wires_.pipeline.name, ": the stored result of task `", name,
                          "` is not this run's, as ", why, " or another run is using the store"});
                one.result = {std::move(*last.result), one.place};
            }
    }

    job job_for(const task_plan& made, const planned_job& one) {
        const step_description& step = wires_.pipeline.steps[made.task];
        const std::string address = wires_.values.address();
        job work{.pipeline = std::string(wires_.pipeline.name),
                 .task = made.task,
                 .name = one.name,
                 .store = is_utf8(address) ? address : "",
                 .place = one.place,
                 .durable = settings.durable,
                 .ports =
                     made.shared_at ? std::vector<port_argument>(step.ports.size()) : made.shared,
                 .shared = made.shared_at,
                 .signature = one.signature,
                 .scope = made.scope,
                 .program = step.options.version.empty() ? program_.identify() : stamped_digest(),
                 .external = made.external,
                 .cache = uses_cache(step) ? std::optional(settings.cache) : std::nullopt,
                 .run = run_,
                 .reason = one.reason,
                 .label = one.label};
        if (wires_.pipeline.graph.tasks[made.task].is_last) work.status = status;
        for (const link& mapped : links_of(wires_.pipeline, made.task))
            if (mapped.mapped) work.ports[mapped.port].collection = mapped.gathers;
        for (std::size_t i = 0; i < one.elements.size(); ++i) {
            value_address at = one.elements[i].address;
            add_stamp(at);
            work.ports[made.mapped_ports[i]].add_element(std::move(at));
        }
        for (std::size_t i = 0; i < step.ports.size(); ++i)
            if (is_output(step.ports[i].role))
                work.ports[i].addresses = {
                    {.where = join(one.place, step.ports[i].name), .index = one.index}};
        return work;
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

    /// Takes the result that a job's process has left. False if it left none.
    bool accept(planned_job& one) const {
        receipt left = read_receipt(wires_.values, one.place);
        if (!left.result || left.result->run != run_ || left.result->signature.key() != one.key)
            return false;
        one.result = {std::move(*left.result), one.place};
        return true;
    }

    /// Whether a task's last result is from other code, which shows before its inputs are known.
    bool has_new_code(std::size_t task) {
        const bool is_map = wires_.pipeline.graph.tasks[task].is_map();
        const receipt last =
            read_receipt(wires_.values, wires_.place_of(task, is_map ? std::optional<std::size_t>(0)
                                                                     : std::nullopt));
        return last.result &&
               last.result->signature.code != expansion(wires_, program_, task).code();
    }

    /// Warns if results cannot be kept. The cache never fails a run.
    void check_cache() const try {
        if (!settings.cache.folder.empty()) cache_->check_writable();
    } catch (const error& cause) {
        report({wires_.pipeline.name, ": no results will be added to the cache: ", cause.what(),
                "\n"});
    }

    void trim_cache() const try { cache_->trim(); } catch (const error& cause) {
        report({wires_.pipeline.name, ": the cache was not trimmed: ", cause.what(), "\n"});
    }

private:
    task_plan& expand(std::size_t task) {
        return wires_.plans[task].emplace(expansion(wires_, program_, task).expand());
    }

    /// Saves a job from reading a large input only to check it.
    void add_stamp(value_address& at) const try {
        if (!at.is_inline() && at.stamp.empty() && at.members.empty() &&
            wires_.values.keeps_files())
            at.stamp = wires_.digests.stamp_of(*open_address(at, wires_.values), at.digest);
    } catch (const error&) {
        return; // The job will say what is wrong with it.
    }

    value_address stage(transaction& changes, const std::string& key,
                        function_ref<void(value_writer&)> write) const {
        const std::unique_ptr<value_writer> out = changes.create();
        write(*out);
        const staged_value staged = out->close();
        changes.assign(key, staged);
        return {.where = key, .digest = wires_.digests.digest_of_own(*staged.open())};
    }

    void prepare_jobs(task_plan& made, function_ref<transaction&()> changes) const {
        std::size_t due = 0;
        for (planned_job& one : made.jobs) {
            if (!one.result) ++due;
            for (std::size_t i = 0; i < one.elements.size(); ++i)
                if (const auto write = std::exchange(one.elements[i].write, {});
                    write && !one.result)
                    one.elements[i].address = stage(changes(), element_key(one.place, i), write);
        }
        if (due == 0) return;
        for (port_argument& given : made.shared)
            for (value_address& at : given.addresses) add_stamp(at);
        if (due == 1) return;
        constexpr std::size_t longest_in_a_job = 4096;
        if (const std::string text = json_of(made.shared); text.size() > longest_in_a_job)
            made.shared_at =
                stage(changes(), shared_key(wires_.place_of(made.task)), [&](value_writer& out) {
                    out.format = "json";
                    out.write(text);
                });
    }

    resolver& wires_;
    program_code program_;
    std::unique_ptr<result_cache> cache_;
    std::string run_ = unique_name();
};

} // namespace stepbind::detail
