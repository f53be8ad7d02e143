// Steps that hand their parameters back. The `steps` program and the unit tests share them.
#pragma once

#include <stepbind/step.hpp>

namespace parameter_steps {

namespace sb = stepbind;
using std::optional;

enum class Mode { fast, exact };

struct Tuning {
    int n = 1;
    std::vector<int> layers{8, 4};
};

struct Given {
    std::string text;
    bool fit;
    int epochs;
    std::uint8_t small;
    unsigned count;
    double rate;
    Mode mode;
    optional<std::int64_t> limit;
    std::map<std::string, std::vector<int>> lists;
    std::vector<std::string> names;
    std::vector<Tuning> tunings;
};

constexpr auto params =
    sb::step<"params">(
        [](std::string text, bool fit, int epochs, std::uint8_t small, unsigned count, double rate,
           Mode mode, optional<std::int64_t> limit, std::map<std::string, std::vector<int>> lists,
           std::vector<std::string> names, std::vector<Tuning> tunings) {
            return Given{std::move(text),
                         fit,
                         epochs,
                         small,
                         count,
                         rate,
                         mode,
                         limit,
                         std::move(lists),
                         std::move(names),
                         std::move(tunings)};
        },
        sb::param<"text">("a \"b\": $(C) é😀"), sb::param<"fit">(true),
        sb::param<"epochs">(3).doc("passes").check(sb::at_least(0)), sb::param<"small">(0),
        sb::param<"count">(0), sb::param<"learning_rate">(3e-7), sb::param<"mode">(Mode::fast),
        sb::param<"limit">,
        sb::param<"lists">([] { return std::map<std::string, std::vector<int>>(); }),
        sb::param<"names">(std::array{"x"}),
        sb::param<"tunings">([] { return std::vector<Tuning>(); }), sb::out<"given">)
        .doc("Returns its parameters");

constexpr auto awkward = sb::step<"awkward">(
    [](bool y, int n, const std::string& store, int upper, int dashed) {
        return std::tuple(!y, store + "\n", n + upper + dashed);
    },
    sb::param<"y">(false), sb::param<"n">(1), sb::param<"store">("no"), sb::param<"Upper">(0),
    sb::param<"with-dash">(0), sb::out<"on">, sb::out<"text">, sb::out<"sum">);

constexpr auto labelled = sb::step<"labelled">(
    [](sb::gcp_labels google, sb::kubernetes_labels pod) {
        return std::pair(std::move(google), std::move(pod));
    },
    sb::param<"google">([] { return sb::gcp_labels(); }),
    sb::param<"pod">([] { return sb::kubernetes_labels(); }), sb::out<"google">, sb::out<"pod">);

} // namespace parameter_steps
