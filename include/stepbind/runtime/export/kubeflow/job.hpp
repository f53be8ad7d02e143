// What the container of a step does.
#pragma once

#include <stepbind/runtime/export/common/engine_job.hpp>
#include <stepbind/runtime/export/kubeflow/executor.hpp>

namespace stepbind::detail {

inline constexpr std::string_view way_to_set_pod_variables = "set it in the image, with ENV";

class kubeflow_job : public engine_job {
public:
    kubeflow_job(const engine_call& call, const exported_job& its, std::string_view executor_input)
        : engine_job(call.graph, its), kubeflow_(executor_input),
          placeholder_store_(call.placeholder_store) {}

    void finish() const override { kubeflow_.finish(); }

protected:
    virtual channel output_channel(std::size_t port) const { return channel_of(step(), port); }
    /// What Kubeflow is given for an output that is a parameter.
    virtual document as_passed(std::size_t, const document& value) const {
        return fitting_a_command_line(value);
    }

    std::string_view way_to_set_variables() const override { return way_to_set_pod_variables; }

    port_argument input(std::size_t port) override { return run_input(channel_of(graph, port)); }

    /// `one` carries one of the graph's inputs or parameters.
    port_argument run_input(const channel& one) const {
        const port_description& port = graph.ports[one.port];
        if (one.carrier != carrier::parameter) {
            const port_argument given = kubeflow_.artifacts(one);
            // An artifact for a list of files is their folder.
            const bool may_be_folder =
                given.collection == collection::none && given.is_given() && !given.is_inline();
            return may_be_folder && reader_of_files(graph, one.port) != nullptr &&
                           (!graph.is_step || kubeflow_.is_marked(one, imported_key))
                       ? expand_paths(graph, one.port, given)
                       : given;
        }
        // The driver passes null for an optional parameter that has neither a value nor a default.
        const document value = kubeflow_.parameter(one);
        if (!value)
            return kubeflow_.is_null(one) && defaults_to_value(port)
                       ? port_argument::to(value_address::form::json, "null")
                       : port_argument();
        port_argument given = given_as_parameter(*port.type, value);
        if (port.role == port_role::input)
            given = port_argument::to(value_address::form::json,
                                      to_json(given_json(*port.type, given.addresses[0])));
        return given;
    }

    void for_each_output(function_ref<void(const channel&)> visit) const try {
        for_each_port(step(), true, exit_code::not_stored,
                      [&](std::size_t i) { visit(output_channel(i)); });
    } catch (...) {
        rethrow_at({task_name()});
    }

    /// Each artifact is saved at its own path, or if `member` is given, in a file of that name
    /// there.
    std::vector<saved_output> call(request asked, const std::string& member = {}) const {

        asked.overwrite = asked.has_engine_paths = true;
        asked.check_returned = check_carriable;
        for_each_output([&](const channel& one) {
            asked.ports[one.port] =
                one.carrier == carrier::parameter
                    ? port_argument::to(value_address::form::json, {})
                    : port_argument::to(value_address::form::path,
                                        concat({kubeflow_.path_for(one.name),
                                                member.empty() ? "" : "/", member}));
        });
        return serve(step(), asked, placeholder_store_);
    }

    void call_step(request asked) override { add_outputs(call(std::move(asked))); }

    /// For a map, `element` says which call made them, and `position` which iteration.
    void add_outputs(const std::vector<saved_output>& saved, const element_id* element = nullptr,
                     std::size_t position = 0) {
        for_each_output([&](const channel& one) {
            const port_description& port = step().ports[one.port];
            const saved_output& made = saved[one.port];
            if (one.carrier == carrier::parameter)
                return kubeflow_.add_parameter(
                    one.name, as_passed(one.port, as_parameter_value(*port.type, made.value)));
            document metadata =
                metadata_of(port, handed_output::of(port, made, element), made.value);
            if (element != nullptr) metadata.add(position_key, position);
            kubeflow_.add_artifact(one.name, std::move(metadata));
        });
    }

    executor_protocol kubeflow_;
    const store_backend& placeholder_store_;
};

} // namespace stepbind::detail
