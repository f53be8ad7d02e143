// What srun is asked for. tests/python/test_slurm.py has the real one, which has no GPUs.
#include "../../support/checks.hpp"

#include <stepbind/runtime/engine/running/slurm_launcher.hpp>

namespace slurm_launcher_test {

using namespace std::chrono_literals;
using sb::detail::slurm_place;

std::string options_for(const sb::detail::task_options& needs, slurm_place place) {
    std::string all;
    for (const std::string& word : srun_options(needs, 3, place)) all += word + " ";
    return all;
}

TEST_CASE("a batch asks for its task's needs, and for the time of all its jobs") {
    CHECK_HAS(options_for({.timeout = 51s, .cpus = 2.5, .memory = 1'048'577, .gpus = 2},
                          slurm_place::outside),
              "--nodes=1 --ntasks=1 --cpus-per-task=3 --mem=2M --gres=gpu:2 --time=4 --export");
}

TEST_CASE("a job that needs nothing leaves it to the cluster, but takes none of an allocation's") {
    CHECK_HAS(options_for({}, slurm_place::outside), "--cpus-per-task=1 --export");
    CHECK_HAS(options_for({}, slurm_place::allocation), "--mem=0M --gres=none --exact");
}

} // namespace slurm_launcher_test
