// Running a program so that neither it nor its children outlive this process, however this one
// ends.
//
// A stepbind program sees to that itself when it is given `--parent`. Any other gets a watchdog: a
// fork that leads a new process group and starts the program in it. The watchdog kills the group
// when the program ends, or when the pipe on which it would report that loses its reader.
#pragma once

#include <stepbind/core/function_ref.hpp>
#include <stepbind/runtime/os/process.hpp>

#include <spawn.h>
#include <sys/wait.h>

extern "C" char** environ; // NOLINT(readability-redundant-declaration): only glibc declares it.

namespace stepbind::detail {

/// This process's environment as `exec` takes it, with the NAME=VALUE of `changes`, and without
/// those that are only a NAME. The result points into `changes`.
inline std::vector<char*> environment_with(std::vector<std::string>& changes) {
    std::vector<char*> variables;
    for (char** next = environ; *next != nullptr; ++next) {
        const std::string_view variable = *next;
        const auto replaces = [&](const std::string& change) {
            return change.substr(0, change.find('=')) == variable.substr(0, variable.find('='));
        };
        if (std::none_of(changes.begin(), changes.end(), replaces)) variables.push_back(*next);
    }
    for (std::string& change : changes)
        if (contains(change, '=')) variables.push_back(change.data());
    variables.push_back(nullptr);
    return variables;
}

/// Passes on what a child's pipe holds now, up to a pipe's largest size, so that no process holds
/// up the rest. False once nothing more can come.
inline bool drain_pipe(const descriptor& pipe, function_ref<void(std::string_view)> consume) {
    char bytes[1 << 16];
    for (int turn = 0; turn < 16; ++turn) {
        const ssize_t got = retrying([&] { return ::read(pipe.get(), bytes, sizeof bytes); });
        if (got <= 0) return got < 0 && errno == EAGAIN;
        consume({bytes, static_cast<std::size_t>(got)});
    }
    return true;
}

struct child_options {
    std::string program;
    std::vector<std::string> arguments;
    std::vector<std::string> variables; ///< NAME=VALUE, for its environment.
    int input = -1;                     ///< Its standard streams; negative to inherit one.
    int output = -1;
    int errors = -1;
    /// Whether it ends when this process does. That saves a fork, which is slow in a large process.
    bool follows_parent = false;
    /// Whether it gets SIGTERM, and time to give back what it holds elsewhere, before it is killed.
    bool is_asked_to_end = false;
};

/// A child in a process group of its own. Nothing of that group outlives this object.
class child_process {
public:
    explicit child_process(child_options options) : options_(std::move(options)) {
        const std::vector<char*> arguments = as_argv(options_.arguments);
        const std::vector<char*> environment = environment_with(options_.variables);
        errno = options_.follows_parent ? spawn(arguments.data(), environment.data())
                                        : fork_watchdog(arguments.data(), environment.data());
        if (errno != 0) fail_to("start", options_.arguments.at(0));
    }

    child_process(const child_process&) = delete;
    child_process& operator=(const child_process&) = delete;
    ~child_process() {
        // Until it is reaped, no other process can take its number. A watchdog that has reported
        // may have been reaped already, if SIGCHLD is ignored.
        if (!has_reported_ && !options_.is_asked_to_end) send(SIGKILL);
        news_ = descriptor();
        retrying([&] { return ::waitpid(leader_, nullptr, 0); });
    }

    void send(int signal) const { ::kill(-leader_, signal); }

    /// Its exit code, or minus the signal that ended it; nothing while it runs. With a watchdog, it
    /// first waits up to `patience` for that, for a signal, or for something to read from `other`.
    std::optional<int> status(std::chrono::milliseconds patience = {},
                              const descriptor& other = descriptor()) {
        if (news_) return reported_status(patience, other);
        siginfo_t info{};
        if (retrying([&] {
                return ::waitid(P_PID, static_cast<id_t>(leader_), &info,
                                WEXITED | WNOHANG | WNOWAIT);
            }) != 0)
            fail_to("wait for", "a task");
        if (info.si_pid == 0) return {};
        return info.si_code == CLD_EXITED ? info.si_status : -info.si_status;
    }

private:
    struct ending {
        int status;
        int fault; ///< The `errno` of a program that could not be started.
    };

    int spawn(char* const* arguments, char* const* environment) {
        posix_spawn_file_actions_t actions;
        posix_spawnattr_t attributes;
        ::posix_spawn_file_actions_init(&actions);
        for (int stream = 0; const int given : {options_.input, options_.output, options_.errors}) {
            if (given >= 0) ::posix_spawn_file_actions_adddup2(&actions, given, stream);
            ++stream;
        }
        ::posix_spawnattr_init(&attributes);
        sigset_t none;
        sigemptyset(&none);
        ::posix_spawnattr_setsigmask(&attributes, &none);
        ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
        const int fault = ::posix_spawnp(&leader_, options_.program.c_str(), &actions, &attributes,
                                         arguments, environment);
        ::posix_spawnattr_destroy(&attributes);
        ::posix_spawn_file_actions_destroy(&actions);
        return fault;
    }

    int fork_watchdog(char* const* arguments, char* const* environment) {
        auto [reading, writing] = make_pipe(0);
        news_ = std::move(reading);
        std::fflush(stdout);
        sigset_t all;
        sigset_t before;
        sigfillset(&all);
        ::pthread_sigmask(SIG_SETMASK, &all, &before);
        leader_ = ::fork();
        if (leader_ == 0) keep(options_, arguments, environment, writing.get());
        const int fault = leader_ < 0 ? errno : 0;
        ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
        if (fault == 0) ::setpgid(leader_, leader_);
        return fault;
    }

    std::optional<int> reported_status(std::chrono::milliseconds patience,
                                       const descriptor& other) {
        pollfd waited[] = {{news_.get(), POLLIN, 0}, {other.get(), POLLIN, 0}};
        if (::poll(waited, 2, static_cast<int>(patience.count())) <= 0 || waited[0].revents == 0)
            return {};
        ending end{};
        if (retrying([&] { return ::read(news_.get(), &end, sizeof end); }) != sizeof end)
            return -SIGKILL;
        errno = end.fault;
        if (end.fault != 0) fail_to("start", options_.program);
        has_reported_ = true;
        return WIFEXITED(end.status) ? WEXITSTATUS(end.status) : -WTERMSIG(end.status);
    }

    // The rest runs after `fork`, where only what a signal handler may call is safe.

    [[noreturn]] static void end_group(int news, ending end) {
        [[maybe_unused]] const ssize_t written = ::write(news, &end, sizeof end);
        ::kill(0, SIGKILL);
        ::_exit(1);
    }

    [[noreturn]] static void keep(const child_options& options, char* const* arguments,
                                  char* const* environment, int news) {
        if (::setpgid(0, 0) != 0) ::_exit(1);
        signal_handler::action on_end{};
        on_end.sa_flags = SA_NOCLDSTOP;
        on_end.sa_handler = [](int) {
            if (int status = 0; ::waitpid(-1, &status, WNOHANG) > 0) end_group(0, {status, 0});
        };
        ::sigaction(SIGCHLD, &on_end, nullptr);
        sigset_t mask;
        sigemptyset(&mask);
        const pid_t child = ::fork();
        if (child == 0) {
            for (int stream = 0;
                 const int given : {options.input, options.output, options.errors}) {
                if (given >= 0) ::dup2(given, stream);
                ++stream;
            }
            // It is in the terminal's background, where writing could otherwise stop it.
            ::signal(SIGTTOU, SIG_IGN);
            ::sigprocmask(SIG_SETMASK, &mask, nullptr);
            ::execve(options.program.c_str(), arguments, environment);
        }
        if (child <= 0) end_group(news, {0, errno});
        ::dup2(news, 0);
        close_from(1);
        sigaddset(&mask, SIGCHLD);
        ::sigprocmask(SIG_UNBLOCK, &mask, nullptr);
        for (pollfd reader{0, 0, 0}; ::poll(&reader, 1, -1) <= 0;) continue;
        if (options.is_asked_to_end && ::kill(child, SIGTERM) == 0) ::sleep(60);
        end_group(0, {});
    }

    child_options options_;
    descriptor news_; ///< From the watchdog, if there is one.
    pid_t leader_ = 0;
    bool has_reported_ = false;
};

} // namespace stepbind::detail
