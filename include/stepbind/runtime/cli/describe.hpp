// `describe`: a program's interface as JSON. docs/engines.md lists the keys.
#pragma once

#include <stepbind/core/version.hpp>
#include <stepbind/runtime/cli/help.hpp>
#include <stepbind/runtime/external/finding.hpp>
#include <stepbind/runtime/run/published_type.hpp>

namespace stepbind::detail {

inline constexpr unsigned description_version = 1;

inline document describe_port_type(const pipeline_description& owner, std::size_t i) {
    const port_description& port = owner.ports[i];
    if (is_output(port.role) && !owner.is_step)
        return describe_published(owner, i, *exchange_port(port));
    return describe_type(port, is_output(port.role) ? direction::save : direction::load);
}

inline document describe_ports(const pipeline_description& owner) {
    document whole = document::object({{"name", owner.name},
                                       {"doc", owner.doc},
                                       {"inputs", document::form::list},
                                       {"parameters", document::form::list},
                                       {"outputs", document::form::list}});
    for (std::size_t i = 0; i < owner.ports.size(); ++i) {
        const port_description& port = owner.ports[i];
        document& entry = whole.at(concat({noun(port.role), "s"}))
                              .push(document::object({{"name", port.name},
                                                      {"type", type_of_port(owner, i)},
                                                      {"doc", port.options.doc}}));
        if (!is_output(port.role)) entry.add("required", port.is_required());
        if (port.has_default) entry.add("default", *port.fallback);
        if (const std::string allowed = allowed_values(port); !allowed.empty())
            entry.add("allowed", allowed);
        if (reader_of_files(owner, i) != nullptr) entry.add("files", true);
        entry.add("position", i);
        entry.add("schema", describe_port_type(owner, i));
    }
    return whole;
}

/// Adds what a step runs or reads beside its ports.
inline void add_code_keys(document& entry, const step_description& step) {
    const auto add_list = [&](std::string_view key, std::span<const std::string_view> words) {
        document& list = entry.add(key, document::form::list);
        for (const std::string_view word : words) list.push(printable(word));
    };
    entry.add("script", script_of(step).empty() ? document() : document(script_of(step)));
    add_list("command", step.is_external(external_kind::command)
                            ? step.external.words
                            : std::span<const std::string_view>());
    add_list("depends_on", step.files);
}

inline document describe_tasks(const pipeline_description& pipeline) {
    document tasks(document::form::list);
    for (std::size_t task = 0; task < pipeline.steps.size(); ++task) {
        const task_node& node = pipeline.graph.tasks[task];
        document after(document::form::list);
        for (const std::size_t upstream : upstream_of(pipeline, task))
            after.push(pipeline.task_names[upstream]);
        document& entry = tasks.push(document::object(
            {{"name", pipeline.task_names[task]},
             {"step", pipeline.steps[task].name},

             {"map", node.is_map()},
             {"batch", node.options.batch},
             {"allow_failures", allowed_failures(pipeline, task)},
             {"conditional", !conditions_of(pipeline, task).empty()},
             {"finally", node.is_last},
             {"pure", pipeline.steps[task].options.pure},
             {"after", after},
             {"retries", node.options.retries},
             {"timeout", std::chrono::duration<double>(node.options.timeout).count()},
             {"cpus", node.options.cpus},
             {"memory", node.options.memory},
             {"gpus", node.options.gpus}}));
        add_code_keys(entry, pipeline.steps[task]);
    }
    return tasks;
}

inline document describe_graph(const pipeline_description& graph) {
    check_declared_secrets(graph);
    document whole = describe_ports(graph);
    if (graph.is_step) {
        const step_options& options = graph.steps[0].options;
        whole.add("version", options.version.empty() ? document() : document(options.version));
        add_code_keys(whole, graph.steps[0]);
        whole.add("cached", options.cached);
        whole.add("pure", options.pure);
    } else {
        whole.add("tasks", describe_tasks(graph));
    }
    return whole;
}

inline void describe_command(const program& self, word_list rest) {
    arguments given(rest, {});
    const std::string name = given.next_word();
    given.expect_end();
    document whole = document::object({{"version", description_version},
                                       {"stepbind", version},
                                       {"steps", document::form::list},
                                       {"pipelines", document::form::list}});
    for (const entry_point& one : name.empty() ? self.entries : std::span(&self.find(name), 1))
        whole.at(one.is_step ? "steps" : "pipelines").push(describe_graph(one.graph()));
    print(to_json(whole, 2) + '\n');
}

inline std::string describe_usage() { return "describe [NAME]"; }

inline choices describe_choices(const program& self, word_list operands) {
    return operands.empty() ? with_names({}, self) : choices();
}

} // namespace stepbind::detail
