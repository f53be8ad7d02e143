// Evenly spaced values, and the codec that keeps them in an HDF5 file.
#pragma once

#include <stepbind/step.hpp>

#include <array>
#include <string_view>
#include <vector>

namespace sb = stepbind;

struct Series {
    double spacing = 1; // In seconds for a signal, and in hertz for a spectrum.
    std::vector<double> values;
};

// The file has the dataset `values`, with the attribute `spacing`.
template <>
struct sb::codec<Series> {
    static constexpr std::string_view format = "h5";
    static constexpr std::array also_loads{"hdf5"};
    void save(const Series& series, sb::sink& out) const;
    Series load(sb::source& in) const;
};
