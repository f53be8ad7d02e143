// Which value each wire carries in one run of a pipeline, and where it is.
//
// An input's digest is taken once, and every job of the run checks that it still has it.
#pragma once

#include <stepbind/runtime/engine/planning/former_outputs.hpp>
#include <stepbind/runtime/engine/planning/republished_inputs.hpp>
#include <stepbind/runtime/engine/planning/task_plan.hpp>
#include <stepbind/runtime/engine/planning/wire_values.hpp>
#include <stepbind/runtime/os/links.hpp>

namespace stepbind::detail {

class resolver final : public wire_values {
public:
    std::vector<std::optional<task_plan>> plans; ///< For each task, once it is planned.
    redactor hidden;                             ///< Knows the secrets of all tasks.

    /// Checks every parameter, for every task that takes it, and that every input is there.
    resolver(const pipeline_description& described, const request& asked,
             const store_backend& source, bool rehash)
        : wire_values(described, source, rehash ? digest_trust::only_new : digest_trust::all),
          plans(described.steps.size()), inputs_(asked.ports) {
        for_each_input(port_role::parameter, exit_code::usage,
                       [&](const port_description& port, port_argument& given) {
                           hidden.add(port, given);
                           given =
                               settled_parameter(pipeline, pipeline.find(port.name, false), given);
                       });
        for (std::size_t task = 0; task < pipeline.steps.size(); ++task) check_parameters(task);
        former_outputs former(pipeline, values, digests);
        for_each_input(port_role::parameter, exit_code::usage,
                       [&](const port_description& port, const port_argument&) {
                           if (!asked.ports[pipeline.find(port.name, false)].is_given())
                               former.refuse_default(std::string(port.name));
                       });
        for_each_input(port_role::input, exit_code::bad_input,
                       [&](const port_description& port, port_argument& given) {
                           for (value_address& at : given.addresses)
                               if (at.is == value_address::form::path)
                                   share_with_children(at.where);
                           if (given.addresses.empty() ||
                               given.addresses[0].is != value_address::form::key)
                               return;
                           if (find_value(values, given.addresses[0].where) != nullptr)
                               return former.refuse_to_read(given.addresses[0].where);
                           if (!port.may_be_absent)
                               fail({"no task makes it, and there is ",
                                     not_in_store(values, given.addresses[0].where),
                                     "; give its path as --", port.name});
                           given = {};
                       });
        for_each_input(port_role::input, exit_code::bad_input,
                       [&](const port_description& port, const port_argument&) {
                           require_nothing_dropped(pipeline, asked, pipeline.find(port.name, false),
                                                   values);
                       });
    }

    /// For a run on this machine: fails now if a secret that `asked` names cannot be read. A
    /// default is left to the task that takes it, which may be skipped.
    void require_secrets(const request& asked) {
        for_each_input(port_role::parameter, exit_code::usage,
                       [&](const port_description& port, const port_argument& given) {
                           const std::string source = source_of_secret(port, given);
                           if (!source.empty() &&
                               asked.ports[pipeline.find(port.name, false)].is_given())
                               secret(source).reveal();
                       });
        hidden.read_secrets();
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

    bool is_missing(const wire& from) const override {
        return from.from == wire::origin::task &&
               !(plans[from.node] && plans[from.node]->has_outputs());
    }

    std::string place_of(std::size_t task, std::optional<std::size_t> part = {}) const {
        return concat(
            {pipeline.name, "/", pipeline.task_names[task], part ? concat({"/", *part}) : ""});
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
                hidden.rethrow_at(on_failure, {pipeline.name, ": ", pipeline.ports[i].label()});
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
        if (!is_file_or_folder(*status))
            fail({cite(path), " can be read only once; give a pipeline a file"});
        if (S_ISDIR(status->st_mode) && values.keeps_files() &&
            is_within(real_path(values.existing_work_folder()), real_path(path)))
            fail({cite(path),
                  " holds the store, which every task changes; give --store a folder outside it"});
        if (values.keeps_files() && path.find(".stepbind") != path.npos &&
            is_within(real_path(path), real_path(concat({values.existing_work_folder(), "/values/",
                                                         pipeline.name}))))
            fail(exit_code::usage,
                 {cite(path), " is a result that this run may replace; give a copy of it"});
        if (own_descriptor(path) >= 0) path = std::filesystem::canonical(path);
    }

    void check_parameter(const port_description& port, const port_argument& given) {
        hidden.add(port, given);
        parse_inline(port, given);
        if (const std::string source = source_of_secret(port, given);
            !source.empty() && redactor::is_pipe_source(source))
            fail({source, " can be read only once; give a pipeline a file or a variable"});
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
                    if (!is_output(ports[i].role)) check_parameter(ports[i], one);
            } catch (...) {
                hidden.rethrow_at(exit_code::usage,
                                  {pipeline.name, ": task `", pipeline.task_names[task],
                                   "`: ", ports[i].label()});
            }
        }
    }

    void identify_input(value_address& at, const std::shared_ptr<stored_value>& value) {
        if (value == nullptr) fail(exit_code::bad_input, {not_in_store(values, at.where)});
        stamped_digest found = digests.identify(*value);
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

    port_argument locate_input(std::size_t input) override {
        port_argument& given = inputs_[input];
        try {
            identify_files(given);
        } catch (...) {
            rethrow_at(exit_code::bad_input, {pipeline.name, ": ", pipeline.ports[input].label()});
        }
        return given;
    }

    port_argument locate_output(const wire& from) override {
        port_argument found;
        for (const planned_job& one : plans[from.node].value().jobs) {
            const std::string_view port = source_port(pipeline, from).name;
            found.addresses.push_back(from.many != collection::none
                                          ? one.result.value().element_address(port)
                                          : one.result.value().address_of(port));
            found.addresses.back().label = one.label;
            found.addresses.back().index = one.index;
        }
        return found;
    }

    std::vector<port_argument> inputs_;
};

} // namespace stepbind::detail
