#include "../../support/checks.hpp"

#include <stepbind/runtime/os/cores.hpp>

TEST_CASE_FIXTURE(support::scratch_folder,
                  "the tightest quota of a group and those above it counts") {
    const auto cores = [&](std::string_view membership) {
        return sb::detail::least_allowed(membership, folder, "cpu", sb::detail::cores_of_group);
    };
    write("a/b/cpu.max", "max 100000\n");
    CHECK(cores("0::/a/b\n") == SIZE_MAX);
    write("a/cpu.max", "150000 100000\n");
    CHECK(cores("0::/a/b\n") == 2);

    // A container sees its own group at the top, whatever the host calls it.
    write("cpu/cpu.cfs_period_us", "100000\n");
    write("cpu/cpu.cfs_quota_us", "-1\n");
    CHECK(cores("3:cpuset:/a\n2:cpu,cpuacct:/docker/1\n0::/\n") == SIZE_MAX);
    write("cpu/cpu.cfs_quota_us", "50000\n");
    CHECK(cores("3:cpuset:/a\n2:cpu,cpuacct:/docker/1\n0::/\n") == 1);
}
