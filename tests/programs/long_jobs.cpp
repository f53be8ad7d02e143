// Steps that save checkpoints, maps that allow failures, and pipelines to sweep.
#include "orders.hpp"

#include <stepbind/vineyard.hpp>

#include <numeric>

namespace sb = stepbind;
using namespace std::chrono_literals;
using sb::arg, sb::in, sb::out, sb::param;

struct Row {
    int epoch = 0;
    std::string note;
};

/// Each kind of value that is stored in a way of its own.
struct State {
    int epoch = 0;
    sb::tensor<double> weights;
    sb::file journal;
    sb::rows<Row> rows;
    sb::partitioned<sb::tensor<double>> parts;
};

struct Tuning {
    int depth = 1;
    double decay = 0.5;
    std::string token;
};

enum class Solver { adam, sgd };

namespace {

/// Every output depends on every epoch, and on their order.
auto train(sb::context& ctx, int seed, int epochs) {
    std::optional<State> restored = ctx.restore<State>();
    State state = restored
                      ? std::move(*restored)
                      : State{0, ctx.allocate<double>({2}), sb::file(ctx.scratch() / "log.txt"),
                              ctx.rows<Row>(), ctx.parts<sb::tensor<double>>()};
    while (state.epoch < epochs) {
        obey("epoch" + std::to_string(state.epoch));
        double& weight = state.weights.data()[state.epoch % 2];
        weight = 3 * weight + seed + state.epoch;
        std::ofstream(state.journal.path(), std::ios::app) << weight << '\n' << std::flush;
        state.rows.push_back({state.epoch, "=" + std::to_string(weight)});
        sb::tensor<double> part({1});
        part.data()[0] = weight;
        state.parts.add(std::move(part));
        ++state.epoch;
        ctx.checkpoint(state);
    }
    return std::tuple(std::move(state.weights), state.journal, state.rows, state.parts);
}

/// Saves only when it is asked to stop, which it waits for while the order `pause` stands.
int count(sb::context& ctx, int limit) {
    const char* const orders = std::getenv("TEST_ORDERS");
    const auto is_paused = [&] {
        return orders != nullptr && std::filesystem::exists(std::string(orders) + "/pause");
    };
    const std::optional<int> restored = ctx.restore<int>();
    ctx.stop_requested();
    obey(restored ? "went_on" : "began");
    if (restored) return *restored + limit - limit / 2;
    while (is_paused() && !ctx.stop_requested()) std::this_thread::sleep_for(10ms);
    if (ctx.stop_requested()) {
        std::this_thread::sleep_for(200ms); // Long enough for a second signal to come.
        ctx.checkpoint(limit / 2);
    }
    return limit;
}

int mix_types(sb::context& ctx) {
    ctx.checkpoint(ctx.restore<std::size_t>() ? 1 : 2);
    return 0;
}

int length_of(const std::string& text, const std::vector<int>& weights) {
    obey(text);
    return static_cast<int>(text.size() * weights.size());
}

int sum_present(const std::vector<std::optional<int>>& all) {
    obey("sum");
    return std::accumulate(all.begin(), all.end(), 0, [](int sum, std::optional<int> one) {
        return sum + one.value_or(1000);
    });
}

sb::tensor<double> filled(int x) {
    obey("fill" + std::to_string(x));
    sb::tensor<double> made({1});
    made.data()[0] = x;
    return made;
}

sb::metrics fit(int features, double rate, const Tuning& tuning, Solver solver) {
    obey("fit" + std::to_string(tuning.depth));
    return {{"loss",
             features * rate + tuning.depth * tuning.decay + (solver == Solver::sgd ? 100 : 0)}};
}

void note_gaps(const sb::run_status& status) {
    const char* const orders = std::getenv("TEST_ORDERS");
    if (orders == nullptr) return;
    std::ofstream file(std::string(orders) + "/status.txt");
    for (const std::string& name : status.failed_elements) file << name << ' ';
    file << status.succeeded;
}

// clang-format off
constexpr auto impure_train = sb::step<"impure_train">(train, in<"seed">, param<"epochs">(4),
    out<"weights">, out<"journal">, out<"rows">, out<"parts">);
constexpr auto pure_train = sb::step<"train">(train, in<"seed">, param<"epochs">(4),
    out<"weights">, out<"journal">, out<"rows">, out<"parts">).pure();
constexpr auto counter = sb::step<"count">(count, param<"limit">(10), out<"total">).pure();
constexpr auto impure_counter = sb::step<"impure_count">(count, param<"limit">(10), out<"total">);
constexpr auto mixed = sb::step<"mixed">(mix_types, out<"y">);
constexpr auto python_train = sb::step<"python_train">(sb::python<int(int)>("train.py", "train"),
    param<"epochs">(4), out<"total">).pure();

template <const auto& Step>
constexpr auto wire_training = [](sb::graph& g) {
    const auto made = g.add("train", Step, arg<"seed"> = g.input<int>("seed"),
                            arg<"epochs"> = g.param<int>("epochs", 4)).retries(1);
    g.output("weights", made[out<"weights">]);
    g.output("journal", made[out<"journal">]);
    g.output("rows", made[out<"rows">]);
    g.output("parts", made[out<"parts">]);
};
constexpr auto training = sb::pipeline<"training">(wire_training<pure_train>);
constexpr auto impure_training = sb::pipeline<"impure_training">(wire_training<impure_train>);
constexpr auto counting = sb::pipeline<"counting">(counter);
constexpr auto python_training = sb::pipeline<"python_training">(python_train);
constexpr auto hurried = sb::pipeline<"hurried">([](sb::graph& g) {
    g.output("total", g.add("count", impure_counter).timeout(2s).retries(1)[out<"total">]);
});
constexpr auto trainings = sb::pipeline<"trainings">([](sb::graph& g) {
    g.output("weights", g.map("train", pure_train, arg<"seed"> = g.input<int>("seed"), arg<"epochs"> = {3, 4})
                            .allow_failures(2)[out<"weights">]);
});
constexpr auto twins = sb::pipeline<"twins">([](sb::graph& g) {
    g.output("weights", g.map("train", impure_train, arg<"seed"> = {1, 1})[out<"weights">]);
});

constexpr auto measure = sb::step<"measure">(length_of, in<"text">, in<"weights">, out<"length">).pure();
constexpr auto sum = sb::step<"sum">(sum_present, in<"all">, out<"total">).pure();
constexpr auto negate = sb::step<"negate">([](std::optional<int> x) { return -x.value_or(0); },
    in<"x">, out<"y">).pure();
constexpr auto twice = sb::step<"twice">([](int x) { obey("twice" + std::to_string(x)); return 2 * x; },
    in<"x">, out<"y">).pure();
constexpr auto fill = sb::step<"fill">(filled, in<"x">, out<"tensor">).pure();
constexpr auto last = sb::step<"last">(note_gaps);

template <std::size_t Batch>
constexpr auto wire_gaps = [](sb::graph& g) {
    const auto lengths = g.map("measure", measure, arg<"text"> = g.input<std::vector<std::string>>("texts"),
                               arg<"weights"> = g.input<std::vector<int>>("weights"))
                             .allow_failures(2).timeout(3s).batch(Batch)[out<"length">];
    g.output("lengths", lengths);
    g.output("total", g.add("sum", sum, arg<"all"> = lengths)[out<"total">]);
    g.output("negated", g.map("negate", negate, arg<"x"> = lengths)[out<"y">]);
    g.finally("last", last);
};
constexpr auto gappy = sb::pipeline<"gappy">(wire_gaps<1>);
constexpr auto gappy_batches = sb::pipeline<"gappy_batches">(wire_gaps<8>);

constexpr auto chain = sb::pipeline<"chain">([](sb::graph& g) {
    const auto doubled = g.add("twice", twice, arg<"x"> = g.input<int>("x"))[out<"y">];
    g.output("tensor", g.add("fill", fill, arg<"x"> = doubled)[out<"tensor">]);
});
constexpr auto chains = sb::pipeline<"chains">([](sb::graph& g) {
    g.output("tensors", g.map("each", chain, arg<"x"> = {1, 2, 3, 4}).allow_failures(2)[out<"tensor">]);
});

constexpr auto first_of = sb::step<"first">([](const sb::tensor<double>& part) { return part.data()[0]; },
    in<"part">, out<"first">).pure();
constexpr auto firsts = sb::pipeline<"firsts">([](sb::graph& g) {
    g.output("firsts", g.map("first", first_of, arg<"part"> = g.input<std::vector<sb::tensor<double>>>("arrays"))
                           .allow_failures(2)[out<"first">]);
});

constexpr auto copy = sb::step<"copy">([](const sb::file& note) { obey(note.path().stem()); return note; },
    in<"note">, out<"copy">).pure();
constexpr auto copies = sb::pipeline<"copies">([](sb::graph& g) {
    g.output("copies", g.map("copy", copy, arg<"note"> = g.input<std::vector<sb::file>>("notes"))
                           .allow_failures(1)[out<"copy">]);
});
constexpr auto count_files = sb::step<"count_files">([](const std::vector<sb::file>& all) { return all.size(); },
    in<"copies">, out<"count">);
constexpr auto count_present = sb::step<"count_present">([](const std::vector<std::optional<sb::file>>& all) {
    return std::ranges::count_if(all, [](const auto& one) { return one.has_value(); });
}, in<"copies">, out<"count">);

constexpr auto extract = sb::step<"extract">([](int x) { obey("extract"); return x + 1; },
    in<"x">, out<"features">).pure();
constexpr auto fitter = sb::step<"fit">(fit, in<"features">, param<"rate">(1.0), param<"tuning">([] { return Tuning(); }),
    param<"solver">(Solver::adam), out<"figures">);
constexpr auto tuned = sb::pipeline<"tuned">(extract, fitter);
constexpr auto all_pure = sb::pipeline<"all_pure">(extract, fitter).pure();

constexpr auto write_down = sb::step<"write">([](int n) { std::ofstream("n.txt") << n; }, param<"n">);
constexpr auto read_back = sb::step<"read">([] {
    std::this_thread::sleep_for(100ms);
    int n = 0;
    std::ifstream("n.txt") >> n;
    return n;
}, out<"seen">);
constexpr auto ordered = sb::pipeline<"ordered">([](sb::graph& g) {
    const auto written = g.add("write", write_down, arg<"n"> = g.param<int>("n", 0));
    g.output("seen", g.add("read", read_back).after(written)[out<"seen">]);
});

constexpr auto trial = sb::step<"trial">([](double cost, Solver solver, const std::string& token, const Tuning&) {
    obey("trial" + std::to_string(static_cast<int>(cost)));
    return cost + static_cast<int>(solver) + static_cast<double>(token.size());
}, param<"cost">, param<"solver">, param<"token">, param<"tuning">, out<"score">).pure();
constexpr auto grid = sb::pipeline<"grid">([](sb::graph& g) {
    g.output("scores", g.cross("cv", trial, arg<"cost"> = g.param<std::vector<double>>("costs"),
                               arg<"solver"> = {Solver::adam, Solver::sgd},
                               arg<"token"> = [] { return std::vector<std::string>{"hunter2"}; },
                               arg<"tuning"> = [] { return std::vector<Tuning>(1); })[out<"score">]);
});

constexpr auto sized = sb::pipeline<"sized">([](sb::graph& g) {
    const auto doubled = g.map("twice", twice, arg<"x"> = {1, 2, 3, 4})
                             .batch(2).cpus(1.5).memory(300'000'000).timeout(100s).allow_failures(1)[out<"y">];
    g.output("doubled", doubled);
    g.output("total", g.add("sum", sum, arg<"all"> = doubled).memory(200 << 20)[out<"total">]);
});
// clang-format on

} // namespace

int main(int argc, char** argv) {
    return sb::run_cli(argc, argv, sb::vineyard_store(), impure_train, pure_train, counter, mixed,
                       python_train, training, impure_training, counting, python_training, hurried,
                       trainings, twins, gappy, gappy_batches, chains, firsts, copies, count_files,
                       count_present, tuned, all_pure, ordered, grid, sized);
}
