// Small pipelines that the unit tests describe, export and run in their own process.
#pragma once

#include <stepbind/stepbind.hpp>

#include <numeric>

namespace small {

namespace sb = stepbind;
using sb::arg;
using sb::out;

constexpr auto count = sb::step<"count">(
    [](int n) {
        std::vector<int> all(static_cast<std::size_t>(n));
        std::iota(all.begin(), all.end(), 1);
        return all;
    },
    sb::param<"n">(3).doc("how many"), out<"all">);

constexpr auto times = sb::step<"times">(
    [](int x, int by) {
        if (x * by == 13) throw std::runtime_error("unlucky");
        return x * by;
    },
    out<"y">, sb::in<"x">, sb::param<"by">(2).check(sb::at_least(0)));

constexpr auto sum = sb::step<"sum">(
    [](const std::vector<int>& all) { return std::accumulate(all.begin(), all.end(), 0); },
    sb::in<"all">, out<"x">);

constexpr auto by_name = sb::pipeline<"by_name">(count, sum, times);

constexpr auto mapped = sb::pipeline<"mapped">([](sb::graph& g) {
    const auto list = g.add("count", count, arg<"n"> = g.param<int>("n", 3));
    const auto each =
        g.map("each", times, arg<"x"> = list[out<"all">], arg<"by"> = g.param<int>("by", 10));
    g.output("list", each[out<"y">]);
    g.output("total", g.add("sum", sum, arg<"all"> = each[out<"y">]).retries(2)[out<"x">]);
});

} // namespace small
