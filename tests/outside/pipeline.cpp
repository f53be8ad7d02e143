#include <stepbind/stepbind.hpp>
namespace sb = stepbind;

int twice(int x);
int next(int x);

constexpr auto both =
    sb::pipeline<"both">(sb::step<"twice">(twice, sb::param<"x">(3), sb::out<"y">),
                         sb::step<"next">(next, sb::in<"y">, sb::out<"z">))
        .pure();

int main(int argc, char** argv) { return sb::run_cli(argc, argv, both); }
