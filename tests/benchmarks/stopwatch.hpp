// How a benchmark program reports the part of its work that counts.
#pragma once

#include <chrono>
#include <cstdio>

/// Prints the seconds that `work` takes, as the last line of standard output.
inline void report_time(const auto& work, int repeats = 1) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < repeats; ++i) work();
    std::printf("%.9f\n",
                std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() /
                    repeats);
}
