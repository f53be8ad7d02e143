// How many cores this process may use, which in a container is fewer than the machine has.
#pragma once

#include <stepbind/core/on_demand.hpp>
#include <stepbind/runtime/os/posix.hpp>
#include <stepbind/runtime/text/number.hpp>
#include <stepbind/runtime/text/paths.hpp>

#include <sched.h>

#include <thread>

namespace stepbind::detail {

/// The cores that one control group's quota allows, rounded up; SIZE_MAX if it has none.
inline std::size_t cores_of_group(const std::string& folder) {
    const auto text_of = [&](std::string_view name) {
        const descriptor file = try_open(join(folder, name), O_RDONLY);
        return file ? std::string(trim(read_to_end(file.get(), name))) : std::string();
    };
    std::string both = text_of("cpu.max");
    if (both.empty())
        both = concat({text_of("cpu.cfs_quota_us"), " ", text_of("cpu.cfs_period_us")});
    std::string_view rest = both;
    std::size_t quota = 0;
    std::size_t period = 0;
    if (!parse_all(take_until(rest, ' '), quota) || !parse_all(rest, period) || period == 0)
        return SIZE_MAX;
    return (quota + period - 1) / period;
}

/// The least that the groups in `membership`, as /proc/self/cgroup lists them, and those above them
/// allow. In a container, only the upper ones of these folders exist.
inline std::size_t cores_by_quota(std::string_view membership, const std::string& root) {
    std::size_t least = SIZE_MAX;
    while (!membership.empty()) {
        std::string_view group = take_until(membership, '\n');
        take_until(group, ':');
        const std::string controllers = concat({",", take_until(group, ':'), ","});
        const bool is_unified = controllers == ",,";
        if (!group.starts_with('/') ||
            !(is_unified || controllers.find(",cpu,") != controllers.npos))
            continue;
        for (std::string path(group);; path = parent_of(path)) {
            least = std::min(least, cores_of_group(concat({root, is_unified ? "" : "/cpu", path})));
            if (path == "/") break;
        }
    }
    return least;
}

template <class = on_demand>
std::size_t usable_cores() {
    std::size_t cores = std::thread::hardware_concurrency();
#ifdef __linux__
    if (cpu_set_t allowed; ::sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        cores = static_cast<std::size_t>(CPU_COUNT(&allowed));
    if (const descriptor groups = try_open("/proc/self/cgroup", O_RDONLY))
        cores = std::min(cores, cores_by_quota(read_to_end(groups.get(), "/proc/self/cgroup"),
                                               "/sys/fs/cgroup"));
#endif
    return std::max<std::size_t>(cores, 1);
}

} // namespace stepbind::detail
