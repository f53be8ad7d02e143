// Exporting a pipeline as a CWL workflow, and running one of its jobs.
#pragma once

#include <stepbind/runtime/engine/publishing/publish.hpp>
#include <stepbind/runtime/export/common/task_jobs.hpp>
#include <stepbind/runtime/export/cwl/exporter.hpp>
#include <stepbind/runtime/export/cwl/workflow.hpp>

namespace stepbind::detail {

class cwl_task_job final : public cwl_job {
public:
    using cwl_job::cwl_job;

private:
    port_argument output_of_task(const wire& from) override {
        const document& given = inputs_[ports_.input_for(from)];
        const port_description& port = source_port(graph, from);
        if (from.many == collection::none)
            return !given || is_cwl_value(port)
                       ? one_value(port, given)
                       : port_argument::to(value_address::form::result, absolute(path_of(given)));
        name_list folders;
        for (const document& item : given.items())
            if (item) folders.push_back(path_of(item));
        return folders.empty() ? port_argument()
                               : results_folder::gather(folders, port.name, from.many);
    }

    void split(const share_writer& shares) override {
        shares.write(folder_, true);
        for (std::size_t i = 0; i < shares.count(); ++i)
            outputs_.at(ports_.sequel).push(file_object(concat({folder_, "/", i})));
    }

    std::string share_path() override { return path_of(inputs_[ports_.scattered]); }

    void run_share(const share_reader& share) override {
        results_folder made{share.where};
        for (const dealt_call& call : share.calls) {
            request asked = share.request_for(call);
            asked.durable = false;
            made.add_call(folder_, step(), std::move(asked), &call.id);
        }
        made.write(folder_);
        outputs_.at(ports_.sequel).assign(file_object(folder_));
    }

    void publish(handed_wires& wires) override {
        request asked = request_by_name(graph);
        asked.durable = false;
        const directory_backend plain(folder_);
        add_outputs(graph, publication(graph, asked, published_values(wires), plain, wires.digests)
                               .publish()
                               .saved);
    }
};

inline std::string export_cwl_workflow(const pipeline_description& graph,
                                       const export_options& options) {
    return cwl_text(graph, cwl_workflow(graph, options).write());
}

inline void execute_cwl_task(const engine_call& call) {
    cwl_task_job job(call.graph, cwl_job_of(call));
    run_task_job(job, call.placeholder_store);
    job.finish();
}

} // namespace stepbind::detail
