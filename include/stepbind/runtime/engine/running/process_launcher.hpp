// Workers that are processes of this program, which run `task run --marks`.
#pragma once

#include <stepbind/runtime/engine/running/local_launcher.hpp>
#include <stepbind/runtime/engine/running/marks.hpp>
#include <stepbind/runtime/os/child_process.hpp>

namespace stepbind::detail {

class process_worker final : public worker {
public:
    /// `input` has a line for each job.
    process_worker(child_options options, std::string_view input) {
        auto [printed, outlet] = make_output_pipe();
        auto [jobs, inlet] = make_pipe(0);
#ifdef F_SETPIPE_SZ
        // A larger pipe saves waiting for the child to start. A failure is harmless.
        if (input.size() > 1 << 16) ::fcntl(inlet.get(), F_SETPIPE_SZ, 1 << 20);
#endif
        options.arguments.insert(options.arguments.end(), {"--marks", token_});
        options.input = jobs.get();
        options.output = options.errors = outlet.get();
        child_.emplace(std::move(options));
        printed_ = std::move(printed);
        jobs = descriptor();
        try {
            write_all(inlet.get(), input, "the job");
        } catch (const error&) {
            return; // It ended without reading, and its exit status will say how.
        }
    }

    std::optional<int> attend(worker_listener& listener) override {
        const std::optional<int> status = child_->status();
        if (status) child_.reset(); // Whatever it left running could hold the pipe.
        drain(listener);
        if (const std::string rest = status ? marks_.take_rest() : ""; !rest.empty())
            listener.on_output(rest);
        return status;
    }

    void send(int signal) override { child_->send(signal); }
    int outlet() const override { return printed_.get(); }

private:
    /// Reads up to a pipe's largest size, so that no process holds up the rest.
    void drain(worker_listener& listener) {
        char bytes[1 << 16];
        for (int turn = 0; turn < 16 && printed_; ++turn) {
            const ssize_t got =
                retrying([&] { return ::read(printed_.get(), bytes, sizeof bytes); });
            if (got < 0 && errno == EAGAIN) break;
            if (got <= 0)
                printed_ = descriptor();
            else
                marks_.read(
                    {bytes, static_cast<std::size_t>(got)},
                    [&](std::string_view text) { listener.on_output(text); },
                    [&](std::string_view mark) { pass_on(mark, listener); });
        }
    }

    static void pass_on(std::string_view mark, worker_listener& listener) {
        const std::string_view verb = take_until(mark, ' ');
        std::size_t first = 0;
        std::size_t second = 0;
        if (!parse_all(take_until(mark, ' '), first)) return;
        if (verb == "progress" && parse_all(take_until(mark, ' '), second))
            listener.on_progress(first, second, mark);
        if (verb == "end") listener.on_job_end(static_cast<int>(first));
    }

    std::string token_ = unique_name();
    mark_reader marks_{token_};
    descriptor printed_;
    std::optional<child_process> child_;
};

/// While it lives, a first SIGINT or SIGTERM only sets `signal_flags.stop`.
class process_launcher final : public local_launcher {
public:
    process_launcher(const store_backend& values, redactor& hidden, std::string called_as)
        : local_launcher(values, hidden), called_as_(std::move(called_as)) {}

private:
    std::unique_ptr<worker> start_worker(const batch& all,
                                         const std::vector<std::size_t>& chosen) override {
        std::string input;
        for (const std::size_t i : chosen)
            append(input, {job_line(input.empty() ? json_of(all.common) : "", all.jobs[i]), "\n"});
        child_options options{.program = own_executable(called_as_),
                              .arguments = {called_as_, "task", "run", "--store", values_.address(),
                                            "--parent", concat({::getpid()})},
                              .variables = {},
                              .follows_parent = true};
        std::string visible;
        for (const std::string& gpu : all.gpus)
            append(visible, {visible.empty() ? "CUDA_VISIBLE_DEVICES=" : ",", gpu});
        if (!visible.empty()) options.variables.push_back(visible);
        return std::make_unique<process_worker>(std::move(options), input);
    }

    void sleep_until(run_clock::time_point deadline, std::vector<pollfd> outlets) override {
        waiter_.wait_until(deadline, std::move(outlets));
    }

    std::string called_as_;
    signal_waiter waiter_;
};

} // namespace stepbind::detail
