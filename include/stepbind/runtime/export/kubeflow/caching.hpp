// Which tasks Kubeflow may skip. Its cache knows a task by its image's name, its command and its
// inputs.
#pragma once

#include <stepbind/runtime/export/common/code_identity.hpp>
#include <stepbind/runtime/export/common/jobs.hpp>
#include <stepbind/runtime/export/exporter.hpp>

namespace stepbind::detail {

/// Kubeflow decides without starting the program, which alone could look at a file or a variable.
inline bool is_cached_by_kubeflow(const step_description& step) {
    return is_reusable_by_engine(step) && step.external.call == nullptr && step.files.empty() &&
           step.variables.empty();
}

/// The word of a task's command that stands for its code. Its wiring counts too, since a
/// step's version says nothing of that.
inline std::string code_word(const pipeline_description& graph, std::size_t task,
                             const std::string& program_digest) {
    const step_description& step = graph.steps[task];
    // A field that a run leaves out has a value that only the program knows.
    const bool has_fields = std::ranges::any_of(step.ports, [](const port_description& port) {
        return port.role == port_role::parameter && has_nested_fields(*port.type);
    });
    digest code({digest_of_declaration(step, "", structures_of(step)),
                 step.options.version.empty() || has_fields ? program_digest : ""});
    for (const port_description& port : step.ports)
        code.add({port.has_default ? to_json(*port.fallback) : ""});
    const auto add = [&](std::size_t use, const wire& given) {
        for (const wire& from : sources_of(graph, given)) {
            code.add({use, static_cast<int>(from.each),
                      from.from == wire::origin::task ? graph.task_names[from.node] : ""});
            if (from.from == wire::origin::literal) code.add({to_json(*graph.literals[from.node])});
            if (is_handed_over(from)) code.add({source_port(graph, from).name});
        }
    };
    for (const link& one : links_of(graph, task)) add(one.port, one.given);
    for (const wire& condition : conditions_of(graph, task)) add(step.ports.size(), condition);
    if (const map_group* const group = group_of(graph, task)) {
        code.add({group->is_crossed ? "cross" : "", group->is_by_position ? "by position" : "",
                  graph.graph.tasks[task].options.batch});
        for (const wire& axis : group->axes) add(step.ports.size(), axis);
    }
    return "--code=" + code.text();
}

/// Gives the words for the tasks of one export.
class code_words {
public:
    explicit code_words(const export_options& options) : options_(options) {}

    /// None if the task is not cached, or if the image's name says what is in it.
    name_list of(const pipeline_description& graph, std::size_t task) {
        if (!is_cached_by_kubeflow(graph.steps[task]) ||
            options_.image.find("@sha256:") != std::string::npos)
            return {};
        if (program_digest_.empty()) program_digest_ = digest_of_program(options_.called_as);
        return {code_word(graph, task, program_digest_)};
    }

private:
    const export_options& options_;
    std::string program_digest_;
};

/// If `words` start with a task's code, takes that. Running any other code would leave its result
/// in the cache, for the right code to find.
inline void take_code_word(const engine_call& call, std::size_t task,
                           std::span<const std::string>& words) {
    if (words.empty() || !words[0].starts_with("--code=")) return;
    if (words[0] != code_word(call.graph, task, digest_of_program(call.called_as)))
        fail(exit_code::usage,
             {call.graph.task_names[task],
              ": it is pure, and the spec was exported by another build than this image has; "
              "export it with the image's own program, as with `docker run IMAGE ",
              file_name_of(call.called_as), " export kfp ...`, or give --image by its digest"});
    words = words.subspan(1);
}

} // namespace stepbind::detail
