// Running one job of an export: the runner's inputs become arguments, and the outcomes its outputs.
#pragma once

#include <stepbind/runtime/digests/parameter_paths.hpp>
#include <stepbind/runtime/export/common/engine_job.hpp>
#include <stepbind/runtime/export/common/reals.hpp>
#include <stepbind/runtime/export/cwl/files.hpp>
#include <stepbind/runtime/export/cwl/tool.hpp>
#include <stepbind/runtime/run/pipeline_parameters.hpp>

namespace stepbind::detail {

/// JSON has no NaN or infinity, and a runner would take our quoted ones for strings. cwltool reads
/// them without quotes.
inline std::string json_for_runner(const document& value) {
    std::string text;
    if (value.is(document::form::object)) {
        for (const document& item : value.items())
            append_item(text, {to_json(item.key()), ": ", json_for_runner(item)});
        return concat({"{", text, "}"});
    }
    text = to_json(value);
    if (value.is(document::form::number)) std::erase(text, '"');
    return text;
}

/// A runner gives null for each field of a record that was left out, so this removes those. An
/// optional field keeps its null. With `dropped`, those outside arrays go too, and are listed
/// there.
inline document without_null_fields(const schema& declared, const document& given,
                                    std::string* dropped) {
    const schema& type = without_optional(declared);
    document inner = with_items_changed(given, type, [&](const schema& its, const document& item) {
        return without_null_fields(its, item, type.kind == kind::record ? dropped : nullptr);
    });
    if (type.kind != kind::record || !given.is(document::form::object)) return inner;
    document kept(document::form::object);
    for (std::size_t i = 0; const document& item : inner.items()) {
        const schema* const its = type_of_item(type, inner, i++);
        const bool is_optional = its != nullptr && its->kind == kind::optional;
        if (item || (is_optional && dropped == nullptr))
            kept.add(item.key(), item);
        else if (is_optional)
            append_item(*dropped, {"`", item.key(), "`"});
    }
    return kept;
}

class cwl_job : public engine_job {
public:
    cwl_job(const pipeline_description& described, const exported_job& its)
        : engine_job(described, its), ports_(graph, job) {
        // A runner wants to hear of every output, even from a task that is skipped.
        for (const std::string& name : ports_.outputs)
            if (!name.empty()) outputs_.add(name, {});
        if (!ports_.sequel.empty()) outputs_.add(ports_.sequel, {});
        try {
            inputs_ = read_document(cwl_inputs_file);
        } catch (...) {
            rethrow_at(exit_code::usage, {graph.name, ": the inputs from the CWL runner"});
        }
    }

    void finish() const override try {
        write_atomically("cwl.output.json", json_for_runner(outputs_));
    } catch (...) {
        rethrow_at(exit_code::not_stored, {graph.name, ": listing the outputs for the CWL runner"});
    }

protected:
    std::string_view way_to_set_variables() const override {
        return "set it, and give the runner --preserve-environment with its name";
    }

    /// The job's working folder is empty, and is thrown away afterwards, so nothing is synced to
    /// disk.
    request for_own_folder(request asked) const try {
        asked.durable = false;
        for_each_port(step(), false, exit_code::usage, [&](std::size_t i) {
            const port_description& port = step().ports[i];
            const port_argument& given = asked.ports[i];
            if (port.role != port_role::parameter || (given.is_given() && !given.is_inline()) ||
                !any_nested(*port.type, [](const schema& nested) { return nested.is_path; }))
                return;
            parameter_paths named(step());
            named.add(parse_inline(port, given).ref());
            for (const std::string& path : named.paths)
                if (!path.empty() && !path.starts_with('/'))
                    fail({cite(path), " is relative, and a job runs in a folder of its own; give "
                                      "the whole path, or make the file an input"});
        });
        return asked;
    } catch (...) {
        rethrow_at({task_name()});
    }
    static document file_object(const std::string& path) {
        return document::object(
            {{"class", is_folder(path) ? "Directory" : "File"}, {"path", path}});
    }

    static port_argument one_value(const port_description& port, const document& given) {
        using enum value_address::form;
        if (!given) return {};
        if (port.is_secret) return port_argument::to(text, "file:" + staged_path_of(given));
        return is_json_in_text(port)
                   ? port_argument::to(text, given.text())
                   : port_argument::to(json, to_json(with_reals_restored(*port.type, given)));
    }

    port_argument records(std::size_t input, const document& given) const {
        using enum value_address::form;
        if (given.is(document::form::text)) return port_argument::to(text, given.text());
        const schema& type = *graph.ports[input].type;
        const auto read = [&](std::string* dropped) {
            const document fields =
                without_null_fields(type, with_reals_restored(type, given), dropped);
            return settled_parameter(graph, input, port_argument::to(json, to_json(fields)));
        };
        std::string doubtful;
        port_argument whole = read(nullptr);
        if (whole.addresses[0].where != read(&doubtful).addresses[0].where)
            fail(exit_code::usage, {"CWL does not tell whether ", doubtful,
                                    " is empty or keeps its default; give a "
                                    "value, or give the whole struct as a string of JSON"});
        return whole;
    }

    port_argument input(std::size_t i) override {
        const document& given = inputs_[ports_.input_for({wire::origin::input, i})];
        const port_description& port = graph.ports[i];
        if (is_null_ambiguous(graph, i) && given.text() == cwl_empty_word)
            return port_argument::to(value_address::form::json, "null");
        if (is_null_ambiguous(graph, i) && !given)
            fail({"CWL does not tell whether it is empty or keeps its default; give a value",
                  port.has_default ? ", such as the default " + to_json(*port.fallback) : "",
                  ", or ", cwl_empty_word, " for none"});
        if (given && port.role == port_role::parameter && !is_json_in_text(port) &&
            any_nested(*port.type,
                       [](const schema& nested) { return nested.kind == kind::record; }))
            return records(i, given);
        if (!given || is_cwl_value(port)) return one_value(port, given);
        if (given.is(document::form::list)) return files_.list_of(graph, i, given);
        return expand_paths(
            graph, i, port_argument::to(value_address::form::path, files_.path_as_given(given)));
    }

    void call_step(request asked) override {
        asked = for_own_folder(std::move(asked));
        asked.check_returned = check_value;
        for (std::size_t i = 0; i < asked.ports.size(); ++i)
            if (is_output(step().ports[i].role) && is_cwl_value(step().ports[i]))
                asked.ports[i] = port_argument::to(value_address::form::json, {});
        add_outputs(step(), serve_into(folder_, step(), std::move(asked)));
        if (!ports_.sequel.empty()) outputs_.at(ports_.sequel).assign(true);
    }

    static void check_value(const port_description&, const document& value) {
        to_json(value); // Refuses text that is not UTF-8.
    }

    void add_outputs(const interface& owner, const std::vector<saved_output>& saved) {
        for (std::size_t i = 0; i < saved.size(); ++i) {
            if (ports_.outputs[i].empty()) continue;
            const std::string& path = saved[i].where;
            outputs_.at(ports_.outputs[i])
                .assign(path.empty()                          ? saved[i].value
                        : holds_nothing(owner.ports[i], path) ? document()
                                                              : file_object(path));
        }
    }

    /// An empty optional is stored as JSON's null.
    static bool holds_nothing(const port_description& port, const std::string& path) {
        return port.type->kind == kind::optional && format_of(path) == "json" && !is_folder(path) &&
               trim(stored_file::open(path)->bytes().view) == "null";
    }

    cwl_ports ports_;
    std::string folder_ = "outputs";
    cwl_files files_;
    document inputs_;
    document outputs_{document::form::object};
};

} // namespace stepbind::detail
