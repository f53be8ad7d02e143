// Running another program so that neither it nor its children outlive this process, however this
// one ends.
//
// A forked keeper leads a new process group and starts the program in it. The keeper kills the
// group when the program ends, or when the pipe on which it would report that loses its reader.
#pragma once

#include <stepbind/runtime/os/process.hpp>

namespace stepbind::detail {

class tied_process {
public:
    /// Without an `output`, it writes to this process's own. `variables` are NAME=VALUE.
    tied_process(const std::string& program, std::vector<std::string> arguments,
                 std::vector<std::string> variables, const descriptor& input,
                 const descriptor& output)
        : program_(program) {
        const std::vector<char*> pointers = as_argv(arguments);
        const std::vector<char*> environment = environment_with(variables);
        auto [reading, writing] = make_pipe(0);
        news_ = std::move(reading);
        std::fflush(stdout);
        sigset_t all;
        sigset_t before;
        sigfillset(&all);
        ::pthread_sigmask(SIG_SETMASK, &all, &before);
        keeper_ = ::fork();
        if (keeper_ == 0)
            keep(program.c_str(), pointers.data(), environment.data(), input.get(), output.get(),
                 writing.get());
        const int fault = errno;
        ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
        errno = fault;
        if (keeper_ < 0) fail_to("start", program);
        ::setpgid(keeper_, keeper_);
    }
    tied_process(const tied_process&) = delete;
    tied_process& operator=(const tied_process&) = delete;
    ~tied_process() {
        // Once it has reported, it may have been reaped already, if SIGCHLD is ignored.
        if (!has_reported_) ::kill(-keeper_, SIGKILL);
        retrying([&] { return ::waitpid(keeper_, nullptr, 0); });
    }

    void send(int signal) const { ::kill(-keeper_, signal); }

    /// Its exit code, or minus the signal that ended it. Nothing if it still runs after `patience`,
    /// when a signal comes, or when `other` has something to read.
    std::optional<int> wait(std::chrono::milliseconds patience,
                            const descriptor& other = descriptor()) {
        pollfd waited[] = {{news_.get(), POLLIN, 0}, {other.get(), POLLIN, 0}};
        if (::poll(waited, 2, static_cast<int>(patience.count())) <= 0 || waited[0].revents == 0)
            return {};
        ending end{};
        if (retrying([&] { return ::read(news_.get(), &end, sizeof end); }) != sizeof end)
            return -SIGKILL;
        errno = end.fault;
        if (end.fault != 0) fail_to("start", program_);
        has_reported_ = true;
        return WIFEXITED(end.status) ? WEXITSTATUS(end.status) : -WTERMSIG(end.status);
    }

private:
    struct ending {
        int status;
        int fault; ///< The `errno` of a program that could not be started.
    };

    // The rest runs after `fork`, where only what a signal handler may call is safe.

    [[noreturn]] static void end_group(int news, ending end) {
        [[maybe_unused]] const ssize_t written = ::write(news, &end, sizeof end);
        ::kill(0, SIGKILL);
        ::_exit(1);
    }

    [[noreturn]] static void keep(const char* program, char* const* arguments,
                                  char* const* environment, int input, int output, int news) {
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
            ::dup2(input, STDIN_FILENO);
            if (output >= 0) ::dup2(output, STDOUT_FILENO);
            // It is in the terminal's background, where writing could otherwise stop it.
            ::signal(SIGTTOU, SIG_IGN);
            ::sigprocmask(SIG_SETMASK, &mask, nullptr);
            ::execve(program, arguments, environment);
        }
        if (child <= 0) end_group(news, {0, errno});
        ::dup2(news, 0);
        close_from(1);
        sigaddset(&mask, SIGCHLD);
        ::sigprocmask(SIG_UNBLOCK, &mask, nullptr);
        for (pollfd reader{0, 0, 0}; ::poll(&reader, 1, -1) <= 0;) continue;
        end_group(0, {});
    }

    std::string program_;
    descriptor news_;
    pid_t keeper_ = 0;
    bool has_reported_ = false;
};

} // namespace stepbind::detail
