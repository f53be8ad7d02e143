// Which value each wire carries in one run of a pipeline, and where it is.
//
// An input's digest is taken once, and all else in the run is held to it.
#pragma once

#include <stepbind/runtime/engine/graph_queries.hpp>
#include <stepbind/runtime/engine/task_plan.hpp>

namespace stepbind::detail {

template <class = on_demand>
class resolver {
public:
    const pipeline_description& pipeline;
    const store_backend& values;
    identifier<> digests;
    std::vector<std::optional<task_plan>> plans; ///< For each task, once it is planned.

    /// Checks every parameter, for every task that takes it, and that every input is there.
    resolver(const pipeline_description& described, const request& asked,
             const store_backend& source, bool rehash)
        : pipeline(described), values(source),
          digests(source, described.name, rehash ? digest_trust::only_new : digest_trust::all),
          plans(described.steps.size()), inputs_(asked.ports) {
        for_each_input(port_role::parameter, exit_code::usage,
                       [&](const port_description& port, port_argument& given) {
                           const bool absent = !given.is_given() && !port.has_default;
                           const box value = parse_inline(port, given);
                           warn_of_lost_defaults(pipeline.name, port, given, value.ref());
                           given = absent ? port_argument()
                                          : port_argument::to(
                                                value_address::form::json,
                                                to_json(settled_json(port, given, value.ref())));
                       });
        for (std::size_t task = 0; task < pipeline.steps.size(); ++task) check_parameters(task);
        for_each_input(port_role::input, exit_code::bad_input,
                       [&](const port_description& port, port_argument& given) {
                           for (value_address& at : given.addresses)
                               if (at.is == value_address::form::path)
                                   share_with_children(at.where);
                           if (given.addresses.empty() ||
                               given.addresses[0].is != value_address::form::key ||
                               find_value(values, given.addresses[0].where) != nullptr)
                               return;
                           if (!port.may_be_absent)
                               fail({"no task makes it, and there is ",
                                     not_in_store(values, given.addresses[0].where),
                                     "; give its path as --", port.name});
                           given = {};
                       });
    }

    /// What one of the pipeline's own inputs was given.
    const port_argument& given(std::size_t input) const { return inputs_[input]; }

    /// Takes the digests of all inputs, those in the store as they are at one instant. Any other
    /// input's is taken when it is first needed.
    void identify_inputs() {
        std::vector<std::shared_ptr<stored_value>> opened(inputs_.size());
        const auto position = [&](const port_argument& given) {
            return static_cast<std::size_t>(&given - inputs_.data());
        };
        values.read([&](finder find) {
            for_each_input(port_role::input, exit_code::bad_input,
                           [&](const port_description&, port_argument& given) {
                               if (is_one_value(given))
                                   opened[position(given)] =
                                       try_open_address(given.addresses[0], find);
                           });
        });
        for_each_input(port_role::input, exit_code::bad_input,
                       [&](const port_description&, port_argument& given) {
                           if (is_one_value(given))
                               identify_input(given.addresses[0], opened[position(given)]);
                           else
                               identify_files(given);
                       });
    }

    /// Whether the task that would make a wire's value was skipped, or has failed.
    bool is_missing(const wire& from) const {
        return from.from == wire::origin::task &&
               !(plans[from.node] && plans[from.node]->has_outputs());
    }

    /// Whether a task's conditions hold.
    bool is_wanted(std::size_t task) {
        for (const wire& given : conditions_of(pipeline, task)) {
            if (is_missing(given)) return false;
            try {
                const value_address at = locate(given).addresses.at(0);
                const port_description* writer = given.from == wire::origin::task
                                                     ? &pipeline.steps[given.node].ports[given.port]
                                                     : nullptr;
                keepalive kept;
                const box answer =
                    loader(file_formats, writer != nullptr ? writer->codecs : codec_set(), kept)
                        .load(schema_of<bool>, at.is_inline()
                                                   ? *open_address(at, values)
                                                   : *open_unchanged(at, values, digests));
                if (!as<bool>(answer.get())) return false;
            } catch (...) {
                rethrow_at(exit_code::bad_input, {pipeline.task_names[task], ": its condition"});
            }
        }
        return true;
    }

    std::string place_of(std::size_t task, std::optional<std::size_t> part = {}) const {
        return concat(
            {pipeline.name, "/", pipeline.task_names[task], part ? concat({"/", *part}) : ""});
    }

    /// The places of a wire's values, with their digests.
    port_argument resolve(const wire& from, collection gathers) {
        port_argument found = locate(from);
        if (is_missing(from)) return found;
        if (from.many != collection::none) found.collection = gathers;
        if (gathers == collection::list)
            for (value_address& at : found.addresses) at.index = {};
        return found;
    }

    /// The parts or elements of a wire, for a map whose `port` takes them.
    std::vector<element> elements_of(std::size_t task, const port_description& port,
                                     const wire& from) {
        std::vector<element> elements;
        try {
            port_argument whole = locate(from);
            if (from.many != collection::none || whole.collection != collection::none) {
                for (value_address& at : whole.addresses) elements.push_back({std::move(at)});
            } else if (whole.is_inline()) {
                const document list = parse_document(whole.addresses[0].where);
                for (const document& item : list.items()) elements.push_back(inline_element(item));
            } else {
                elements =
                    splitter<>(port, *from.type, whole.addresses.at(0), values, digests).split();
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
                if (pipeline.ports[i].role == of &&
                    (of == port_role::parameter || inputs_[i].is_given()))
                    visit(pipeline.ports[i], inputs_[i]);
            } catch (...) {
                rethrow_at(on_failure, {pipeline.name, ": ", pipeline.ports[i].label()});
            }
        }
    }

    /// Each task opens the path by itself, in a process that has other descriptors.
    void share_with_children(std::string& path) const {
        refuse_placeholder(path);
        if (!is_utf8(path))
            fail({cite(path), " is not UTF-8, which a pipeline's paths must be; rename it"});
        const std::optional<file_status> status = status_of(path);
        if (!status) fail_to("open", path);
        if (!(S_ISREG(status->st_mode) || S_ISDIR(status->st_mode)))
            fail({cite(path), " can be read only once; give a pipeline a file"});
        if (S_ISDIR(status->st_mode) && values.keeps_files() &&
            std::filesystem::weakly_canonical(absolute(values.existing_work_folder()))
                .native()
                .starts_with(join(std::filesystem::canonical(path).native(), "")))
            fail({cite(path),
                  " holds the store, which every task changes; give --store a folder outside it"});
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
            given[one.port].clear();
            if (known && !one.mapped) given[one.port].push_back(locate(one.given));
            if (known && one.mapped)
                for (const element& item : elements_of(task, ports[one.port], one.given))
                    given[one.port].push_back({{item.address}});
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

    void identify_input(value_address& at, const std::shared_ptr<stored_value>& value) {
        if (value == nullptr) fail(exit_code::bad_input, {not_in_store(values, at.where)});
        identity found = digests.identify(*value);
        at.digest = std::move(found.digest);
        at.stamp = std::move(found.stamp);
        if (at.label.empty())
            at.name = value->lasting_id().empty() ? file_name_of(value->label) : "";
    }

    static bool is_one_value(const port_argument& given) {
        return given.collection == collection::none && !given.is_inline();
    }

    /// One at a time, since there may be more of them than descriptors.
    void identify_files(port_argument& given) {
        for (value_address& at : given.addresses)
            if (!at.is_inline() && at.digest.empty()) identify_input(at, open_address(at, values));
    }

    const port_argument& identified(std::size_t input) {
        port_argument& given = inputs_[input];
        try {
            identify_files(given);
        } catch (...) {
            rethrow_at(exit_code::bad_input, {pipeline.name, ": ", pipeline.ports[input].label()});
        }
        return given;
    }

    port_argument locate(const wire& from) {
        if (from.from == wire::origin::literal)
            return port_argument::to(value_address::form::json,
                                     to_json(*pipeline.literals[from.node]));
        if (from.from == wire::origin::input) return identified(from.node);
        if (is_missing(from)) return port_argument::to(value_address::form::json, "null");
        port_argument found;
        if (from.from == wire::origin::gathered) {
            for (const wire& one : sources_of(pipeline, from)) {
                const port_argument single = resolve(one, collection::none);
                found.addresses.push_back(single.is_given()
                                              ? single.addresses[0]
                                              : value_address{value_address::form::json, "null"});
            }
        } else {
            for (const planned_job& one : plans[from.node].value().jobs) {
                const std::string_view port = pipeline.steps[from.node].ports[from.port].name;
                found.addresses.push_back(from.many != collection::none
                                              ? one.result.value().element_address(port)
                                              : one.result.value().address_of(port));
                found.addresses.back().label = one.label;
                found.addresses.back().index = one.index;
            }
        }
        return found;
    }

    std::vector<port_argument> inputs_;
};

} // namespace stepbind::detail
