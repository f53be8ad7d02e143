// Exporting a pipeline as a CWL workflow, and running one of its jobs.
#pragma once

#include <stepbind/runtime/engine/publishing/publish.hpp>
#include <stepbind/runtime/export/common/supervision.hpp>
#include <stepbind/runtime/export/common/task_jobs.hpp>
#include <stepbind/runtime/export/cwl/exporter.hpp>
#include <stepbind/runtime/export/cwl/workflow.hpp>

namespace stepbind::detail {

class cwl_task_job final : public cwl_job {
public:
    using cwl_job::cwl_job;

    /// What messages call each of the calls that it is to make.
    name_list names_of_calls() {
        if (job.is == exported_job::kind::run) return {task_name()};
        name_list names;
        for (const dealt_call& call : share_folder::read(share_path()).calls)
            names.push_back(call.name);
        return names;
    }

    /// Makes this process an attempt under a `retrying_launcher`.
    void become_attempt(std::string_view token) {
        marks_.emplace(token);
        if (!parse_all(read_to_end(STDIN_FILENO, "the job"), first_call_))
            refuse_foreign_arguments();
        remove_tree(first_call_ == 0 ? folder_ : concat({folder_, "/", first_call_}));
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
            first_call_ > 0 ? results_folder::read(folder_) : results_folder{share.where};
        made.calls.resize(first_call_);
        for (const dealt_call& call : std::span(share.calls).subspan(first_call_)) {
            made.add_call(folder_, step(), for_own_folder(share.request_for(call)), &call.id);
            if (!marks_ || &call == &share.calls.back()) continue;
            made.write(folder_);
            marks_->end(exit_code::done);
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

    std::optional<mark_writer> marks_;
    std::size_t first_call_ = 0; ///< Earlier attempts have made those before it.
};

inline std::string export_cwl_workflow(const pipeline_description& graph,
                                       const export_options& options) {
    return cwl_text(graph, cwl_workflow(graph, options).write());
}

inline void execute_cwl_task(const engine_call& call) {
    const std::span<const std::string> words = call.words;
    const bool is_attempt = words.size() > 2 && words[words.size() - 2] == "--marks";
    cwl_task_job job(call.graph,
                     cwl_job_of(call.graph, words.first(words.size() - (is_attempt ? 2 : 0))));
    const task_options& options = call.graph.graph.tasks[job.job.task].options;
    if (is_attempt) {
        job.become_attempt(words.back());
    } else if (job.job.calls_step() && is_supervised(options)) {
        redactor hidden;
        if (const name_list names = job.names_of_calls(); !names.empty())
            return retrying_launcher(call, hidden).run(names, options);
    }
    run_task_job(job, call.placeholder_store);
    job.finish();
}

} // namespace stepbind::detail
