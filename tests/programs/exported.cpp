// Steps and pipelines for the engines that run exports: CWL, Snakemake and Slurm.
#include "orders.hpp"

#include <stepbind/stepbind.hpp>

#include <cmath>
#include <map>
#include <numeric>

namespace sb = stepbind;

enum class Mode { fast, exact };

struct Window {
    int width = 3;
    std::string name = "flat";
    Mode mode = Mode::fast;
    std::optional<double> scale;
};

struct Sample {
    std::string label;
    sb::tensor<double> values;
};

namespace {

using namespace std::chrono_literals;
using sb::arg, sb::in, sb::out, sb::param;
using numbers = std::vector<int>;
using texts = std::vector<std::string>;

constexpr const char* hazards =
    "it's \"$(x)\" ${y} {x} `z` \\$(w) \\\\\n  é𝄞 #1: no"
    " $$x^2$$ $(KFP_POD_NAME) {{ item.name }} {{steps.total}} {{=1+1}} {{$.pipeline_job_name}}\r\n";

constexpr auto echo = sb::step<"echo">([](const std::string& text) { return text; },
                                       param<"text">(hazards).doc(hazards), out<"text">)
                          .doc(hazards);
constexpr auto repeat =
    sb::step<"repeat">([](const std::string& text) { return text; }, in<"text">, out<"same">);

constexpr auto echoes = sb::pipeline<"echoes">([](sb::graph& g) {
    const auto first = g.add("first", echo, arg<"text"> = g.param<std::string>("text", hazards));
    g.output("twice", g.add("second", repeat, arg<"text"> = first[out<"text">])[out<"same">]);
    g.output("each",
             g.map("each", echo, arg<"text"> = g.param<texts>("texts")).batch(9)[out<"text">]);
    g.output("literal", g.add("literal", echo, arg<"text"> = hazards)[out<"text">]);
});

/// Some of its ports have names that an engine keeps for itself.
constexpr auto typed = sb::step<"typed">(
    [](Mode mode, const Window& window, const std::vector<std::optional<int>>& list,
       std::optional<double> ratio, const std::map<std::string, int>& weights, std::int64_t id,
       bool flag, const std::string& path, double limit) {
        return std::tuple(std::tuple(mode, window, list, ratio, weights, id, flag, path), limit,
                          mode, ratio, sb::metrics{{"loss", limit}, {"class", 2}});
    },
    param<"mode">(Mode::exact).doc("how to work"), param<"window">([] { return Window(); }),
    param<"items">, param<"ratio">,
    param<"weights">([] { return std::map<std::string, int>{{"$import", 1}}; }),
    param<"id">(9007199254740993), param<"dry-run">(false), param<"path">("a/b"),
    param<"lambda">(HUGE_VAL), out<"all">, out<"limit">, out<"class">, out<"ratio">,
    out<"figures">);

constexpr auto count_up = sb::step<"count_up">(
    [](int count) {
        obey("count_up");
        numbers all(static_cast<std::size_t>(count));
        std::iota(all.begin(), all.end(), 1);
        return all;
    },
    param<"count">, out<"numbers">);
constexpr auto times = sb::step<"times">(
    [](int x, int factor) {
        obey("times" + std::to_string(x));
        return x * factor;
    },
    in<"x">, param<"factor">, out<"product">);
constexpr auto sum = sb::step<"sum">(
    [](const numbers& all) {
        obey("sum");
        return std::accumulate(all.begin(), all.end(), 0);
    },
    in<"all">, out<"sum">);
constexpr auto is_above = sb::step<"is_above">([](int x, int limit) { return x > limit; }, in<"x">,
                                               param<"limit">, out<"good">);
constexpr auto or_none =
    sb::step<"or_none">([](std::optional<int> x) { return x.value_or(-1); }, in<"x">, out<"y">);

constexpr auto counted = sb::pipeline<"counted">([](sb::graph& g) {
    const auto all = g.add("count_up", count_up, arg<"count"> = g.param<int>("count", 3));
    const auto each = g.map("times", times, arg<"x"> = all[out<"numbers">],
                            arg<"factor"> = g.param<int>("factor", 10))
                          .batch(2)
                          .cpus(2)
                          .memory(300 << 20)
                          .timeout(100s);
    g.output("products", each[out<"product">]);
    g.output("sum", g.add("sum", sum, arg<"all"> = each[out<"product">])
                        .cpus(0.5)
                        .memory(200 << 20)[out<"sum">]);
});

constexpr auto gated_grid = sb::pipeline<"gated_grid">([](sb::graph& g) {
    const auto good =
        g.add("gate", is_above, arg<"x"> = g.param<int>("x"), arg<"limit"> = 10)[out<"good">];
    const auto grid =
        g.cross("grid", times, arg<"x"> = g.param<numbers>("xs", [] { return numbers{1, 2}; }),
                arg<"factor"> = {10, 100, 1000})
            .when(good)
            .batch(4)[out<"product">];
    const auto total = g.add("total", sum, arg<"all"> = grid).when(good)[out<"sum">];
    const auto large =
        g.add("large", is_above, arg<"x"> = total, arg<"limit"> = 5000).when(good)[out<"good">];
    g.output("grid", grid);
    g.output("total", total);
    g.output("doubled", g.add("double", times, arg<"x"> = total, arg<"factor"> = 2)
                            .when(good)
                            .when(large)[out<"product">]);
    g.output("seen", g.add("report", or_none, arg<"x"> = total)[out<"y">]);
});

constexpr auto make_samples = sb::step<"make_samples">(
    [] {
        std::vector<Sample> samples;
        sb::partitioned<sb::tensor<double>> parts;
        for (std::size_t size : {1U, 2U, 3U}) {
            sb::tensor<double> values({size});
            std::iota(values.begin(), values.end(), 0.5);
            samples.push_back({std::to_string(size), values});
            parts.add(values);
        }
        return std::pair(samples, parts);
    },
    out<"samples">, out<"parts">);
constexpr auto weigh = sb::step<"weigh">(
    [](const Sample& sample) { return sample.label + ":" + std::to_string(sample.values.size()); },
    in<"sample">, out<"text">);
constexpr auto negate = sb::step<"negate">(
    [](sb::tensor<double> values) {
        for (double& value : values) value = -value;
        return values;
    },
    in<"values">, out<"negated">);
constexpr auto total = sb::step<"total">(
    [](const sb::tensor<double>& values) {
        return std::accumulate(values.begin(), values.end(), 0.0);
    },
    in<"values">, out<"total">);

/// Maps over the elements of a bundle, and over parts.
constexpr auto arrays = sb::pipeline<"arrays">([](sb::graph& g) {
    const auto made = g.add("make", make_samples);
    const auto negated =
        g.map("negate", negate, arg<"values"> = made[out<"parts">]).batch(2)[out<"negated">];
    g.output("kept", made[out<"samples">]);
    g.output("weights",
             g.map("weigh", weigh, arg<"sample"> = made[out<"samples">]).batch(3)[out<"text">]);
    g.output("negated", negated);
    g.output("total", g.add("total", total, arg<"values"> = negated)[out<"total">]);
});

/// Two effects in order, with no value between them.
constexpr auto note = sb::step<"note">(
                          [](const std::string& word, const std::string& log) {
                              std::this_thread::sleep_for(word == "first" ? 500ms : 0ms);
                              std::ofstream(log, std::ios::app) << word << '\n';
                          },
                          param<"word">, param<"log">)
                          .no_cache();
constexpr auto ordered = sb::pipeline<"ordered">([](sb::graph& g) {
    const auto log = g.param<std::string>("log");
    const auto first = g.add("first", note, arg<"word"> = "first", arg<"log"> = log);
    g.add("second", note, arg<"word"> = "second", arg<"log"> = log).after(first);
});

constexpr auto fragile = sb::pipeline<"fragile">([](sb::graph& g) {
    g.output("product", g.add("times", times, arg<"x"> = 1, arg<"factor"> = 2)
                            .retries(1)

                            .gpus(1)[out<"product">]);
});

constexpr auto hasty = sb::pipeline<"hasty">(
    [](sb::graph& g) { g.add("times", times, arg<"x"> = 1, arg<"factor"> = 2).timeout(1s); });

constexpr auto minus = sb::step<"minus">([](int left, int right) { return left - right; },
                                         param<"left">, param<"right">, out<"y">);
constexpr auto bytes = sb::step<"bytes">(
    [](const sb::directory& folder) {
        return std::filesystem::file_size(folder.path() / "link/a");
    },
    in<"folder">, out<"bytes">);

constexpr auto lists = sb::step<"lists">(
    [](const std::vector<Window>& windows, const std::vector<Mode>& modes, std::uint64_t seed) {
        return windows.at(0).name + std::to_string(modes.size()) + ":" + std::to_string(seed);
    },
    param<"windows">([] { return std::vector<Window>(1); }),
    param<"modes">([] { return std::vector{Mode::exact}; }), param<"seed">(UINT64_MAX),
    out<"told">);
constexpr auto listed = sb::pipeline<"listed">(lists);

constexpr auto positive =
    sb::step<"positive">([](int x) { return x; }, param<"x">, out<"y">.check(sb::between(1, 9)));
constexpr auto shop = sb::step<"shop">([](int store) { return store; }, param<"store">, out<"y">);

} // namespace

int main(int argc, char** argv) {
    return sb::run_cli(argc, argv, echo, repeat, echoes, typed, count_up, sum, total, counted,
                       gated_grid, arrays, ordered, fragile, hasty, minus, bytes, lists, listed,
                       positive, shop);
}
