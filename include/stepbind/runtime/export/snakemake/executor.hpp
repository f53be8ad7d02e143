// Running one rule of an exported Snakefile.
#pragma once

#include <stepbind/runtime/export/common/engine_job.hpp>
#include <stepbind/runtime/export/common/reals.hpp>
#include <stepbind/runtime/export/snakemake/folder_views.hpp>
#include <stepbind/runtime/formats/typed_items.hpp>

namespace stepbind::detail {

/// Inside a list or a dict, `--config` leaves every number as text. The declared type says which
/// it is.
inline document typed_config(const schema& declared, const document& value) {
    const look wanted = look_of(without_optional(declared));
    if (wanted == look::text &&
        (value.is(document::form::number) || value.is(document::form::boolean)))
        fail({"Snakemake read it as ", value.text(),
              ", where text is wanted; put it in quotes, in a config file"});
    if (!value.is(document::form::text))
        return with_items_changed(value, declared, [](const schema& its, const document& item) {
            return typed_config(its, item);
        });
    if (wanted == look::text || wanted == look::several) return value;
    return given_json(declared, {value_address::form::text, value.text()});
}

class snakemake_job : public engine_job {
public:
    /// The `words` are `--store DIR`, `--share N`, `--value PORT=JSON`, `--input PORT PATH...` and
    /// `--output PORT PATH`.
    snakemake_job(const pipeline_description& described, const exported_job& its,
                  std::span<const std::string> words)
        : engine_job(described, its), values_(graph.ports.size()), paths_(graph.ports.size()) {
        const auto is_flag = [](std::string_view word) {
            return is_one_of(word, {"--store", "--share", "--value", "--input", "--output"});
        };
        const auto port_called = [&](std::string_view name, bool output) {
            if (graph.find(name, output) == graph.ports.size()) refuse_foreign_arguments();
            return graph.find(name, output);
        };
        while (!words.empty()) {
            if (words.size() < 2 || !is_flag(words[0])) refuse_foreign_arguments();
            const std::string& flag = words[0];
            std::string_view word = words[1];
            words = words.subspan(2);
            if (flag == "--store" || flag == "--share") {
                (flag == "--store" ? store_ : share_) = word;
            } else if (flag == "--value") {
                const std::size_t port = port_called(take_until(word, '='), false);
                values_[port] = word;
            } else {
                name_list& paths = paths_[port_called(word, flag == "--output")];
                for (; !words.empty() && !is_flag(words[0]); words = words.subspan(1))
                    paths.push_back(words[0]);
            }
        }
        if (store_.empty() || (job.is == exported_job::kind::share) == share_.empty())
            refuse_foreign_arguments();
    }

protected:
    void call_step(request asked) override {
        folder_views views(store_);
        note_outputs(serve(step(), with_outputs(views.without_timestamps(step(), std::move(asked))),
                           directory_backend(store_)));
    }

    port_argument input(std::size_t i) override {
        const port_description& port = graph.ports[i];
        const document configured = values_[i].empty() ? document() : parse_document(values_[i]);
        if (port.role == port_role::parameter)
            return values_[i].empty()
                       ? port_argument()
                       : port_argument::to(
                             value_address::form::json,
                             to_json(typed_config(*port.type,
                                                  with_reals_restored(*port.type, configured))));

        const auto has_its_name = [&](const std::string& path) {
            return concat({path, "."}).starts_with(concat({store_, "/", port.name, "."}));
        };
        if (!configured && std::all_of(paths_[i].begin(), paths_[i].end(), has_its_name))
            return by_name(port);

        port_argument given;
        if (configured.is(document::form::list)) given.order = list_order::spelled_out;
        const auto add = [&](const std::string& path) {
            refuse_url(path);
            if (!path.empty()) given.addresses.push_back({value_address::form::path, path});
        };
        for (const std::string& path : paths_[i]) add(is_marker(path) ? marked_by(path) : path);
        if (paths_[i].empty()) { // A pattern, or a path with braces, cannot be a rule's file.
            add(configured.text());
            for (const document& word : configured.items()) add(word.text());
        }
        if (given.is_given() || paths_[i].empty()) given = expand_paths(graph, i, given);
        if (given.collection != collection::none) return given;
        if (given.addresses.size() > 1) fail({"it is given several paths, where one is wanted"});
        if (!given.is_given() && port.is_required()) fail({"no value was made or given for it"});
        return given;
    }

    port_argument by_name(const port_description& port) const {
        const std::string name(port.name);
        const bool is_absent =
            port.may_be_absent && find_value(directory_backend(store_), name) == nullptr;
        return is_absent ? port_argument() : port_argument::to(value_address::form::stored, name);
    }

    request with_outputs(request asked) const {
        for (std::size_t i = graph.input_count(); i < graph.ports.size(); ++i)
            asked.ports[i] = goes_to_store(i)
                                 ? port_argument::to(value_address::form::stored,
                                                     std::string(graph.ports[i].name))
                                 : port_argument::to(value_address::form::path, paths_[i][0]);
        return asked;
    }

    /// Empty if the output's task was skipped.
    static std::string marked_by(const std::string& marker) {
        const std::string file = read_document(marker)["file"].text();
        return file.empty() ? file : marker.substr(0, marker.rfind(snakemake_folder)) + file;
    }

    void note_outputs(const std::vector<saved_output>& saved) const try {
        for (std::size_t i = graph.input_count(); i < saved.size(); ++i) {
            if (!goes_to_store(i)) continue;
            const std::string& made = saved[i].where;
            const std::string witness = join(store_, witness_place(graph.ports[i].name));
            make_folders(parent_of(witness));
            replace_file_unsynced(witness,
                                  concat({graph.name, " ", witness_of(made, paths_[i][0])}));
            // Snakemake reruns nothing for a small file that is only newer, so each marker differs.
            if (is_marker(paths_[i][0]))
                write_atomically(paths_[i][0],
                                 to_json(document::object(
                                     {{"file", file_name_of(made)}, {"run", unique_name()}})));
        }
    } catch (...) {
        rethrow_at(exit_code::not_stored, {graph.name});
    }

    /// An output goes elsewhere only if someone's own workflow has changed the rule.
    bool goes_to_store(std::size_t output) const {
        if (paths_[output].size() != 1) refuse_foreign_arguments();
        return paths_[output][0] == concat({store_, "/", output_place(graph, output)});
    }

    std::string store_;
    std::string share_;
    name_list values_;             ///< For each port, what `config` has for it, as JSON.
    std::vector<name_list> paths_; ///< For each port, the rule's files.
};

} // namespace stepbind::detail
