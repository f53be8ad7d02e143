// From `--read PORT.OPTION=VALUE` to the options of each input.
#pragma once

#include <stepbind/runtime/cli/arguments.hpp>
#include <stepbind/runtime/run/graph_queries.hpp>

#include <set>

namespace stepbind::detail {

/// Whether the option suits the input's own type, or that of any port that it is wired to.
inline sentence check_read_option(const pipeline_description& graph, std::size_t input,
                                  std::string_view option, std::string_view value) {
    for (std::size_t task = 0; task < graph.steps.size(); ++task)
        for (const link& one : links_of(graph, task))
            for (const wire& from : sources_of(graph, one.given))
                if (from.from == wire::origin::input && from.node == input &&
                    check_read_option(option, value, *graph.steps[task].ports[one.port].type)
                        .empty())
                    return {};
    return check_read_option(option, value, *graph.ports[input].type);
}

/// The flags of each port, from objects whose keys are PORT.OPTION. A later object wins.
inline std::vector<read_flags> read_flags_of(const pipeline_description& graph,
                                             std::initializer_list<const document*> sources) {
    // In the order of their names, since they are part of a job's key.
    std::map<std::string, std::string> options; // By POSITION.OPTION.
    for (const document* pairs : sources) {
        std::set<std::string> seen;
        for (const document& pair : pairs->items()) {
            try {
                std::string_view rest = pair.key();
                const std::size_t i = graph.find(take_until(rest, '.'), false);
                if (i == graph.ports.size() || graph.ports[i].role != port_role::input ||
                    rest.empty())
                    fail({"it names no input and option, as rows.missing does"});
                std::string option(rest);
                std::replace(option.begin(), option.end(), '-', '_');
                const std::string& value = pair.text();
                if (!pair || pair.is(document::form::list) || pair.is(document::form::object) ||
                    !is_utf8(value))
                    fail({"its value must be one line of UTF-8"});
                if (!seen.insert(concat({i, ".", option})).second) fail({"it is given twice"});
                read_settings checked;
                checked.set(option, value);
                const text_decoder refuses_unknown_encoding({}, checked.text());
                if (const sentence why = check_read_option(graph, i, option, value); !why.empty())
                    fail({printable(why.view())});
                options[concat({i, ".", option})] = value;
            } catch (...) {
                rethrow_at(exit_code::usage, {"--read ", printable(pair.key())});
            }
        }
    }
    std::vector<read_flags> flags(graph.ports.size());
    for (std::size_t i = 0; i < flags.size(); ++i) {
        if (graph.ports[i].role == port_role::input) flags[i].port = graph.ports[i].name;
        for (const auto& [name, value] : options)
            if (std::string_view option = name; take_until(option, '.') == concat({i}))
                append(flags[i].options, {option, "=", value, "\n"});
    }
    return flags;
}

/// For the jobs of an export, whose values come from an engine: the same graph, with each input's
/// flags on the ports that read it.
inline pipeline_description with_read_flags(pipeline_description graph, const document& pairs) {
    const std::vector<read_flags> flags = read_flags_of(graph, {&pairs});
    struct copies {
        std::shared_ptr<const void> original;
        std::vector<step_description> steps;
    };
    const auto kept =
        std::make_shared<copies>(copies{graph.owner, {graph.steps.begin(), graph.steps.end()}});
    const auto add = [](port_description& port, const read_flags& more) {
        port.codecs.extras.reading = {more.port, port.codecs.extras.reading.options + more.options};
    };
    for (std::size_t i = 0; i < graph.ports.size(); ++i) add(graph.ports[i], flags[i]);
    for (std::size_t task = 0; task < graph.steps.size(); ++task)
        for (const link& one : links_of(graph, task)) {
            port_description& port = kept->steps[task].ports[one.port];
            std::optional<read_flags> shared;
            for (const wire& from : sources_of(graph, one.given)) {
                const read_flags its =
                    from.from == wire::origin::input ? flags[from.node] : read_flags();
                if (shared && shared->options != its.options)
                    bad_usage({graph.name, ": task `", graph.task_names[task], "`: ", port.label(),
                               " gathers several values,",
                               " so an export must give them the same --read options"});
                shared = its;
            }
            if (std::string& declared = port.codecs.extras.reading.options;
                one.given.from == wire::origin::task)
                declared = options_for_own_file(declared);
            add(port, shared.value_or(read_flags()));
        }
    graph.steps = kept->steps;
    graph.owner = kept;
    return graph;
}

} // namespace stepbind::detail
