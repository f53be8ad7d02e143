// Making the record of a run from its plans.
#pragma once

#include <stepbind/runtime/engine/planning/planner.hpp>
#include <stepbind/runtime/engine/publishing/lineage.hpp>
#include <stepbind/runtime/engine/publishing/publish.hpp>

#include <cmath>

namespace stepbind::detail {

/// What the user said of a run.
struct run_notes {
    document labels{};
    name_list command{};
};

inline launch_record launch_of(planner& plans, const name_list& command, const redactor& hidden) {
    std::array<char, 256> host{};
    ::gethostname(host.data(), host.size() - 1);
    std::error_code no_folder;
    launch_record launch{hidden.hide_in_command(command),
                         printable(std::filesystem::current_path(no_folder).string()),
                         printable(host.data()), printable(plans.code.program.path())};
    try {
        launch.program_digest = plans.code.program.identify().digest;
    } catch (const error&) { // NOLINT(bugprone-empty-catch): a step with a version runs without it.
    }
    return launch;
}

/// A run's record, from its start to its end.
class run_recording {
public:
    past_run run;

    /// `started` is in seconds since 1970.
    run_recording(resolver& wires, planner& plans, const run_notes& notes, double started)
        : run{join(runs_folder(wires.values.existing_work_folder(), wires.pipeline.name),
                   unique_name() + ".json"),
              {}},
          wires_(wires), plans_(plans), started_(started) {
        const pipeline_description& pipeline = wires.pipeline;
        run_record& record = run.record;
        record.pipeline = pipeline.name;
        record.started =
            std::chrono::sys_seconds(std::chrono::seconds(static_cast<std::int64_t>(started)));
        record.outcome = "unfinished";
        record.trace = {.ended = started, .cache = plans.settings.cache.folder};
        if (!is_utf8(record.trace->cache)) record.trace->cache = printable(record.trace->cache);
        record.launch = launch_of(plans, notes.command, wires.hidden);
        for (const document shown = wires.hidden.hide_in(notes.labels);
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
                keep_listing(wires.values, all.text(), [&] { return listing_of_files(given); });
            } else if (given.is_given()) {
                record.inputs[name] = printable(given.addresses[0].where);
                record.trace->inputs[name] = given.addresses[0].digest;
                if (wires.may_be_folder(i)) list_if_folder(given.addresses[0]);
                note_results(name, given.addresses[0]);
            }
        }
        record.parameters = wires.hidden.hide_in(record.parameters);
    }

    /// Adds the next task, with what its plan says.
    task_record& add_task(task_record progress, double start) {
        return add_task(std::move(progress), start, [&](const listed_job& one) {
            return one.result.origin().run == plans_.run;
        });
    }

    task_record& add_task(task_record progress, double start, own_work_test is_own_work) {
        const std::size_t task = run.record.tasks.size();
        progress.name = wires_.pipeline.task_names[task];
        if (const std::optional<task_plan>& plan = wires_.plans[task]) {
            progress.trace = task_recorder(wires_, task).trace(is_own_work, details_);
            progress.trace->start = rounded(start);
            if (!plan->list->failures.empty())
                for (auto& [element, what] :
                     progress.failed_elements.emplace(failed_elements_of(wires_.pipeline, *plan)))
                    what = hide_url_credentials(what);
            for (const maker_record& maker : progress.makers())
                if (maker.is_this_run) run.record.launch->commit = maker.commit;
        }
        progress.seconds = rounded(progress.seconds);
        return run.record.tasks.emplace_back(std::move(progress));
    }

    /// `outputs` is empty if the run has none.
    void finish(std::string_view outcome, const published_outputs& outputs) {
        const std::vector<saved_output>& saved = outputs.saved;
        output_forms forms;
        const pipeline_description& pipeline = wires_.pipeline;
        run_trace& trace = *run.record.trace;
        for (std::size_t i = pipeline.input_count(); i < saved.size(); ++i) {
            const wire& from = pipeline.published(i);
            const std::string name(pipeline.ports[i].name);
            trace.published.push_back({name, type_of_port(pipeline, i),
                                       pipeline.task_names[from.node],
                                       std::string(source_port(pipeline, from).name),
                                       outputs.contents[i], element_suffix_of(from)});
            if (wires_.is_missing(from))
                trace.published.back().is_also_input =
                    is_also_input(pipeline, wires_.given(), i, {.where = name}, wires_.values);
            forms[name].type = describe_published(pipeline, i, pipeline.ports[i]);
            if (from.many != collection::none)
                forms[name].collected = collected_form_of(pipeline.ports[i], from);
            if (is_printed(saved[i].value)) trace.outputs.add(name, saved[i].value);
        }
        trace.outputs = wires_.hidden.hide_in(trace.outputs);
        for (std::size_t task = 0; task < pipeline.steps.size(); ++task) add_metrics(task);
        run.record.outcome = outcome;
        trace.ended = seconds_since_1970();
        run.record.seconds = rounded(trace.ended - started_);
        if (!plans_.commit.empty()) run.record.launch->commit = plans_.commit;
        write_run(run, details_ + details_entry("/outputs", json_of(forms)));
    }

private:
    static double rounded(double seconds) { return std::round(seconds * 1000) / 1000; }

    static std::string spell_files(const port_argument& given) {
        const std::size_t count = given.addresses.size();
        return count == 0 ? "no files"
                          : concat({printable(given.addresses[0].where),
                                    count > 1 ? concat({" and ", count - 1, " more"}) : ""});
    }

    static std::string listing_of_files(const port_argument& given) {
        std::string listing;
        for (const value_address& at : given.addresses)
            if (is_digest(at.digest))
                add_to_listing(listing, at.digest,
                               at.name.empty() ? file_name_of(at.where) : at.name);
        return listing;
    }

    void note_results(const std::string& input, const value_address& at) {
        const std::optional<std::string> results = at.is == value_address::form::stored
                                                       ? wires_.values.results_under(at.where)
                                                       : std::nullopt;
        std::optional<digests_by_name>& all = run.record.trace.value().input_results;
        if (results) (all ? *all : all.emplace())[input] = *results;
    }

    void list_if_folder(const value_address& at) const try {
        if (const std::shared_ptr<stored_value> value = open_address(at, wires_.values);
            value->is_folder())
            record_content(*value, at.digest, wires_.values, wires_.digests);
    } catch (const error&) {
        return; // Its first job says what is wrong with it.
    }

    std::optional<std::string> element_suffix_of(const wire& from) const {
        if (from.many == collection::none || wires_.is_missing(from)) return {};
        for (const listed_job& one : wires_.plans[from.node].value().jobs())
            if (const auto made = one.result.output(source_port(wires_.pipeline, from).name))
                return std::string(made->suffix);
        return {};
    }

    bool is_pipeline_output(std::size_t task, std::size_t port) const {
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
                    metrics.add(is_pipeline_output(task, i) && is_new_name(figure.key())
                                    ? figure.key()
                                : is_new_name(in_task) ? in_task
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
    const planner& plans_;
    double started_;
    std::string details_;
    std::set<std::string> metric_names_;
};

} // namespace stepbind::detail
