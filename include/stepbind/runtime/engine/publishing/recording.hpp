// Making the record of a run from its plans.
#pragma once

#include <stepbind/runtime/cache/history.hpp>
#include <stepbind/runtime/engine/planning/resolver.hpp>
#include <stepbind/runtime/engine/publishing/publish.hpp>

#include <cmath>

namespace stepbind::detail {

/// One digest for all of a map's. Where they all agree it is theirs, so that a shared input looks
/// the same for any number of elements.
inline std::string digest_over(std::span<const std::string> each) {
    if (!each.empty() && std::count(each.begin(), each.end(), each[0]) == std::ssize(each))
        return each[0];
    digest all;
    for (const std::string& one : each) all.add({one});
    return all.text();
}

/// The digest of one output of a task, from those of its jobs.
inline std::string digest_of_output(std::span<const value_address> made, bool is_map) {
    if (!is_map) return made.empty() ? "" : made[0].digest;
    digest all;
    for (const value_address& at : made) all.add({at.digest});
    return all.text();
}

inline task_trace trace_of(const task_plan& plan, const step_description& step) {
    task_trace trace{std::string(step.name), plan.code};
    for (const planned_job& one : plan.jobs) {
        if (trace.reason.empty()) trace.reason = one.reason;
        trace.keys.push_back(one.key);
        if (one.is_from_other_code) trace.code = one.signature.code;
        if (!one.index.empty()) trace.indices.push_back(one.index);
        if (one.label.empty()) continue;
        if (!trace.labels) trace.labels.emplace(plan.jobs.size());
        trace.labels->at(trace.keys.size() - 1) = one.label;
    }
    if (plan.is_skipped) return trace;
    for (const port_description& port : step.ports) {
        const std::string name(port.name);
        std::vector<std::string> read;
        std::vector<value_address> made;
        for (const planned_job& one : plan.jobs)
            if (!is_output(port.role))
                read.push_back(one.signature.ports.at(name));
            else if (one.result && one.result->result.outputs.contains(name))
                made.push_back(one.result->address_of(name));
        if (!is_output(port.role))
            trace.read[name] = digest_over(read);
        else if (made.size() == plan.jobs.size())
            trace.made[name] = digest_of_output(made, plan.is_map);
    }
    return trace;
}

/// A run's record, from its start to its end.
class run_recording {
public:
    past_run run;

    /// `started` is in seconds since 1970.
    run_recording(resolver& wires, const document& labels, const std::string& cache, double started)
        : run{join(runs_folder(wires.values, wires.pipeline.name), unique_name() + ".json"), {}},
          wires_(wires), started_(started) {
        const pipeline_description& pipeline = wires.pipeline;
        run_record& record = run.record;
        record.pipeline = pipeline.name;
        record.started =
            std::chrono::sys_seconds(std::chrono::seconds(static_cast<std::int64_t>(started)));
        record.outcome = "unfinished";
        record.trace = {.ended = started, .cache = is_utf8(cache) ? cache : printable(cache)};
        for (const document shown = wires.hidden.hide_in(labels);
             const document& label : shown.items())
            record.labels[label.key()] = label.text();
        for (std::size_t i = 0; i < pipeline.input_count(); ++i) {
            const port_argument& given = wires.given(i);
            const std::string name(pipeline.ports[i].name);
            if (given.is_inline()) {
                record.parameters.add(name, parse_document(given.addresses[0].where));
            } else if (given.collection != collection::none) {
                digest all;
                for (const value_address& at : given.addresses) all.add({at.digest, at.name});
                record.inputs[name] = spell_files(given);
                record.trace->inputs[name] = all.text();
            } else if (given.is_given()) {
                record.inputs[name] = printable(given.addresses[0].where);
                record.trace->inputs[name] = given.addresses[0].digest;
            }
        }
        record.parameters = wires.hidden.hide_in(record.parameters);
    }

    /// Adds the next task, with what its plan says.
    task_record& add_task(task_record progress, double start) {
        const std::size_t task = run.record.tasks.size();
        progress.name = wires_.pipeline.task_names[task];
        if (const std::optional<task_plan>& plan = wires_.plans[task]) {
            progress.trace = trace_of(*plan, wires_.pipeline.steps[task]);
            progress.trace->start = rounded(start);
        }
        progress.seconds = rounded(progress.seconds);
        return run.record.tasks.emplace_back(std::move(progress));
    }

    /// `saved` is what was published, if anything was.
    void finish(std::string_view outcome, std::span<const saved_output> saved) {
        const pipeline_description& pipeline = wires_.pipeline;
        run_trace& trace = *run.record.trace;
        for (std::size_t i = pipeline.input_count(); i < saved.size(); ++i) {
            const wire& from = pipeline.published(i);
            const std::string name(pipeline.ports[i].name);
            trace.published.push_back({name, type_of_port(pipeline, i),
                                       pipeline.task_names[from.node],
                                       std::string(source_port(pipeline, from).name)});
            if (is_printed(saved[i].value)) trace.outputs.add(name, saved[i].value);
        }
        trace.outputs = wires_.hidden.hide_in(trace.outputs);
        for (std::size_t task = 0; task < pipeline.steps.size(); ++task) add_metrics(task);
        run.record.outcome = outcome;
        trace.ended = seconds_since_1970();
        run.record.seconds = rounded(trace.ended - started_);
        write_run(run);
    }

private:
    static double rounded(double seconds) { return std::round(seconds * 1000) / 1000; }

    static std::string spell_files(const port_argument& given) {
        const std::size_t count = given.addresses.size();
        return count == 0 ? "no files"
                          : concat({printable(given.addresses[0].where),
                                    count > 1 ? concat({" and ", count - 1, " more"}) : ""});
    }

    bool is_published(std::size_t task, std::size_t port) const {
        const auto is_it = [&](const named_wire& one) {
            return one.given.node == task && one.given.port == port;
        };
        return std::any_of(wires_.pipeline.graph.outputs.begin(),
                           wires_.pipeline.graph.outputs.end(), is_it);
    }

    /// A figure has its own name if it is published and the first of that name, else its task's
    /// too.
    void add_metrics(std::size_t task) {
        const std::optional<task_plan>& plan = wires_.plans[task];
        if (!plan || plan->is_map || !plan->has_outputs()) return;
        document& metrics = run.record.trace->metrics;
        const std::vector<port_description>& ports = wires_.pipeline.steps[task].ports;
        for (std::size_t i = 0; i < ports.size(); ++i) {
            if (!is_output(ports[i].role) || !is_metrics(*ports[i].type)) continue;
            try {
                const document figures =
                    load_brief(ports[i], plan->jobs[0].result->address_of(ports[i].name),
                               wires_.values, wires_.digests);
                for (const document& figure : figures.items()) {
                    const std::string in_task =
                        concat({wires_.pipeline.task_names[task], ".", figure.key()});
                    metrics.add(is_published(task, i) && !metrics[figure.key()] ? figure.key()
                                : !metrics[in_task]                             ? in_task
                                                    : concat({in_task, ".", ports[i].name}),
                                figure);
                }
            } catch (const error& cause) {
                report({wires_.pipeline.name, ": some metrics were not recorded: ", cause.what(),
                        "\n"});
            }
        }
    }

    resolver& wires_;
    double started_;
};

} // namespace stepbind::detail
