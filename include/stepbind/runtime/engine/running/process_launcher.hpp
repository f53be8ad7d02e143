// Workers that are processes of this program, which run `task run --marks`.
#pragma once

#include <stepbind/runtime/engine/running/local_launcher.hpp>
#include <stepbind/runtime/engine/running/process_worker.hpp>

namespace stepbind::detail {

/// While it lives, a first SIGINT or SIGTERM only sets `signal_flags.stop`.
class process_launcher : public local_launcher {
public:
    process_launcher(const store_backend& values, redactor& hidden, std::string called_as)
        : local_launcher(values, hidden), called_as_(std::move(called_as)) {}

protected:
    const std::string& called_as() const { return called_as_; }

private:
    std::unique_ptr<worker> start_worker(const batch& all,
                                         const std::vector<std::size_t>& chosen) override {
        child_options options{.program = own_executable(called_as_),
                              .arguments = {called_as_, "task", "run", "--store", values_.address(),
                                            "--parent", concat({::getpid()})},
                              .variables = {},
                              .follows_parent = true};
        std::string visible;
        for (const std::string& gpu : all.gpus)
            append(visible, {visible.empty() ? "CUDA_VISIBLE_DEVICES=" : ",", gpu});
        if (!visible.empty()) options.variables.push_back(visible);
        auto started = std::make_unique<process_worker>(std::move(options));
        started->give(job_lines(all, chosen));
        started->close_input();
        return started;
    }

    void sleep_until(run_clock::time_point deadline, std::vector<pollfd> outlets) override {
        waiter_.wait_until(deadline, std::move(outlets));
    }

    std::string called_as_;
    signal_waiter waiter_;
};

} // namespace stepbind::detail
