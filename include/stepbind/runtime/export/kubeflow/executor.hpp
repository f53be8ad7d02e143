// Kubeflow's executor protocol: the input that a container is started with, and its output.
#pragma once

#include <stepbind/runtime/export/common/reals.hpp>
#include <stepbind/runtime/export/kubeflow/artifacts.hpp>
#include <stepbind/runtime/export/kubeflow/channels.hpp>

namespace stepbind::detail {

class executor_protocol {
public:
    explicit executor_protocol(std::string_view text) {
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

    /// The value of a parameter, as the channel's type would have it; null if there is none.
    document parameter(const channel& one) const {
        const document& value = parameter(one.name);
        const bool has_wide_integers = any_nested(*one.type, [](const schema& nested) {
            return nested.kind == kind::number && nested.number.is_integer() &&
                   nested.number.size == 8;
        });
        if (has_wide_integers) check_numbers(value, false);
        // ML Metadata has no bools, and can give one back as a number.
        if (without_optional(*one.type).kind == kind::boolean && value.is(document::form::number) &&
            is_one_of(value.text(), {"0", "1", "0.0", "1.0"}))
            return value.text().starts_with('1');
        return with_reals_restored(*one.type, value);
    }

    bool is_null(const channel& one) const {
        return tree_["inputs"]["parameterValues"].has(one.name) && !parameter(one.name);
    }

    port_argument artifacts(const channel& one, bool is_from_task = false) const {
        const std::vector<document>& all = artifacts("inputs", one.name);
        if (one.carrier == carrier::artifact && all.size() != 1 && !(all.empty() && one.optional))
            fail({"Kubeflow gave ", all.size(), " artifacts, where one is wanted"});
        const bool is_one_value = (all.empty() && one.optional) || is_marked(one, skipped_key) ||
                                  is_marked(one, imported_key);
        port_argument given{.collection = is_one_value ? collection::none : one.gathers};
        std::vector<const document*> ordered(all.size());
        const bool numbered = one.carrier == carrier::artifact_list && is_marked(one, position_key);
        for (std::size_t i = 0; i < all.size(); ++i) {
            const std::size_t position = numbered ? all[i]["metadata"][position_key].natural() : i;
            if (position >= all.size() || ordered[position] != nullptr)
                fail({"the collected results of a map have a gap or a duplicate at ", position});
            ordered[position] = &all[i];
        }
        for (const document* artifact : ordered)
            add_addresses(*artifact, *one.type, is_from_task, given.addresses);
        return given;
    }

    /// Whether an input's first artifact has this key in its metadata.
    bool is_marked(const channel& one, std::string_view key) const {
        const std::vector<document>& given = artifacts("inputs", one.name);
        return !given.empty() && given[0]["metadata"][key];
    }

    std::string path_for(std::string_view output) const {
        if (artifacts("outputs", output).empty())
            fail(exit_code::usage, {"Kubeflow gave no artifact for the output `", output,
                                    "`; export the spec again"});
        return local_path_of_artifact(artifacts("outputs", output)[0]);
    }

    /// The artifact must be at its path by now.
    void add_artifact(std::string_view name, document metadata) {
        note_tree(path_for(name), metadata);
        const document& artifact = artifacts("outputs", name).at(0);
        answer_.at("artifacts")
            .at(named(tree_["outputs"]["artifacts"], name).key())
            .at("artifacts")
            .push(document::object({{"name", artifact["name"].text()},
                                    {"uri", artifact["uri"].text()},
                                    {"metadata", escaped(metadata)}}));
    }

    void add_parameter(std::string_view name, const document& value) {
        const document& listed = named(tree_["outputs"]["parameters"], name);
        answer_.at("parameterValues").add(listed ? listed.key() : name, value);
        const std::string text = parameter_text(value);
        // kfp.local prefers the file, and would change its line ends.
        if (listed && !contains(text, '\r')) write(listed["outputFile"].text(), text);
    }

    void finish() const { write(tree_["outputs"]["outputFile"].text(), to_json(answer_)); }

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

    document tree_;
    document answer_{document::form::object};
};

} // namespace stepbind::detail
