// The steps and pipelines that the benchmarks run.
#include "stopwatch.hpp"

#include <stepbind/stepbind.hpp>
#include <stepbind/vineyard.hpp>

#include <nlohmann/json.hpp>

#include <cmath>
#include <numeric>
#include <thread>

namespace {

namespace sb = stepbind;
using Array = sb::tensor<double>;
using sb::arg;
using sb::out;

double sum_of(std::span<const double> x) {
    std::array<double, 16> lanes{}; // Independent, so that the additions overlap.
    for (; x.size() >= lanes.size(); x = x.subspan(lanes.size()))
        for (std::size_t i = 0; i < lanes.size(); ++i) lanes[i] += x[i];
    return std::accumulate(lanes.begin(), lanes.end(), std::accumulate(x.begin(), x.end(), 0.0));
}

Array affine(sb::context& ctx, const Array& x, std::size_t threads) {
    Array y = ctx.allocate<double>(x.shape());
    const auto share = [&](std::size_t i) {
        const std::size_t first = x.size() * i / threads;
        std::transform(x.data() + first, x.data() + x.size() * (i + 1) / threads, y.data() + first,
                       [](double value) { return 2 * value + 1; });
    };
    std::vector<std::jthread> others;
    for (std::size_t i = 1; i < threads; ++i) others.emplace_back(share, i);
    share(0);
    others.clear();
    return y;
}

/// 512 MiB that exist before the clock starts.
const Array& prepared() {
    static const Array ones({std::size_t{1} << 26}, std::vector<double>(std::size_t{1} << 26, 1));
    return ones;
}

constexpr auto sum = sb::step<"sum">(sum_of, sb::in<"x">, out<"sum">);
constexpr auto transform =
    sb::step<"transform">(affine, sb::in<"x">, sb::param<"threads">(1), out<"y">);
constexpr auto save = sb::step<"save">(prepared, out<"x">);
/// It ends as a killed step would, since success would remove the checkpoint.
constexpr auto checkpoint = sb::step<"checkpoint">([](sb::context& ctx) {
    report_time([&] { ctx.checkpoint(prepared()); });
    std::fflush(stdout);
    std::_Exit(0);
});
constexpr auto save_two =
    sb::step<"save_two">([] { return std::tie(prepared(), prepared()); }, out<"x">, out<"y">);
constexpr auto sixteen = sb::step<"sixteen">(
    [] { return std::tuple(1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1); }, out<"a">, out<"b">,
    out<"c">, out<"d">, out<"e">, out<"f">, out<"g">, out<"h">, out<"i">, out<"j">, out<"k">,
    out<"l">, out<"m">, out<"n">, out<"o">, out<"p">);
constexpr auto increment =
    sb::step<"increment">([](int x) { return x + 1; }, sb::in<"x">, out<"x">);
constexpr auto grind = sb::step<"grind">(
    [](const Array& x) {
        double value = x(0);
        for (int i = 0; i < 20'000'000; ++i) value = std::cos(value);
        return Array({1}, {value});
    },
    sb::in<"x">, out<"y">);

struct Row {
    int id = 0;
};

struct Reading {
    std::int64_t id = 0;
    double value = 0;
    std::string name;
};

// Each gives the number of rows and the last cell, as the peers do.
constexpr auto last_name = sb::step<"last_name">(
    [](const std::vector<Reading>& x) { return std::to_string(x.size()) + " " + x.back().name; },
    sb::in<"x">, out<"last">);
constexpr auto last_number = sb::step<"last_number">(
    [](const Array& x) {
        return std::to_string(x.shape()[0]) + " " + std::to_string(x.values().back());
    },
    sb::in<"x">, out<"last">);
constexpr auto sum_archived = sb::step<"sum_archived">(
    [](const std::map<std::string, Array>& x) { return sum_of(x.at("x").values()); }, sb::in<"x">,
    out<"sum">);

// What the inputs of python/oversized.py are given to.
template <sb::fixed_string Name, class T>
constexpr auto take = sb::step<Name>([](const T&) {}, sb::in<"x">);

template <sb::fixed_string Name, int Length>
constexpr auto chain = sb::pipeline<Name>([](sb::graph& g) {
    auto x = g.param<int>("start", 0);
    for (int i = 0; i < Length; ++i) x = g.add({"increment", i}, increment, arg<"x"> = x)[out<"x">];
    g.output("x", x);
});

template <sb::fixed_string Name, const auto& Step>
constexpr auto each = sb::pipeline<Name>([](sb::graph& g) {
    g.output("y", g.map("each", Step, arg<"x"> = g.input<sb::partitioned<Array>>("x"))[out<"y">]);
});

constexpr auto many = sb::step<"many">(
    [](std::size_t count) {
        std::vector<Array> all;
        while (all.size() < count)
            all.emplace_back(std::vector<std::size_t>{1000},
                             std::vector(1000, static_cast<double>(all.size())));
        return all;
    },
    sb::param<"count">, out<"all">);

constexpr auto transform_list = sb::pipeline<"transform_list">([](sb::graph& g) {
    const auto list = g.add("many", many, arg<"count"> = g.param<std::size_t>("count"));
    g.output("y", g.map("each", transform, arg<"x"> = list[out<"all">])[out<"y">]);
});

int run(int argc, char** argv) {
    return sb::run_cli(argc, argv, sb::vineyard_store(), sum, transform, save, checkpoint, save_two,
                       sixteen, increment, last_name, last_number, sum_archived,
                       chain<"chain20", 20>, chain<"chain100", 100>, chain<"chain1000", 1000>,
                       each<"transform_each", transform>, each<"grind_each", grind>,
                       sb::pipeline<"transform_task">(transform).pure(), transform_list.pure(),
                       take<"any", nlohmann::json>, take<"table", std::vector<Row>>,
                       take<"doubles", Array>);
}

} // namespace

int main(int argc, char** argv) {
    if (argc < 2 || std::string_view(argv[1]) != "timed") return run(argc, argv);
    int code = 0;
    prepared();
    report_time([&] { code = run(argc - 1, argv + 1); });
    return code;
}
