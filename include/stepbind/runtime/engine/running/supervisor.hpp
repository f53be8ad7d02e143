// The supervisor of a batch. It has a worker run the jobs in turn, applies their timeouts and
// retries, keeps their logs, and reports how each attempt ended.
#pragma once

#include <stepbind/runtime/cache/cache.hpp>
#include <stepbind/runtime/cache/logs.hpp>
#include <stepbind/runtime/engine/running/job_log.hpp>
#include <stepbind/runtime/engine/running/launcher.hpp>
#include <stepbind/runtime/os/progress.hpp>
#include <stepbind/runtime/os/signals.hpp>
#include <stepbind/runtime/run/redactor.hpp>

#include <deque>

namespace stepbind::detail {

/// Hears from a worker, in the order in which things happened.
class worker_listener {
public:
    virtual ~worker_listener() = default;
    virtual void on_output(std::string_view printed) = 0;
    virtual void on_progress(std::size_t done, std::size_t total, std::string_view note) = 0;
    /// For every job but the last, whose end is that of the worker.
    virtual void on_job_end(int code) = 0;
    /// Comes before the end of a job that threw in this process.
    virtual void on_exception(std::exception_ptr cause) = 0;
    /// Whether a failure of the current job is its element's own. `message` may be empty.
    virtual void on_blame(bool is_elements, std::string_view message) = 0;
    /// For a worker that was queued.
    virtual void on_start() = 0;
};

/// Runs some jobs one after another. It is usually a process, and then nothing of that outlives it.
class worker {
public:
    virtual ~worker() = default;
    /// Passes on what has happened. Once it has ended, gives its exit code, or minus a signal.
    virtual std::optional<int> attend(worker_listener& listener) = 0;
    virtual void send(int signal) = 0;
    /// Whether it is still waiting for a machine, which does not count against a timeout.
    virtual bool is_queued() const { return false; }
    /// Readable when there is something to attend to; negative if there is nothing to wait on.
    virtual int outlet() const { return -1; }
};

/// What a supervisor needs of the place where it runs.
class worker_source {
public:
    virtual ~worker_source() = default;
    /// It borrows the batch, of which it runs the jobs at `chosen`.
    virtual std::unique_ptr<worker> start_worker(const batch& all,
                                                 const std::vector<std::size_t>& chosen) = 0;
    /// False if another engine keeps what its workers make. They then mark their last job's end
    /// too.
    virtual bool stores_results() const { return true; }
    virtual run_clock::time_point now() const { return run_clock::now(); }
};

class supervisor final : worker_listener {
public:
    static constexpr std::chrono::seconds grace{10}; ///< Between SIGTERM and SIGKILL.

    supervisor(batch given, batch_listener& listener, worker_source& workers,
               const store_backend& values, redactor& hidden)
        : batch_(std::move(given)), listener_(listener), workers_(workers), values_(values),
          hidden_(hidden), states_(batch_.jobs.size()),
          logs_(logs_folder(values, batch_.common.home)) {
        for (std::size_t i = 0; i < states_.size(); ++i) queue_.push_back(i);
        start_worker();
    }

    int outlet() const { return worker_ != nullptr ? worker_->outlet() : -1; }

    /// When to attend to it at the latest.
    run_clock::time_point deadline() const {
        return worker_ != nullptr ? deadline_ : run_clock::time_point();
    }

    void stop() {
        is_stopping_ = true;
        if (worker_ != nullptr) ask_worker_to_stop();
    }

    /// True once the batch has ended.
    bool attend() {
        if (worker_ == nullptr) {
            conclude({attempt::outcome::failed,
                      "could not start: " + std::exchange(start_fault_, {}), exit_code::failed});
        } else if (const std::optional<int> status = worker_->attend(*this)) {
            worker_.reset();
            end_last_job(*status);
        } else {
            keep_time();
            return false;
        }
        queue_.insert(queue_.begin(), retries_.begin(), retries_.end());
        retries_.clear();
        if (queue_.empty() || is_stopping_) {
            listener_.on_end();
            return true;
        }
        start_worker();
        return false;
    }

private:
    struct job_state {
        unsigned failures = 0;
        std::optional<job_log> log; ///< It goes on from one attempt to the next.
    };

    const job& current() const { return batch_.jobs[queue_.front()]; }
    std::optional<job_log>& log() { return states_[queue_.front()].log; }
    std::chrono::milliseconds limit() const {
        return std::chrono::milliseconds(batch_.common.timeout);
    }

    /// If that fails, only the first job does, since it alone may be the cause.
    void start_worker() try {
        is_told_to_stop_ = has_timed_out_ = is_signal_stale_ = has_last_job_ended_ = false;
        if (!current().log.empty()) make_folders(logs_);
        begin_job();
        worker_ = workers_.start_worker(batch_, {queue_.begin(), queue_.end()});
        is_queued_ = worker_->is_queued();
        if (!is_queued_) return;
        deadline_ = run_clock::time_point::max();
        listener_.on_progress("queued");
    } catch (const error& cause) {
        start_fault_ = cause.what();
    }

    void begin_job() {
        started_ = workers_.now();
        if (!is_told_to_stop_)
            deadline_ = limit().count() > 0 ? started_ + limit() : run_clock::time_point::max();
        if (!log() && !current().log.empty())
            log().emplace(join(logs_, current().log), batch_.common.is_batched);
    }

    void ask_worker_to_stop() {
        if (std::exchange(is_told_to_stop_, true)) return;
        worker_->send(SIGTERM);
        deadline_ = workers_.now() + grace;
    }

    void keep_time() {
        if (log()) log()->save_now_and_then();
        if (workers_.now() < deadline_) return;
        if (is_told_to_stop_) {
            worker_->send(SIGKILL);
            deadline_ = run_clock::time_point::max();
        } else {
            has_timed_out_ = true;
            ask_worker_to_stop();
        }
    }

    void on_output(std::string_view printed) override {
        hidden_.read_secrets(); // One may have been renewed.
        print(hidden_.take_hidden(unshown_ += printed, false));
    }

    void on_progress(std::size_t done, std::size_t total, std::string_view note) override {
        listener_.on_progress(
            concat({percent_of(done, total), "%", note.empty() ? "" : " ", note}));
    }

    void on_exception(std::exception_ptr cause) override { cause_ = std::move(cause); }

    void on_blame(bool is_elements, std::string_view message) override {
        // The listing names the job already.
        if (const std::string opening = current().name + ": "; message.starts_with(opening))
            message.remove_prefix(opening.size());
        blame_ = is_elements ? std::optional(hidden_.hide(message)) : std::nullopt;
    }

    void on_start() override {
        is_queued_ = false;
        listener_.on_progress({});
        begin_job();
    }

    void on_job_end(int code) override {
        has_last_job_ended_ = queue_.size() == 1;
        if (has_last_job_ended_) return;
        // If it ended just as its time ran out, the signal is not the next job's fault.
        is_signal_stale_ = std::exchange(has_timed_out_, false) || is_signal_stale_;
        conclude(code == 0 ? attempt() : failure(code));
        begin_job();
    }

    void end_last_job(int status) {
        // A job that was killed after it stored its result has nothing left to do. One that fails
        // by itself then, say in a destructor, may have left a side effect half done.
        const bool was_cut_short = status == -SIGKILL || (is_told_to_stop_ && status == -SIGTERM);
        if (workers_.stores_results() ? settle_result(status == 0 || was_cut_short)
                                      : status == 0 && has_last_job_ended_)
            return conclude({});
        if (!is_signal_stale_) conclude(failure(status));
    }

    /// Whether the job has a result that stands. If it may not, it is withdrawn.
    bool settle_result(bool may_stand) const try {
        const std::unique_ptr<pack_writer> pack =
            open_results(values_)->open(current().pack, {batch_.common.durable});
        if (!pack->has(current().slot, current().key)) return false;
        if (!may_stand) pack->withdraw(current().slot);
        return may_stand;
    } catch (const error&) {
        return false;
    }

    attempt failure(int status) {
        const auto code = status >= 2 && status <= 4 && !has_timed_out_ && !is_queued_
                              ? static_cast<exit_code>(status)
                              : exit_code::failed;
        // A bad parameter or input fails the same way every time.
        const bool is_retried = states_[queue_.front()].failures++ < batch_.common.retries &&
                                code != exit_code::usage && code != exit_code::bad_input;
        using enum attempt::outcome;
        attempt ended{is_stopping_ || signal_flags.stop != 0 ? stopped
                      : is_retried                           ? retried
                                                             : failed,
                      spell_failure(status), code};
        const bool was_cancelled = !is_told_to_stop_ && (status == -SIGTERM || status == -SIGINT);
        if (ended.is == failed && batch_.common.allows_failures &&
            (has_timed_out_ || (blame_ && !was_cancelled)))
            ended.gap = printable(has_timed_out_ || blame_->empty() ? ended.what : *blame_, "");
        return ended;
    }

    std::string spell_failure(int status) const {
        if (is_queued_) return "was refused or cancelled before it started";
        if (has_timed_out_) return "timed out after " + spell_seconds(limit());
        if (status < 0)
            return concat({"was killed by signal ", -status, " (", ::strsignal(-status), ")"});
        return status == 0 ? "exited without storing its outputs"
                           : concat({"failed with exit status ", status});
    }

    void conclude(attempt ended) {
        print(hidden_.take_hidden(unshown_, true));
        if (!line_.empty()) listener_.on_line(current(), std::exchange(line_, {}));
        if (log()) log()->save_end();
        ended.took = workers_.now() - started_;
        ended.cause = std::exchange(cause_, {});
        blame_.reset();
        const job& one = current();
        ended.is == attempt::outcome::retried ? retries_.push_back(queue_.front()) : log().reset();
        queue_.pop_front();
        listener_.on_attempt(one, ended);
    }

    void print(std::string_view text) {
        if (log()) log()->add(text);
        constexpr std::size_t longest = 4096;
        while (!text.empty()) {
            const std::string_view piece = text.substr(0, longest - line_.size());
            const std::size_t end = piece.find('\n');
            line_ += piece.substr(0, end);
            text.remove_prefix(end == piece.npos ? piece.size() : end + 1);
            if (end != piece.npos || line_.size() == longest)
                listener_.on_line(current(), std::exchange(line_, {}));
        }
    }

    batch batch_;
    batch_listener& listener_;
    worker_source& workers_;
    const store_backend& values_;
    redactor& hidden_;
    std::vector<job_state> states_;
    std::string logs_;
    std::deque<std::size_t> queue_;    ///< The worker's unfinished jobs. The first is running.
    std::vector<std::size_t> retries_; ///< These wait for the next worker.
    std::unique_ptr<worker> worker_;   ///< Null if it could not be started,
    std::string start_fault_;          ///< and why.
    std::exception_ptr cause_;
    std::optional<std::string> blame_; ///< Absent unless a failure would be the element's own.
    std::string unshown_;              ///< What may be the start of a secret.
    std::string line_;                 ///< The start of a line that has not ended yet.
    run_clock::time_point started_;
    run_clock::time_point deadline_;
    bool is_queued_ = false;
    bool is_stopping_ = false;
    bool is_told_to_stop_ = false;
    bool has_timed_out_ = false;
    bool is_signal_stale_ = false;
    bool has_last_job_ended_ = false;
};

} // namespace stepbind::detail
