// `task plan`, `task gaps` and `task publish`. docs/engines.md describes them.
#pragma once

#include <stepbind/runtime/cli/pipelines/options.hpp>
#include <stepbind/runtime/cli/task.hpp>
#include <stepbind/runtime/engine/task_protocol.hpp>

namespace stepbind::detail {

/// Sets up the run that `PIPELINE [FLAGS]` names, and prints what `answer` says of it.
inline void answer_about_run(
    const program& self, word_list rest,
    function_ref<document(resolver&, planner&, const request&, const arguments&)> answer) {
    arguments given(rest, engine_options);
    const pipeline_description pipeline = find_pipeline(self, given.next_word()).graph();
    const request asked = read_ports(given, pipeline);
    const std::shared_ptr<const store_backend> values = self.open_store(given);
    resolver wires(pipeline, asked, *values, given.has("rehash"));
    plan_settings settings = plan_settings_of(self, given, pipeline.name, *values);
    settings.plans_one_task = true;
    planner plans(wires, std::move(settings));
    print(to_json(answer(wires, plans, asked, given)) + '\n');
}

inline void task_plan_command(const program& self, word_list rest) {
    answer_about_run(
        self, rest,
        [](resolver& wires, planner& plans, const request& asked, const arguments& given) {
            check_outputs(wires.pipeline, asked, wires.values);
            return plan_for_engine(wires, plans, find_task(wires.pipeline, given.value("task")),
                                   given.pairs("failed"));
        });
}

inline void task_gaps_command(const program& self, word_list rest) {
    answer_about_run(
        self, rest, [](resolver& wires, planner& plans, const request&, const arguments& given) {
            return gaps_for_engine(
                wires, plans, find_task(wires.pipeline, given.value("task")),
                parse_json_as<failed_jobs>(stored_file::open(given.value("gaps"))->bytes().view));
        });
}

inline void task_publish_command(const program& self, word_list rest) {
    answer_about_run(
        self, rest,
        [&](resolver& wires, planner& plans, const request& asked, const arguments& given) {
            return publish_for_engine(wires, plans, asked, run_notes_of(self, given));
        });
}

} // namespace stepbind::detail
