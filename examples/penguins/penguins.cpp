// Tells three species of penguin apart by their measurements, with softmax regression.
//
// The Palmer penguins data (CC0) was collected by Kristen Gorman and the Palmer Station Long Term
// Ecological Research programme, and packaged by Allison Horst, Alison Hill and Kristen Gorman.
#include <stepbind/stepbind.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

namespace sb = stepbind;

enum class Species { Adelie, Chinstrap, Gentoo };
constexpr std::array species_names{"Adelie", "Chinstrap", "Gentoo"};

struct Penguin {
    Species species{};
    std::optional<double> bill_length_mm;
    std::optional<double> bill_depth_mm;
    std::optional<double> flipper_length_mm;
    std::optional<double> body_mass_g;
};

using Features = std::array<double, 4>;
using PerSpecies = std::array<double, 3>;

struct Sample {
    Species species{};
    Features features{};
};
using Samples = std::vector<Sample>;

struct Model {
    Features mean{};
    Features deviation{};
    std::array<Features, 3> weights{};
    PerSpecies bias{};

    Features standardise(Features features) const {
        for (std::size_t i = 0; i < features.size(); ++i)
            features[i] = (features[i] - mean[i]) / deviation[i];
        return features;
    }

    PerSpecies probabilities(const Features& features) const {
        const Features standard = standardise(features);
        PerSpecies scores = bias;
        for (std::size_t k = 0; k < scores.size(); ++k)
            scores[k] +=
                std::inner_product(standard.begin(), standard.end(), weights[k].begin(), 0.0);
        const double highest = *std::max_element(scores.begin(), scores.end());
        double total = 0;
        for (double& score : scores) total += score = std::exp(score - highest);
        for (double& score : scores) score /= total;
        return scores;
    }
};

std::size_t index_of(Species species) { return static_cast<std::size_t>(species); }

Samples drop_incomplete(const std::vector<Penguin>& penguins) {
    Samples samples;
    for (const Penguin& one : penguins)
        if (one.bill_length_mm && one.bill_depth_mm && one.flipper_length_mm && one.body_mass_g)
            samples.push_back({one.species,
                               {*one.bill_length_mm, *one.bill_depth_mm, *one.flipper_length_mm,
                                *one.body_mass_g}});
    return samples;
}

struct Split {
    Samples training;
    Samples validation;
    Samples test;
};

Split deal(Samples samples, unsigned seed) {
    if (samples.size() < 5) throw std::runtime_error("too few complete rows to split");
    // Not std::shuffle, whose order differs between standard libraries.
    std::mt19937 random(seed);
    for (std::size_t i = samples.size(); i > 1; --i)
        std::swap(samples[i - 1], samples[random() % i]);
    Split split;
    for (std::size_t i = 0; i < samples.size(); ++i)
        (i % 5 == 0   ? split.test
         : i % 5 == 1 ? split.validation
                      : split.training)
            .push_back(samples[i]);
    return split;
}

Model fit(sb::context& ctx, const Samples& training, double rate, int epochs) {
    Model model;
    const auto count = static_cast<double>(training.size());
    for (std::size_t i = 0; i < model.mean.size(); ++i) {
        for (const Sample& one : training) model.mean[i] += one.features[i] / count;
        double variance = 0;
        for (const Sample& one : training)
            variance += std::pow(one.features[i] - model.mean[i], 2) / count;
        model.deviation[i] = variance > 0 ? std::sqrt(variance) : 1;
    }
    for (int epoch = 1; epoch <= epochs; ++epoch) {
        const Model before = model;
        for (const Sample& one : training) {
            const Features standard = before.standardise(one.features);
            PerSpecies errors = before.probabilities(one.features);
            errors[index_of(one.species)] -= 1;
            for (std::size_t k = 0; k < errors.size(); ++k) {
                model.bias[k] -= rate * errors[k] / count;
                for (std::size_t i = 0; i < standard.size(); ++i)
                    model.weights[k][i] -= rate * errors[k] * standard[i] / count;
            }
        }
        ctx.progress(epoch, epochs);
    }
    return model;
}

Model lowest_loss(const std::vector<Model>& models, const Samples& validation) {
    if (models.empty()) throw std::runtime_error("there is no model to choose from");
    const auto loss = [&](const Model& model) {
        double total = 0;
        for (const Sample& one : validation)
            total -= std::log(model.probabilities(one.features)[index_of(one.species)]);
        return total;
    };
    return *std::min_element(models.begin(), models.end(),
                             [&](const Model& a, const Model& b) { return loss(a) < loss(b); });
}

std::tuple<double, std::string> score(const Model& model, const Samples& test) {
    std::array<std::array<int, 3>, 3> counts{};
    for (const Sample& one : test) {
        const PerSpecies chances = model.probabilities(one.features);
        ++counts[index_of(one.species)][static_cast<std::size_t>(
            std::max_element(chances.begin(), chances.end()) - chances.begin())];
    }
    const auto cell = [](const std::string& text) {
        return std::string(11 - text.size(), ' ') + text;
    };
    std::string table = cell("true/said");
    for (const char* name : species_names) table += cell(name);
    int right = 0;
    for (std::size_t k = 0; k < counts.size(); ++k) {
        table += '\n' + cell(species_names[k]);
        for (const int count : counts[k]) table += cell(std::to_string(count));
        right += counts[k][k];
    }
    // Whole percents, rounded down: a test set this small supports no more.
    return {std::floor(100.0 * right / static_cast<double>(test.size())) / 100, table};
}

constexpr auto clean = sb::step<"clean">(drop_incomplete, sb::in<"penguins">.as_artifact("Dataset"),
                                         sb::out<"samples">)
                           .doc("Drops the rows that lack a measurement");

constexpr auto split =
    sb::step<"split">(deal, sb::in<"samples">, sb::param<"seed">(1).doc("of the shuffle"),
                      sb::field<"training">, sb::field<"validation">, sb::field<"test">)
        .doc("Holds a fifth out for validation and a fifth for the test");

constexpr auto train =
    sb::step<"train">(fit, sb::in<"training">,
                      sb::param<"rate">(0.5).check(sb::between(0, 100)).doc("the learning rate"),
                      sb::param<"epochs">(200).check(sb::at_least(1)).doc("passes over the data"),
                      sb::out<"model">.as_artifact("Model"))
        .doc("Fits a softmax regression by gradient descent");

constexpr auto choose =
    sb::step<"choose">(lowest_loss, sb::in<"models">.as_artifact_list("Model"),
                       sb::in<"validation">, sb::out<"model">.as_artifact("Model"))
        .doc("Picks the model with the lowest validation loss");

constexpr auto evaluate =
    sb::step<"evaluate">(score, sb::in<"model">.as_artifact("Model"), sb::in<"test">,
                         sb::out<"accuracy">, sb::out<"confusion">)
        .doc("Scores a model on the held-out rows");

constexpr auto simple =
    sb::pipeline<"simple">(clean, split, train, evaluate).pure().doc("Trains and scores one model");

constexpr auto tune =
    sb::pipeline<"tune">([](sb::graph& g) {
        const auto cleaned =
            g.add("clean", clean, sb::arg<"penguins"> = g.input<std::vector<Penguin>>("penguins"));
        const auto parts = g.add("split", split, sb::arg<"samples"> = cleaned[sb::out<"samples">],
                                 sb::arg<"seed"> = g.param<unsigned>("seed", 1));
        const auto epochs = g.param<int>("epochs", 200).doc("passes over the data");

        std::vector<sb::handle> models;
        for (const double rate : {0.01, 0.1, 1.0}) {
            const auto trained = g.add({"train", models.size()}, train,
                                       sb::arg<"training"> = parts[sb::out<"training">],
                                       sb::arg<"rate"> = rate, sb::arg<"epochs"> = epochs);
            models.push_back(trained[sb::out<"model">]);
        }
        const auto best = g.add("choose", choose, sb::arg<"models"> = models,
                                sb::arg<"validation"> = parts[sb::out<"validation">]);
        const auto scored = g.add("evaluate", evaluate, sb::arg<"model"> = best[sb::out<"model">],
                                  sb::arg<"test"> = parts[sb::out<"test">]);

        g.output("model", best[sb::out<"model">]);
        g.output("accuracy", scored[sb::out<"accuracy">]);
        g.output("confusion", scored[sb::out<"confusion">]);
    })
        .pure()
        .doc("Trains with three learning rates side by side, and scores the best");

int main(int argc, char** argv) {
    return sb::run_cli(argc, argv, clean, split, train, choose, evaluate, simple, tune);
}
