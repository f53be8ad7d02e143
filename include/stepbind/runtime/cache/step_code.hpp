// What stands for a step's code in the keys of its jobs.
#pragma once

#include <stepbind/runtime/digests/code_identity.hpp>

#include <map>
#include <set>

namespace stepbind::detail {

/// The names and versions that more than one of a pipeline's steps have.
using step_versions = std::set<std::pair<std::string_view, std::string_view>>;

inline step_versions ambiguous_versions(const pipeline_description& pipeline) {
    step_versions ambiguous;
    std::map<step_versions::value_type, const step_description*> first;
    for (const step_description& step : pipeline.steps) {
        const auto& [version, other] =
            *first.try_emplace({step.name, step.options.version}, &step).first;
        if (other->call != step.call || other->origin.function != step.origin.function)
            ambiguous.insert(version);
    }
    return ambiguous;
}

/// Tells a task's step from the program's other steps of that name, such as two instances of a
/// template. If nothing else identifies the step, the scope is the task's name, so no other task
/// can reuse its results.
inline std::string scope_of(const pipeline_description& pipeline, std::size_t task,
                            const program_code& program, const step_versions& ambiguous) {
    const step_description& step = pipeline.steps[task];
    std::string only_this_task = concat({pipeline.name, "/", pipeline.task_names[task]});
    if (!step.options.version.empty()) {
        // A version must survive rebuilds, which change addresses.
        const bool is_unique = !ambiguous.contains({step.name, step.options.version});
        return is_unique && step.origin.holder == nullptr ? "" : only_this_task;
    }
    std::string scope;
    for (const void* pointer :
         {reinterpret_cast<const void*>(step.call), step.origin.function, step.origin.holder}) {
        const std::string place = pointer != nullptr ? program.place_of(pointer) : "none";
        if (place.empty()) return only_this_task;
        append_item(scope, {place});
    }
    return scope;
}

/// `program` is the program's digest, which is ignored for a step with a version. `external` is the
/// digest of the step's script or command.
inline std::string digest_of_code(const step_description& step, std::string_view scope,
                                  std::string_view program, std::string_view external) {
    digest code(
        {step.name, step.options.version, step.options.version.empty() ? program : "", scope});
    if (!external.empty()) code.add({external});
    for (const port_description& port : step.ports) {
        code.add({port.name, port.type->name, port.allowed, port.entries.size()});
        for (const codec_entry& entry : port.entries) code.add({entry.format});
    }
    return code.text();
}

} // namespace stepbind::detail
