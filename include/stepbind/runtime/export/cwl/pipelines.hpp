// Exporting a pipeline as a CWL workflow, and running one of its jobs.
#pragma once

#include <stepbind/runtime/engine/publishing/publish.hpp>
#include <stepbind/runtime/export/common/supervision.hpp>
#include <stepbind/runtime/export/cwl/exporter.hpp>
#include <stepbind/runtime/export/cwl/workflow.hpp>

namespace stepbind::detail {

class cwl_task_job final : public cwl_job {
public:
    cwl_task_job(const pipeline_description& described, job_process& process)
        : cwl_job(described, cwl_job_of(described, process.words)), process_(process) {
        const std::size_t first = process.first_call;
        if (process.is_attempt()) remove_tree(first == 0 ? folder_ : concat({folder_, "/", first}));
    }

private:
    port_argument output_of_task(const wire& from) override {
        const document& given = inputs_[ports_.input_for(from)];
        const port_description& port = source_port(graph, from);
        if (from.many == collection::none)
            return !given || is_cwl_value(port)
                       ? one_value(port, given)
                       : port_argument::to(value_address::form::result,
                                           absolute(staged_path_of(given)));
        name_list folders;
        for (const document& item : given.items())
            if (item) folders.push_back(staged_path_of(item));
        return folders.empty() ? port_argument()
                               : results_folder::gather(folders, port.name, from.many);
    }

    void split(const share_writer& shares) override {
        shares.write(folder_, share_reach::own_share);
        for (std::size_t i = 0; i < shares.count(); ++i)
            outputs_.at(ports_.sequel).push(file_object(concat({folder_, "/", i})));
    }

    std::string share_path() override { return staged_path_of(inputs_[ports_.scattered]); }

    void run_share(const share_reader& share) override {
        results_folder made =
            process_.first_call > 0 ? results_folder::read(folder_) : results_folder{share.where};
        made.calls.resize(process_.first_call);
        process_.make_calls(share, [&](const dealt_call& call, std::size_t) {
            made.add_call(folder_, step(), for_own_folder(share.request_for(call)), &call.id);
            made.write(folder_); // The next attempt goes on from it.
        });
        if (share.calls.empty()) made.write(folder_);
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

    job_process& process_;
};

inline std::string export_cwl_workflow(const pipeline_description& graph,
                                       const export_options& options) {
    return cwl_text(graph, cwl_workflow(graph, options).write());
}

inline void execute_cwl_task(const engine_call& call) {
    job_process process(call);
    cwl_task_job job(call.graph, process);
    process.run(job, call.placeholder_store,
                times_itself(job.options()) ? job.options() : task_options());
}

} // namespace stepbind::detail
