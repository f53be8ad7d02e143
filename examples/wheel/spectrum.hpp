// The tool's own functions, and the steps that name their inputs and outputs.
#pragma once

#include "series.hpp"

#include <bit>

enum class Window { hann, rectangular };

// The power at each frequency, per hertz, averaged over segments that overlap by half.
Series power_spectrum(const Series& signal, unsigned segment, Window window);

double strongest_frequency(const Series& power);

constexpr auto power_of_two = sb::satisfies("a power of two from 4 up", [](unsigned size) {
    return size >= 4 && std::has_single_bit(size);
});

constexpr auto spectrum =
    sb::step<"spectrum">(power_spectrum, sb::in<"signal">,
                         sb::param<"segment">(256U).doc("samples in each").check(power_of_two),
                         sb::param<"window">(Window::hann), sb::out<"power">)
        .doc("Estimates a signal's power spectrum by Welch's method");

constexpr auto peak = sb::step<"peak">(strongest_frequency, sb::in<"power">, sb::out<"hertz">)
                          .doc("Finds the strongest frequency");
