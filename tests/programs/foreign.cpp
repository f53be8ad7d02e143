// Steps that are Python functions and commands. The tests write the scripts.
#include <stepbind/stepbind.hpp>

namespace {

namespace sb = stepbind;
using sb::arg, sb::in, sb::out, sb::param;

struct Point {
    double x = 0;
    double y = 0;
};

struct Fit {
    double loss = 0;
    int epochs = 0;
};

constexpr auto twice = sb::step<"twice">([](double x) { return 2 * x; }, in<"x">, out<"y">);
constexpr auto total = sb::step<"total">(
    [](const std::vector<double>& xs) {
        double sum = 0;
        for (const double x : xs) sum += x;
        return sum;
    },
    in<"xs">, out<"sum">);

constexpr auto shift =
    sb::step<"shift">(sb::python<double(double, int)>("shift.py", "shift").depends_on("helper.py"),
                      in<"x">, param<"by">(1), out<"y">);
constexpr auto split = sb::step<"split">(
    sb::python<std::tuple<std::vector<Point>, std::string>()>("steps.py", "split"), out<"points">,
    out<"name">);
constexpr auto fit = sb::step<"fit">(sb::python<Fit()>("steps.py", "fit"), sb::field<"loss">);
constexpr auto act = sb::step<"act">(sb::python<void()>("steps.py", "act"));
constexpr auto draw = sb::step<"draw">(sb::python<sb::file()>("steps.py", "draw"), out<"figure">);
constexpr auto notify =
    sb::step<"notify">(sb::python<void(const sb::run_status&)>("steps.py", "notify"));

constexpr auto sorted = sb::step<"sort">(
    sb::command<sb::file(const sb::file&)>("sort", "-o", "{sorted}.txt", "{lines}"), in<"lines">,
    out<"sorted">);
constexpr auto words = sb::step<"words">(
    sb::command<std::string(std::string, std::optional<int>, std::vector<double>, Point)>(
        "printf", "<%s>", "{text}", "--limit={limit}", "-r{rates}", "{point}",
        "{{text}} {\"a\":{}}")
        .stdout_to("printed"),
    param<"text">, param<"limit">, param<"rates">([] { return std::vector<double>(); }),
    param<"point">(Point()), out<"printed">);
constexpr auto count = sb::step<"count">(
    sb::command<int(const std::vector<Point>&)>("wc", "-l").stdin_from("points").stdout_to("lines"),
    in<"points">.via(sb::csv()), out<"lines">);
constexpr auto join = sb::step<"join">(
    sb::command<std::vector<Point>(const std::vector<sb::file>&)>("cat", "{pieces}")
        .stdout_to("points"),
    in<"pieces">, out<"points">);
constexpr auto shell = sb::step<"shell">(
    sb::command<std::string(std::string)>("sh", "-c", "{script}").stdout_to("printed"),
    param<"script">, out<"printed">);
constexpr auto cut = sb::step<"cut">(
    sb::command<std::vector<sb::file>(const sb::file&)>("split", "-l1", "{lines}", "{pieces}/"),
    in<"lines">, out<"pieces">);
constexpr auto tool =
    sb::step<"tool">(sb::command<double(double)>("./tool", "{x}", "{y}"), in<"x">, out<"y">);

constexpr auto job = sb::step<"job">(
    sb::command<std::string()>("sh", "job.sh").stdout_to("printed").depends_on("job.sh"),
    out<"printed">);

constexpr auto chain = sb::pipeline<"chain">([](sb::graph& g) {
    const auto before = g.add("before", twice, arg<"x"> = g.param<double>("x", 1));
    const auto script = g.add("script", shift, arg<"x"> = before[out<"y">]);
    const auto command = g.add("command", tool, arg<"x"> = script[out<"y">]);
    g.output("y", g.add("after", twice, arg<"x"> = command[out<"y">])[out<"y">]);
});

constexpr auto mapped = sb::pipeline<"mapped">([](sb::graph& g) {
    const auto scripts =
        g.map("script", shift.pure(), arg<"x"> = g.param<std::vector<double>>("xs")).batch(2);
    const auto commands = g.map("command", tool, arg<"x"> = scripts[out<"y">]);
    g.output("ys", commands[out<"y">]);
    g.output("sum", g.add("total", total, arg<"xs"> = commands[out<"y">])[out<"sum">]);
});

constexpr auto watched = sb::pipeline<"watched">([](sb::graph& g) {
    g.add("act", act).timeout(std::chrono::seconds(3));
    g.finally("notify", notify);
});

constexpr auto awkward =
    sb::step<"lambda">(
        [](int a, int b, std::optional<int> c) { return std::pair(a - b, c.value_or(-1)); },
        param<"max-depth">(3).doc("of the tree"), param<"in">, param<"store">, out<"class">,
        out<"count">)
        .doc("Has names that Python has a use for");

} // namespace

int main(int argc, char** argv) {
    return sb::run_cli(argc, argv, sb::pipeline<"jobs">(job).pure(), shift, split, fit, act, draw,
                       sorted, words, count, join, shell, cut, tool, chain, mapped, watched,
                       awkward);
}
