// Retries, and time limits for elements. The job runs itself again under the local runner's
// supervisor, with `--marks TOKEN` at the end of its command, and the position of its first call as
// its input.
#pragma once

#include <stepbind/runtime/engine/running/process_launcher.hpp>
#include <stepbind/runtime/export/exporter.hpp>

namespace stepbind::detail {

class retrying_launcher final : public process_launcher, batch_listener {
public:
    retrying_launcher(const engine_call& call, redactor& hidden)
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
    std::unique_ptr<worker> start_worker(const batch&,
                                         const std::vector<std::size_t>& chosen) override {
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

} // namespace stepbind::detail
