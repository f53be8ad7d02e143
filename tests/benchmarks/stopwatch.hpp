// How a benchmark program reports the part of its work that counts.
#pragma once

#include <chrono>
#include <cstdio>
#include <optional>

/// Work that sets this ends there, and is not timed while it frees its result, as no peer is.
inline std::optional<std::chrono::steady_clock::time_point> answered_at;

/// Prints the seconds that `work` takes, as the last line of standard output.
inline void report_time(const auto& work, int repeats = 1) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < repeats; ++i) work();
    const auto end = answered_at.value_or(std::chrono::steady_clock::now());
    std::printf("%.9f\n", std::chrono::duration<double>(end - start).count() / repeats);
}
