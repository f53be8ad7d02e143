// A support vector machine for digits. Nothing here knows of stepbind.
#pragma once

#include "features.hpp"

#include <opencv2/ml.hpp>

struct Dataset {
    cv::Mat features; ///< A row for each sample.
    std::vector<int> labels;
};

struct Settings {
    double c = 0;
    double gamma = 0;
};

struct Trial {
    Settings settings;
    double accuracy = 0;
};

using Model = cv::Ptr<cv::ml::SVM>;

inline constexpr int folds = 3;

/// The samples to train on, and the fifth of them that is held out.
std::pair<Dataset, Dataset> split(const std::vector<Sample>& samples);
Model fit(const Dataset& data, Settings settings);
double accuracy_of(const Model& model, const Dataset& data);
/// Fits to all but one fold, and scores on that one.
Trial try_fold(const Dataset& data, double c, double gamma, int fold);
/// The settings with the best accuracy over all their folds.
Settings choose(const std::vector<Trial>& trials);
