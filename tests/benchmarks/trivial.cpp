#include <stepbind/stepbind.hpp>
namespace sb = stepbind;

constexpr auto increment =
    sb::step<"increment">([](int x) { return x + 1; }, sb::in<"x">, sb::out<"y">);

int main(int argc, char** argv) { return sb::run_cli(argc, argv, increment); }
