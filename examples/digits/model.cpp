#include "model.hpp"

#include <algorithm>
#include <map>

namespace {

void add(Dataset& data, const cv::Mat& row, int label) {
    data.features.push_back(row);
    data.labels.push_back(label);
}

} // namespace

std::pair<Dataset, Dataset> split(const std::vector<Sample>& samples) {
    std::pair<Dataset, Dataset> sets;
    for (const Sample& sample : samples)
        add(sample.id % 5 == 0 ? sets.second : sets.first, cv::Mat(sample.features).t(),
            sample.label);
    return sets;
}

Model fit(const Dataset& data, Settings settings) {
    Model model = cv::ml::SVM::create();
    model->setKernel(cv::ml::SVM::RBF);
    model->setC(settings.c);
    model->setGamma(settings.gamma);
    if (!model->train(data.features, cv::ml::ROW_SAMPLE, data.labels))
        throw std::runtime_error("the training failed");
    return model;
}

double accuracy_of(const Model& model, const Dataset& data) {
    cv::Mat predicted;
    model->predict(data.features, predicted);
    predicted.convertTo(predicted, CV_32S);
    return cv::countNonZero(predicted == cv::Mat(data.labels)) /
           static_cast<double>(data.labels.size());
}

Trial try_fold(const Dataset& data, double c, double gamma, int fold) {
    Dataset training;
    Dataset validation;
    for (int row = 0; const int label : data.labels) {
        add(row % folds == fold ? validation : training, data.features.row(row), label);
        ++row;
    }
    return {{c, gamma}, accuracy_of(fit(training, {c, gamma}), validation)};
}

Settings choose(const std::vector<Trial>& trials) {
    if (trials.empty()) throw std::runtime_error("there are no settings to choose from");
    std::map<std::pair<double, double>, double> totals;
    for (const Trial& trial : trials)
        totals[{trial.settings.c, trial.settings.gamma}] += trial.accuracy;
    const auto best =
        std::max_element(totals.begin(), totals.end(),
                         [](const auto& a, const auto& b) { return a.second < b.second; });
    return {best->first.first, best->first.second};
}
