// The commands that need the engine.
#pragma once

#include <stepbind/runtime/cli/pipelines/gc.hpp>
#include <stepbind/runtime/cli/pipelines/run.hpp>
#include <stepbind/runtime/cli/pipelines/runs.hpp>
#include <stepbind/runtime/cli/pipelines/show.hpp>
#include <stepbind/runtime/cli/pipelines/task.hpp>
#include <stepbind/runtime/cli/pipelines/task_run.hpp>
#include <stepbind/runtime/cli/pipelines/why.hpp>

namespace stepbind::detail {

inline constexpr command pipeline_commands[] = {
    {"run", "", run_step_or_pipeline_command, run_usage, true},
    {"show", "", show_any_command, show_usage},
    {"runs", "", runs_command, runs_usage},
    {"why", "", why_command, why_usage},
    {"gc", "", gc_results_command, gc_results_usage},
    {"task", "plan", task_plan_command, nullptr, true},
    {"task", "run", task_run_command, nullptr, true},
    {"task", "gaps", task_gaps_command, nullptr, true},
    {"task", "publish", task_publish_command, nullptr, true},
};

} // namespace stepbind::detail
