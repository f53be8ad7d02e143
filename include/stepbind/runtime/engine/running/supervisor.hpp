// One child process of the local runner, and the jobs that it runs in turn.
#pragma once

#include <stepbind/runtime/engine/running/job_log.hpp>
#include <stepbind/runtime/engine/running/marks.hpp>
#include <stepbind/runtime/engine/running/resources.hpp>
#include <stepbind/runtime/engine/running/run_report.hpp>
#include <stepbind/runtime/os/process.hpp>

#include <list>

namespace stepbind::detail {

struct due_job {
    std::size_t task;
    planned_job* planned;
    unsigned attempts = 0;          ///< How many have failed.
    std::unique_ptr<job_log> log{}; ///< It goes on from one attempt to the next.
};

/// How an attempt ended.
struct job_ending {
    int status = 0; ///< An exit code, or minus a signal.
    bool timed_out = false;
    run_clock::duration took{}; ///< Since the process started, or its previous job ended.
};

class job_process {
public:
    using conclusion = function_ref<void(due_job&, const job_ending&)>;

    std::list<due_job> jobs; ///< Those that have not ended. The first is running.
    resource_claim claim;
    std::size_t task;

    /// `limit` is for each job; zero for none.
    job_process(std::list<due_job> given, std::chrono::milliseconds limit, run_report& seen)
        : jobs(std::move(given)), task(jobs.front().task), limit_(limit), report_(seen) {}

    /// `command` is that of `task run`, and `input` has a line for each job.
    void start(const std::string& executable, std::vector<std::string> command,
               std::string_view input, std::string variable) {
        auto [reading, writing] = make_output_pipe();
        outlet_ = std::move(reading);
        command.insert(command.end(), {"--marks", token_});
        restart_clock();
        child_ = std::make_unique<child_process>(executable, std::move(command), input, writing,
                                                 std::move(variable));
    }

    /// What to wait on; negative once every writer has gone.
    int outlet() const { return outlet_.get(); }
    run_clock::time_point deadline() const { return deadline_; }

    void begin_stopping() {
        if (std::exchange(told_to_stop_, true)) return;
        child_->send(SIGTERM);
        deadline_ = run_clock::now() + grace;
    }

    /// Passes on each job that has ended. True once the process has; `jobs` then has those that it
    /// never started.
    bool attend(conclusion conclude) {
        const std::optional<int> status = child_->status();
        if (status) child_.reset(); // Whatever it left running could hold the pipe.
        drain(conclude);
        if (status) {
            print(marks_.take_rest());
            if (!was_stopped_between_jobs_) end_first(*status, conclude);
            return true;
        }
        jobs.front().log->save_now_and_then();
        if (run_clock::now() < deadline_) return false;
        if (told_to_stop_) {
            child_->send(SIGKILL);
            deadline_ = run_clock::time_point::max();
        } else {
            timed_out_ = true;
            begin_stopping();
        }
        return false;
    }

private:
    static constexpr std::chrono::seconds grace{10}; ///< Between SIGTERM and SIGKILL.

    void restart_clock() {
        started_ = run_clock::now();
        if (!told_to_stop_)
            deadline_ = limit_.count() > 0 ? started_ + limit_ : run_clock::time_point::max();
    }

    /// Reads up to a pipe's largest size, so that no process holds up the rest.
    void drain(conclusion conclude) {
        char bytes[1 << 16];
        for (int turn = 0; turn < 16 && outlet_; ++turn) {
            const ssize_t got =
                retrying([&] { return ::read(outlet_.get(), bytes, sizeof bytes); });
            if (got < 0 && errno == EAGAIN) break;
            if (got <= 0) outlet_ = descriptor();
            if (got > 0) report_.hidden.read_secrets(); // One may have been renewed.
            if (got > 0)
                marks_.read(
                    {bytes, static_cast<std::size_t>(got)},
                    [&](std::string_view text) { print(text); },
                    [&](std::string_view mark) { take_mark(mark, conclude); });
        }
    }

    /// With `is_last`, the job prints no more.
    void print(std::string_view printed, bool is_last = false) {
        const std::string shown = report_.hidden.take_hidden(unshown_ += printed, is_last);
        std::string_view text = shown;
        jobs.front().log->add(text);
        constexpr std::size_t longest = 4096;
        while (!text.empty()) {
            const std::string_view piece = text.substr(0, longest - line_.size());
            const std::size_t end = piece.find('\n');
            line_ += piece.substr(0, end);
            text.remove_prefix(end == piece.npos ? piece.size() : end + 1);
            if (end != piece.npos || line_.size() == longest)
                report_.echo(task, jobs.front().planned->name, std::exchange(line_, {}));
        }
    }

    void take_mark(std::string_view mark, conclusion conclude) {
        const std::string_view verb = take_until(mark, ' ');
        std::size_t first = 0;
        std::size_t second = 0;
        if (!parse_all(take_until(mark, ' '), first)) return;
        if (verb == "progress" && parse_all(take_until(mark, ' '), second))
            report_.tasks[task].note =
                concat({percent_of(first, second), "%", mark.empty() ? "" : " ", mark});
        if (verb != "end" || jobs.size() == 1) return;
        // The job ended just as its time ran out, so the signal is not the next one's fault.
        was_stopped_between_jobs_ = std::exchange(timed_out_, false) || was_stopped_between_jobs_;
        end_first(static_cast<int>(first), conclude);
    }

    void end_first(int status, conclusion conclude) {
        print({}, true);
        due_job ended = std::move(jobs.front());
        jobs.pop_front();
        if (!line_.empty()) report_.echo(task, ended.planned->name, std::exchange(line_, {}));
        ended.log->finish();
        const job_ending how{status, timed_out_, run_clock::now() - started_};
        restart_clock();
        conclude(ended, how);
    }

    std::chrono::milliseconds limit_;
    run_report& report_;
    std::string token_ = unique_name();
    mark_reader marks_{token_};
    std::unique_ptr<child_process> child_;
    descriptor outlet_;
    std::string unshown_; ///< What may be the start of a secret.
    std::string line_;    ///< The start of a line that has not ended yet.
    run_clock::time_point started_;
    run_clock::time_point deadline_;
    bool told_to_stop_ = false;
    bool timed_out_ = false;
    bool was_stopped_between_jobs_ = false;
};

} // namespace stepbind::detail
