// Signals. A handler can reach only globals, so the library's few are here.
#pragma once

#include <stepbind/runtime/os/posix.hpp>

#include <atomic>
#include <csignal>
#include <cstdlib>

namespace stepbind::detail {

struct signal_state {
    std::atomic<bool> listening{false}; ///< Whether anyone has asked about a stop.
    std::atomic<int> stop{0};           ///< The signal that asked for one.
    std::atomic<pid_t> serving{0};      ///< The process that is in the middle of a command.
    std::atomic<int> wake{-1};          ///< A pipe to write to on any signal.
};

inline signal_state signal_flags; // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

/// Blocks or unblocks one signal in this thread. Returns whether it was blocked.
inline bool block_signal(int number, bool blocked) {
    sigset_t just_this;
    sigset_t before;
    sigemptyset(&just_this);
    sigaddset(&just_this, number);
    ::pthread_sigmask(blocked ? SIG_BLOCK : SIG_UNBLOCK, &just_this, &before);
    return sigismember(&before, number) == 1;
}

/// The signals that were blocked before `main`. The parent blocked them, not this program.
inline const sigset_t inherited_blocks = [] {
    sigset_t blocked;
    ::pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
    return blocked;
}();

/// Installs a handler for as long as it lives.
class signal_handler {
public:
    using action = struct sigaction;

    signal_handler(int number, void (*handle)(int)) : number_(number) {
        action wanted{};
        wanted.sa_handler = handle;
        wanted.sa_flags = SA_RESTART | SA_NOCLDSTOP;
        ::sigaction(number, &wanted, &previous_);
        // A shell's background job ignores Ctrl-C on purpose.
        if (number == SIGINT && previous_.sa_handler == SIG_IGN)
            ::sigaction(number, &previous_, nullptr);
        if (number == SIGCHLD || sigismember(&inherited_blocks, number) == 1)
            was_blocked_ = block_signal(number, false);
    }
    signal_handler(const signal_handler&) = delete;
    signal_handler& operator=(const signal_handler&) = delete;
    ~signal_handler() {
        if (was_blocked_) block_signal(number_, true);
        ::sigaction(number_, &previous_, nullptr);
    }

private:
    int number_;
    action previous_{};
    bool was_blocked_ = false;
};

inline void wake_on_signal(int) {
    const int saved = errno;
    if (const int pipe = signal_flags.wake; pipe >= 0) [[maybe_unused]]
        const ssize_t written = ::write(pipe, "", 1);
    errno = saved;
}

/// A request to stop is noted if someone listens. Only a second Ctrl-C then ends the process, since
/// a scheduler sends SIGTERM to every process of a job, and each may pass it on.
inline void note_stop(int number) {
    if (signal_flags.listening && (signal_flags.stop.exchange(number) == 0 || number == SIGTERM))
        return wake_on_signal(number);
    std::signal(number, SIG_DFL);
    block_signal(number, false);
    std::raise(number);
    ::_exit(128 + number); // A container's first process survives its own signal.
}

/// Another program cut a mapped input short, as `np.save` over it does.
inline void report_lost_mapping(int) {
    constexpr std::string_view message =
        "a mapped file became unreadable; did another program overwrite an input in place?\n";
    [[maybe_unused]] const ssize_t written = ::write(STDERR_FILENO, message.data(), message.size());
    ::_exit(static_cast<int>(exit_code::bad_input));
}

/// Exit 0 promises that the outputs are stored, so a function that calls `exit(0)` has failed.
inline void distrust_early_exit() {
    constexpr auto check = [](int status, void*) {
        if (status != 0 || signal_flags.serving != ::getpid()) return;
        std::fflush(nullptr);
        std::fputs("the step's function called exit; nothing was stored\n", stderr);
        ::_exit(static_cast<int>(exit_code::failed));
    };
    // Only on_exit tells the status. Without it, any status becomes 1.
    [[maybe_unused]] constexpr auto check_any = [] { decltype(check)()(0, nullptr); };
#if defined(__linux__) && defined(__GLIBC__)
    ::on_exit(check, nullptr);
#else
    std::atexit(check_any);
#endif
#ifndef __APPLE__
    std::at_quick_exit(check_any);
#endif
}

/// What a command-line program does about signals while it runs a step or a pipeline.
struct program_signals {
    signal_handler interrupt{SIGINT, note_stop};
    signal_handler terminate{SIGTERM, note_stop};
    signal_handler lost_mapping{SIGBUS, report_lost_mapping};
    // So that the write fails instead. Unlike ignoring them, this is not passed on to children.
    signal_handler file_too_large{SIGXFSZ, [](int) {}};
    signal_handler broken_pipe{SIGPIPE, [](int) {}};

    program_signals() {
        signal_flags.serving = ::getpid();
        distrust_early_exit();
    }
    program_signals(const program_signals&) = delete;
    program_signals& operator=(const program_signals&) = delete;
    ~program_signals() {
        signal_flags.serving = 0;
        signal_flags.listening = false;
        signal_flags.stop = 0;
    }
};

} // namespace stepbind::detail
