// Finds the frequencies in a recorded signal. `pip wheel .` makes it a Python package.
#include "spectrum.hpp"

#include <stepbind/stepbind.hpp>

constexpr auto plot =
    sb::step<"plot">(sb::python<sb::file(const Series&, double)>("chart.py", "plot"),
                     sb::in<"power">, sb::in<"hertz">, sb::out<"figure">)
        .doc("Draws a spectrum, and marks a frequency");

constexpr auto analyse = sb::pipeline<"analyse">(spectrum, peak, plot)
                             .pure()
                             .doc("Finds and draws a signal's strongest frequency");

int main(int argc, char** argv) { return sb::run_cli(argc, argv, spectrum, peak, plot, analyse); }
