// A pure, batched map over many numbers. It is also built against the last release.
#include <stepbind/stepbind.hpp>

#include <numeric>

namespace sb = stepbind;

namespace {

using Numbers = std::vector<std::int64_t>;

constexpr auto twice =
    sb::step<"twice">([](std::int64_t x) { return 2 * x; }, sb::in<"x">, sb::out<"y">).pure();

constexpr auto add =
    sb::step<"add">([](const Numbers& all) { return std::reduce(all.begin(), all.end()); },
                    sb::in<"all">, sb::out<"total">);

constexpr auto doubled = sb::pipeline<"doubled">([](sb::graph& g) {
    const auto each = g.map("twice", twice, sb::arg<"x"> = g.input<Numbers>("xs")).batch(1000);
    g.output("ys", each[sb::out<"y">]);
    g.output("total",
             g.add("add", add.pure(), sb::arg<"all"> = each[sb::out<"y">])[sb::out<"total">]);
});

} // namespace

int main(int argc, char** argv) { return sb::run_cli(argc, argv, doubled); }
