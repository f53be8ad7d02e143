// The C++26 header of release 0.2.0. Edit this only to apply an upgrade step from the changelog.
#include <stepbind/reflect.hpp>
#include <stepbind/stepbind.hpp>

namespace sb = stepbind;

struct Halves {
    int quotient = 0;
    int rest = 0;
};

Halves divide(int number, int by) { return {number / by, number % by}; }
double area(double side) { return side * side; }
double area(double width, double height) { return width * height; }

constexpr auto square = sb::reflect<sb::overload<double>(area)>(sb::param<"side">, sb::out<"y">);
constexpr auto step = sb::reflect<^^divide>(sb::param<"by">(2), sb::param<"number">);

int main(int argc, char** argv) { return sb::run_cli(argc, argv, step, square); }
