// Pipelines for the tests that drive a program from outside.
#include "orders.hpp"

#include <stepbind/stepbind.hpp>
#include <stepbind/vineyard.hpp>

#include <numeric>

namespace {

namespace sb = stepbind;
using namespace std::chrono_literals;
using Block = sb::tensor<double>;
using sb::arg;
using sb::out;

/// Stands for a default that a rebuild changed.
int default_bonus() {
    const char* text = std::getenv("TEST_BONUS");
    return text != nullptr ? std::stoi(text) : 0;
}

constexpr auto add = sb::step<"add">(
    [](const std::string& name, int x, int y, int bonus) {
        obey(name);
        return x + y + bonus;
    },
    sb::param<"name">, sb::in<"x">, sb::param<"y">(1).check(sb::at_least(0)),
    sb::param<"bonus">([] { return default_bonus(); }), out<"sum">);
constexpr auto sum = sb::step<"sum">(
    [](const std::vector<int>& all) { return std::accumulate(all.begin(), all.end(), 0); },
    sb::in<"all">, out<"sum">);

constexpr auto diamond = sb::pipeline<"diamond">([](sb::graph& g) {
    const auto top =
        g.add("top", add.version("1"), arg<"name"> = "top", arg<"x"> = g.input<int>("x"));
    const auto left = g.add("left", add, arg<"name"> = "left", arg<"x"> = top[out<"sum">],
                            arg<"y"> = g.param<int>("y", 10))
                          .retries(1);
    const auto right =
        g.add("right", add, arg<"name"> = "right", arg<"x"> = 100, arg<"y"> = top[out<"sum">]);
    g.output("result",
             g.add("join", sum, arg<"all"> = {left[out<"sum">], right[out<"sum">]})[out<"sum">]);
    g.output("left", left[out<"sum">]);
});

constexpr auto options = sb::pipeline<"options">([](sb::graph& g) {
    const auto first = g.add("first", add, arg<"name"> = "first", arg<"x"> = g.param<int>("x", 1))
                           .timeout(3500ms)
                           .cpus(0.5)
                           .memory(1 << 30)
                           .gpus(1);
    g.add(
         "second", add.no_cache(), arg<"name"> = [] { return std::string("second \"<b>\\ #1"); },
         arg<"x"> = 2)
        .after(first)
        .retries(2);
    g.add("third", add, arg<"name"> = "third", arg<"x"> = 3).after(first);
});

constexpr auto outer = sb::pipeline<"outer">([](sb::graph& g) {
    const auto once = g.add("once", diamond, arg<"x"> = 0);
    const auto again =
        g.add("again", diamond, arg<"x"> = once[out<"result">], arg<"y"> = g.param<int>("y", 0));
    g.output("result", again[out<"result">]);
});

constexpr auto start =
    sb::step<"start">([](int seed, std::optional<int> extra) { return seed + extra.value_or(0); },
                      sb::param<"seed">(2), sb::in<"extra">, out<"x">);
constexpr auto square = sb::step<"square">([](int x, int seed) { return x * x + seed; },
                                           sb::in<"x">, sb::param<"seed">(2), out<"x">);
constexpr auto by_name = sb::pipeline<"by_name">(start, square, diamond);
constexpr auto disagreeing =
    sb::pipeline<"disagreeing">(start, sb::step<"other">([](int) {}, sb::param<"seed">(3)));

constexpr auto count = sb::step<"count">(
    [](int n) {
        std::vector<int> all(static_cast<std::size_t>(n));
        std::iota(all.begin(), all.end(), 0);
        return all;
    },
    sb::param<"n">, out<"all">);
constexpr auto twice = sb::step<"twice">(
    [](int x, int offset) {
        obey(std::to_string(x));
        return 2 * x + offset;
    },
    sb::in<"x">, sb::param<"offset">(0), out<"y">);

constexpr auto fan = sb::pipeline<"fan">([](sb::graph& g) {
    const auto list = g.add("count", count, arg<"n"> = g.param<int>("n"));
    const auto doubled = g.map("twice", twice, arg<"x"> = list[out<"all">], arg<"offset"> = 100);
    const auto again =
        g.map("again", twice, arg<"x"> = doubled[out<"y">], arg<"offset"> = list[out<"all">]);
    g.output("list", again[out<"y">]);
    g.output("literal", g.map("literal", twice, arg<"x"> = {-1, -2})[out<"y">]);
    g.output("sum", g.add("sum", sum, arg<"all"> = doubled[out<"y">])[out<"sum">]);
});

constexpr auto spread = sb::pipeline<"spread">([](sb::graph& g) {
    const auto list = g.add("count", count, arg<"n"> = g.param<int>("n"));
    const auto doubled =
        g.map("twice", twice, arg<"x"> = list[out<"all">], arg<"offset"> = {7, 8, 9});
    g.output("list", doubled[out<"y">]);
    g.output("sum", g.add("sum", sum, arg<"all"> = doubled[out<"y">])[out<"sum">]);
});

constexpr auto two_defaults = sb::pipeline<"two_defaults">([](sb::graph& g) {
    g.param<int>("n", 2);
    g.param<int>("n", [] { return 2 + default_bonus(); });
});

constexpr auto negate = sb::step<"negate">(
    [](Block x) {
        if (x.size() > 0) obey(std::to_string(static_cast<int>(x.values()[0])));
        for (double& value : x) value = -value;
        return x;
    },
    sb::in<"x">, out<"y">);
constexpr auto copy = sb::step<"copy">([](Block x) { return x; }, sb::in<"x">, out<"y">);
constexpr auto unpack = sb::step<"unpack">(
    [](const sb::partitioned<Block>& x) {
        std::vector<Block> all;
        for (Block part : x) all.push_back(std::move(part));
        return all;
    },
    sb::in<"x">, out<"all">);

constexpr auto negated = sb::pipeline<"negated">([](sb::graph& g) {
    const auto parts =
        g.map("negate", negate, arg<"x"> = g.input<sb::partitioned<Block>>("x"))[out<"y">];
    g.output("y", parts);
    g.output("whole", g.add("whole", copy, arg<"x"> = parts)[out<"y">]);
});

constexpr auto listed = sb::pipeline<"listed">([](sb::graph& g) {
    const auto list = g.add("unpack", unpack, arg<"x"> = g.input<sb::partitioned<Block>>("x"));
    g.output("y", g.map("negate", negate, arg<"x"> = list[out<"all">])[out<"y">]);
});

constexpr auto uncarriable = sb::pipeline<"uncarriable">([](sb::graph& g) {
    g.add("large", sb::step<"large">([](std::int64_t) {}, sb::param<"n">),
          arg<"n"> = (std::int64_t{1} << 53) + 1);
});

// Compiling this with default limits is part of the test.
constexpr auto long_chain = sb::pipeline<"long_chain">([](sb::graph& g) {
    auto x = g.param<int>("x", 0);
    for (int i = 0; i < 200; ++i)
        x = g.add({"add", i}, add, arg<"name"> = "chain", arg<"x"> = x, arg<"y"> = i)[out<"sum">];
    g.output("result", x);
});

} // namespace

int main(int argc, char** argv) {
    return sb::run_cli(argc, argv, sb::vineyard_store(), diamond, options, outer, by_name,
                       disagreeing, fan, spread, two_defaults, negated, listed, uncarriable,
                       long_chain);
}
