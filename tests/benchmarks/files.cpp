// A map whose results are files, each from a job of its own.
#include <stepbind/stepbind.hpp>

#include <fstream>
#include <random>

namespace {

namespace sb = stepbind;

constexpr auto fill = sb::step<"fill">(
    [](sb::context& ctx, int seed) {
        std::mt19937 random(static_cast<unsigned>(seed));
        sb::file made(ctx.scratch() / (std::to_string(seed + 100) + ".bin"));
        std::ofstream out(made.path(), std::ios::binary);
        for (int i = 0; i < 16 << 10; ++i) out.put(static_cast<char>(random()));
        return made;
    },
    sb::in<"seed">, sb::out<"file">);

constexpr auto first = sb::step<"first">([](const std::vector<int>& seeds) { return seeds.at(0); },
                                         sb::in<"seeds">, sb::out<"seed">);

constexpr auto noise = sb::pipeline<"noise">([](sb::graph& g) {
    const auto seeds = g.input<std::vector<int>>("seeds");
    g.output("files", g.map("fill", fill, sb::arg<"seed"> = seeds)[sb::out<"file">]);
    g.output("first", g.add("first", first, sb::arg<"seeds"> = seeds)[sb::out<"seed">]);
});

} // namespace

int main(int argc, char** argv) { return sb::run_cli(argc, argv, noise.pure()); }
