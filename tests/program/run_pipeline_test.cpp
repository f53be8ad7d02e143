// sb::run with a pipeline.
#include "../support/checks.hpp"

namespace run_pipeline_test {

using sb::arg, sb::out;

struct negative : std::runtime_error {
    using runtime_error::runtime_error;
};

std::vector<std::string>& calls() {
    static std::vector<std::string> made;
    return made;
}

constexpr auto scale = sb::step<"scale">(
                           [](int x, int by) {
                               calls().push_back(std::to_string(x));
                               if (x < 0) throw negative("it is negative");
                               return x * by;
                           },
                           sb::in<"x">, sb::param<"by">, out<"y">)
                           .pure();

constexpr auto tidy = sb::step<"tidy">([](const sb::run_status& status) {
    calls().emplace_back(status.succeeded ? "fine" : status.failed_tasks.at(0));
});

constexpr auto scaled = sb::pipeline<"scaled">([](sb::graph& g) {
    const auto each = g.map("scale", scale, arg<"x"> = g.input<std::vector<int>>("xs"),
                            arg<"by"> = g.param<int>("by", 2));
    g.output("ys", each[out<"y">]);
    g.finally("tidy", tidy);
});

TEST_CASE_FIXTURE(support::scratch_store, "sb::run runs a pipeline in this process") {
    using words = std::vector<std::string>;
    sb::save(store, "xs", std::vector{1, 2});
    sb::run(scaled, store, arg<"by"> = 10);
    CHECK(sb::load<std::vector<int>>(store, "ys") == std::vector{10, 20});
    CHECK(std::exchange(calls(), {}) == words{"1", "2", "fine"});
    sb::run(scaled, store, arg<"by"> = 10, arg<"xs"> = std::vector{2, 3});
    CHECK(sb::load<std::vector<int>>(store, "ys") == std::vector{20, 30});
    CHECK(std::exchange(calls(), {}) == words{"3", "fine"});

    try {
        sb::run(scaled, store, arg<"xs"> = std::vector{-1});
        FAIL("it did not throw");
    } catch (const sb::error& failure) {
        CHECK(std::string(failure.what()) == "scale[0]: it is negative");
        CHECK_THROWS_AS(std::rethrow_if_nested(failure), negative);
    }
    CHECK(calls() == words{"-1", "scale"});
}

} // namespace run_pipeline_test
