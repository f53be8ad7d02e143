// A worker that is a process, and tells how far it is by marks.
#pragma once

#include <stepbind/runtime/engine/running/marks.hpp>
#include <stepbind/runtime/engine/running/supervisor.hpp>
#include <stepbind/runtime/os/child_process.hpp>

namespace stepbind::detail {

/// A line for each of the `chosen` jobs.
inline std::string job_lines(const batch& all, const std::vector<std::size_t>& chosen) {
    std::string lines;
    for (const std::size_t i : chosen)
        append(lines, {job_line(lines.empty() ? json_of(all.common) : "", all.jobs[i]), "\n"});
    return lines;
}

class process_worker : public worker {
public:
    /// It waits for its jobs.
    explicit process_worker(child_options options) {
        auto [printed, outlet] = make_output_pipe();
        auto [jobs, inlet] = make_pipe(0);
        options.arguments.insert(options.arguments.end(), {"--marks", token_});
        options.input = jobs.get();
        options.output = options.errors = outlet.get();
        child_.emplace(std::move(options));
        printed_ = std::move(printed);
        inlet_ = std::move(inlet);
    }

    void give(std::string_view jobs) {
#ifdef F_SETPIPE_SZ
        // A larger pipe saves waiting for the child to start. A failure is harmless.
        if (jobs.size() > 1 << 16) ::fcntl(inlet_.get(), F_SETPIPE_SZ, 1 << 20);
#endif
        try {
            write_all(inlet_.get(), jobs, "the job");
        } catch (const error&) {
            return; // It ended without reading, and its exit status will say how.
        }
    }

    void close_input() { inlet_ = descriptor(); }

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

protected:
    virtual void on_ready(worker_listener&) {}

private:
    void drain(worker_listener& listener) {
        const auto read = [&](std::string_view bytes) {
            marks_.read(
                bytes, [&](std::string_view text) { listener.on_output(text); },
                [&](std::string_view mark) { pass_on(mark, listener); });
        };
        if (printed_ && !drain_pipe(printed_, read)) printed_ = descriptor();
    }

    void pass_on(std::string_view mark, worker_listener& listener) {
        const std::string_view verb = take_until(mark, ' ');
        std::size_t first = 0;
        std::size_t second = 0;
        if (!parse_all(take_until(mark, ' '), first)) return;
        if (verb == "progress" && parse_all(take_until(mark, ' '), second))
            listener.on_progress(first, second, mark);
        if (verb == "blame") listener.on_blame(first == 1, mark);
        if (verb == "ready") on_ready(listener);
        if (verb == "end") listener.on_job_end(static_cast<int>(first));
    }

    std::string token_ = unique_name();
    mark_reader marks_{token_};
    descriptor inlet_;
    descriptor printed_;
    std::optional<child_process> child_;
};

} // namespace stepbind::detail
