// Which tasks Kubeflow may skip. Its cache knows a task by its image's name, its command and its
// inputs.
#pragma once

#include <stepbind/runtime/export/common/code_identity.hpp>
#include <stepbind/runtime/export/exporter.hpp>

namespace stepbind::detail {

/// Kubeflow decides without starting the program, which alone could look at a file or a variable.
inline bool is_cached_by_kubeflow(const step_description& step) {
    return is_reusable_by_engine(step) && step.external.call == nullptr && step.files.empty() &&
           step.variables.empty();
}

/// The word of a task's command that stands for its code, and for its literals.
inline std::string code_word(const pipeline_description& graph, std::size_t task,
                             const std::string& program_digest) {
    const step_description& step = graph.steps[task];
    digest code({digest_of_declaration(step, "", structures_of(step)),
                 step.options.version.empty() ? program_digest : ""});
    std::vector<wire> given = conditions_of(graph, task);
    for (const link& one : links_of(graph, task)) given.push_back(one.given);
    if (const map_group* const group = group_of(graph, task))
        given.insert(given.end(), group->axes.begin(), group->axes.end());
    for (const wire& one : given)
        for (const wire& from : sources_of(graph, one))
            code.add(
                {from.from == wire::origin::literal ? to_json(*graph.literals[from.node]) : ""});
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
