// Every command. To add one, give it a file beside this one and an entry here.
#pragma once

#include <stepbind/runtime/cli/describe.hpp>
#include <stepbind/runtime/cli/export.hpp>
#include <stepbind/runtime/cli/gc.hpp>
#include <stepbind/runtime/cli/pipelines/runs.hpp>
#include <stepbind/runtime/cli/run.hpp>
#include <stepbind/runtime/cli/show.hpp>
#include <stepbind/runtime/cli/task.hpp>

namespace stepbind::detail {

/// A program without pipelines gets the commands without the code that only pipelines need.
template <bool HasPipelines>
inline constexpr command commands[] = {
    {"run", "", run_command<HasPipelines>, run_usage, true},
    {"describe", "", describe_command<HasPipelines>, describe_usage},
    {"export", "", export_command<HasPipelines>, export_usage<HasPipelines>},
    {"show", "", show_command, show_usage},
    {"runs", "", runs_command<HasPipelines>, HasPipelines ? runs_usage : nullptr},
    {"gc", "", gc_command<HasPipelines>, gc_usage<HasPipelines>},
    {"task", "plan", task_plan_command<HasPipelines>, nullptr, true},
    {"task", "run", task_run_command<HasPipelines>, nullptr, true},
    {"task", "publish", task_publish_command<HasPipelines>, nullptr, true},
    {"task", "put", task_put_command, nullptr, true},
    {"task", "locate", task_locate_command, nullptr, true},
    {"task", "location", task_location_command, nullptr, true},
    {"task", "", exported_task_command<HasPipelines>, nullptr, true},
};

} // namespace stepbind::detail
