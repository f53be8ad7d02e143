// Release 0.1.0's C++26 header. Never edit this.
#include <stepbind/reflect.hpp>
#include <stepbind/stepbind.hpp>

namespace sb = stepbind;

struct Halves {
    int quotient = 0;
    int rest = 0;
};

Halves divide(int number, int by) { return {number / by, number % by}; }

constexpr auto step = sb::reflect<^^divide>(sb::param<"by">(2), sb::param<"number">);

int main(int argc, char** argv) { return sb::run_cli(argc, argv, step); }
