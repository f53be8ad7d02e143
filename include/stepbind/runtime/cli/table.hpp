// Every command. To add one, give it a file beside this one and an entry here.
#pragma once

#include <stepbind/runtime/cli/completion.hpp>
#include <stepbind/runtime/cli/describe.hpp>
#include <stepbind/runtime/cli/export.hpp>
#include <stepbind/runtime/cli/gc.hpp>
#include <stepbind/runtime/cli/run_choices.hpp>
#include <stepbind/runtime/cli/show.hpp>
#include <stepbind/runtime/cli/task.hpp>

namespace stepbind::detail {

[[noreturn]] inline void needs_pipelines(const program& self, word_list) {
    bad_usage({self.name(), " has no pipelines; start a step with `run`"});
}

/// A program that has pipelines replaces some of these with those of pipelines/table.hpp.
inline constexpr command commands[] = {
    {"run", "", run_command, run_usage, run_choices, true},
    {"describe", "", describe_command, describe_usage, describe_choices},
    {"export", "", export_command, export_usage, export_choices},
    {"show", "", show_command, show_usage, show_choices},
    {"runs", "", needs_pipelines},
    {"why", "", needs_pipelines},
    {"gc", "", gc_command, gc_usage, gc_choices},
    {"completion", "", completion_command, completion_usage, completion_choices},
    {"task", "plan", needs_pipelines, nullptr, nullptr, true},
    {"task", "run", needs_pipelines, nullptr, nullptr, true},
    {"task", "gaps", needs_pipelines, nullptr, nullptr, true},
    {"task", "publish", needs_pipelines, nullptr, nullptr, true},
    {"task", "put", task_put_command, nullptr, nullptr, true},
    {"task", "locate", task_locate_command, nullptr, nullptr, true},
    {"task", "location", task_location_command, nullptr, nullptr, true},
    {"task", "", exported_task_command, nullptr, nullptr, true},
};

} // namespace stepbind::detail
