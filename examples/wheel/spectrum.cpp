#include "spectrum.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <numeric>
#include <span>

namespace {

using Complexes = std::vector<std::complex<double>>;

// The size is a power of two.
Complexes fourier_transform(const Complexes& values) {
    const std::size_t half = values.size() / 2;
    if (half == 0) return values;
    Complexes even, odd, result(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) (i % 2 == 0 ? even : odd).push_back(values[i]);
    even = fourier_transform(even);
    odd = fourier_transform(odd);
    for (std::size_t i = 0; i < half; ++i) {
        const auto turned = odd[i] * std::polar(1.0, -std::numbers::pi * double(i) / double(half));
        result[i] = even[i] + turned;
        result[i + half] = even[i] - turned;
    }
    return result;
}

void check(const Series& series) {
    const auto is_finite = [](double value) { return std::isfinite(value); };
    if (!is_finite(series.spacing) || series.spacing <= 0)
        throw sb::error("the spacing must be above zero", sb::exit_code::bad_input);
    if (series.values.empty() || !std::ranges::all_of(series.values, is_finite))
        throw sb::error("the values must be finite numbers, and at least one",
                        sb::exit_code::bad_input);
}

} // namespace

Series power_spectrum(const Series& signal, unsigned segment, Window window) {
    check(signal);
    if (signal.values.size() < segment)
        throw sb::error("the signal is shorter than one segment", sb::exit_code::bad_input);
    std::vector<double> weights(segment, 1.0);
    for (std::size_t i = 0; i < segment && window == Window::hann; ++i)
        weights[i] = 0.5 - 0.5 * std::cos(2 * std::numbers::pi * double(i) / segment);

    const std::size_t half = segment / 2;
    const std::size_t count = signal.values.size() / half - 1;
    const double energy = std::inner_product(weights.begin(), weights.end(), weights.begin(), 0.0);
    Series power{1 / (signal.spacing * segment), std::vector<double>(half + 1)};
    for (std::size_t n = 0; n < count; ++n) {
        const auto samples = std::span(signal.values).subspan(n * half, segment);
        const double mean = std::accumulate(samples.begin(), samples.end(), 0.0) / segment;
        Complexes piece(segment);
        for (std::size_t i = 0; i < segment; ++i) piece[i] = (samples[i] - mean) * weights[i];
        piece = fourier_transform(piece);
        // Each frequency but the two at the ends has a negative twin.
        for (std::size_t i = 0; i <= half; ++i)
            power.values[i] += (i % half == 0 ? 1 : 2) * std::norm(piece[i]) * signal.spacing /
                               (energy * double(count));
    }
    return power;
}

double strongest_frequency(const Series& power) {
    check(power);
    return power.spacing * double(std::ranges::max_element(power.values) - power.values.begin());
}
