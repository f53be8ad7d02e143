// Exporting a pipeline as a CWL workflow, and running one of its jobs.
#pragma once

#include <stepbind/runtime/engine/publishing/publish.hpp>
#include <stepbind/runtime/export/common/shares.hpp>
#include <stepbind/runtime/export/cwl/exporter.hpp>
#include <stepbind/runtime/export/cwl/workflow.hpp>

namespace stepbind::detail {

class cwl_task_executor : cwl_executor {
public:
    using cwl_executor::cwl_executor;

    void run_task(const store_backend& placeholder_store) {
        using enum exported_job::kind;
        handed_wires wires(graph_, job_, placeholder_store, [&](const wire& from) {
            return from.from == wire::origin::input ? input(from) : output_of_task(from);
        });
        if (job_.is == run && wires.is_wanted(job_.task))
            call_step(wires.shared_arguments(job_.task));
        if (job_.is == split) {
            const std::size_t count = share_writer(wires, true).split(job_.task, folder_);
            for (std::size_t i = 0; i < count; ++i)
                outputs_.at(ports_.sequel).push(file_object(concat({folder_, "/", i})));
        }
        if (job_.is == share) {
            run_share(wires, job_.task, path_of(inputs_[ports_.scattered]), folder_, false);
            outputs_.at(ports_.sequel).assign(file_object(folder_));
        }
        if (job_.is == publish) publish_files(wires);
        finish();
    }

private:
    port_argument output_of_task(const wire& from) const {
        const document& given = inputs_[ports_.input_for(from)];
        const port_description& port = source_port(graph_, from);
        if (from.many == collection::none) return one_value(port, given);
        name_list folders;
        for (const document& item : given.items())
            if (item) folders.push_back(path_of(item));
        return folders.empty() ? port_argument()
                               : results_folder::gather(folders, port.name, from.many);
    }

    void publish_files(handed_wires& wires) {
        request asked = request_by_name(graph_);
        asked.durable = false;
        const directory_backend plain(folder_);
        add_outputs(graph_,
                    publication(graph_, asked, published_values(wires), plain, wires.digests)
                        .publish()
                        .saved);
    }
};

inline std::string export_cwl_workflow(const pipeline_description& graph,
                                       const export_options& options) {
    return cwl_text(graph, cwl_workflow(graph, options).write());
}

inline void execute_cwl_task(const engine_call& call) {
    cwl_task_executor(call.graph, cwl_job_of(call)).run_task(call.placeholder_store);
}

} // namespace stepbind::detail
