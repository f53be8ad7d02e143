// Kubeflow's executor protocol: its input becomes a request, and the outcomes become its output.
#pragma once

#include <stepbind/runtime/export/kubeflow/artifacts.hpp>
#include <stepbind/runtime/export/kubeflow/channels.hpp>
#include <stepbind/runtime/run/file_lists.hpp>

namespace stepbind::detail {

/// Linux's limit on the one argument that holds all of a task's inputs.
inline constexpr std::size_t longest_argument = 131'071;

class executor_input {
public:
    explicit executor_input(std::string_view text) {
        try {
            refuse_placeholder(text.substr(0, text.starts_with("{{") ? text.npos : 0));
            tree_ = parse_document(text);
            if (tree_["outputs"]["outputFile"].text().empty())
                fail({"it names no outputs.outputFile"});
        } catch (...) {
            rethrow_at(exit_code::usage, {"Kubeflow's executor input"});
        }
    }

    const document& parameter(std::string_view name) const {
        return named(tree_["inputs"]["parameterValues"], name);
    }

    /// What was given for an input; `port` is the one that loads it.
    port_argument argument(const channel& one, const port_description& port) const {
        port_argument given{.collection = one.gathers};
        one.carrier == carrier::parameter ? add_parameter_to(given, one)
                                          : add_artifacts_to(given, one, port);
        return given;
    }

    /// Whether an input's first artifact has this key in its metadata.
    bool is_marked(const channel& one, std::string_view key) const {
        const std::vector<document>& given = artifacts("inputs", one.name);
        return !given.empty() && given[0]["metadata"][key];
    }

    std::string path_for(std::string_view output) const {
        if (artifacts("outputs", output).empty()) fail({"Kubeflow gave no artifact for it"});
        return local_path_of_artifact(artifacts("outputs", output)[0]);
    }

    /// A failure names the port. Inputs that are mapped, or belong to no port, are left out.
    request to_request(const interface& step, const std::vector<channel>& channels) const {
        request asked{.ports = std::vector<port_argument>(step.ports.size()),
                      .overwrite = true,
                      .has_engine_paths = true,
                      .check_returned = check_carriable};
        for (const channel& one : channels) {
            if (one.mapped || one.port == no_port) continue;
            const port_description& port = step.ports[one.port];
            port_argument& given = asked.ports[one.port];
            try {
                if (!is_output(port.role))
                    add_to(given, argument(one, port));
                else if (one.carrier == carrier::parameter)
                    given = port_argument::to(value_address::form::json, {});
                else
                    given = port_argument::to(value_address::form::path, path_for(one.name));
            } catch (...) {
                rethrow_at(one.carrier == carrier::parameter || is_output(port.role)
                               ? exit_code::usage
                               : exit_code::bad_input,
                           {step.name, ": ", port.label()});
            }
        }
        return asked;
    }

    static void add_to(port_argument& all, const port_argument& more) {
        all.collection = more.collection;
        all.addresses.insert(all.addresses.end(), more.addresses.begin(), more.addresses.end());
    }

    /// Writes each output parameter's file, and then the executor output. `placement` is metadata
    /// for every artifact.
    void write_output(const interface& step, const std::vector<channel>& channels,
                      const std::vector<saved_output>& saved,
                      const document& placement = {}) const {
        document whole(document::form::object);
        for (const channel& one : channels) {
            if (one.port == no_port || !is_output(step.ports[one.port].role)) continue;
            const port_description& port = step.ports[one.port];
            const saved_output& made = saved[one.port];
            if (one.carrier == carrier::parameter) {
                add_parameter(whole, one.name, as_parameter_value(*port.type, made.value));
                continue;
            }
            document metadata = is_metrics(*port.type) ? shown_figures(made.value)
                                                       : document(document::form::object);
            // Kale's key for a file's format. On metrics it would show as one.
            if (!is_metrics(*port.type))
                metadata.add("marshal_path", concat({"/tmp/marshal/", port.name, "_artifact",
                                                     made.format.empty() ? "" : ".", made.format}));
            for (const document& entry : placement.items()) metadata.add(entry.key(), entry);
            // As in a store, only a map's files keep all of their names.
            if (const std::string& own = made.name; !own.empty())
                metadata.add(name_key, placement[position_key]
                                           ? own
                                           : concat({port.name, suffix_of(inner_format_of(own),
                                                                          format_of(own))}));
            add_artifact(whole, one.name, std::move(metadata));
        }
        finish(whole);
    }

    void add_artifact(document& whole, std::string_view name, document metadata) const {
        if (const document folders = empty_folders_in(path_for(name)))
            metadata.add(empty_folders_key, to_json(folders));
        const document& artifact = artifacts("outputs", name).at(0);
        whole.at("artifacts")
            .at(named(tree_["outputs"]["artifacts"], name).key())
            .at("artifacts")
            .push(document::object({{"name", artifact["name"].text()},
                                    {"uri", artifact["uri"].text()},
                                    {"metadata", metadata}}));
    }

    void add_parameter(document& whole, std::string_view name, const document& value) const {
        const document& listed = named(tree_["outputs"]["parameters"], name);
        whole.at("parameterValues").add(listed ? listed.key() : name, value);
        const std::string text = parameter_text(value);
        if (listed) write(listed["outputFile"].text(), text);
        if (text.size() > longest_argument / 2)
            report({"output `", name, "`: warning: a parameter of ", text.size(),
                    " bytes may not fit the command line of a task that reads it",
                    "; use .as_artifact()\n"});
    }

    void finish(const document& whole) const {
        write(tree_["outputs"]["outputFile"].text(), to_json(whole));
    }

private:
    /// The SDK may have lower-cased a name, or changed its dashes.
    static const document& named(const document& all, std::string_view name) {
        if (all[name]) return all[name];
        for (const document& item : all.items())
            if (folded_hash(item.key()) == folded_hash(name)) return item;
        return all[name];
    }

    static void write(const std::string& uri, std::string_view text) {
        try {
            write_atomically(local_path_of(uri), text);
        } catch (...) {
            rethrow_at(exit_code::not_stored, {"writing Kubeflow's output"});
        }
    }

    const std::vector<document>& artifacts(std::string_view side, std::string_view name) const {
        return named(tree_[side]["artifacts"], name)["artifacts"].items();
    }

    void add_parameter_to(port_argument& given, const channel& one) const {
        document value = parameter(one.name);
        if (!value) return;
        const bool has_wide_integers = any_nested(*one.type, [](const schema& nested) {
            return nested.kind == kind::number && nested.number.is_integer() &&
                   nested.number.size == 8;
        });
        if (has_wide_integers) check_numbers(value, false);
        // ML Metadata has no bools, and can give one back as a number.
        if (without_optional(*one.type).kind == kind::boolean && value.is(document::form::number) &&
            is_one_of(value.text(), {"0", "1", "0.0", "1.0"}))
            value = value.text().starts_with('1');
        // Text is read as a flag would be, so a dict and its JSON text give the same value.
        const bool as_typed =
            value.is(document::form::text) && one.gathers == collection::none && !one.mapped;
        given.addresses.push_back({as_typed ? value_address::form::text : value_address::form::json,
                                   as_typed ? value.text() : to_json(value)});
    }

    void add_artifacts_to(port_argument& given, const channel& one,
                          const port_description& port) const {
        const std::vector<document>& all = artifacts("inputs", one.name);
        if (one.carrier == carrier::artifact && all.size() != 1 && !(all.empty() && one.optional))
            fail({"Kubeflow gave ", all.size(), " artifacts, where one is wanted"});
        const bool is_list = one.carrier == carrier::artifact_list;
        if ((all.empty() && one.optional) || (is_list && is_marked(one, skipped_key)) ||
            (is_list && is_marked(one, imported_key)))
            given.collection = collection::none;
        std::vector<const document*> ordered(all.size());
        const bool numbered = is_list && is_marked(one, position_key);
        for (std::size_t i = 0; i < all.size(); ++i) {
            const std::size_t position = numbered ? all[i]["metadata"][position_key].natural() : i;
            if (position >= all.size() || ordered[position] != nullptr)
                fail({"the collected results of a map have a gap or a duplicate at ", position});
            ordered[position] = &all[i];
        }
        for (const document* artifact : ordered) add_addresses(*artifact, port, given.addresses);
    }

    document tree_;
};

/// An artifact for a list of files is their folder. `input` is a port of `graph`.
inline void expand_folder(port_argument& given, const pipeline_description& graph,
                          std::size_t input) {
    const port_description* reader = reader_of_files(graph, input);
    if (reader != nullptr && given.addresses.size() == 1 && !given.addresses[0].is_inline())
        given = file_list(without_optional(*graph.ports[input].type), *reader).expand(given);
}

inline void execute_component(const pipeline_description& graph, std::string_view text,
                              const store_backend& placeholder_store) {
    const step_description& step = graph.steps[0];
    const executor_input input(text);
    const std::vector<channel> channels = channels_of(step);
    request asked = input.to_request(step, channels);
    for (const channel& one : channels) {
        try {
            if (!is_output(step.ports[one.port].role) && input.is_marked(one, imported_key))
                expand_folder(asked.ports[one.port], graph, one.port);
        } catch (...) {
            rethrow_at(exit_code::bad_input, {step.name, ": ", step.ports[one.port].label()});
        }
    }
    input.write_output(step, channels, serve(step, asked, placeholder_store));
}

} // namespace stepbind::detail
