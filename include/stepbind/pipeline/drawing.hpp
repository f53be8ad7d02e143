// A pipeline as a Graphviz or Mermaid graph, with its ports and types.
#pragma once

#include <stepbind/pipeline/graph_data.hpp>

namespace stepbind::detail {

/// The type of one of a pipeline's ports. An output of a map is a collection of its step's.
inline std::string type_of_port(const pipeline_info& pipeline, std::size_t port) {
    const port_info& info = pipeline.ports[port];
    const collection many =
        port < pipeline.graph.inputs.size()
            ? collection::none
            : pipeline.graph.outputs[port - pipeline.graph.inputs.size()].given.many;
    if (many == collection::none) return name_of(*info.type);
    return concat({many == collection::parts && is_part(*info.wire) ? "partitioned<" : "vector<",
                   name_of(*info.type), ">"});
}

/// Nodes have generated names, so that users' text only ever appears inside a quoted label.
struct drawing {
    struct node {
        std::string name;
        std::vector<std::string> lines;
        bool is_task;
    };
    struct edge {
        std::string from, to, label; ///< No label for a mere ordering.
    };
    std::vector<node> nodes;
    std::vector<edge> edges;

    explicit drawing(const pipeline_info& pipeline) {
        for (std::size_t i = 0; i < pipeline.ports.size(); ++i)
            nodes.push_back({concat({"p", i}),
                             {concat({pipeline.ports[i].name, ": ", type_of_port(pipeline, i)})},
                             false});
        for (std::size_t task = 0; task < pipeline.steps.size(); ++task) add_task(pipeline, task);
        for (std::size_t i = 0; i < pipeline.graph.outputs.size(); ++i) {
            const wire& from = pipeline.graph.outputs[i].given;
            edges.push_back({concat({"t", from.node}),
                             concat({"p", pipeline.graph.inputs.size() + i}),
                             std::string(pipeline.steps[from.node].ports[from.port].name)});
        }
    }

    /// One step is drawn as a pipeline of that step.
    explicit drawing(const step_info& step) : nodes{{"t0", {std::string(step.name)}, true}} {
        for (const port_info& port : step.ports) {
            const std::string name = concat({"p", edges.size()});
            nodes.push_back({name, {concat({port.name, ": ", name_of(*port.type)})}, false});
            edges.push_back({is_output(port.role) ? "t0" : name, is_output(port.role) ? name : "t0",
                             std::string(port.name)});
        }
    }

    std::string dot() const {
        const auto label = [](const std::vector<std::string>& lines) {
            std::string text;
            for (const std::string& line : lines) {
                if (!text.empty()) text += "\\n";
                for (const char c : printable(line, ""))
                    append(text, {c == '"' || c == '\\' ? "\\" : "",
                                  c == '&' ? "&amp;" : std::string_view(&c, 1)});
            }
            return concat({"label=\"", text, "\""});
        };
        std::string text = "digraph {\n";
        for (const node& one : nodes)
            append(text, {"  ", one.name, " [", label(one.lines), one.is_task ? ", shape=box" : "",
                          "];\n"});
        for (const edge& one : edges)
            append(text, {"  ", one.from, " -> ", one.to, " [",
                          one.label.empty() ? "style=dashed" : label({one.label}), "];\n"});
        return text + "}\n";
    }

    std::string mermaid() const {
        const auto label = [](const std::vector<std::string>& lines) {
            std::string text;
            for (const std::string& line : lines) {
                if (!text.empty()) text += "<br>";
                for (const char c : printable(line, ""))
                    text += contains("\"#&<>`\\|%$", c) ? concat({"#", int{c}, ";"})
                                                        : std::string(1, c);
            }
            return concat({"\"", text, "\""});
        };
        std::string text = "flowchart TD\n";
        for (const node& one : nodes)
            append(text, {"  ", one.name, one.is_task ? "[" : "([", label(one.lines),
                          one.is_task ? "]\n" : "])\n"});
        for (const edge& one : edges)
            append(text,
                   {"  ", one.from,
                    one.label.empty() ? " -.-> " : concat({" -->|", label({one.label}), "| "}),
                    one.to, "\n"});
        return text;
    }

private:
    void add_task(const pipeline_info& pipeline, std::size_t task) {
        const step_info& step = pipeline.steps[task];
        node box{concat({"t", task}),
                 {pipeline.task_names[task] +
                  (pipeline.graph.tasks[task].many != collection::none ? " (map)" : "")},
                 true};
        std::set<std::size_t> unwired = pipeline.upstream_of(task);
        for (const link& one : pipeline.links_of(task)) {
            const std::string_view port = step.ports[one.port].name;
            for (const wire& from : pipeline.sources_of(one.given)) {
                if (from.from == wire::origin::literal)
                    box.lines.push_back(
                        concat({port, " = ", to_json(pipeline.literals[from.node]).substr(0, 40)}));
                if (from.from == wire::origin::input)
                    edges.push_back({concat({"p", from.node}), box.name, std::string(port)});
                if (from.from != wire::origin::task) continue;
                unwired.erase(from.node);
                const std::string_view made = pipeline.steps[from.node].ports[from.port].name;
                edges.push_back({concat({"t", from.node}), box.name,
                                 concat({made, made == port ? "" : concat({" as ", port}), ": ",
                                         name_of(*from.type)})});
            }
        }
        for (const std::size_t earlier : unwired)
            edges.push_back({concat({"t", earlier}), box.name, {}});
        nodes.push_back(std::move(box));
    }
};

} // namespace stepbind::detail
