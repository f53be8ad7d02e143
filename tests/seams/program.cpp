// A user's program, which knows nothing of the toys beside it.
#include <stepbind/stepbind.hpp>

namespace sb = stepbind;

constexpr auto next = sb::step<"next">([](int n) { return n + 1; }, sb::in<"n">, sb::out<"n">);
constexpr auto word = sb::step<"word">([] { return std::string("a"); }, sb::out<"word">);

constexpr auto twice = sb::pipeline<"twice">([](sb::graph& g) {
    const auto once = g.add("a", next, sb::arg<"n"> = g.input<int>("n"))[sb::out<"n">];
    g.output("n", g.add("b", next, sb::arg<"n"> = once)[sb::out<"n">]);
});

int main(int argc, char** argv) { return sb::run_cli(argc, argv, next, word, twice); }
