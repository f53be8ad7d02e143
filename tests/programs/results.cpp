// Pipelines for the tests of resuming, the cache, the history and mishaps.
#include "mishap_steps.hpp"
#include "orders.hpp"

#include <stepbind/stepbind.hpp>
#include <stepbind/vineyard.hpp>

#include <nlohmann/json.hpp>

#include <numeric>

namespace {

namespace sb = stepbind;
using Block = sb::tensor<double>;
using Numbers = std::vector<int>;
using sb::arg;
using sb::in;
using sb::out;

std::string text_of(const sb::file& file) {
    std::string text;
    std::getline(std::ifstream(file.path()), text);
    return text;
}

double total_of(const Block& x) { return std::accumulate(x.begin(), x.end(), 0.0); }

constexpr auto scale = sb::step<"scale">(
    [](int x, int by) {
        obey(std::to_string(x));
        return x * by;
    },
    in<"x">, sb::param<"by">, out<"y">);

template <sb::fixed_string Name>
constexpr auto scaled = sb::pipeline<Name>([](sb::graph& g) {
    g.output("ys", g.map("scale", scale, arg<"x"> = g.input<Numbers>("xs"),
                         arg<"by"> = g.param<int>("by", 2))[out<"y">]);
});

constexpr auto deploy = sb::step<"deploy">(
    [](int v) {
        obey("deploy");
        return v;
    },
    sb::param<"v">, out<"deployed">);

/// The file's name and its first line. It can be held up before and after it opens the file.
constexpr auto peek = sb::step<"peek">(
    [](const sb::file& note) {
        obey("before");
        const std::string text = text_of(note);
        obey("after");
        return note.path().filename().string() + ": " + text;
    },
    in<"note">, out<"seen">);

constexpr auto pass_folder = sb::step<"pass_folder">(
    [](sb::directory folder) {
        obey("pass_folder");
        return folder;
    },
    in<"folder">, out<"same">);

constexpr auto times = sb::step<"times">(
    [](Block x, int by) {
        obey(std::to_string(static_cast<int>(x.values()[0])));
        for (double& value : x) value *= by;
        return x;
    },
    in<"x">, sb::param<"by">(2), out<"y">);

constexpr auto two_maps = sb::pipeline<"two_maps">([](sb::graph& g) {
    const auto parts = g.input<sb::partitioned<Block>>("x");
    const auto first = g.map("first", times, arg<"x"> = parts);
    const auto between = g.add("between", deploy, arg<"v"> = 0).after(first);
    g.output("first", first[out<"y">]);
    g.output("second",
             g.map("second", times, arg<"x"> = parts, arg<"by"> = 3).after(between)[out<"y">]);
});

/// Tensors that are full of the numbers from `first` to `last`.
constexpr auto fill = sb::step<"fill">(
    [](int first, int last, std::size_t size) {
        obey("fill");
        std::vector<Block> all;
        for (int i = first; i <= last; ++i)
            all.emplace_back(std::vector{size}, std::vector<double>(size, i));
        return all;
    },
    sb::param<"first">, sb::param<"last">, sb::param<"size">, out<"all">);

constexpr auto filled = sb::pipeline<"filled">([](sb::graph& g) {
    const auto list =
        g.add("fill", fill, arg<"first"> = g.param<int>("first", 1),
              arg<"last"> = g.param<int>("last", 3), arg<"size"> = g.param<std::size_t>("size", 2));
    g.output("y", g.map("times", times, arg<"x"> = list[out<"all">])[out<"y">]);
});

constexpr auto tensors = sb::pipeline<"tensors">([](sb::graph& g) {
    g.output("y", g.map("times", times, arg<"x"> = g.input<std::vector<Block>>("x"))[out<"y">]);
});

struct Sample {
    std::string name;
    std::optional<Block> pixels;
    std::variant<int, Block> extra;
};

constexpr auto weigh = sb::step<"weigh">(
    [](const Sample& x) {
        obey(x.name);
        const double extra =
            x.extra.index() == 0 ? std::get<0>(x.extra) : total_of(std::get<1>(x.extra));
        return x.name + "=" +
               std::to_string(static_cast<int>((x.pixels ? total_of(*x.pixels) : 0) + extra));
    },
    in<"x">, out<"y">);

constexpr auto samples = sb::pipeline<"samples">([](sb::graph& g) {
    g.output("y", g.map("weigh", weigh, arg<"x"> = g.input<std::vector<Sample>>("x"))[out<"y">]);
});

constexpr auto look_up = sb::step<"look_up">(
    [](int x, const Block& table) { return table(static_cast<std::size_t>(x)); }, in<"x">,
    in<"table">, out<"y">);

constexpr auto one_table = sb::pipeline<"one_table">([](sb::graph& g) {
    g.output("y", g.map("look_up", look_up, arg<"x"> = g.input<Numbers>("xs"),
                        arg<"table"> = g.input<Block>("table"))[out<"y">]);
});

constexpr auto rank = sb::step<"rank">(
    [](int x, const Numbers& all) {
        return static_cast<int>(
            std::count_if(all.begin(), all.end(), [&](int y) { return y < x; }));
    },
    in<"x">, in<"all">, out<"y">);

constexpr auto ranked = sb::pipeline<"ranked">([](sb::graph& g) {
    const auto all =
        g.map("scale", scale, arg<"x"> = g.input<Numbers>("xs"), arg<"by"> = 2)[out<"y">];
    g.output("y", g.map("rank", rank, arg<"x"> = all, arg<"all"> = all)[out<"y">]);
});

constexpr auto batched = sb::pipeline<"batched">([](sb::graph& g) {
    const auto all = g.map("scale", scale.pure(), arg<"x"> = g.input<Numbers>("xs"),
                           arg<"by"> = g.param<int>("by", 2))
                         .batch(100)[out<"y">];
    g.output("ys", all);
    g.output("ranks", g.map("rank", rank, arg<"x"> = all, arg<"all"> = all).batch(100)[out<"y">]);
});

constexpr auto among = sb::pipeline<"among">([](sb::graph& g) {
    g.map("rank", rank, arg<"x"> = g.input<Numbers>("xs"), arg<"all"> = g.param<Numbers>("all"));
});

constexpr auto supervised = sb::pipeline<"supervised">([](sb::graph& g) {
    g.map("scale", scale, arg<"x"> = g.input<Numbers>("xs"), arg<"by"> = 2)
        .batch(4)
        .retries(1)
        .timeout(std::chrono::seconds(2));
});

constexpr auto train = sb::step<"train">(
    [](const Block& x, int by, const std::string& title) {
        obey("train");
        Block model = x;
        for (double& value : model) value *= by;
        return std::tuple(model, sb::metrics{{"loss", 1.0 / by}, {title, 1}}, title);
    },
    in<"x">, sb::param<"by">(2), sb::param<"title">("plain"), out<"model">, out<"figures">,
    out<"heading">);

constexpr auto again = sb::pipeline<"again">([](sb::graph& g) {
    g.output("copy",
             g.add("other_name", train.pure(), arg<"x"> = g.input<Block>("x"))[out<"model">]);
});

// Steps that have one name, and different results for one input.
template <int By>
int multiply(int x) {
    return By * x;
}

template <class Function>
constexpr auto namesake(Function function) {
    return sb::step<"same">(function, in<"x">, out<"y">);
}

constexpr auto holding(int by) {
    return namesake([by](int x) { return by * x; });
}
constexpr auto holds_7 = holding(7);
constexpr auto holds_8 = holding(8);

constexpr auto namesakes = sb::pipeline<"namesakes">([](sb::graph& g) {
    int count = 0;
    const auto add = [&](const auto& step) { g.add({"t", ++count}, step, arg<"x"> = 1); };
    add(namesake(multiply<1>));
    add(namesake(multiply<2>));
    add(namesake([](int x) { return 3 * x; }));
    add(namesake([](int x) { return 4 * x; }));
    add(holding(5));
    add(holding(6));
    add(holds_7);
    add(holds_8);
    add(namesake(multiply<9>).version("1"));
    add(namesake(multiply<10>).version("1"));
    add(holding(11).version("2"));
    add(holding(12).version("2"));
});

/// Everything that it read, so that a mix of two versions of an input shows.
constexpr auto summary = sb::step<"summary">(
    [](const Numbers& twice, const Numbers& ranks, const Block& parts, const Block& whole,
       const std::string& seen, const sb::file& note) {
        return nlohmann::json{twice,
                              ranks,
                              std::vector(parts.begin(), parts.end()),
                              std::vector(whole.begin(), whole.end()),
                              seen,
                              text_of(note)};
    },
    in<"scaled">, in<"ranks">, in<"parts">, in<"whole">, in<"seen">, in<"note">, out<"summary">);

constexpr auto everything = sb::pipeline<"everything">([](sb::graph& g) {
    const auto xs = g.input<Numbers>("xs");
    const auto parts = g.input<sb::partitioned<Block>>("parts");
    const auto note = g.input<sb::file>("note");
    const auto by = g.param<int>("by", 2);
    const auto all = g.add(
        "summary", summary.pure(),
        arg<"scaled"> =
            g.map("scale", scale.pure(), arg<"x"> = xs, arg<"by"> = by).batch(3)[out<"y">],
        arg<"ranks"> = g.map("rank", rank, arg<"x"> = xs, arg<"all"> = xs).batch(2)[out<"y">],
        arg<"parts"> = g.map("times", times.pure(), arg<"x"> = parts, arg<"by"> = by)[out<"y">],
        arg<"whole"> = parts,
        arg<"seen"> = g.add("peek", peek.pure(), arg<"note"> = note)[out<"seen">],
        arg<"note"> = note);
    g.output("summary", all[out<"summary">]);
});

} // namespace

int main(int argc, char** argv) {
    return sb::run_cli(
        argc, argv, sb::vineyard_store(), scaled<"scaled">, scaled<"pure_scaled">.pure(),
        sb::pipeline<"deploying">(deploy),
        sb::pipeline<"nested">(sb::pipeline<"inner">(deploy)).pure(),
        sb::pipeline<"uncached">(deploy.no_cache()).pure(), sb::pipeline<"peeking">(peek).pure(),
        sb::pipeline<"passing">(pass_folder), two_maps, filled, tensors, samples, one_table, ranked,
        batched, among, supervised, sb::pipeline<"training">(train.pure()), again, namesakes.pure(),
        everything, mishap::paint, mishap::add_late, mishap::late, mishap::add_folders,
        mishap::folders, mishap::make_file, mishap::name_file, mishap::naming, mishap::greedy);
}
