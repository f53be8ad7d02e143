// What the container of a pipeline's task does. For a map, one container deals the elements into
// shares and counts them, and a loop has an iteration for each.
#pragma once

#include <stepbind/runtime/export/common/supervision.hpp>
#include <stepbind/runtime/export/kubeflow/job.hpp>
#include <stepbind/runtime/export/kubeflow/task_channels.hpp>

namespace stepbind::detail {

/// As many artifacts as fit in one argument, at 1,000 bytes each, beside a task's other inputs.
inline constexpr std::size_t most_collected = 125;

/// All of an input that a map's calls share, as the counting task hands it on.
struct shared_input {
    detail::collection collection = collection::none;
    std::vector<parcel> values{};
};

class task_container final : public kubeflow_job {
public:
    task_container(const engine_call& call, const exported_job& its, job_process& process)
        : kubeflow_job(call, its, process.words.back()), process_(process) {}

private:
    port_argument input(std::size_t port) override { return find({wire::origin::input, port}); }
    port_argument output_of_task(const wire& from) override { return find(from); }

    port_argument find(const wire& from) {
        const task_input* const one = inputs_.find(from);
        if (one == nullptr) return port_argument::to(value_address::form::json, "true");
        if (job.is == exported_job::kind::share && !one->enters_loop()) return read_shared(*one);
        if (from.from == wire::origin::input) return run_input(one->via);
        if (one->via.carrier != carrier::parameter)
            return kubeflow_.is_marked(one->via, skipped_key) ? port_argument()
                                                              : kubeflow_.artifacts(one->via, true);
        const document value = kubeflow_.parameter(one->via);
        if (!value) refuse_foreign_arguments();
        return port_argument::to(value_address::form::json,
                                 json_of_parameter(*one->via.type, unescaped(value)));
    }

    channel output_channel(std::size_t port) const override {
        return output_channel_of(graph, job.task, port);
    }

    document as_passed(std::size_t port, const document& value) const override {
        const wire own{wire::origin::task, job.task, port};
        bool is_read = false;
        for (std::size_t later = job.task + 1; later < graph.steps.size(); ++later)
            is_read = is_read || task_inputs(graph, later).find(own) != nullptr;
        document passed = is_read ? fitting_a_command_line(escaped(value)) : value;
        for (const named_wire& output : graph.graph.outputs)
            if (output.given.has_source_of(own) && to_json(passed) != to_json(value))
                fail({"its $$, $( or {{ would change on its way to the next task, and it is the "
                      "pipeline's output `",
                      output.name, "` too; add .as_artifact() to the port"});
        return passed;
    }

    /// Kubeflow tells only the state of all the other tasks together.
    void call_step(request asked) override {
        const std::string& state = kubeflow_.parameter(status_input)["state"].text();
        asked.status = {std::string(graph.name)};
        asked.status.succeeded = state.empty() || is_one_of(state, {"COMPLETE", "SUCCEEDED"});
        asked.status.interrupted = is_one_of(state, {"CANCELED", "CANCELLED"});
        if (!asked.status.succeeded)
            asked.status.message = "Kubeflow gives the other tasks' state as " + state;
        kubeflow_job::call_step(std::move(asked));
    }

    void skip() override {
        report({task_name(), ": skipped\n"});
        for_each_output([&](const channel& one) {
            write_atomically(kubeflow_.path_for(one.name), "null\n");
            document metadata = metadata_of(step().ports[one.port], {.format = "json"}, {});
            metadata.add(skipped_key, 1);
            kubeflow_.add_artifact(one.name, std::move(metadata));
        });
    }

    void split(const share_writer& shares) override {
        if (const std::size_t most = most_iterations(); shares.count() > most)
            fail(exit_code::usage,
                 {task_name(), ": Kubeflow cannot collect the results of ", shares.count(),
                  " iterations, since they would not fit one command line; give the map .batch(",
                  divided_rounding_up(shares.element_count(), most), ") or more"});
        const std::string root = kubeflow_.path_for(shares_artifact);
        remove_whole(root); // An earlier attempt may have written to a mounted bucket.
        shares.write(root, share_reach::all_shares);
        for (const task_input& one : inputs_.all)
            if (one.is_shared && !one.enters_loop()) write_shared(one, join(root, folder_of(one)));
        document positions(document::form::list);
        for (std::size_t i = 0; i < shares.count(); ++i) positions.push(i);
        kubeflow_.add_parameter(positions_output, positions);
        kubeflow_.add_artifact(shares_artifact, document::form::object);
    }

    /// A later task's command line has the artifacts of every map that it collects from.
    std::size_t most_iterations() const {
        std::size_t most = SIZE_MAX;
        for (std::size_t later = job.task + 1; later < graph.steps.size(); ++later) {
            std::size_t lists = 0;
            bool collects = false;
            for (const task_inputs its(graph, later); const task_input& one : its.all) {
                if (one.via.carrier != carrier::artifact_list) continue;
                ++lists;
                collects = collects || one.from.node == job.task;
            }
            if (collects) most = std::min(most, std::max<std::size_t>(most_collected / lists, 1));
        }
        return most;
    }

    static std::string folder_of(const task_input& one) { return "shared-" + one.via.name; }

    void write_shared(const task_input& one, const std::string& folder) try {
        const port_argument given = find(one.from);
        // This refuses a secret that was given as itself, before it is written.
        if (source_port(graph, one.from).is_secret) settled_parameter(graph, one.from.node, given);
        parcel_writer parcels(folder, placeholder_store_, true);
        shared_input shared{given.collection};
        for (const value_address& at : given.addresses) shared.values.push_back(parcels.add({at}));
        write_atomically(join(folder, "_input.json"), json_of(shared));
    } catch (...) {
        rethrow_at(exit_code::bad_input, {task_name(), ": ", source_port(graph, one.from).label()});
    }

    port_argument read_shared(const task_input& one) {
        const std::string folder = join(shares_root(), folder_of(one));
        const auto shared = parse_json_as<shared_input>(
            stored_file::open(join(folder, "_input.json"))->bytes().view);
        port_argument given{.collection = shared.collection};
        for (const parcel& value : shared.values)
            given.addresses.push_back(value.address_in(folder));
        return given;
    }

    /// Finding an artifact restores its whole tree, so that is done once.
    const std::string& shares_root() {
        const channel shares{std::string(shares_artifact), 0, carrier::artifact,
                             &schema_of<directory>};
        if (shares_root_.empty())
            shares_root_ = kubeflow_.artifacts(shares, true).addresses.at(0).where;
        return shares_root_;
    }

    std::string share_path() override {
        return concat({shares_root(), "/", kubeflow_.parameter(position_input).natural()});
    }

    void run_share(const share_reader& share) override {
        if (share.where.is_skipped) return skip();
        if (options().batch == 1 && share.calls.size() == 1)
            return add_outputs(call(share.request_for(share.calls[0])), &share.calls[0].id,
                               share.where.position);
        // Each output is a folder, with a file for each element.
        std::vector<std::vector<handed_output>> members(step().ports.size());
        process_.make_calls(share, [&](const dealt_call& one, std::size_t position) {
            const std::string file = concat({position});
            const std::vector<saved_output> saved = call(share.request_for(one), file);
            for_each_output([&](const channel& out) {
                members[out.port].push_back(
                    handed_output::of(step().ports[out.port], saved[out.port], &one.id, file));
            });
        });
        for_each_output([&](const channel& out) {
            write_atomically(join(kubeflow_.path_for(out.name), members_file),
                             json_of(members[out.port]));
            kubeflow_.add_artifact(
                out.name, document::object({{position_key, share.where.position}, {batch_key, 1}}));
        });
    }

    job_process& process_;
    task_inputs inputs_{graph, job.task};
    std::string shares_root_;
};

} // namespace stepbind::detail
