// Doing a few pieces of work at once.
#pragma once

#include <stepbind/core/function_ref.hpp>

#include <system_error>
#include <thread>
#include <vector>

namespace stepbind::detail {

/// Calls `work` for 0 on this thread, and for 1, 2 and so on each on a thread of its own if it can
/// have one. `work` must not throw.
inline void in_parallel(std::size_t count, function_ref<void(std::size_t)> work) {
    std::vector<std::thread> threads(count);
    for (std::size_t i = 1; i < count; ++i) {
        try {
            threads[i] = std::thread(work, i);
        } catch (const std::system_error&) {
            break;
        }
    }
    for (std::size_t i = 0; i < count; ++i)
        if (!threads[i].joinable()) work(i);
    for (std::thread& thread : threads)
        if (thread.joinable()) thread.join();
}

} // namespace stepbind::detail
