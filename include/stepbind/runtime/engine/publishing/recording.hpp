// Making the record of a run from its plans.
#pragma once

#include <stepbind/runtime/engine/planning/gaps.hpp>
#include <stepbind/runtime/engine/publishing/publish.hpp>
#include <stepbind/runtime/records/past_run.hpp>

#include <cmath>

namespace stepbind::detail {

inline task_trace trace_of(const task_plan& plan, const step_description& step) {
    const key_parts& signature = plan.list->signature;
    task_trace trace{std::string(step.name), plan.is_skipped ? plan.code : signature.code,
                     plan.first_reason(), 0, signature.ports};
    for (const port_description& port : step.ports)
        if (std::string made =
                is_output(port.role) && !plan.is_skipped ? plan.list->digest_of(port.name) : "";
            !made.empty())
            trace.made[std::string(port.name)] = std::move(made);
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
            if (!plan->list->failures.empty())
                progress.failed_elements = failed_elements_of(wires_.pipeline, *plan);
            lists_ += run_list_entry(progress.name, list_text(*plan->list));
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
        write_run(run, lists_);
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
        if (!plan || plan->list->is_map || !plan->has_outputs()) return;
        const auto is_new_name = [&](const std::string& name) {
            return metric_names_.insert(name).second;
        };
        document& metrics = run.record.trace->metrics;
        const std::vector<port_description>& ports = wires_.pipeline.steps[task].ports;
        for (std::size_t i = 0; i < ports.size(); ++i) {
            if (!is_output(ports[i].role) || !is_metrics(*ports[i].type)) continue;
            try {
                const document figures =
                    load_brief(ports[i], plan->list->address_of(plan->jobs()[0], ports[i].name),
                               wires_.values, wires_.digests);
                for (const document& figure : figures.items()) {
                    const std::string in_task =
                        concat({wires_.pipeline.task_names[task], ".", figure.key()});
                    metrics.add(is_published(task, i) && is_new_name(figure.key()) ? figure.key()
                                : is_new_name(in_task)                             ? in_task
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
    std::string lists_;
    std::set<std::string> metric_names_;
};

} // namespace stepbind::detail
