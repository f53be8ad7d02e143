// A small study, for the tests of tracing, keeping and sharing runs. With A_MONTH_LATER, one output
// has another name, and the other pipelines are gone.
#include "orders.hpp"

#include <stepbind/stepbind.hpp>

#include <numeric>
#include <random>

namespace {

namespace fs = std::filesystem;
namespace sb = stepbind;
using sb::arg;
using sb::in;
using sb::out;

sb::file drawing(const fs::path& path, const std::string& content) {
    std::ofstream(path) << R"(<svg xmlns="http://www.w3.org/2000/svg" width="160" height="60">)"
                        << "<text y=\"30\">" << content << "</text></svg>\n";
    return sb::file(path);
}

constexpr auto fit = sb::step<"fit">(
    [](const std::vector<double>& points, double rate) {
        obey("fit");
        const double slope = rate * std::accumulate(points.begin(), points.end(), 0.0);
        return std::tuple(slope, sb::metrics{{"loss", 1 / (1 + rate * rate)}});
    },
    in<"points">, sb::param<"rate">, out<"slope">, out<"scores">);

constexpr auto draw = sb::step<"draw">(
    [](sb::context& ctx, double slope, const std::string& title) {
        obey("draw");
        return drawing(ctx.scratch() / "line.svg", title + " " + std::to_string(slope));
    },
    in<"slope">, sb::param<"title">("slope"), out<"figure">);

/// `fit` is pure, and `draw` is not.
constexpr auto study = sb::pipeline<"study">([](sb::graph& g) {
    const auto fitted =
        g.add("fit", fit.pure(), arg<"points"> = g.input<std::vector<double>>("points"),
              arg<"rate"> = g.param<double>("rate", 1.0));
    const auto drawn = g.add("draw", draw, arg<"slope"> = fitted[out<"slope">],
                             arg<"title"> = g.param<std::string>("title", "slope"));
    g.output("scores", fitted[out<"scores">]);
#ifdef A_MONTH_LATER
    g.output("chart", drawn[out<"figure">]);
#else
    g.output("figure", drawn[out<"figure">]);
#endif
});

#ifndef A_MONTH_LATER

constexpr auto caption = sb::step<"caption">(
    [](sb::context& ctx, const sb::file& note) {
        std::string text;
        std::getline(std::ifstream(note.path()), text, '\0');
        obey(note.path().stem().string());
        return drawing(ctx.scratch() / note.path().filename().replace_extension(".svg"), text);
    },
    in<"note">, out<"card">);

constexpr auto cards = sb::pipeline<"cards">([](sb::graph& g) {
    g.output("cards",
             g.map("caption", caption, arg<"note"> = g.input<std::vector<sb::file>>("notes"))
                 .allow_failures(1)[out<"card">]);
});

constexpr auto ship = sb::step<"ship">(
    [](sb::directory folder) {
        obey("ship");
        return folder;
    },
    in<"folder">, out<"site">);

constexpr auto roll = sb::step<"roll">(
    [](int x) { return std::to_string(x) + ":" + std::to_string(std::random_device()()); }, in<"x">,
    out<"y">);

template <sb::fixed_string Name>
constexpr auto rolls = sb::pipeline<Name>([](sb::graph& g) {
    g.output("ys", g.map("roll", roll, arg<"x"> = g.input<std::vector<int>>("xs"))[out<"y">]);
});

constexpr auto gated = sb::pipeline<"gated">([](sb::graph& g) {
    g.output("y", g.add("roll", roll.pure(), arg<"x"> = 1).when(g.param<bool>("wanted"))[out<"y">]);
});

constexpr auto ping = sb::step<"ping">(
    [](const std::string& url) -> int { throw std::runtime_error("cannot reach " + url); },
    in<"url">, out<"time">);

constexpr auto pings = sb::pipeline<"pings">([](sb::graph& g) {
    g.output("times", g.map("ping", ping, arg<"url"> = g.param<std::vector<std::string>>("urls"))
                          .allow_failures(1)[out<"time">]);
});

struct Login {
    std::string user;
    std::string password;
};

constexpr auto sign_in = sb::step<"sign_in">(
    [](const sb::secret& key, const std::string& api_token, const Login& login,
       const std::string& url) {
        return key.reveal().size() + api_token.size() + login.password.size() + url.size();
    },
    sb::param<"key">, sb::param<"api_token">, sb::param<"login">, sb::param<"url">, out<"size">);

constexpr auto frame =
    sb::step<"frame">([](const sb::file& figure) { return fs::file_size(figure.path()); },
                      in<"figure">, out<"width">);

#endif

} // namespace

int main(int argc, char** argv) {
#ifdef A_MONTH_LATER
    return sb::run_cli(argc, argv, study);
#else
    return sb::run_cli(argc, argv, study, draw, gated, pings, cards.pure(),
                       sb::pipeline<"shipping">(ship).pure(), rolls<"rolls">,
                       rolls<"pure_rolls">.pure(), sb::pipeline<"signing_in">(sign_in),
                       sb::pipeline<"framing">(frame));
#endif
}
