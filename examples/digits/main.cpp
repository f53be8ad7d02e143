// Images to features, a cross-validated grid, a gate on accuracy, and a last task.
#include "model.hpp"

#include <stepbind/opencv.hpp>
#include <stepbind/stepbind.hpp>

#include <fstream>

namespace sb = stepbind;
using sb::arg, sb::in, sb::out, sb::param;

template <>
struct sb::codec<Model> {
    static constexpr std::string_view format = "yml";
    void save(const Model& model, sb::sink& to) const { model->save(to.path()); }
    Model load(sb::source& from) const { return cv::ml::SVM::load(from.path()); }
};

namespace {

/// An image that could not be read has left a gap.
std::pair<Dataset, Dataset> split_readable(const std::vector<std::optional<Sample>>& found) {
    std::vector<Sample> samples;
    for (const std::optional<Sample>& one : found)
        if (one) samples.push_back(*one);
    return split(samples);
}

/// Stands for whatever puts a model into service.
void deploy(const Model& model, const std::string& folder) {
    std::filesystem::create_directories(folder);
    model->save(folder + "/digits.yml");
}

void note_outcome(const sb::run_status& status, std::optional<double> accuracy,
                  const std::string& journal) {
    std::ofstream file(journal, std::ios::app);
    if (status.succeeded)
        file << "done, with the accuracy " << accuracy.value_or(0);
    else
        file << "not done: " << (status.interrupted ? "interrupted" : status.message);
    for (const std::string& element : status.failed_elements) file << ", without " << element;
    file << '\n';
    if (!file.flush()) throw std::runtime_error("cannot write to " + journal);
}

// clang-format off
constexpr auto extract = sb::step<"extract">([](const sb::file& image) { return read_sample(image.path()); },
    in<"image">, out<"sample">).pure();
constexpr auto split_up = sb::step<"split">(split_readable, in<"samples">, out<"training">, out<"held_out">).pure();
constexpr auto trial = sb::step<"trial">(try_fold,
    in<"data">, param<"c">, param<"gamma">, param<"fold">, out<"trial">).pure();
constexpr auto best = sb::step<"choose">(choose, in<"trials">, out<"settings">).pure();
constexpr auto train = sb::step<"train">(fit, in<"data">, in<"settings">, out<"model">).pure();
constexpr auto score = sb::step<"score">(accuracy_of, in<"model">, in<"data">, out<"accuracy">).pure();
constexpr auto gate = sb::step<"gate">([](double accuracy, double least) { return accuracy >= least; },
    in<"accuracy">, param<"least">, out<"good">).pure();
constexpr auto release = sb::step<"deploy">(deploy, in<"model">, param<"folder">);
constexpr auto notify = sb::step<"notify">(note_outcome, in<"accuracy">, param<"journal">);

constexpr auto digits = sb::pipeline<"digits">([](sb::graph& g) {
    const auto images = g.input<std::vector<sb::file>>("images").doc("files named DIGIT_NUMBER.png");
    const auto samples = g.map("extract", extract, arg<"image"> = images).batch(256).allow_failures(10);
    const auto data = g.add("split", split_up, arg<"samples"> = samples[out<"sample">]);

    const auto cs = g.param<std::vector<double>>("cs", [] { return std::vector{1.0, 10.0}; });
    const auto gammas = g.param<std::vector<double>>("gammas", [] { return std::vector{0.05, 0.25}; });
    const auto trials = g.cross("trial", trial, arg<"data"> = data[out<"training">],
                                arg<"c"> = cs, arg<"gamma"> = gammas, arg<"fold"> = {0, 1, 2}).batch(folds);
    const auto settings = g.add("choose", best, arg<"trials"> = trials[out<"trial">])[out<"settings">];

    const auto model = g.add("train", train, arg<"data"> = data[out<"training">],
                             arg<"settings"> = settings)[out<"model">];
    const auto accuracy = g.add("score", score, arg<"model"> = model,
                                arg<"data"> = data[out<"held_out">])[out<"accuracy">];
    const auto good = g.add("gate", gate, arg<"accuracy"> = accuracy,
                            arg<"least"> = g.param<double>("least", 0.95))[out<"good">];
    g.add("deploy", release, arg<"model"> = model,
          arg<"folder"> = g.param<std::string>("folder", "deployed")).when(good);
    g.finally("notify", notify, arg<"accuracy"> = accuracy,
              arg<"journal"> = g.param<std::string>("journal", "journal.txt"));

    g.output("settings", settings);
    g.output("model", model);
    g.output("accuracy", accuracy);
}).doc("Learns to read handwritten digits");
// clang-format on

} // namespace

int main(int argc, char** argv) { return sb::run_cli(argc, argv, digits); }
