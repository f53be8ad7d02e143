// An engine sees only a job's exit status, and knows nothing of the elements in a batch. So a job
// that calls a step runs itself again under the local runner's supervisor, with `--marks TOKEN` at
// the end of its command, and the position of its first call as its input.
#pragma once

#include <stepbind/runtime/engine/running/process_launcher.hpp>
#include <stepbind/runtime/export/common/task_jobs.hpp>
#include <stepbind/runtime/export/exporter.hpp>

namespace stepbind::detail {

class attempt_launcher final : public process_launcher, batch_listener {
public:
    attempt_launcher(const engine_call& call, redactor& hidden)
        : process_launcher(call.placeholder_store, hidden, call.called_as), command_(call.command) {
    }

    /// `names` has one for each call. Fails as the first one does that has used up its retries.
    void run(const name_list& names, const task_options& options) {
        batch all{{.retries = options.retries, .timeout = options.timeout.count()}};
        for (const std::string& name : names) all.jobs.push_back({all.jobs.size(), name});
        launch(std::move(all), *this);
        wait_for_all();
        if (signal_flags.stop != 0) fail({"stopped on request"});
    }

private:
    std::unique_ptr<worker> start_worker(const batch& all,
                                         const std::vector<std::size_t>& chosen) override {
        // Only a job with retries of its own can go on from the middle of its share.
        if (chosen[0] > 0 && all.common.retries == 0)
            fail({"the element before it ended only as its time ran out"});
        name_list words{called_as(), "task"};
        words.insert(words.end(), command_.begin(), command_.end());
        auto started =
            std::make_unique<process_worker>(child_options{.program = own_executable(called_as()),
                                                           .arguments = std::move(words),
                                                           .variables = {}});
        started->give(concat({chosen[0]}));
        started->close_input();
        return started;
    }

    bool stores_results() const override { return false; }

    void on_line(const job&, std::string_view printed) override { report({printed, "\n"}); }

    void on_attempt(const job& one, const attempt& ended) override {
        if (ended.is == attempt::outcome::failed) fail(ended.code, {one.name, ": ", ended.what});
        if (ended.is == attempt::outcome::retried)
            report({one.name, ": ", ended.what, "; trying again\n"});
    }

    std::span<const std::string> command_;
};

/// This process, which is either what the engine started or an attempt under its supervisor.
class job_process {
public:
    std::span<const std::string> words; ///< The call's, without the supervisor's.
    std::size_t first_call = 0;         ///< Earlier attempts have made those before it.

    explicit job_process(const engine_call& call) : words(call.words), call_(call) {
        if (words.size() < 2 || words[words.size() - 2] != "--marks") return;
        marks_.emplace(words.back());
        words = words.first(words.size() - 2);
        if (!parse_all(read_to_end(STDIN_FILENO, "the job"), first_call))
            refuse_foreign_arguments();
    }

    bool is_attempt() const { return marks_.has_value(); }

    /// Makes those of a share's calls that earlier attempts left. `run` ends the last one, once the
    /// engine can find its outputs.
    void make_calls(const share_folder& share,
                    function_ref<void(const dealt_call&, std::size_t position)> make) {
        for (std::size_t i = first_call; i < share.calls.size(); ++i) {
            if (i > first_call) end_call();
            make(share.calls[i], i);
        }
    }

    /// `applied` has the retries and the timeout that are not left to the engine.
    void run(engine_job& one, const store_backend& values, const task_options& applied) {
        if (const name_list names = is_attempt() ? name_list() : names_of_calls(one);
            !names.empty()) {
            redactor hidden;
            return attempt_launcher(call_, hidden).run(names, applied);
        }
        run_task_job(one, values);
        one.finish();
        end_call();
    }

private:
    void end_call() {
        if (marks_) marks_->end(exit_code::done);
    }

    static name_list names_of_calls(engine_job& one) {
        if (one.job.is == exported_job::kind::run) return {one.task_name()};
        name_list names;
        if (one.job.is == exported_job::kind::share)
            for (const dealt_call& call : share_folder::read(one.share_path()).calls)
                names.push_back(call.name);
        return names;
    }

    const engine_call& call_;
    std::optional<mark_writer> marks_;
};

} // namespace stepbind::detail
