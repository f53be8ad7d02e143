// Every command. To add one, give it a file beside this one and an entry here.
#pragma once

#include <stepbind/runtime/cli/describe.hpp>
#include <stepbind/runtime/cli/export.hpp>
#include <stepbind/runtime/cli/run.hpp>
#include <stepbind/runtime/cli/show.hpp>
#include <stepbind/runtime/cli/task.hpp>

namespace stepbind::detail {

inline void refuse_without_pipelines(const program& self, word_list) {
    bad_usage({self.name(), " has no pipelines; start a step with `run`"});
}

/// A program that has only steps does not compile the code behind `Command`.
template <bool HasPipelines, auto Command>
inline constexpr auto for_pipelines = HasPipelines ? Command : refuse_without_pipelines;

template <bool HasPipelines>
inline constexpr command commands[] = {
    {"run", "", run_command<HasPipelines>, run_usage, true},
    {"describe", "", describe_command, describe_usage},
    {"export", "", export_command, export_usage},
    {"show", "", show_command, show_usage},
    {"task", "plan", for_pipelines<HasPipelines, task_plan>, nullptr, true},
    {"task", "run", for_pipelines<HasPipelines, task_run>, nullptr, true},
    {"task", "publish", for_pipelines<HasPipelines, task_publish>, nullptr, true},
    {"task", "put", task_put, nullptr, true},
    {"task", "locate", task_locate, nullptr, true},
    {"task", "location", task_location, nullptr, true},
    {"task", "kfp", task_kfp<HasPipelines>, nullptr, true},
    {"task", "kfp-v1", task_kfp_v1, nullptr, true},
};

} // namespace stepbind::detail
