// The commands that need the engine.
#pragma once

#include <stepbind/runtime/cli/pipelines/gc.hpp>
#include <stepbind/runtime/cli/pipelines/run.hpp>
#include <stepbind/runtime/cli/pipelines/runs.hpp>
#include <stepbind/runtime/cli/pipelines/show.hpp>
#include <stepbind/runtime/cli/pipelines/task.hpp>
#include <stepbind/runtime/cli/pipelines/task_run.hpp>
#include <stepbind/runtime/cli/pipelines/why.hpp>
#include <stepbind/runtime/cli/run_choices.hpp>

namespace stepbind::detail {

inline constexpr command pipeline_commands[] = {
    {"run", "", run_step_or_pipeline_command, run_usage, run_choices, true},
    {"show", "", show_any_command, show_usage, show_choices},
    {"runs", "", runs_command, runs_usage, runs_choices},
    {"why", "", why_command, why_usage, why_choices},
    {"gc", "", gc_results_command, gc_results_usage, gc_results_choices},
    {"task", "plan", task_plan_command, nullptr, nullptr, true},
    {"task", "run", task_run_command, nullptr, nullptr, true},
    {"task", "gaps", task_gaps_command, nullptr, nullptr, true},
    {"task", "publish", task_publish_command, nullptr, nullptr, true},
};

} // namespace stepbind::detail
