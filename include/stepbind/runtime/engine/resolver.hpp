// Where each wire's value is in one run of a pipeline.
//
// All that it knows of earlier tasks comes from their receipts in the store, so the local runner
// and an engine that starts a new process for each question get the same answers.
#pragma once

#include <stepbind/runtime/engine/job.hpp>

#include <map>

namespace stepbind::detail {

template <class = on_demand>
class resolver {
public:
    const pipeline_description& pipeline;
    const store_backend& values;

    /// Checks every parameter, for every task that takes it, and that every input is there.
    resolver(const pipeline_description& described, const request& asked,
             const store_backend& source)
        : pipeline(described), values(source), inputs_(asked.ports) {
        for_each_input(port_role::parameter, exit_code::usage,
                       [&](const port_description& port, port_argument& given) {
                           const bool absent = !given.is_given() && !port.has_default;
                           const box value = parse_inline(port, given);
                           given = absent ? port_argument()
                                          : port_argument::to(value_address::form::json,
                                                              to_json(to_document(value.ref())));
                       });
        for (std::size_t task = 0; task < pipeline.steps.size(); ++task) check_parameters(task);
        for_each_input(port_role::input, exit_code::bad_input,
                       [&](const port_description& port, port_argument& given) {
                           value_address& at = given.addresses[0];
                           if (at.is == value_address::form::path)
                               share_with_children(at.where);
                           else if (find_value(values, at.where) != nullptr)
                               return;
                           else if (port.may_be_absent)
                               given = {};
                           else
                               fail({"no task makes it, and there is ",
                                     not_in_store(values, at.where), "; give its path as --",
                                     port.name});
                       });
    }

    /// What one of the pipeline's own inputs was given.
    const port_argument& given(std::size_t input) const { return inputs_[input]; }

    std::string key_of(std::size_t task, std::optional<std::size_t> part = {}) const {
        return concat(
            {pipeline.name, "/", pipeline.task_names[task], part ? concat({"/", *part}) : ""});
    }

    /// The keys of a task's jobs.
    std::vector<std::string> keys_of(std::size_t task) {
        if (pipeline.graph.tasks[task].many == collection::none) return {key_of(task)};
        std::vector<std::string> keys;
        while (keys.size() < indices_of(task).size()) keys.push_back(key_of(task, keys.size()));
        return keys;
    }

    /// The receipt under a job's key, as it was when first asked for.
    const receipt& receipt_of(const std::string& key) {
        if (!receipts_.contains(key)) receipts_[key] = read_receipt(values, key);
        return receipts_[key];
    }
    void forget_receipt(const std::string& key) { receipts_.erase(key); }

    /// The places of a wire's values, with their fingerprints.
    port_argument resolve(const wire& from, collection gathers) {
        if (from.from == wire::origin::input && inputs_[from.node].is_given())
            add_fingerprint(inputs_[from.node].addresses[0]);
        port_argument found = locate(from);
        found.collection = from.many != collection::none ? gathers : collection::none;
        if (gathers == collection::list)
            for (value_address& at : found.addresses) at.index = {};
        return found;
    }

    /// One binding for each part or element that a map takes from a link.
    std::vector<port_argument> elements_of(std::size_t task, const link& mapped,
                                           bool with_fingerprints) {
        const port_description& port = pipeline.steps[task].ports[mapped.port];
        std::vector<port_argument> elements;
        try {
            const port_argument whole = locate(mapped.given);
            if (mapped.given.many != collection::none) {
                for (const value_address& at : whole.addresses) elements.push_back({{at}});
            } else if (whole.is_inline()) {
                const document list = parse_document(whole.addresses[0].where);
                for (const document& item : list.items())
                    elements.push_back(port_argument::to(value_address::form::json, to_json(item)));
            } else {
                split(port, mapped.given, whole.addresses.at(0), with_fingerprints, elements);
            }
            check_part_count(elements.size());
        } catch (...) {
            rethrow_at(exit_code::bad_input, {pipeline.task_names[task], ": ", port.label()});
        }
        return elements;
    }

private:
    void for_each_input(port_role of, exit_code on_failure,
                        function_ref<void(const port_description&, port_argument&)> visit) {
        for (std::size_t i = 0; i < pipeline.ports.size(); ++i) {
            try {
                if (pipeline.ports[i].role == of) visit(pipeline.ports[i], inputs_[i]);
            } catch (...) {
                rethrow_at(on_failure, {pipeline.name, ": ", pipeline.ports[i].label()});
            }
        }
    }

    /// Each task opens the path by itself, in a process that has other descriptors.
    static void share_with_children(std::string& path) {
        refuse_placeholder(path);
        const std::optional<file_status> status = status_of(path);
        if (!status) fail_to("open", path);
        if (!(S_ISREG(status->st_mode) || S_ISDIR(status->st_mode)))
            fail({cite(path), " can be read only once; give a pipeline a file"});
        if (path == "/dev/stdin" || path.starts_with("/dev/fd/") || path.starts_with("/proc/self/"))
            path = std::filesystem::canonical(path);
    }

    void check_parameters(std::size_t task) {
        const std::vector<port_description>& ports = pipeline.steps[task].ports;
        std::vector<std::vector<port_argument>> given(ports.size(), {port_argument()});
        for (const link& one : links_of(pipeline, task)) {
            const bool known = one.given.from == wire::origin::literal ||
                               (one.given.from == wire::origin::input &&
                                pipeline.ports[one.given.node].role == port_role::parameter);
            given[one.port] = !known       ? std::vector<port_argument>()
                              : one.mapped ? elements_of(task, one, false)
                                           : std::vector{locate(one.given)};
        }
        for (std::size_t i = 0; i < ports.size(); ++i) {
            try {
                for (const port_argument& one : given[i])
                    if (!is_output(ports[i].role)) parse_inline(ports[i], one);
            } catch (...) {
                rethrow_at(exit_code::usage, {pipeline.name, ": task `", pipeline.task_names[task],
                                              "`: ", ports[i].label()});
            }
        }
    }

    void add_fingerprint(value_address& at) const {
        if (!at.is_inline() && at.fingerprint.empty())
            at.fingerprint = open_address(at, values)->fingerprint();
    }

    port_argument locate(const wire& from) {
        if (from.from == wire::origin::literal)
            return port_argument::to(value_address::form::json,
                                     to_json(*pipeline.literals[from.node]));
        if (from.from == wire::origin::input) return inputs_[from.node];
        port_argument found;
        if (from.from == wire::origin::gathered) {
            for (const wire& one : sources_of(pipeline, from)) {
                const port_argument single = resolve(one, collection::none);
                found.addresses.push_back(single.is_given()
                                              ? single.addresses[0]
                                              : value_address{value_address::form::json, "null"});
            }
        } else if (from.many == collection::none) {
            found.addresses.push_back(output_address(from, {}));
        } else {
            for (const extents& index : indices_of(from.node)) {
                found.addresses.push_back(output_address(from, found.addresses.size()));
                found.addresses.back().index = index;
            }
        }
        return found;
    }

    value_address output_address(const wire& from, std::optional<std::size_t> part) {
        const std::string key = key_of(from.node, part);
        const std::string_view port = pipeline.steps[from.node].ports[from.port].name;
        const output_receipt* made = receipt_of(key).find_output(port);
        if (made == nullptr)
            fail(exit_code::bad_input,
                 {"the task `", pipeline.task_names[from.node], "` has not run"});
        return {.where = concat({key, "/", port}),
                .fingerprint = made->fingerprint,
                .shape = made->shape,
                .location = made->location};
    }

    /// Where each of a map's results is on the grid of the parts that it ran over.
    const std::vector<extents>& indices_of(std::size_t task) {
        if (const auto known = indices_.find(task); known != indices_.end()) return known->second;
        std::vector<extents> indices;
        for (const link& one : links_of(pipeline, task)) {
            if (!one.mapped || (!indices.empty() && !indices[0].empty())) continue;
            indices.clear();
            for (const port_argument& element : elements_of(task, one, false))
                indices.push_back(element.addresses[0].index);
        }
        return indices_[task] = std::move(indices);
    }

    void split(const port_description& port, const wire& from, value_address at,
               bool with_fingerprints, std::vector<port_argument>& elements) const {
        const std::shared_ptr<stored_value> value = open_address(at, values);
        if (const std::optional<partition> whole = parts_to_map(*value, *from.type)) {
            for (const part& one : whole->parts) {
                try {
                    const std::shared_ptr<stored_value> opened =
                        with_fingerprints ? one.open() : nullptr;
                    if (opened != nullptr && opened->format == "npy" && !opened->is_remote())
                        check_array_part(one, *opened, whole->number);
                    elements.push_back({{{at.is,
                                          at.where,
                                          {},
                                          one.file,
                                          opened != nullptr ? opened->fingerprint() : "",
                                          one.index,
                                          {},
                                          one.location}}});
                } catch (...) {
                    rethrow_at({one.label()});
                }
            }
            return;
        }
        keepalive kept;
        const box list = loader(file_formats, port.codecs, kept).load(*from.type, *value);
        const schema& element = *from.type->element;
        // Plain elements travel in the job, so that changing one reruns only its own.
        const bool travels = saved_format(element, port.entries) == "json";
        if (!travels && with_fingerprints) add_fingerprint(at);
        from.type->each(list.get(), [&](const void*, const void* object) {
            elements.push_back(
                travels ? port_argument::to(value_address::form::json,
                                            to_json(to_document(value_ref{&element, object})))
                        : port_argument{{at}, collection::none, elements.size()});
        });
    }

    std::vector<port_argument> inputs_;
    std::map<std::string, receipt> receipts_;
    std::map<std::size_t, std::vector<extents>> indices_;
};

} // namespace stepbind::detail
