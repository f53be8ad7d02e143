// This process among others: its own file, tying its life to its parent's, and waiting for
// children.
#pragma once

#include <stepbind/runtime/os/portable.hpp>
#include <stepbind/runtime/os/signals.hpp>

#include <poll.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

#include <algorithm>
#include <chrono>
#include <thread>
#include <vector>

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
