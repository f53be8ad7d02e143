// What the container of a pipeline's task does. A map is a loop over positions, each that of an
// element or of a batch, and the same container first counts them.
#pragma once

#include <stepbind/runtime/export/common/jobs.hpp>
#include <stepbind/runtime/export/kubeflow/task_inputs.hpp>

namespace stepbind::detail {

/// About as many artifacts as fit in one argument, at some 600 bytes each.
inline constexpr std::size_t most_collected = 200;

class task_container {
public:
    task_container(const pipeline_description& pipeline, std::size_t task, std::string_view text,
                   const store_backend& placeholder_store)
        : pipeline_(pipeline), task_(task), step_(pipeline.steps[task]),
          placeholder_store_(placeholder_store), input_(text),
          inputs_(pipeline, task, input_, placeholder_store), seen_(inputs_.seen),
          batch_(std::min(pipeline.graph.tasks[task].options.batch, limits::parts)) {}

    void run() {
        const document& position = input_.parameter(position_input);
        if (seen_.is_map && !position) return count();
        if (!inputs_.is_wanted()) return skip();
        if (seen_.is_map) return run_at(std::min<std::size_t>(position.natural(), UINT32_MAX));
        request asked = inputs_.at(0);
        asked.status = status();
        input_.write_output(step_, seen_.channels, serve(step_, asked, placeholder_store_));
    }

private:
    const std::string& name() const { return pipeline_.task_names[task_]; }

    void for_each_output(function_ref<void(std::size_t, const std::string& path)> visit) const {
        for (const channel& one : std::span(seen_.channels).subspan(seen_.sources.size())) {
            try {
                if (one.carrier != carrier::parameter) visit(one.port, input_.path_for(one.name));
            } catch (...) {
                rethrow_at(exit_code::not_stored, {name(), ": ", step_.ports[one.port].label()});
            }
        }
    }

    /// Kubeflow tells only the state of all the other tasks together.
    run_status status() const {
        const std::string& state = input_.parameter(status_input)["state"].text();
        run_status told{std::string(pipeline_.name)};
        told.succeeded = state.empty() || is_one_of(state, {"COMPLETE", "SUCCEEDED"});
        told.interrupted = is_one_of(state, {"CANCELED", "CANCELLED"});
        if (!told.succeeded) told.message = "Kubeflow gives the other tasks' state as " + state;
        return told;
    }

    void skip() const {
        report({name(), ": skipped\n"});
        std::vector<saved_output> saved(step_.ports.size());
        for_each_output([&](std::size_t port, const std::string& path) {
            write_atomically(path, "null\n");
            saved[port].format = "json";
        });
        input_.write_output(step_, seen_.channels, saved, document::object({{skipped_key, 1}}));
    }

    void run_at(std::size_t position) {
        const std::size_t size = inputs_.count_elements();
        if (position * batch_ >= std::max<std::size_t>(size, 1))
            fail(exit_code::bad_input, {name(), ": it has no part ", position});
        document placement = document::object({{position_key, position}});
        if (batch_ == 1 && size > 0) {
            placement.add(index_key, to_json(to_document(inputs_.index_at(position))));
            if (const std::string label = inputs_.label_at(position); !label.empty())
                placement.add(label_key, label);
            return input_.write_output(step_, seen_.channels,
                                       serve(step_, inputs_.at(position), placeholder_store_),
                                       placement);
        }
        run_batch(position * batch_, std::min((position + 1) * batch_, size));
        placement.add(batch_key, 1);
        input_.write_output(step_, seen_.channels, std::vector<saved_output>(step_.ports.size()),
                            placement);
    }

    /// Each output is a folder, with a file for each element.
    void run_batch(std::size_t first, std::size_t end) {
        std::vector<document> members(step_.ports.size(), document::form::list);
        for (std::size_t position = first; position < end; ++position) {
            request asked = inputs_.at(position);
            for_each_output([&](std::size_t port, const std::string& path) {
                asked.ports[port].addresses[0].where = concat({path, "/", position - first});
            });
            const std::vector<saved_output> saved = serve(step_, asked, placeholder_store_);
            for (std::size_t i = 0; i < saved.size(); ++i)
                members[i].push(member_entry(saved[i].format, inputs_.index_at(position),
                                             saved[i].name, inputs_.label_at(position)));
        }
        for_each_output([&](std::size_t port, const std::string& path) {
            write_atomically(join(path, members_file), to_json(members[port]));
        });
    }

    /// A loop has at least one iteration, since nothing can be collected from none.
    void count() {
        const std::size_t size = inputs_.is_wanted() ? inputs_.count_elements() : 0;
        const std::size_t iterations = std::max<std::size_t>(divided_rounding_up(size, batch_), 1);
        if (const std::size_t most = most_collected / std::max<std::size_t>(outputs_collected(), 1);
            outputs_collected() > 0 && iterations > most)
            fail(exit_code::usage,
                 {name(), ": Kubeflow cannot collect the results of ", iterations,
                  " iterations, since they would not fit one command line; give the map .batch(",
                  divided_rounding_up(size, most), ") or more"});
        document whole;
        document positions(document::form::list);
        for (std::size_t i = 0; i < iterations; ++i) positions.push(i);
        input_.add_parameter(whole, positions_output, positions);
        std::set<std::string> packed;
        for (std::size_t i = 0; i < seen_.sources.size(); ++i)
            if (seen_.is_packed(i) && packed.insert(seen_.channels[i].name).second) pack(i, whole);
        input_.finish(whole);
    }

    /// The most of this task's outputs that one other task takes.
    std::size_t outputs_collected() const {
        std::size_t most = 0;
        for (std::size_t later = task_ + 1; later < pipeline_.steps.size(); ++later) {
            const task_channels reader(pipeline_, later);
            std::set<std::size_t> ports;
            for (const wire& from : reader.sources)
                if (from.from == wire::origin::task && from.node == task_) ports.insert(from.port);
            most = std::max(most, ports.size());
        }
        return most;
    }

    void pack(std::size_t i, document& whole) {
        const port_argument& all = inputs_.whole(i);
        const std::string folder = input_.path_for(seen_.packed_name(i));
        document members(document::form::list);
        make_folders(folder);
        for (const value_address& at : all.addresses) {
            const std::string path = concat({folder, "/", members.items().size()});
            at.is_inline() ? write_file(path, at.where)
                           : copy_tree(at.where, path, [](const file_status&) { return true; });
            members.push(
                member_entry(at.is_inline() ? "json" : at.format, at.index, at.name, at.label));
        }
        write_atomically(join(folder, members_file), to_json(members));
        input_.add_artifact(whole, seen_.packed_name(i),
                            document::object({{all.is_inline() ? skipped_key : batch_key, 1}}));
    }

    const pipeline_description& pipeline_;
    std::size_t task_;
    const step_description& step_;
    const store_backend& placeholder_store_;
    executor_input input_;
    task_inputs inputs_;
    const task_channels& seen_;
    std::size_t batch_;
};

} // namespace stepbind::detail
