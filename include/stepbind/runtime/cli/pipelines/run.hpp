// `run` for a pipeline.
#pragma once

#include <stepbind/runtime/cli/pipelines/options.hpp>
#include <stepbind/runtime/cli/pipelines/sweep.hpp>
#include <stepbind/runtime/cli/run.hpp>

namespace stepbind::detail {

inline task_selection selection_of(const pipeline_description& graph, const arguments& given) {
    for (const auto& [one, other] : {std::pair("only", "from"),
                                     {"only", "until"},
                                     {"only", "force"},
                                     {"from", "force"},
                                     {"only", "out"},
                                     {"until", "out"},
                                     {"only", "deliver"},
                                     {"until", "deliver"},
                                     {"only", "on"},
                                     {"check", "out"},
                                     {"sweep", "out"},
                                     {"sweep", "only"},
                                     {"sweep", "from"},
                                     {"sweep", "until"}})
        if (given.has(one) && given.has(other))
            bad_usage({graph.name, ": --", one, " and --", other, " do not go together"});
    if (given.has("only")) return select_only(graph, given.value("only"));
    task_selection chosen =
        given.has("from") ? select_from(graph, given.value("from")) : task_selection();
    if (given.has("until")) stop_after(chosen, graph, tasks_called(graph, given.value("until")));
    return chosen;
}

/// A run of only a part publishes nothing, so this shows what its last tasks made.
inline void print_partial_results(resolver& wires, const task_selection& chosen) {
    for (const std::size_t task : chosen.ends) {
        const task_plan& plan = wires.plans[task].value();
        const step_description& step = wires.pipeline.steps[task];
        const std::optional<std::size_t> only = plan.list->is_map ? chosen.only_job(plan) : 0;
        std::vector<saved_output> saved(step.ports.size());
        for (std::size_t i = 0; i < saved.size(); ++i) {
            const port_description& port = step.ports[i];
            if (!is_output(port.role) || plan.is_skipped) continue;
            saved[i].where = join(wires.stored_name(task), port.name);
            if (!only) continue;
            const value_address at = plan.list->address_of(plan.jobs().at(*only), port.name);
            saved[i].where = at.packed
                                 ? concat({wires.stored_name(task), "/", *only, "/", port.name})
                                 : open_address(at, wires.values)->label;
            if (is_brief(*port.type))
                saved[i].value = load_brief(port, at, wires.values, wires.digests);
        }
        print_results(step, saved);
    }
}

inline run_settings run_settings_of(const program& self, const arguments& given) {
    // Slurm holds back what has no room, and each waiting job is a process on this machine.
    constexpr std::size_t usual_slurm_jobs = 64;
    if (given.has("on") && given.value("on") != "slurm")
        bad_usage({"--on takes slurm, found ", cite(given.value("on"))});
    const bool is_scheduled = given.has("on") && find_slurm_place() != slurm_place::step;
    run_settings settings{
        given.count("jobs", is_scheduled ? usual_slurm_jobs : 0), run_notes_of(self, given),
        given.has("verbose"), given.has("only"),
        redacted_run_words(self, given,
                           given.without({"from", "until", "force", "out", "jobs", "verbose",
                                          "quiet", "deliver", "parent", "on", "sweep", "json"}))};
    settings.on_slurm = given.has("on");
    if (!given.has("deliver")) {
        settings.resume_command =
            redacted_run_words(self, given, given.without({"force", "resume", "parent"}));
        settings.resume_command.insert(settings.resume_command.begin() + 2, "--resume");
    }
    return settings;
}

inline void run_step_or_pipeline(const program& self, const pipeline_description& graph,
                                 const request& asked, const arguments& given) {
    if (graph.is_step) return run_alone(self, graph, asked, given);
    const run_settings settings = run_settings_of(self, given);
    const std::shared_ptr<const store_backend> values = self.open_store(given);
    plan_settings planning = plan_settings_of(self, given, graph.name, *values);
    planning.selection = selection_of(graph, given);
    if (planning.selection.is_only && planning.selection.ends.size() > 1) planning.items = nullptr;
    if (settings.on_slurm && !values->keeps_files())
        bad_usage({graph.name, ": --on slurm needs a store in a folder that every node has"});
    if (settings.on_slurm && !planning.dry) slurm_launcher::require_srun();
    if (given.has("sweep")) {
        report_stored_inputs(graph, asked, *values);
        return run_sweep(graph, asked, *values, std::move(planning), settings, given);
    }
    check_outputs(graph, asked, *values);
    resolver wires(graph, asked, *values, given.has("rehash"));
    report_stored_inputs(graph, asked, *values);
    planner plans(wires, std::move(planning));
    if (plans.settings.dry) return print_forecast(wires, plans, asked, given);
    const std::vector<saved_output> saved =
        run_locally(wires, plans, asked, settings, [&](const past_run& run) {
            if (given.has("deliver")) deliver(wires, run_as_json(run), given.value("deliver"));
            if (given.has("json")) print(to_json(run_as_json(run), 2) + '\n', true);
        });
    if (given.has("deliver") || given.has("json")) return;
    print_results(graph, saved);
    print_partial_results(wires, plans.settings.selection);
}

inline void run_step_or_pipeline_command(const program& self, word_list rest) {
    run_with(run_step_or_pipeline, self, rest);
}

} // namespace stepbind::detail
