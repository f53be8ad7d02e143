// Running a tool, such as git, for what it prints.
#pragma once

#include <stepbind/runtime/os/child_process.hpp>

namespace stepbind::detail {

struct captured_run {
    int status = 0;
    std::string output{};
    std::string errors{};
};

/// Ends the tool, and fails, if a stop is requested or it prints no output for as long as
/// `patience`.
inline captured_run capture(child_options tool, std::optional<std::chrono::seconds> patience) {
    using clock = std::chrono::steady_clock;
    const descriptor nothing = open_file("/dev/null", O_RDONLY);
    const auto [output, output_end] = make_output_pipe();
    const auto [errors, errors_end] = make_output_pipe();
    tool.input = nothing.get();
    tool.output = output_end.get();
    tool.errors = errors_end.get();
    child_process child(std::move(tool));
    captured_run ended;
    for (clock::time_point last_heard = clock::now();;) {
        const std::optional<int> status = child.status(std::chrono::milliseconds(50), output);
        drain_pipe(output, [&](std::string_view bytes) {
            ended.output += bytes;
            last_heard = clock::now();
        });
        drain_pipe(errors, [&](std::string_view bytes) { ended.errors += bytes; });
        if (status) {
            ended.status = *status;
            return ended;
        }
        if (signal_flags.stop != 0) fail({"interrupted"});
        if (patience && clock::now() - last_heard > *patience)
            fail({"there was no answer in ", patience->count(), " s"});
    }
}

} // namespace stepbind::detail
