// Steps and pipelines for the tests of whose file it is.
#include <stepbind/stepbind.hpp>

#include <fstream>

namespace {

namespace sb = stepbind;

struct Sale {
    std::string item;
    int amount = 0;
};
using Sales = std::vector<Sale>;

constexpr auto clean =
    sb::step<"clean">([](Sales raw) { return raw; }, sb::in<"raw">, sb::out<"sales">);

constexpr auto bump = sb::step<"bump">([](int& count) { ++count; }, sb::in_out<"count">);

constexpr auto pass =
    sb::step<"pass">([](sb::file x) { return x; }, sb::in<"x">, sb::out<"y">).pure();

constexpr auto pass_folder =
    sb::step<"pass_folder">([](sb::directory x) { return x; }, sb::in<"x">, sb::out<"y">).pure();

/// A small file, a large one, a folder and parts. It leaves a trace of having run.
constexpr auto make =
    sb::step<"make">(
        [](sb::context& ctx, int n) {
            std::ofstream("ran") << n;
            std::filesystem::create_directories(ctx.scratch() / "tree/deep");
            for (const char* name : {"tree/a", "tree/deep/b"})
                std::ofstream(ctx.scratch() / name) << n;
            auto files = ctx.parts<sb::tensor<int>>();
            files.add(sb::tensor<int>({1}, {n}));
            return std::tuple(n, std::vector<int>(100'000, n),
                              sb::directory(ctx.scratch() / "tree"), std::move(files));
        },
        sb::param<"n">(1), sb::out<"total">, sb::out<"large">, sb::out<"tree">, sb::out<"files">)
        .pure();

constexpr auto triple =
    sb::step<"triple">([](int x) { return 3 * x; }, sb::in<"x">, sb::out<"y">).pure();

constexpr auto is_odd =
    sb::step<"is_odd">([](int n) { return n % 2 == 1; }, sb::in<"n">, sb::out<"odd">).pure();

constexpr auto cleaning = sb::pipeline<"cleaning">(clean);
constexpr auto passing = sb::pipeline<"passing">(pass);
constexpr auto passing_folder = sb::pipeline<"passing_folder">(pass_folder);

/// `model` is made only for an odd `n`.
constexpr auto making = sb::pipeline<"making">([](sb::graph& g) {
    const auto n = g.param<int>("n", 1);
    const auto made = g.add("make", make, sb::arg<"n"> = n);
    const auto odd = g.add("is_odd", is_odd, sb::arg<"n"> = n);
    g.output("total", made[sb::out<"total">]);
    g.output("large", made[sb::out<"large">]);
    g.output("tree", made[sb::out<"tree">]);
    g.output("files", made[sb::out<"files">]);
    g.output("model",
             g.add("triple", triple, sb::arg<"x"> = n).when(odd[sb::out<"odd">])[sb::out<"y">]);
});

constexpr auto passing_each = sb::pipeline<"passing_each">([](sb::graph& g) {
    g.output("y",
             g.map("pass", pass, sb::arg<"x"> = g.input<std::vector<sb::file>>("x"))[sb::out<"y">]);
});

constexpr auto improving = sb::pipeline<"improving">([](sb::graph& g) {
    const auto next = g.add("triple", triple, sb::arg<"x"> = g.input<int>("best"));
    g.output("best", next.when(g.param<bool>("better"))[sb::out<"y">]);
});

} // namespace

int main(int argc, char** argv) {
    return sb::run_cli(argc, argv, clean, bump, pass, pass_folder, make, cleaning, passing,
                       passing_folder, passing_each, making, improving);
}
