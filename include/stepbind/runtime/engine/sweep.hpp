// A sweep: one recorded run for each combination of some parameters' values. The runs share the
// cores and their pure jobs, and publish nothing.
#pragma once

#include <stepbind/runtime/cache/lanes.hpp>
#include <stepbind/runtime/engine/local_run.hpp>
#include <stepbind/runtime/engine/planning/combinations.hpp>
#include <stepbind/runtime/engine/publishing/unpublished.hpp>

namespace stepbind::detail {

/// The steps that are not pure and that some task is put after. Their side effects are not a
/// combination's own, so each combination must have them again, with no other in between.
inline task_selection selection_for_sweep(const pipeline_description& pipeline) {
    task_selection chosen{.reason = "another combination may have undone its side effect"};
    for (std::size_t task = 0; task < pipeline.steps.size(); ++task)
        for (const std::size_t earlier : ordered_before(pipeline, task)) {
            if (uses_cache(pipeline.steps[earlier])) continue;
            chosen.uses.resize(pipeline.steps.size());
            chosen.uses[earlier] = task_use::forced;
        }
    return chosen;
}

class sweep_run final : run_source {
public:
    std::vector<past_run> runs; ///< Those that have ended, in the order of their combinations.

    /// It borrows all of these.
    sweep_run(combinations& all, const plan_settings& planning, const run_settings& settings)
        : all_(all), planning_(planning), settings_(settings), first_(all.resolver_at(0)) {}

    /// Fails as the first run did that failed, once all have ended.
    void run() {
        const pipeline_description& pipeline = first_->pipeline;
        const descriptor turn = begin_turn(*first_, all_.base());
        const planner plans(*first_, planning_);
        plans.check_cache();
        all_.identify_inputs(*first_);
        remove_lanes(first_->values, [&](std::string_view its_pipeline, std::string_view lane) {
            return its_pipeline == pipeline.name && !all_.has_lane(lane);
        });
        site_.emplace(site_for(*first_, planning_.program, settings_, all_.base().quiet));
        dispatcher(*this, *site_->launches, site_->resources).run();
        site_.reset();
        for (auto& [position, ended] : ended_) runs.push_back(std::move(ended));
        share_runs(runs, *first_, planning_);
        plans.clean_up();
        if (signal_flags.stop != 0) failure_.emplace(concat({pipeline.name, ": interrupted"}));
        if (!failure_) return;
        const run_report seen(pipeline, true, settings_, first_->hidden);
        fail(failure_->code(), {failure_->what(), how_to_resume(seen, settings_)});
    }

private:
    struct open_run {
        std::size_t position;
        run_settings settings;
        std::unique_ptr<resolver> wires;
        planner plans;
        run_report seen;
        run_recording recording;
        runner tasks;

        open_run(sweep_run& all, std::size_t at)
            : position(at), settings(all.settings_at(at)), wires(all.resolver_at(at)),
              plans(*wires, all.planning_),
              seen(wires->pipeline, all.all_.base().quiet, settings, wires->hidden),
              recording(*wires, plans, settings.notes, seconds_since_1970()),
              tasks(*wires, plans, seen, *all.site_->launches, all.site_->resources,
                    &all.siblings_) {
            // The launcher hides what every run's jobs print.
            for (std::size_t i = 0; i < wires->pipeline.input_count(); ++i)
                all.first_->hidden.add(wires->pipeline.ports[i], wires->given(i));
            recording.run.record.sweep = {all.id_, wires->lane, all.all_.values_at(at)};
            write_run(recording.run);
        }
    };

    std::unique_ptr<resolver> resolver_at(std::size_t position) const {
        std::unique_ptr<resolver> wires = all_.resolver_at(position);
        wires->hidden.read_secrets();
        return wires;
    }

    run_settings settings_at(std::size_t position) const {
        run_settings its = settings_;
        its.title = all_.title_at(position);
        for (std::string& flag : all_.flags_at(position)) its.command.push_back(std::move(flag));
        return its;
    }

    /// A run is opened only while a core is idle, as when the others wait for one shared task. Each
    /// holds its inputs' addresses, which may be many.
    std::size_t most_open_runs() const {
        if (!planning_.selection.uses.empty()) return 1;
        std::size_t addresses = 1;
        for (const port_argument& given : all_.base().ports) addresses += given.addresses.size();
        return std::max(settings_.parallel > 0 ? settings_.parallel : usable_cores(),
                        std::min<std::size_t>(256, limits::parts / 4 / addresses));
    }

    runner* open_next() override {
        if (next_ == all_.size() || open_.size() >= most_open_) return nullptr;
        return &open_.emplace_back(*this, next_++).tasks;
    }

    void close(runner& ended) override {
        const auto one =
            std::ranges::find(open_, &ended, [](const open_run& run) { return &run.tasks; });
        one->seen.close();
        one->seen.add_tasks_to(one->recording);
        try {
            require_success(first_->pipeline, one->seen, one->settings);
            one->recording.finish(outcome_of_success(*one->wires),
                                  unpublished_outputs(*one->wires));
        } catch (const error& cause) {
            one->recording.finish(outcome_of_failure(), {});
            if (!failure_)
                failure_.emplace(concat({cause.what(), " for ", one->settings.title}),
                                 cause.code());
        }
        one->plans.clean_up(false);
        one->wires->digests.remembered.save();
        ended_.emplace(one->position, std::move(one->recording.run));
        open_.erase(one);
    }

    combinations& all_;
    const plan_settings& planning_;
    const run_settings& settings_;
    std::unique_ptr<resolver> first_; ///< For what all the runs have in common.
    std::string id_ = id_of_run(unique_name());
    std::size_t most_open_ = most_open_runs();
    sibling_jobs siblings_;
    std::list<open_run> open_;
    std::optional<job_site> site_; ///< Its workers must end before the runs that they report to.
    std::map<std::size_t, past_run> ended_;
    std::optional<error> failure_;
    std::size_t next_ = 0;
};

} // namespace stepbind::detail
