#include "features.hpp"

#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include <sstream>

Sample read_sample(const std::filesystem::path& image) {
    Sample sample;
    char separator = 0;
    std::istringstream name(image.stem());
    if (!(name >> sample.label >> separator >> sample.id) || separator != '_')
        throw std::runtime_error("the file is not named DIGIT_NUMBER");
    const cv::Mat grey = cv::imread(image, cv::IMREAD_GRAYSCALE);
    if (grey.empty()) throw std::runtime_error("the file is no image");

    cv::Mat small;
    cv::resize(grey, small, {8, 8}, 0, 0, cv::INTER_AREA);
    small.reshape(1, 1).convertTo(sample.features, CV_32F, 1.0 / 255);
    return sample;
}
