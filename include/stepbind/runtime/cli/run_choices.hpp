// What a shell offers after `run`: the steps and pipelines, and then one's flags and their values.
#pragma once

#include <stepbind/runtime/cli/run.hpp>

namespace stepbind::detail {

inline choice choice_of_flag(std::string flag, std::string_view meaning, const schema* type) {
    choice made{std::move(flag), meaning, true};
    if (type == nullptr) return made;
    const schema& inner = without_optional(*type);
    if (inner.kind == kind::enumeration) made.values = enumerator_names(inner);
    if (inner.kind == kind::boolean) made.values = {"true", "false"};
    return made;
}

/// Empty unless the declaration of `graph` says what the option takes.
inline name_list values_of_option(std::string_view flag, const pipeline_description& graph) {
    name_list values;
    if (flag == "--on") values = {"slurm"};
    if (is_one_of(flag, {"--only", "--from", "--until"}))
        values.assign(graph.task_names.begin(), graph.task_names.end());
    for (const port_description& port : graph.ports)
        if ((flag == "--out" && is_output(port.role)) ||
            (flag == "--sweep" && port.role == port_role::parameter))
            values.push_back(concat({port.name, "="}));
    return values;
}

inline choices run_choices(const program& self, word_list operands) {
    if (operands.empty())
        return with_names(choices_of(options_of_run(self.engine == nullptr)), self);
    const pipeline_description graph = self.find(operands[0]).graph();
    choices all;
    for (const port_description& port : graph.ports) {
        if (is_output(port.role)) continue;
        all.push_back(choice_of_flag(concat({"--", port.name}), port.options.doc,
                                     port.role == port_role::parameter ? port.type : nullptr));
        for_each_field_flag(port, [&](const field_flag& field) {
            all.push_back(choice_of_flag(field.flag, {}, field.type));
        });
    }
    for (choice& one : choices_of(options_of_run(graph.is_step))) {
        one.values = values_of_option(one.word, graph);
        // A port's name wins over an option's.
        if (graph.find(one.word.substr(2), false) == graph.ports.size())
            all.push_back(std::move(one));
    }
    return all;
}

} // namespace stepbind::detail
