// The cores, memory and GPUs that this process may use, which in a container are fewer than
// the machine has.
#pragma once

#include <stepbind/runtime/os/trees.hpp>
#include <stepbind/runtime/text/number.hpp>
#include <stepbind/runtime/text/paths.hpp>

#include <sched.h>

#include <thread>

namespace stepbind::detail {

/// Empty if the control group has no such file.
inline std::string group_setting(const std::string& folder, std::string_view name) {
    return std::string(trim(read_file_if_there(join(folder, name))));
}

/// The cores that one control group's quota allows, rounded up; SIZE_MAX if it has none.
inline std::size_t cores_of_group(const std::string& folder) {
    std::string both = group_setting(folder, "cpu.max");
    if (both.empty())
        both = concat({group_setting(folder, "cpu.cfs_quota_us"), " ",
                       group_setting(folder, "cpu.cfs_period_us")});
    std::string_view rest = both;
    std::size_t quota = 0;
    std::size_t period = 0;
    if (!parse_all(take_until(rest, ' '), quota) || !parse_all(rest, period) || period == 0)
        return SIZE_MAX;
    return (quota + period - 1) / period;
}

inline std::size_t memory_of_group(const std::string& folder) {
    std::size_t bytes = 0;
    return parse_all(group_setting(folder, "memory.max"), bytes) ||
                   parse_all(group_setting(folder, "memory.limit_in_bytes"), bytes)
               ? bytes
               : SIZE_MAX;
}

/// The least that the groups in `membership`, as /proc/self/cgroup lists them, and those above them
/// allow. In a container, only the upper ones of these folders exist.
inline std::size_t least_allowed(std::string_view membership, const std::string& root,
                                 std::string_view controller,
                                 std::size_t (*allowed_by)(const std::string& folder)) {
    std::size_t least = SIZE_MAX;
    while (!membership.empty()) {
        std::string_view group = take_until(membership, '\n');
        take_until(group, ':');
        const std::string controllers = concat({",", take_until(group, ':'), ","});
        const bool is_unified = controllers == ",,";
        if (!group.starts_with('/') ||
            !(is_unified || controllers.find(concat({",", controller, ","})) != controllers.npos))
            continue;
        for (std::string path(group);; path = parent_of(path)) {
            least = std::min(
                least, allowed_by(concat({is_unified ? root : join(root, controller), path})));
            if (path == "/") break;
        }
    }
    return least;
}

inline std::size_t allowed_here(std::string_view controller,
                                std::size_t (*allowed_by)(const std::string&)) {
    return least_allowed(group_setting("/proc/self", "cgroup"), "/sys/fs/cgroup", controller,
                         allowed_by);
}

inline std::size_t usable_cores() {
    std::size_t cores = std::thread::hardware_concurrency();
#ifdef __linux__
    if (cpu_set_t allowed; ::sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        cores = static_cast<std::size_t>(CPU_COUNT(&allowed));
#endif
    return std::max<std::size_t>(std::min(cores, allowed_here("cpu", cores_of_group)), 1);
}

inline std::size_t usable_memory() {
    return std::min(static_cast<std::size_t>(::sysconf(_SC_PHYS_PAGES)) *
                        static_cast<std::size_t>(::sysconf(_SC_PAGESIZE)),
                    allowed_here("memory", memory_of_group));
}

/// As CUDA_VISIBLE_DEVICES names them. Without that variable, one for each of NVIDIA's devices.
inline std::vector<std::string> usable_gpus() {
    std::vector<std::string> names;
    if (const char* listed = std::getenv("CUDA_VISIBLE_DEVICES")) {
        // CUDA stops at the first entry that is not a device, such as -1.
        for (std::string_view rest = listed; !trim(rest).empty() && !trim(rest).starts_with('-');)
            names.emplace_back(trim(take_until(rest, ',')));
        return names;
    }
    for (const std::string& device : list_folder("/dev"))
        if (device.starts_with("nvidia") && all_digits(device.substr(6)))
            names.push_back(concat({names.size()}));
    return names;
}

} // namespace stepbind::detail
