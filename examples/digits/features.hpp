// From an image of a digit to the numbers that describe it.
#pragma once

#include <filesystem>
#include <vector>

struct Sample {
    int label = 0;
    int id = 0;
    std::vector<float> features;
};

/// The file's name has the digit and a serial number, as in `7_0042.png`.
Sample read_sample(const std::filesystem::path& image);
