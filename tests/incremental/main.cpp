#include "functions.hpp"

#include <stepbind/stepbind.hpp>

#include <clocale>

namespace sb = stepbind;

struct Pair {
    int low = 1;
    int high = 2;
};

struct Scaled {
    int factor;
    int operator()(int x) const { return x * factor; }
};

constexpr auto x_in = sb::param<"x">(4).check(sb::between(0, 7));
constexpr auto y_out = sb::out<"y">;

constexpr auto step_of(int (*function)(int)) { return sb::step<"call">(function, x_in, y_out); }

constexpr auto warming = step_of(warm).doc("Warms up");
constexpr auto lambda = sb::step<"lambda">([](int x) { return x + 601; }, x_in, y_out);
constexpr auto scaled = sb::step<"scaled">(Scaled{602}, x_in, y_out);
constexpr auto pair = sb::step<"pair">([] { return Pair(); }, y_out);
constexpr auto pinned = pair.version("1");

// `main` may leave a step here for another to call.
const decltype(warming)* delegate = nullptr;
int delegating(int x) { return delegate != nullptr ? (*delegate)(x) : x; }

constexpr std::pair<const char*, int (*)(int)> functions[] = {
    {"plain", plain},
    {"first_user", first_user},
    {"second_user", second_user},
    {"text", text},
    {"real", real},
    {"table", table},
    {"biased", biased},
    {"neighbour", neighbour},
    {"jump", jump},
    {"virtual_call", virtual_call},
    {"inherited", inherited},
    {"caught", caught},
    {"pointer", pointer},
    {"thread_data", thread_data},
    {"thread_start", thread_start},
    {"registered", registered},
    {"global", global},
    {"localised", localised},
    {"warmed", warmed},
    {"archived", archived},
    {"delegating", delegating},
};

constexpr auto all = sb::pipeline<"all">([](sb::graph& g) {
                         const auto add = [&](const char* name, const auto& step) {
                             g.output(name, g.add(name, step)[y_out]);
                         };
                         for (const auto& [name, function] : functions)
                             add(name, step_of(function));
                         add("lambda", lambda);
                         add("scaled", scaled);
                         add("pair", pair);
                         add("pinned", pinned);
                     }).pure();

int main(int argc, char** argv) { return sb::run_cli(argc, argv, warming, lambda, all); }
