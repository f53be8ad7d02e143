// The command line of a pipeline: running it here, and serving an engine that runs it elsewhere.
#pragma once

#include <stepbind/graph/pipeline.hpp>
#include <stepbind/runtime/cli/help.hpp>
#include <stepbind/runtime/engine/publish.hpp>
#include <stepbind/runtime/engine/runner.hpp>
#include <stepbind/runtime/export/drawing/drawing.hpp>
#include <stepbind/runtime/export/kubeflow/pipeline_spec.hpp>

namespace stepbind::detail {

inline pipeline_description whole_pipeline(const entry_point& entry) {
    return entry.describe_pipeline(entry.object, graph_access::every_task);
}

inline std::vector<std::string> port_types(const pipeline_description& pipeline) {
    std::vector<std::string> types;
    for (std::size_t i = 0; i < pipeline.ports.size(); ++i)
        types.push_back(type_of_port(pipeline, i));
    return types;
}

inline void print_dry_run(const pipeline_description& pipeline, planner& plans) {
    std::string text;
    std::vector<bool> runs(pipeline.steps.size());
    for (std::size_t task = 0; task < runs.size(); ++task) {
        std::string verdict;
        for (const link& one : pipeline.links_of(task))
            for (const wire& from : pipeline.sources_of(one.given))
                if (from.from == wire::origin::task && runs[from.node] && verdict.empty())
                    verdict = concat({"would run, unless `", pipeline.task_names[from.node],
                                      "` gives the same result as before"});
        for (const std::size_t earlier : pipeline.ordered_before(task))
            if (runs[earlier])
                verdict = concat({"would run, if `", pipeline.task_names[earlier], "` does"});
        if (verdict.empty()) {
            const std::vector<job> jobs = plans.plan(task);
            const auto is_due = [](const job& one) { return !one.reason.empty(); };
            if (const auto first = std::find_if(jobs.begin(), jobs.end(), is_due);
                first != jobs.end())
                verdict =
                    concat({"would run",
                            jobs.size() > 1 ? concat({" ", std::count_if(first, jobs.end(), is_due),
                                                      " of ", jobs.size(), " parts"})
                                            : "",
                            ", as ", first->reason});
        }
        runs[task] = !verdict.empty();
        append(text, {pipeline.task_names[task], ": ", runs[task] ? verdict : "cached", "\n"});
    }
    print(text);
}

/// Runs of one pipeline on one store take turns, since they share their tasks' keys.
inline descriptor wait_for_turn(const std::string& folder, std::string_view pipeline) {
    make_folders(folder);
    descriptor turn = open_file(folder + "/lock", O_RDWR | O_CREAT);
    if (!lock(turn, LOCK_EX | LOCK_NB, folder)) {
        report({pipeline, ": waiting for another run of it on this store\n"});
        lock(turn, LOCK_EX, folder);
    }
    return turn;
}

inline void run_tasks(const program& self, resolver& wires, planner& plans, run_report& seen,
                      std::size_t parallel) {
    local_runner(wires, plans, seen, self.called_as, parallel).run();
    seen.close();
    for (const task_progress& task : seen.tasks)
        if (!task.failures.empty())
            fail(task.failures[0].code, {wires.pipeline.name, ": task `", task.failures[0].job,
                                         "` failed; what succeeded is kept for the next run"});
    if (signal_flags.stop != 0)
        fail({wires.pipeline.name, ": interrupted; what succeeded is kept for the next run"});
}

inline void run_pipeline(const program& self, const entry_point& entry, arguments& given) {
    const pipeline_description pipeline = whole_pipeline(entry);
    const request asked = given.read_ports(pipeline);
    if (given.has("help")) return print(run_help(self, pipeline, port_types(pipeline), true));
    const std::size_t parallel =
        given.count("jobs", std::max(std::thread::hardware_concurrency(), 1U));
    check_published_paths(pipeline, asked);
    const std::unique_ptr<store> values = self.open_store(given);
    resolver wires(pipeline, asked, *values);
    planner plans(wires, self.called_as, asked.durable, given.has("force"));
    if (given.has("dry-run")) return print_dry_run(pipeline, plans);

    std::string runs;
    descriptor turn;
    try {
        const destinations writable(pipeline, asked, *values);
        runs = concat({values->work_folder(), "/runs/", pipeline.name});
        turn = wait_for_turn(runs, pipeline.name);
    } catch (...) {
        rethrow_at(exit_code::not_stored, {pipeline.name});
    }
    run_report seen(pipeline, asked.quiet);
    const auto leave_record = [&](std::string_view outcome) {
        try {
            write_file(concat({runs, "/", unique_name(), ".json"}),
                       to_json(seen.record(wires, given.pairs("label"), outcome), 1) + '\n');
        } catch (const error& cause) {
            report({pipeline.name, ": the run's record was not kept: ", cause.what(), "\n"});
        }
    };
    std::vector<saved_output> saved;
    try {
        run_tasks(self, wires, plans, seen, parallel);
        saved = publish(wires, asked);
    } catch (...) {
        leave_record(signal_flags.stop != 0 ? "interrupted" : "failed");
        throw;
    }
    leave_record("done");
    print_results(pipeline, saved);
}

inline void run_job(const entry_point& entry, const document& planned, const store& values) {
    if (planned["version"].natural() != job_version)
        bad_usage({"the job was planned by another version of stepbind"});
    const std::size_t task = planned["task"].natural();
    // Only this task's step is described, so that a job costs the same in a pipeline of any size.
    const pipeline_description pipeline = entry.describe_pipeline(entry.object, task);
    if (pipeline.steps.size() != 1) bad_usage({"the job was planned by another program"});
    request asked = request_in_job(planned, pipeline.steps[0]);
    for (std::size_t i = 0; i < asked.ports.size(); ++i) {
        if (!asked.ports[i].position) continue;
        const pipeline_description wired = whole_pipeline(entry);
        for (const link& one : wired.links_of(task))
            if (one.port == i && one.mapped) asked.ports[i].whole = one.given.type;
        if (asked.ports[i].whole == nullptr) bad_usage({"the job was planned by another program"});
    }
    serve(pipeline.steps[0], asked, values);
}

/// `task plan`, `task run`, `task publish` and `task kfp`. `input` is the job, or Kubeflow's words.
inline void serve_engine(const program& self, const entry_point& entry, std::string_view command,
                         arguments& given, const document& input) {
    if (command == "run") {
        if (given.has("parent")) die_with(static_cast<pid_t>(given.count("parent", 0)));
        return run_job(entry, input, *self.open_store(given));
    }
    const pipeline_description pipeline = whole_pipeline(entry);
    if (command == "kfp")
        return execute_task(pipeline, pipeline.find_task(input["task"].text()),
                            input["executor"].text(), *self.open_store(given));

    const request asked = given.read_ports(pipeline);
    const std::unique_ptr<store> values = self.open_store(given);
    resolver wires(pipeline, asked, *values);
    planner plans(wires, self.called_as, asked.durable, given.has("force"));
    document answer(document::form::list);
    if (command == "plan") {
        for (const job& one : plans.plan(pipeline.find_task(given.value("task")))) {
            document& listed = answer.push(document::object(
                {{"name", one.name},
                 {"reason", one.reason.empty() ? document() : document(one.reason)},
                 {"location", one.location}}));
            if (!one.reason.empty()) listed.add("job", to_json(to_document(one, pipeline.name)));
        }
    } else {
        check_published_paths(pipeline, asked);
        for (std::size_t task = 0; task < pipeline.steps.size(); ++task)
            if (!plans.is_complete(task))
                fail(exit_code::bad_input,
                     {pipeline.name, ": the stored result of task `", pipeline.task_names[task],
                      "` is not this run's; is another run using the store?"});
        const std::vector<saved_output> saved = publish(wires, asked);
        for (std::size_t i = pipeline.graph.inputs.size(); i < saved.size(); ++i)
            answer.push(document::object({{"name", pipeline.ports[i].name},
                                          {"where", saved[i].where},
                                          {"value", saved[i].value}}));
    }
    print(to_json(answer) + '\n');
}

inline document describe_pipeline(const entry_point& entry) {
    const pipeline_description pipeline = whole_pipeline(entry);
    document whole = describe_interface(pipeline, port_types(pipeline));
    document& tasks = whole.add("tasks", document::form::list);
    for (std::size_t task = 0; task < pipeline.steps.size(); ++task) {
        const task_node& node = pipeline.graph.tasks[task];
        document after(document::form::list);
        for (const std::size_t upstream : pipeline.upstream_of(task))
            after.push(pipeline.task_names[upstream]);
        tasks.push(document::object({{"name", pipeline.task_names[task]},
                                     {"step", pipeline.steps[task].name},
                                     {"map", node.many != collection::none},
                                     {"after", after},
                                     {"retries", node.options.retries},
                                     {"timeout", in_seconds(node.options.timeout)},
                                     {"cpus", node.options.cpus},
                                     {"memory", node.options.memory},
                                     {"gpus", node.options.gpus}}));
    }
    return whole;
}

inline std::string export_pipeline(const entry_point& entry, std::string_view format,
                                   const export_options& options) {
    const pipeline_description pipeline = whole_pipeline(entry);
    if (format == "kfp-v1")
        bad_usage({pipeline.name, " is a pipeline, and a v1 component.yaml holds one step; export "
                                  "its steps, or use kfp"});
    if (format == "kfp") return pipeline_exporter(pipeline, options).text();
    return drawing(format, pipeline).text();
}

inline constexpr pipeline_commands commands_of_pipelines{run_pipeline, serve_engine,
                                                         describe_pipeline, export_pipeline};

} // namespace stepbind::detail
