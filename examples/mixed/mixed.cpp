// One pipeline in two languages: C++ simulates damped springs, scikit-learn learns to tell their
// damping from their motion, and matplotlib draws how well it did.
#include <stepbind/stepbind.hpp>

#include <random>

namespace sb = stepbind;

struct Springs {
    sb::tensor<double> motion; // One row of positions for each spring.
    std::vector<double> damping;
};

Springs release_springs(unsigned count, double noise) {
    constexpr std::size_t samples = 40;
    constexpr int steps_per_sample = 100;
    constexpr double tick = 0.003;
    std::mt19937 random(1);
    std::uniform_real_distribution damping(0.05, 1.0);
    std::normal_distribution error;

    Springs springs{sb::tensor<double>({count, samples}), {}};
    for (std::size_t i = 0; i < count; ++i) {
        const double friction = springs.damping.emplace_back(damping(random));
        double position = 1;
        double speed = 0;
        for (std::size_t sample = 0; sample < samples; ++sample) {
            for (int step = 0; step < steps_per_sample; ++step) {
                speed -= (position + friction * speed) * tick;
                position += speed * tick;
            }
            springs.motion(i, sample) = position + noise * error(random);
        }
    }
    return springs;
}

struct Guess {
    double truth = 0;
    double guess = 0;
};

constexpr auto simulate =
    sb::step<"simulate">(release_springs, sb::param<"count">(300U).check(sb::at_least(10)),
                         sb::param<"noise">(0.02).doc("of each measurement"), sb::field<"motion">,
                         sb::field<"damping">)
        .doc("Releases springs, and measures how they swing");

using Learn = std::tuple<std::vector<Guess>, double>(const sb::tensor<double>&,
                                                     const std::vector<double>&, int);

constexpr auto learn =
    sb::step<"learn">(sb::python<Learn>("learn.py", "learn"), sb::in<"motion">, sb::in<"damping">,
                      sb::param<"neighbours">(5), sb::out<"guesses">, sb::out<"score">)
        .doc("Guesses each spring's damping from the springs that swing most like it");

constexpr auto plot =
    sb::step<"plot">(sb::python<sb::file(const std::vector<Guess>&, int)>("plot.py", "plot"),
                     sb::in<"guesses">, sb::param<"dpi">(100), sb::out<"figure">)
        .doc("Draws the guesses against the truth");

constexpr auto springs = sb::pipeline<"springs">(simulate, learn, plot).pure();

int main(int argc, char** argv) { return sb::run_cli(argc, argv, simulate, learn, plot, springs); }
