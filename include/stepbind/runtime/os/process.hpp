// Starting this program again as a child, and tying its life to its parent's.
#pragma once

#include <stepbind/runtime/os/portable.hpp>
#include <stepbind/runtime/os/signals.hpp>

#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

#include <algorithm>
#include <chrono>
#include <thread>
#include <vector>

extern "C" char** environ; // NOLINT(readability-redundant-declaration): only glibc declares it.

namespace stepbind::detail {

/// The running program's file, even if a rebuild has replaced it since it started.
inline std::string own_executable(const std::string& called_as) {
    return ::access("/proc/self/exe", X_OK) == 0 ? "/proc/self/exe" : called_as;
}

/// Ends this process, and the group that it leads, when the thread of `parent` that started it
/// ends. If a wrapper script stands between them, it ends soon after `parent` does.
inline void die_with([[maybe_unused]] pid_t parent) {
#ifdef __linux__
    const auto end_group = [](int) { ::kill(::getpgrp() == ::getpid() ? 0 : ::getpid(), SIGKILL); };
    // A signal that programs and their libraries are unlikely to use.
    std::signal(SIGRTMAX - 3, end_group);
    block_signal(SIGRTMAX - 3, false);
    ::prctl(PR_SET_PDEATHSIG, SIGRTMAX - 3);
    if (::getppid() == parent) return;
    const auto is_alive = [parent] { return ::kill(parent, 0) == 0 || errno == EPERM; };
    if (!is_alive())
        fail(
            {"the process ", parent,
             " that started this job is gone, or cannot be seen from here; a wrapper "
             "must run the program among the same process ids, and not in a container of its own"});
    std::thread([=] {
        while (is_alive()) std::this_thread::sleep_for(std::chrono::milliseconds(200));
        end_group(0);
    }).detach();
#endif
}

/// This process's environment as `exec` takes it, with the NAME=VALUE of `changes`. The result
/// points into those.
inline std::vector<char*> environment_with(std::vector<std::string>& changes) {
    std::vector<char*> variables;
    for (char** next = environ; *next != nullptr; ++next) {
        const std::string_view variable = *next;
        const auto replaces = [&](const std::string& change) {
            return change.starts_with(variable.substr(0, variable.find('=') + 1));
        };
        if (std::none_of(changes.begin(), changes.end(), replaces)) variables.push_back(*next);
    }
    const std::vector<char*> added = as_argv(changes);
    variables.insert(variables.end(), added.begin(), added.end());
    return variables;
}

/// A child in a process group of its own. Nothing of that group outlives this object.
class child_process {
public:
    /// Sends `input` to its standard input, and both its outputs to `log`. `variable` is NAME=VALUE
    /// for its environment, or empty.
    child_process(const std::string& program, std::vector<std::string> arguments,
                  std::string_view input, const descriptor& log, std::string variable = {}) {
        auto [reading, writing] = make_pipe(0);
        const std::vector<char*> pointers = as_argv(arguments);
        std::vector<std::string> changes;
        if (!variable.empty()) changes.push_back(std::move(variable));
        const std::vector<char*> variables = environment_with(changes);
#ifdef F_SETPIPE_SZ
        // A larger pipe saves waiting for the child to start. A failure is harmless.
        if (input.size() > 1 << 16) ::fcntl(writing.get(), F_SETPIPE_SZ, 1 << 20);
#endif

        posix_spawn_file_actions_t actions;
        posix_spawnattr_t attributes;
        ::posix_spawn_file_actions_init(&actions);
        ::posix_spawn_file_actions_adddup2(&actions, reading.get(), STDIN_FILENO);
        ::posix_spawn_file_actions_adddup2(&actions, log.get(), STDOUT_FILENO);
        ::posix_spawn_file_actions_adddup2(&actions, log.get(), STDERR_FILENO);
        ::posix_spawnattr_init(&attributes);
        sigset_t none;
        sigemptyset(&none);
        ::posix_spawnattr_setsigmask(&attributes, &none);
        ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
        const int fault = ::posix_spawnp(&id_, program.c_str(), &actions, &attributes,
                                         pointers.data(), variables.data());
        ::posix_spawnattr_destroy(&attributes);
        ::posix_spawn_file_actions_destroy(&actions);
        errno = fault;
        if (fault != 0) fail_to("start", arguments.at(0));

        reading = descriptor();
        try {
            write_all(writing.get(), input, "the job");
        } catch (const error&) {
            return; // It ended without reading, and its exit status will say how.
        }
    }
    child_process(const child_process&) = delete;
    child_process& operator=(const child_process&) = delete;
    ~child_process() {
        // Until it is reaped, no other process can take its number.
        send(SIGKILL);
        retrying([&] { return ::waitpid(id_, nullptr, 0); });
    }

    void send(int signal) const { ::kill(-id_, signal); }

    /// Its exit code, or minus the signal that ended it; nothing while it runs.
    std::optional<int> status() const {
        siginfo_t info{};
        if (retrying([&] {
                return ::waitid(P_PID, static_cast<id_t>(id_), &info, WEXITED | WNOHANG | WNOWAIT);
            }) != 0)
            fail_to("wait for", "a task");
        if (info.si_pid == 0) return {};
        return info.si_code == CLD_EXITED ? info.si_status : -info.si_status;
    }

private:
    pid_t id_ = 0;
};

/// Sleeps until a child ends, a stop is requested, or there is something to read.
class signal_waiter {
public:
    signal_waiter() {
        signal_flags.wake = pipe_.second.get();
        signal_flags.listening = true;
    }
    signal_waiter(const signal_waiter&) = delete;
    signal_waiter& operator=(const signal_waiter&) = delete;
    ~signal_waiter() {
        signal_flags.wake = -1;
        signal_flags.listening = false;
    }

    void wait_until(std::chrono::steady_clock::time_point deadline,
                    std::vector<pollfd> waited) const {
        const auto left = std::chrono::ceil<std::chrono::milliseconds>(
                              deadline - std::chrono::steady_clock::now())
                              .count();
        waited.push_back({pipe_.first.get(), POLLIN, 0});
        ::poll(waited.data(), waited.size(),
               static_cast<int>(std::clamp<std::int64_t>(left, 0, INT32_MAX)));
        char drained[256];
        [[maybe_unused]] const ssize_t got = ::read(pipe_.first.get(), drained, sizeof drained);
    }

private:
    std::pair<descriptor, descriptor> pipe_ = make_pipe(O_NONBLOCK);
    signal_handler child_ended_{SIGCHLD, wake_on_signal};
};

} // namespace stepbind::detail
