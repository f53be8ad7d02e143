// `task ...`: the commands that engines use. docs/engines.md describes them.
#pragma once

#include <stepbind/runtime/cli/port_flags.hpp>
#include <stepbind/runtime/cli/run_settings.hpp>
#include <stepbind/runtime/engine/job_run.hpp>
#include <stepbind/runtime/engine/task_protocol.hpp>
#include <stepbind/runtime/export/kubeflow/task_channels.hpp>
#include <stepbind/runtime/export/kubeflow/v1.hpp>

namespace stepbind::detail {

inline constexpr option engine_options[] = {store_option,   out_option,       params_option,
                                            no_sync_option, overwrite_option, force_option,
                                            label_option,   cache_option,     cache_size_option,
                                            rehash_option,  {"task", "TASK"}, {"parent", "PID"}};

/// Sets up the run that `PIPELINE [FLAGS]` names, and prints what `answer` says of it.
template <class = on_demand>
void answer_about_run(
    const program& self, word_list rest,
    function_ref<document(resolver<>&, planner<>&, const request&, const arguments&)> answer) {
    arguments given(rest, engine_options);
    const pipeline_description pipeline = find_pipeline(self, given.next_word()).graph();
    const request asked = read_ports(given, pipeline);
    const std::shared_ptr<const store_backend> values = self.open_store(given);
    resolver<> wires(pipeline, asked, *values, given.has("rehash"));
    planner<> plans(wires, plan_settings_of(self, given));
    print(to_json(answer(wires, plans, asked, given)) + '\n');
}

template <bool HasPipelines>
void task_plan_command(const program& self, [[maybe_unused]] word_list rest) {
    if constexpr (HasPipelines)
        answer_about_run(
            self, rest,
            [](resolver<>& wires, planner<>& plans, const request&, const arguments& given) {
                return plan_for_engine(wires, plans,
                                       find_task(wires.pipeline, given.value("task")));
            });
    else
        refuse_without_pipelines(self);
}

template <bool HasPipelines>
void task_publish_command(const program& self, [[maybe_unused]] word_list rest) {
    if constexpr (HasPipelines)
        answer_about_run(
            self, rest,
            [](resolver<>& wires, planner<>& plans, const request& asked, const arguments& given) {
                return publish_for_engine(wires, plans, asked, given.pairs("label"));
            });
    else
        refuse_without_pipelines(self);
}

template <bool HasPipelines>
void task_run_command(const program& self, word_list rest) {
    arguments given(rest, engine_options);
    given.expect_end();
    if constexpr (HasPipelines) {
        // So that a log is in order, and outlasts a crash.
        std::setvbuf(stdout, nullptr, _IOLBF, 0);
        job planned = parse_job(read_to_end(STDIN_FILENO, "the job"));
        const entry_point& entry = find_pipeline(self, planned.pipeline);
        if (given.has("parent")) die_with(static_cast<pid_t>(given.count("parent", 0)));
        std::shared_ptr<const store_backend> values = self.open_store(given);
        // The step may change its working folder, and then load a part.
        if (values->keeps_files())
            values = std::make_shared<directory_backend>(absolute(values->address()));
        job_run<>(std::move(planned), *values).run(entry, self.called_as);
    } else {
        refuse_without_pipelines(self);
    }
}

inline std::string next_value_name(arguments& given) {
    std::string name = given.next_word();
    if (!is_valid_name(name)) bad_usage({"the name ", cite(name), " is invalid; ", name_rule});
    return name;
}

inline void task_put_command(const program& self, word_list rest) {
    arguments given(rest, engine_options);
    const std::string name = next_value_name(given);
    const std::string path = given.next_word();
    given.expect_end();
    const std::shared_ptr<const store_backend> values = self.open_store(given);
    try {
        // A draft in a hidden folder of the store is there only to be committed.
        const bool is_draft = path.starts_with(join(values->address(), "."));
        const std::shared_ptr<stored_value> value = stored_file::open(path, is_draft);
        const std::string where = commit_value(*values->begin(!given.has("no-sync")), name,
                                               [&](value_writer& out) { out.adopt(*value); });
        print(to_json(where) + '\n');
    } catch (...) {
        rethrow_at(exit_code::not_stored, {"put"});
    }
}

inline void task_locate_command(const program& self, word_list rest) {
    arguments given(rest, engine_options);
    const std::string name = next_value_name(given);
    given.expect_end();
    const std::shared_ptr<const store_backend> values = self.open_store(given);
    try {
        print(to_json(open_address({.where = name}, *values)->label) + '\n');
    } catch (...) {
        rethrow_at(exit_code::bad_input, {"locate"});
    }
}

inline void task_location_command(const program& self, word_list rest) {
    arguments given(rest, engine_options);
    given.expect_end();
    const std::shared_ptr<const store_backend> values = self.open_store(given);
    try {
        print(to_json(values->location()) + '\n');
    } catch (...) {
        rethrow_at(exit_code::bad_input, {"location"});
    }
}

[[noreturn]] inline void refuse_foreign_arguments() {
    bad_usage({"these arguments are not from an exported spec; export it again"});
}

/// `task kfp STEP INPUT` or `task kfp PIPELINE TASK INPUT`, as exported specs have it.
template <bool HasPipelines>
void task_kfp_command(const program& self, word_list rest) {
    const pipeline_description graph = self.find(rest.empty() ? "" : rest[0]).graph();
    if (rest.size() != (graph.is_step ? 2 : 3)) refuse_foreign_arguments();
    const std::shared_ptr<const store_backend> unused = self.open_store({{}, {}});
    if (graph.is_step)
        execute_component(graph.steps[0], rest[1], *unused);
    else if constexpr (HasPipelines)
        execute_task(graph, find_task(graph, rest[1]), rest[2], *unused);
}

/// `task kfp-v1 STEP FLAGS...`
inline void task_kfp_v1_command(const program& self, word_list rest) {
    const pipeline_description graph = self.find(rest.empty() ? "" : rest[0]).graph();
    if (!graph.is_step) refuse_foreign_arguments();
    execute_v1_component(graph.steps[0], rest.subspan(1), *self.open_store({{}, {}}));
}

} // namespace stepbind::detail
