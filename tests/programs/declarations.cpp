// Declarations that could be taken to say something else.
#include <stepbind/arrow.hpp>
#include <stepbind/stepbind.hpp>

#include <boost/describe.hpp>
#include <nlohmann/json.hpp>
#include <tl/expected.hpp>

#include <fstream>

namespace sb = stepbind;
using sb::arg, sb::in, sb::in_out, sb::out, sb::param;

// ---- Types with a to_json

struct Login {
    std::string user;
    std::string password;
    int tries = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Login, user, tries)
template <>
struct sb::codec<Login> : sb::nlohmann_json {};

/// Its keys depend on its value.
struct Optimiser {
    bool is_adam = false;
    double rate = 0;
    double momentum = 0;
};
void to_json(nlohmann::json& tree, const Optimiser& given) {
    tree = {{"kind", given.is_adam ? "adam" : "sgd"}, {"rate", given.rate}};
    if (!given.is_adam) tree["momentum"] = given.momentum;
}
void from_json(const nlohmann::json& tree, Optimiser& made) {
    made = {tree.value("kind", "sgd") == "adam", tree.value("rate", 0.0)};
    if (!made.is_adam) made.momentum = tree.value("momentum", 0.0);
}
template <>
struct sb::codec<Optimiser> : sb::nlohmann_json {};

/// Its `from_json` starts afresh, and knows keys that `to_json` does not write.
struct Retry {
    int ms = 0;
    int times = 0;
    std::string comment;
};
void to_json(nlohmann::json& tree, const Retry& given) {
    tree = {{"ms", given.ms}};
    if (given.times != 0) tree["times"] = given.times;
}
void from_json(const nlohmann::json& tree, Retry& made) {
    made = {tree.value("ms", tree.value("seconds", 0) * 1000), tree.value("times", 0),
            tree.value("comment", "")};
}
template <>
struct sb::codec<Retry> : sb::nlohmann_json {};

enum class Size { small, large };
NLOHMANN_JSON_SERIALIZE_ENUM(Size, {{Size::large, "small"}, {Size::small, "large"}})
template <>
struct sb::codec<Size> : sb::json {};

struct Crate {
    double mass = 0;
    Size size{};
};
void to_json(nlohmann::json& tree, const Crate& crate) { tree = crate.mass * 1000; }
template <>
struct sb::codec<Crate> : sb::json {};

struct Load {
    Crate crate;
    sb::tensor<double> weights;
};
void to_json(nlohmann::json& tree, const Load&) { tree = nullptr; }
template <>
struct sb::codec<Load> : sb::json {};

namespace {

template <class T>
T same(const T& x) {
    return x;
}

// ---- Defaults

struct Train {
    double rate = 0;
    int depth = 0;
};

struct Plan {
    Train train;
    std::optional<Train> warm;
    std::optional<int> limit;
    std::map<std::string, Train> named;
    std::vector<Train> later;
    std::variant<int, Train> either;
    std::pair<int, Train> pair;
};

struct Listed {
    int shown = 0;
    int unlisted = 0;
};
BOOST_DESCRIBE_STRUCT(Listed, (), (shown))

struct Schedule {
    Train train;
    std::optional<int> limit;
};

constexpr Train usual{.rate = 0.5, .depth = 6};

template <sb::fixed_string Name, Train Default>
constexpr auto train_with = sb::step<Name>(same<Train>, param<"x">(Default), out<"y">);
constexpr auto train = train_with<"train", usual>;

constexpr auto plan = sb::step<"plan">(
    same<Plan>, param<"x">([] {
        return Plan{usual, usual, 9, {{"a", usual}, {"b", usual}}, {usual}, usual, {1, usual}};
    }),
    out<"y">);
constexpr auto schedule =
    sb::step<"schedule">(same<Schedule>, param<"x">(Schedule{usual, 9}), out<"y">);

constexpr auto login = sb::step<"login">(
    [](const Login& x, const Listed& listed) {
        return x.user + ":" + x.password + ":" + std::to_string(x.tries + listed.unlisted);
    },
    param<"x">([] { return Login{"ann", "made-up", 3}; }), param<"listed">(Listed{1, 10}),
    out<"y">);
constexpr auto optimise = sb::step<"optimise">(
    same<Optimiser>, param<"x">(Optimiser{.rate = 0.5, .momentum = 0.25}), out<"y">);

constexpr auto retry =
    sb::step<"retry">(same<Retry>, param<"x">([] { return Retry{50, 0, ""}; }), out<"y">);
constexpr auto commented =
    sb::step<"commented">([](const Retry& x) { return x.comment; },
                          param<"x">([] { return Retry{50, 0, "hi"}; }), out<"y">);

constexpr auto own_default = sb::pipeline<"own_default">([](sb::graph& g) {
    g.output("y", g.add("train", train, arg<"x"> = g.param<Train>("x", Train{0.25, 1}))[out<"y">]);
});
constexpr auto no_default = sb::pipeline<"no_default">([](sb::graph& g) {
    g.output("y", g.add("train", train, arg<"x"> = g.param<Train>("x"))[out<"y">]);
});
constexpr auto two_defaults = sb::pipeline<"two_defaults">([](sb::graph& g) {
    const auto x = g.param<Train>("x");
    g.add("other", train_with<"other", Train{0.25, 6}>, arg<"x"> = x);
    g.output("y", g.add("train", train, arg<"x"> = x)[out<"y">]);
});
constexpr auto literal_login = sb::pipeline<"literal_login">(
    [](sb::graph& g) { g.add("login", login, arg<"x"> = [] { return Login{"bo", "other", 1}; }); });
constexpr auto sweep = sb::pipeline<"sweep">([](sb::graph& g) {
    g.output("y", g.map("train", train, arg<"x"> = g.param<std::vector<Train>>("x"))[out<"y">]);
});

// ---- Values that a step changes

struct Sale {
    std::string city;
    double price = 0;
};
using Sales = std::vector<Sale>;

struct TaxedSale {
    std::string city;
    double price = 0;
    double tax = 0;
};

std::vector<TaxedSale> add_tax(const Sales& sales) {
    std::vector<TaxedSale> taxed;
    for (const Sale& sale : sales) taxed.push_back({sale.city, sale.price, sale.price / 4});
    return taxed;
}

Sales all_of(const sb::rows<Sale>& rows) {
    Sales sales;
    for (const Sale& sale : rows) sales.push_back(sale);
    return sales;
}

constexpr auto taxed = sb::step<"tax">(add_tax, in<"x">, out<"y">);
constexpr auto gathered = sb::step<"gather">(all_of, in<"x">, out<"y">);
constexpr auto taxed_anyway = sb::step<"tax">(add_tax, in<"x">.drop_unknown(), out<"y">);

template <sb::fixed_string Name, const auto& Step, class T = Sales>
constexpr auto replacing = sb::pipeline<Name>(
    [](sb::graph& g) { g.output("x", g.add("step", Step, arg<"x"> = g.input<T>("x"))[out<"y">]); });

struct Counter {
    int count = 0;
    void bump() { ++count; }
};
struct NamedCounter : Counter {
    std::string name;
};
struct Arrays {
    sb::tensor<double> a;
};

void raise_prices(Sales& sales) {
    for (Sale& sale : sales) sale.price *= 2;
}

template <sb::fixed_string Name, class T>
constexpr auto touch = sb::step<Name>([](T&) {}, in_out<"x">);

// ---- Maps over two lists

std::string text_of(const sb::file& file) {
    std::string text;
    std::ifstream(file.path()) >> text;
    return text;
}

constexpr auto join =
    sb::step<"join">([](const sb::file& left,
                        const sb::file& right) { return text_of(left) + "+" + text_of(right); },
                     in<"left">, in<"right">, out<"pair">);
constexpr auto read_text = sb::step<"read">(text_of, in<"file">, out<"text">);
constexpr auto append = sb::step<"append">(
    [](const std::string& left, const sb::file& right, int n) {
        return left + "+" + text_of(right) + std::string(static_cast<std::size_t>(n), '!');
    },
    in<"left">, in<"right">, param<"n">(0), out<"pair">);
constexpr auto reverse = sb::step<"reverse">(
    [](const std::vector<sb::file>& files) { return std::vector(files.rbegin(), files.rend()); },
    in<"files">, out<"reversed">);

using Files = std::vector<sb::file>;

constexpr auto join_inside = sb::pipeline<"join_inside">([](sb::graph& g) {
    const auto text = g.add("read", read_text, arg<"file"> = g.input<sb::file>("left"));
    g.output("pair", g.add("append", append, arg<"left"> = text[out<"text">],
                           arg<"right"> = g.input<sb::file>("right"))[out<"pair">]);
});

template <sb::fixed_string Name, bool ByPosition, const auto& Item>
constexpr auto pairs = sb::pipeline<Name>([](sb::graph& g) {
    const auto map = g.map("join", Item, arg<"left"> = g.input<Files>("left"),
                           arg<"right"> = g.input<Files>("right"));
    if (ByPosition) map.by_position();
    g.output("pairs", map[out<"pair">]);
});

template <sb::fixed_string Name, std::size_t Batch>
constexpr auto later_pairs = sb::pipeline<Name>([](sb::graph& g) {
    const auto texts = g.map("read", read_text, arg<"file"> = g.input<Files>("left")).batch(Batch);
    g.output("pairs", g.map("join", append, arg<"left"> = texts[out<"text">],
                            arg<"right"> = g.input<Files>("right"))[out<"pair">]);
});

constexpr auto numbered_pairs = sb::pipeline<"numbered_pairs">([](sb::graph& g) {
    const auto texts = g.map("read", read_text, arg<"file"> = g.input<Files>("left"));
    g.output("pairs", g.map("join", append, arg<"n"> = g.param<std::vector<int>>("counts"),
                            arg<"left"> = texts[out<"text">],
                            arg<"right"> = g.input<Files>("right"))[out<"pair">]);
});

constexpr auto made_pairs = sb::pipeline<"made_pairs">([](sb::graph& g) {
    const auto forth = g.add("forth", reverse, arg<"files"> = g.input<Files>("left"));
    const auto back = g.add("back", reverse, arg<"files"> = forth[out<"reversed">]);
    g.output("pairs", g.map("join", join, arg<"left"> = forth[out<"reversed">],
                            arg<"right"> = back[out<"reversed">])[out<"pair">]);
});

// ---- A pipeline whose output is renamed

template <sb::fixed_string Name>
constexpr auto make = sb::step<"make">(same<int>, param<"n">(1), out<Name>);
constexpr auto use =
    sb::step<"use">([](std::optional<int> x) { return x.value_or(0); }, in<"weight">, out<"used">);

/// Versions of one program.
int run_version(int argc, char** argv, std::string_view version) {
    if (version == "renamed")
        return sb::run_cli(argc, argv, sb::pipeline<"weigh">(make<"mass">, use),
                           sb::pipeline<"other">(make<"weight">));
    if (version == "parameter")
        return sb::run_cli(
            argc, argv,
            sb::pipeline<"weigh">(make<"mass">,
                                  sb::step<"use">(same<int>, param<"weight">(0), out<"used">)));
    if (version == "literal") return sb::run_cli(argc, argv, literal_login);
    if (version == "alone") return sb::run_cli(argc, argv, sb::pipeline<"weigh">(make<"mass">));
    return sb::run_cli(argc, argv, sb::pipeline<"weigh">(make<"weight">, use));
}

} // namespace

int main(int argc, char** argv) {
    if (const char* version = std::getenv("VERSION")) return run_version(argc, argv, version);
    return sb::run_cli(
        argc, argv, train, plan, schedule, login, optimise, own_default, no_default, two_defaults,
        sweep, sb::pipeline<"logged_in">(login), sb::pipeline<"optimised">(optimise), use,
        sb::step<"denied">(
            [] { return tl::expected<int, Login>(tl::unexpect, Login{"ann", "made-up"}); },
            out<"y">),
        sb::step<"crates">(same<std::vector<Crate>>, in<"x">, out<"y">.via(sb::csv())),
        sb::step<"load">(
            [](const Load& x, Crate extra) {
                return x.crate.mass + extra.mass + x.weights(0) + (x.crate.size == Size::large);
            },
            in<"x">, param<"extra">, out<"y">),
        sb::step<"single">([](const double* x, double* y, int* count) { *y = *x * ++*count; },
                           param<"x">.single(), sb::out_param<"y">.single(),
                           in_out<"count">.single()),
        sb::step<"raise">(raise_prices, in_out<"x">).with(sb::parquet()),
        sb::step<"raise_anyway">(raise_prices, in_out<"x">.drop_unknown()),
        sb::step<"replace">(same<Sales>, in<"x">, out<"x">),
        sb::step<"replace_anyway">(same<Sales>, in<"x">.drop_unknown(), out<"x">),
        sb::step<"replace_rows">(all_of, in<"x">, out<"x">),
        sb::step<"add_tax">(add_tax, in<"x">, out<"x">), replacing<"taxed", taxed>,
        replacing<"gathered", gathered, sb::rows<Sale>>, replacing<"taxed_anyway", taxed_anyway>,
        retry, commented, touch<"touch_retry", Retry>,
        sb::step<"bump">(&NamedCounter::bump, in_out<"x">), touch<"touch_arrays", Arrays>,
        touch<"touch_login", Login>, touch<"touch_schedule", Schedule>,
        touch<"touch_rows", sb::rows<Sale>>, pairs<"pairs", false, join>,
        pairs<"placed_pairs", true, join>, pairs<"nested_pairs", false, join_inside>,
        later_pairs<"later_pairs", 1>, later_pairs<"batched_pairs", 2>, numbered_pairs, made_pairs);
}
