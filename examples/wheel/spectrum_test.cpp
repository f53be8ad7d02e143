#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include "spectrum.hpp"

#include <doctest/doctest.h>
#include <stepbind/cli.hpp>

#include <cmath>
#include <numbers>
#include <numeric>

namespace {

Series tone(double hertz) {
    Series signal{1.0 / 1024, std::vector<double>(4096)};
    for (std::size_t i = 0; i < signal.values.size(); ++i)
        signal.values[i] = std::sin(2 * std::numbers::pi * hertz * double(i) * signal.spacing);
    return signal;
}

} // namespace

TEST_CASE("a tone's spectrum adds up to its mean square") {
    const Series power = power_spectrum(tone(64), 256, Window::hann);
    const double sum = std::accumulate(power.values.begin(), power.values.end(), 0.0);
    CHECK(sum * power.spacing == doctest::Approx(0.5));
}

TEST_CASE("the steps find a tone that is stored as HDF5") {
    const sb::directory_store store("test-store");
    sb::save(store, "signal", tone(64));
    sb::run(spectrum, store, sb::arg<"window"> = Window::rectangular);
    sb::run(peak, store);
    CHECK(sb::load<double>(store, "hertz") == 64);
}
