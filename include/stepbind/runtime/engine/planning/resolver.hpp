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
    std::string lane{}; ///< In a sweep, what keeps this combination's lists and logs apart.

    /// Checks every parameter, for every task that takes it, and that every input is there.
    resolver(const pipeline_description& described, const request& asked,
             const store_backend& source, bool rehash)
        : wire_values(described, source, rehash ? digest_trust::only_new : digest_trust::all),
          plans(described.steps.size()), inputs_(asked.ports) {
        former_outputs former(pipeline, values, digests);
        for_each_input(port_role::parameter, exit_code::usage, [&](std::size_t i) {
            hidden.add(pipeline.ports[i], inputs_[i]);
            inputs_[i] = settled_parameter(pipeline, i, inputs_[i]);
            if (asked.ports[i].is_given()) redactor::refuse_stars(pipeline.ports[i], inputs_[i]);
            if (!asked.ports[i].is_given())
                former.refuse_default(std::string(pipeline.ports[i].name));
        });
        for (std::size_t task = 0; task < pipeline.steps.size(); ++task) check_parameters(task);
        for_each_input(port_role::input, exit_code::bad_input, [&](std::size_t i) {
            if (is_there(i, former)) require_nothing_dropped(pipeline, asked, i, values);
        });
    }

    /// For a run that had to wait, while another may have stored an optional input that was absent.
    void look_again(const request& asked) {
        std::set<std::size_t> absent;
        for (std::size_t i = 0; i < pipeline.input_count(); ++i) {
            if (pipeline.ports[i].role != port_role::input || inputs_[i].is_given()) continue;
            inputs_[i] = asked.ports[i];
            absent.insert(i);
        }
        former_outputs former(pipeline, values, digests);
        for_each_input(port_role::input, exit_code::bad_input, [&](std::size_t i) {
            if (absent.contains(i) && is_there(i, former))
                require_nothing_dropped(pipeline, asked, i, values);
        });
    }

    /// For a run on this machine: fails now if a secret that `asked` names cannot be read. A
    /// default is left to the task that takes it, which may be skipped.
    void require_secrets(const request& asked) {
        for_each_input(port_role::parameter, exit_code::usage, [&](std::size_t i) {
            const std::string source = source_of_secret(pipeline.ports[i], inputs_[i]);
            if (!source.empty() && asked.ports[i].is_given()) secret(source).reveal();
        });
        hidden.read_secrets();
    }

    /// What one of the pipeline's own inputs was given.
    const port_argument& given(std::size_t input) const { return inputs_[input]; }
    std::span<const port_argument> given() const { return inputs_; }

    /// Takes every input's digest now, and opens those in the store at one instant. Without this,
    /// each is taken when it is first needed.
    void identify_inputs() {
        std::vector<std::shared_ptr<stored_value>> opened(inputs_.size());
        values.read([&](finder find) {
            for_each_input(port_role::input, exit_code::bad_input, [&](std::size_t i) {
                if (is_one_value(inputs_[i]) && inputs_[i].addresses[0].digest.empty())
                    opened[i] = try_open_address(inputs_[i].addresses[0], values, find);
            });
        });
        for_each_input(port_role::input, exit_code::bad_input, [&](std::size_t i) {
            if (opened[i] != nullptr && !opened[i]->is_folder()) plain_files_.insert(i);
            if (opened[i] != nullptr)
                identify_input(inputs_[i].addresses[0], opened[i]);
            else
                identify_files(i);
        });
    }

    /// False if `identify_inputs` found it to be one file.
    bool may_be_folder(std::size_t input) const { return !plain_files_.contains(input); }

    bool is_missing(const wire& from) const override {
        return from.from == wire::origin::task &&
               !(plans[from.node] && plans[from.node]->has_outputs());
    }

    /// It is worked out once, so ask only after the task's jobs have ended.
    std::string results_of(std::size_t task) override {
        if (plans[task] && results_[task].empty())
            results_[task] = plans[task]->list->digest_of_results();
        return results_[task];
    }

    /// What its lists and its logs are kept under.
    std::string home() const { return concat({pipeline.name, lane.empty() ? "" : "@", lane}); }

    /// A task's name in the store.
    std::string stored_name(std::size_t task) const {
        return join(home(), pipeline.task_names[task]);
    }

private:
    void for_each_input(port_role of, exit_code on_failure, function_ref<void(std::size_t)> visit) {
        for (std::size_t i = 0; i < pipeline.ports.size(); ++i) {
            try {
                if (pipeline.ports[i].role == of &&
                    (of == port_role::parameter || inputs_[i].is_given()))
                    visit(i);
            } catch (...) {
                hidden.rethrow_at(on_failure, {pipeline.name, ": ", pipeline.ports[i].label()});
            }
        }
    }

    /// False for an optional input that the store lacks, which is then not given.
    bool is_there(std::size_t input, former_outputs& former) {
        const port_description& port = pipeline.ports[input];
        port_argument& given = inputs_[input];
        for (value_address& at : given.addresses) {
            try {
                if (at.is == value_address::form::path) prepare_for_jobs(at.where);
            } catch (const error& cause) {
                if (!may_have_faults(input) || !exists(at.where) || status_of(at.where) ||
                    !is_utf8(at.where))
                    throw;
                note_fault(at, cause);
            }
        }
        if (given.addresses.empty() || given.addresses[0].is != value_address::form::stored)
            return true;
        const std::string& name = given.addresses[0].where;
        if (find_value(values, name) != nullptr) {
            former.refuse_to_read(name);
            return true;
        }
        if (!port.may_be_absent)
            fail({"no task makes it, and there is ", not_in_store(values, name),
                  "; give its path as --", port.name});
        given = {};
        return false;
    }

    /// Each task opens the path by itself, in a process that has other descriptors.
    void prepare_for_jobs(std::string& path) const {
        refuse_placeholder(path);
        if (!is_utf8(path))
            fail({cite(path), " is not UTF-8, which a pipeline's paths must be; rename it"});
        const std::optional<file_status> status = status_of(path);
        if (!status) fail_to("open", path);
        if (!is_file_or_folder(*status))
            fail({cite(path), " can be read only once; give a pipeline a file"});
        if (S_ISDIR(status->st_mode)) refuse_folder_with_store(path, values);
        const auto is_below = [&](const std::string& folder) {
            return is_within(real_path(path),
                             real_path(join(values.existing_work_folder(), folder)));
        };
        if (values.keeps_files() && path.find(".stepbind") != path.npos &&
            (is_below(join("values", pipeline.name)) || is_below(std::string(results_folder_name))))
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
        std::vector<element_list> mapped(ports.size());
        for (const link& one : links_of(pipeline, task)) {
            const bool known = one.given.from == wire::origin::literal ||
                               (one.given.from == wire::origin::input &&
                                pipeline.ports[one.given.node].role == port_role::parameter);
            given[one.port].clear();
            if (known && !one.mapped) given[one.port].push_back(locate(one.given).as_argument());
            if (known && one.mapped)
                mapped[one.port] = elements_of(task, ports[one.port], one.given);
        }
        for (std::size_t i = 0; i < ports.size(); ++i) {
            try {
                for (const port_argument& one : given[i])
                    if (!is_output(ports[i].role)) check_parameter(ports[i], one);
                for (std::size_t j = 0; j < mapped[i].size(); ++j)
                    check_parameter(ports[i], {{mapped[i].at(j).address}});
            } catch (...) {
                hidden.rethrow_at(exit_code::usage,
                                  {pipeline.name, ": task `", pipeline.task_names[task],
                                   "`: ", ports[i].label()});
            }
        }
    }

    void identify_input(value_address& at, const std::shared_ptr<stored_value>& value) {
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
    void identify_files(std::size_t input) {
        for (value_address& at : inputs_[input].addresses) {
            try {
                if (!at.is_inline() && at.digest.empty())
                    identify_input(at, open_address(at, values));
            } catch (const error& cause) {
                if (!may_have_faults(input)) throw;
                note_fault(at, cause);
            }
        }
    }

    /// Whether it is a list of files, of which a map may do without some. A path that the user
    /// spelled out may be a slip, or stand for a whole folder.
    bool may_have_faults(std::size_t input) const {
        return inputs_[input].collection != collection::none &&
               inputs_[input].order == list_order::incidental && may_lose_elements(pipeline, input);
    }

    port_argument locate_input(std::size_t input) override {
        port_argument& given = inputs_[input];
        try {
            identify_files(input);
        } catch (...) {
            rethrow_at(exit_code::bad_input, {pipeline.name, ": ", pipeline.ports[input].label()});
        }
        return given;
    }

    wire_value locate_output(const wire& from) override {
        const std::string_view port = source_port(pipeline, from).name;
        wire_value found(plans[from.node].value().list, port);
        found.as_one = {.is = value_address::form::outputs,
                        .where = stored_name(from.node),
                        .name = std::string(port)};
        return found;
    }

    std::vector<port_argument> inputs_;
    std::set<std::size_t> plain_files_;
    name_list results_ = name_list(plans.size());
};

} // namespace stepbind::detail
