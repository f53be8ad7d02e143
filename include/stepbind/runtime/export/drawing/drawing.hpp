// A pipeline as a Graphviz or Mermaid graph, with its ports and types.
#pragma once

#include <stepbind/runtime/export/exporter.hpp>
#include <stepbind/runtime/formats/json/writer.hpp>

namespace stepbind::detail {

/// Nodes have generated names, so that users' text only ever appears inside a quoted label.
class drawing {
public:
    enum class language { dot, mermaid };

    drawing(language written_in, const pipeline_description& pipeline)
        : is_dot_(written_in == language::dot) {
        for (std::size_t i = 0; i < pipeline.ports.size(); ++i)
            add_port(i, pipeline.ports[i], type_of_port(pipeline, i));
        for (std::size_t task = 0; task < pipeline.steps.size(); ++task) add_task(pipeline, task);
        for (std::size_t i = 0; i < pipeline.graph.outputs.size(); ++i) {
            const wire& from = pipeline.graph.outputs[i].given;
            add_edge(task_id(from.node), port_id(pipeline.input_count() + i),
                     source_port(pipeline, from).name);
        }
    }

    std::string text() const {
        return concat(
            {is_dot_ ? "digraph {\n" : "flowchart TD\n", nodes_, edges_, is_dot_ ? "}\n" : ""});
    }

private:
    static std::string port_id(std::size_t port) { return concat({"p", port}); }
    static std::string task_id(std::size_t task) { return concat({"t", task}); }

    std::string escaped(std::string_view line) const {
        std::string text;
        for (const char c : printable(line, "")) {
            if (!is_dot_ && contains("\"#&<>`\\|%$", c))
                append(text, {"#", int{c}, ";"});
            else if (c == '&')
                text += "&amp;";
            else
                append(text, {c == '"' || c == '\\' ? "\\" : "", std::string_view(&c, 1)});
        }
        return text;
    }

    /// `label` is escaped already.
    void add_node(std::string_view name, std::string_view label, bool is_task) {
        if (is_dot_)
            append(nodes_,
                   {"  ", name, " [label=\"", label, is_task ? "\", shape=box];\n" : "\"];\n"});
        else
            append(nodes_,
                   {"  ", name, is_task ? "[\"" : "([\"", label, is_task ? "\"]\n" : "\"])\n"});
    }

    /// A mere ordering has no label.
    void add_edge(std::string_view from, std::string_view to, std::string_view label) {
        if (label.empty())
            append(edges_, {"  ", from, is_dot_ ? " -> " : " -.-> ", to,
                            is_dot_ ? " [style=dashed];\n" : "\n"});
        else if (is_dot_)
            append(edges_, {"  ", from, " -> ", to, " [label=\"", escaped(label), "\"];\n"});
        else
            append(edges_, {"  ", from, " -->|\"", escaped(label), "\"| ", to, "\n"});
    }

    void add_port(std::size_t position, const port_description& port, std::string_view type) {
        add_node(port_id(position), escaped(concat({port.name, ": ", type})), false);
    }

    void add_task(const pipeline_description& pipeline, std::size_t task) {
        const std::string name = task_id(task);
        std::string label = escaped(pipeline.task_names[task]);
        const auto& node = pipeline.graph.tasks[task];
        if (const map_group* group = group_of(pipeline, task))
            append(label,
                   {group->is_crossed ? " (cross" : " (map",
                    node.options.batch > 1 ? concat({", batches of ", node.options.batch}) : "",
                    ")"});
        if (node.is_last) label += " (finally)";
        std::set<std::size_t> unwired = ordered_before(pipeline, task);
        for (const wire& from : conditions_of(pipeline, task)) {
            if (from.from == wire::origin::input) add_edge(port_id(from.node), name, "when");
            if (from.from == wire::origin::task)
                add_edge(task_id(from.node), name,
                         concat({"when ", source_port(pipeline, from).name}));
            if (from.from == wire::origin::literal)
                append(label, {" (when ", to_json(*pipeline.literals[from.node]), ")"});
        }
        for (const link& one : links_of(pipeline, task)) {
            const std::string_view port = pipeline.steps[task].ports[one.port].name;
            for (const wire& from : sources_of(pipeline, one.given)) {
                if (from.from == wire::origin::literal)
                    append(label, {is_dot_ ? "\\n" : "<br>", port, " = ",
                                   escaped(to_json(*pipeline.literals[from.node]).substr(0, 40))});
                if (from.from == wire::origin::input) add_edge(port_id(from.node), name, port);
                if (from.from != wire::origin::task) continue;
                unwired.erase(from.node);
                const std::string_view made = source_port(pipeline, from).name;
                add_edge(task_id(from.node), name,
                         concat({made, made == port ? "" : concat({" as ", port}), ": ",
                                 name_of(*from.type)}));
            }
        }
        for (const std::size_t earlier : unwired) add_edge(task_id(earlier), name, {});
        add_node(name, label, true);
    }

    bool is_dot_;
    std::string nodes_;
    std::string edges_;
};

template <drawing::language Language>
std::string draw(const pipeline_description& graph, const export_options&) {
    return drawing(Language, graph).text();
}

inline constexpr exporter dot_exporter{"dot", draw<drawing::language::dot>};
inline constexpr exporter mermaid_exporter{"mermaid", draw<drawing::language::mermaid>};

} // namespace stepbind::detail
