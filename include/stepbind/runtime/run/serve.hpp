// The one function that runs a step: check parameters, load, call, save, commit.
#pragma once

#include <stepbind/runtime/os/streams.hpp>
#include <stepbind/runtime/run/host.hpp>
#include <stepbind/runtime/run/inputs.hpp>
#include <stepbind/runtime/run/output_checks.hpp>

namespace stepbind::detail {

/// A child that the function forks ends here if it returns or throws. Going on would have it store
/// outputs, or clear away what its parent is using.
inline void call_in_this_process(const step_description& step, context& surroundings,
                                 loaded_inputs& inputs, result_receiver receive) {
    const pid_t caller = ::getpid();
    try {
        if (step.external.call != nullptr)
            return step.external.call(step, surroundings, inputs.values.data(), receive);
        step.call(step.object, surroundings, inputs.values.data(),
                  [&](std::span<const void* const> results) {
                      if (::getpid() != caller) ::_exit(0);
                      receive(results);
                  });
    } catch (...) {
        if (::getpid() == caller) throw;
        report({step.name, ": in a child process: ", printable(current_error().what()), "\n"});
        ::_exit(static_cast<int>(exit_code::failed));
    }
}

/// Returns one outcome for each port. Throws an `error` that names the step and has the exit code.
inline std::vector<saved_output> serve(const step_description& step, const request& asked,
                                       const store_backend& values) {
    redactor hidden;
    std::unique_ptr<checkpoint_keeper> checkpoints;
    try {
        if (asked.hooks == nullptr) output_checks(step, asked, values).run();
        if (step.checkpoints != nullptr && asked.checkpoints)
            checkpoints = step.checkpoints->open(step, asked, values, hidden);
        loaded_inputs inputs(step, asked, values, hidden);
        destinations targets(step, asked, values);
        targets.expect_folders();
        std::vector<saved_output> saved;
        {
            const working_folder_guard started_in;
            request_host host(step, asked, targets, hidden, checkpoints.get());
            context surroundings(host);
            call_in_this_process(
                step, surroundings, inputs, [&](std::span<const void* const> results) {
                    // A function that was asked to stop may have returned a partial result.
                    if (signal_flags.stop != 0) fail({"stopped on request; nothing was stored"});
                    signal_flags.listening = false;
                    occupy_closed_streams();
                    try {
                        saved = output_saver(step, asked, targets, results).save_all();
                    } catch (const error& cause) {
                        restate(code_or(cause, exit_code::not_stored), {cause.what()});
                    }
                });
        }
        inputs.require_unedited();
        if (asked.hooks != nullptr) asked.hooks->store(saved);
        // They would keep the workspace from being removed.
        for (saved_output& one : saved) one.staged = {};
        targets.commit();
        if (checkpoints != nullptr) checkpoints->remove();
        return saved;
    } catch (...) {
        hidden.read_secrets(); // The step may have renewed one.
        try {
            hidden.rethrow_at(exit_code::failed, {asked.label.empty() ? step.name : asked.label});
        } catch (const error& cause) {
            if (checkpoints == nullptr) throw;
            restate(cause.code(), {cause.what(), checkpoints->how_to_go_on()});
        }
    }
}

} // namespace stepbind::detail
