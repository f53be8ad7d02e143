// `run`: its options, and running a step in this process.
#pragma once

#include <stepbind/runtime/cli/help.hpp>
#include <stepbind/runtime/cli/port_flags.hpp>
#include <stepbind/runtime/cli/printed_results.hpp>
#include <stepbind/runtime/os/process.hpp>
#include <stepbind/runtime/run/serve.hpp>

namespace stepbind::detail {

/// The first `step_option_count` are for steps too.
inline constexpr option run_options[] = {
    store_option,
    out_option,
    params_option,
    read_option,
    no_sync_option,
    {"quiet", "", "show no progress"},
    overwrite_option,
    force_option,
    resume_option,
    {"help", "", "list the ports and the options"},
    {.name = "deliver", .value = "DIR", .is_listed = false},
    {.name = "parent", .value = "PID", .is_listed = false},
    {"jobs", "N", "run N tasks at a time (default: one per core that it may use)"},
    {"on", "slurm", "start each job with srun"},
    {"sweep", "PORT=[A,B]", "run for every combination of these values, and publish nothing",
     option::count::for_each_key},
    {"dry-run", "", "say what would run, and why"},
    {"check", "", "the same, and exit with 5 unless all is up to date"},
    {"json", "", "print JSON"},
    {"verbose", "", "show what the tasks print"},
    {"only", "TASK", "run just this task or element, in this process"},
    {"from", "TASK", "run this task and what follows, on the last results of the rest"},
    {"until", "TASK", "run only what this task needs, and stop after it"},
    label_option,
    cache_option,
    cache_size_option,
    remote_option,
    rehash_option,
};
inline constexpr std::size_t step_option_count = 12;

constexpr std::span<const option> options_of_run(bool is_step) {
    return {run_options, is_step ? step_option_count : std::size(run_options)};
}

/// An input that no flag gives is found in the store, where it may be older than the user thinks.
inline void report_stored_inputs(const interface& owner, const request& asked,
                                 const store_backend& values) {
    for (std::size_t i = 0; i < owner.ports.size() && !asked.quiet; ++i) {
        const std::vector<value_address>& given = asked.ports[i].addresses;
        if (is_output(owner.ports[i].role) || given.empty() ||
            given[0].is != value_address::form::stored)
            continue;
        try {
            if (const std::shared_ptr<stored_value> found = find_value(values, given[0].where))
                report({owner.name, ": ", owner.ports[i].label(), " is from the store, ",
                        printable(found->label), "\n"});
        } catch (const error&) {
            continue; // Loading it says why.
        }
    }
}

inline void run_alone(const program& self, const pipeline_description& graph, const request& flags,
                      const arguments& given) {
    for (const option& one : std::span(run_options).subspan(step_option_count))
        if (given.has(one.name))
            bad_usage({graph.name, ": --", one.name, " is for pipelines, and this is a step"});
    refuse_force_with_resume(given);
    request asked = flags;
    asked.checkpoints = {given.has("force"), given.has("resume"), self.called_as};
    if (!given.has("deliver")) {
        const std::shared_ptr<const store_backend> values = self.open_store(given);
        report_stored_inputs(graph, asked, *values);
        return print_results(graph, serve(graph.steps[0], asked, *values));
    }
    step_description step = graph.steps[0];
    const auto plain = std::make_unique<std::optional<exchange_port>[]>(step.ports.size());
    for (std::size_t i = graph.input_count(); i < step.ports.size(); ++i)
        step.ports[i] = *plain[i].emplace(step.ports[i]);
    if (step.checkpoints != nullptr) asked.checkpoints->store = self.open_store(given);
    serve(step, asked, directory_backend(given.value("deliver")));
}

using graph_runner = void (*)(const program&, const pipeline_description&, const request&,
                              const arguments&);

inline void run_with(graph_runner start, const program& self, word_list rest) {
    arguments given(rest, run_options);
    const std::string name = given.next_word();
    if (name.empty() && given.has("help")) return print(program_help(self));
    const pipeline_description graph = self.find(name).graph();
    const request asked = read_ports(given, graph);
    if (given.has("parent")) die_with(static_cast<pid_t>(given.count("parent", 0)));
    if (given.has("help"))
        print(run_help(self, graph, options_of_run(graph.is_step)));
    else
        start(self, graph, asked, given);
}

inline void run_command(const program& self, word_list rest) { run_with(run_alone, self, rest); }

inline std::string run_usage() { return "run [OPTIONS] NAME [--PORT VALUE]...\nrun NAME --help"; }

} // namespace stepbind::detail
