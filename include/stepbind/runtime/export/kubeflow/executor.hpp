// Kubeflow's executor protocol: its input becomes a request, and the outcomes become its output.
#pragma once

#include <stepbind/runtime/export/kubeflow/channels.hpp>
#include <stepbind/runtime/run/serve.hpp>

namespace stepbind::detail {

/// Metadata that lets a map's results be put back in their order and on their grid. The index is
/// JSON text, since the back end wraps a list in an object.
inline constexpr std::string_view position_key = "stepbind_position";
inline constexpr std::string_view index_key = "stepbind_index";
/// On an artifact that is a folder with the results of a batch: each one's format and index.
inline constexpr std::string_view batch_key = "stepbind_batch";

/// Where the launcher puts the object at `uri`.
inline std::string local_path_of(std::string_view uri) {
    const std::size_t mark = uri.find("://");
    if (mark == uri.npos) return std::string(uri);
    const std::string_view scheme = uri.substr(0, mark);
    std::string rest(uri.substr(mark + 3));
    if (scheme == "oci")
        std::replace(rest.begin(), rest.end(), '/', '_');
    else if (!is_one_of(scheme, {"gs", "s3", "minio"}))
        fail({"Kubeflow mounts no path for ", cite(uri)});
    for (std::string_view segments = rest; !segments.empty();)
        if (take_until(segments, '/') == "..") fail({cite(uri), " leads out of its bucket"});
    return concat(
        {"/", scheme == "gs" ? "gcs" : scheme, "/", rest, scheme == "oci" ? "/models" : ""});
}

inline std::string local_path_of_artifact(const document& artifact) {
    const std::string& custom = artifact["customPath"].text();
    std::string path = custom.empty() ? local_path_of(artifact["uri"].text()) : custom;
    if (path.empty()) fail({"its artifact has no uri"});
    return artifact["metadata"]["_kfp_workspace"].text() == "true"
               ? concat({"/kfp-workspace/.artifacts", path.starts_with('/') ? "" : "/", path})
               : path;
}

inline void write_atomically(const std::string& path, std::string_view bytes) {
    commit_value(*path_output::open(path, true, false), {},
                 [&](value_writer& out) { out.write(bytes); });
}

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

    request to_request(const interface& step, const std::vector<channel>& channels) const {
        request asked{.ports = std::vector<port_argument>(step.ports.size()),
                      .overwrite = true,
                      .check_returned = check_carriable};
        for (const channel& one : channels) {
            const port_description& port = step.ports[one.port];
            try {
                if (is_output(port.role))
                    bind_output(one, asked.ports[one.port]);
                else
                    bind_input(one, port, asked.ports[one.port]);
            } catch (...) {
                rethrow_at(one.carrier == carrier::parameter || is_output(port.role)
                               ? exit_code::usage
                               : exit_code::bad_input,
                           {step.name, ": ", port.label()});
            }
        }
        return asked;
    }

    /// Writes each output parameter's file, and then the executor output. `placement` is metadata
    /// for every artifact. For a batch, `batches` has each port's list of members.
    void write_output(const interface& step, const std::vector<channel>& channels,
                      const std::vector<saved_output>& saved, const document& placement = {},
                      std::span<const document> batches = {}) const {
        document whole(document::form::object);
        for (const channel& one : channels) {
            const port_description& port = step.ports[one.port];
            if (!is_output(port.role)) continue;
            const saved_output& made = saved[one.port];
            if (one.carrier == carrier::parameter) {
                add_parameter(whole, one.name, as_parameter_value(*port.type, made.value));
                continue;
            }
            const document& listed = named(tree_["outputs"]["artifacts"], one.name);
            const document& artifact = listed["artifacts"].items().at(0);
            document metadata = is_metrics(*port.type) && made.value
                                    ? made.value
                                    : document(document::form::object);
            // Kale's key for a file's format. On metrics it would show as one.
            if (!is_metrics(*port.type))
                metadata.add("marshal_path", concat({"/tmp/marshal/", port.name, "_artifact",
                                                     made.format.empty() ? "" : ".", made.format}));
            for (const document& entry : placement.items()) metadata.add(entry.key(), entry);
            if (!batches.empty()) metadata.add(batch_key, to_json(batches[one.port]));
            whole.at("artifacts")
                .at(listed.key())
                .at("artifacts")
                .push(document::object({{"name", artifact["name"].text()},
                                        {"uri", artifact["uri"].text()},
                                        {"metadata", metadata}}));
        }
        finish(whole);
    }

    void add_parameter(document& whole, std::string_view name, const document& value) const {
        const document& listed = named(tree_["outputs"]["parameters"], name);
        whole.at("parameterValues").add(listed ? listed.key() : name, value);
        if (listed) write(listed["outputFile"].text(), parameter_text(value));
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

    void bind_output(const channel& one, port_argument& given) const {
        const std::vector<document>& artifacts =
            named(tree_["outputs"]["artifacts"], one.name)["artifacts"].items();
        if (one.carrier != carrier::parameter && artifacts.empty())
            fail({"Kubeflow gave no artifact for it"});
        given = one.carrier == carrier::parameter
                    ? port_argument::to(value_address::form::json, {})
                    : port_argument::to(value_address::form::path,
                                        local_path_of_artifact(artifacts[0]));
    }

    void bind_input(const channel& one, const port_description& port, port_argument& given) const {
        given.collection = one.gathers;
        if (one.carrier == carrier::parameter) {
            const document& value = parameter(one.name);
            if (!value) return;
            const bool has_wide_integers = any_nested(*one.type, [](const schema& nested) {
                return nested.kind == kind::number && nested.number.is_integer() &&
                       nested.number.size == 8;
            });
            if (has_wide_integers) check_numbers(value, false);
            // Text is read as a flag would be, so a dict and its JSON text give the same value.
            const bool as_typed =
                value.is(document::form::text) && one.gathers == collection::none && !one.mapped;
            given.addresses.push_back(
                {as_typed ? value_address::form::text : value_address::form::json,
                 as_typed ? value.text() : to_json(value)});
            return;
        }
        const std::vector<document>& artifacts =
            named(tree_["inputs"]["artifacts"], one.name)["artifacts"].items();
        if (one.carrier == carrier::artifact && artifacts.size() != 1 &&
            !(artifacts.empty() && one.optional))
            fail({"Kubeflow gave ", artifacts.size(), " artifacts, where one is wanted"});
        if (artifacts.empty() && one.optional) given.collection = collection::none;
        std::vector<const document*> ordered(artifacts.size());
        const bool numbered = one.carrier == carrier::artifact_list && !artifacts.empty() &&
                              artifacts[0]["metadata"][position_key];
        for (std::size_t i = 0; i < artifacts.size(); ++i) {
            const std::size_t position =
                numbered ? artifacts[i]["metadata"][position_key].natural() : i;
            if (position >= artifacts.size() || ordered[position] != nullptr)
                fail({"the collected results of a map have a gap or a duplicate at ", position});
            ordered[position] = &artifacts[i];
        }
        for (const document* artifact : ordered) {
            const document& batch = (*artifact)["metadata"][batch_key];
            if (!batch) given.addresses.push_back(address_of(*artifact, port));
            const document members = batch ? parse_document(batch.text()) : document();
            for (std::size_t i = 0; i < members.items().size(); ++i)
                given.addresses.push_back(
                    {.is = value_address::form::path,
                     .where = join(local_path_of_artifact(*artifact), concat({i})),
                     .format = members.items()[i]["format"].text(),
                     .index = to_extents(members.items()[i]["index"])});
        }
    }

    static value_address address_of(const document& artifact, const port_description& port) {
        const document& metadata = artifact["metadata"];
        const std::string path = local_path_of_artifact(artifact);
        if (is_metrics(*port.type) && !exists(path)) { // Python's metrics are only metadata.
            document figures(document::form::object);
            for (const document& entry : metadata.items())
                if (entry.is(document::form::number)) figures.add(entry.key(), entry);
            return {value_address::form::json, to_json(figures)};
        }
        return {.is = value_address::form::path,
                .where = path,
                .format = format_of(metadata["marshal_path"].text()),
                .index = metadata[index_key]
                             ? to_extents(parse_document(metadata[index_key].text()))
                             : extents()};
    }

    document tree_;
};

inline void execute_component(const step_description& step, std::string_view text,
                              const store_backend& unused) {
    const executor_input input(text);
    const std::vector<channel> channels = channels_of(step);
    input.write_output(step, channels, serve(step, input.to_request(step, channels), unused));
}

} // namespace stepbind::detail
