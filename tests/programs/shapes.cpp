// Pipelines over files, in batches, with grids, conditions and last tasks.
#include "orders.hpp"

#include <stepbind/stepbind.hpp>
#include <stepbind/vineyard.hpp>

#include <cmath>
#include <numeric>

namespace sb = stepbind;

/// A debugger must find this in the backtrace.
[[gnu::noinline]] int measure_file(const sb::file& file) {
    obey(file.path().filename());
    if (std::filesystem::file_size(file.path()) == 13) std::raise(SIGSEGV);
    return static_cast<int>(std::filesystem::file_size(file.path()));
}

struct Note {
    std::string text;
};

struct Visit {
    int day = 0;
    std::optional<int> guests;
};

template <>
struct sb::codec<Note> {
    static constexpr std::string_view format = "note";
    void save(const Note& note, sb::sink& to) const { to.write(note.text); }
    Note load(sb::source& from) const { return {std::string(from.bytes())}; }
};

namespace {

using namespace std::chrono_literals;
using sb::arg, sb::in, sb::out, sb::param;
using files = std::vector<sb::file>;

template <class Paths>
std::vector<std::string> paths_of(const Paths& all) {
    std::vector<std::string> paths;
    paths.reserve(all.size());
    for (const auto& one : all) paths.push_back(one.path());
    return paths;
}

constexpr auto list = sb::step<"list">(paths_of<files>, in<"files">, out<"paths">);
constexpr auto list_folders =
    sb::step<"list_folders">(paths_of<std::vector<sb::directory>>, in<"folders">, out<"paths">);
constexpr auto keep = sb::step<"keep">([](files all) { return all; }, in<"files">, out<"kept">);
constexpr auto read_notes = sb::step<"read">(
    [](const std::vector<Note>& notes) {
        std::string all;
        for (const Note& note : notes) all += note.text;
        return all;
    },
    in<"notes">, out<"text">);
constexpr auto measure = sb::step<"measure">(measure_file, in<"file">, out<"size">);
constexpr auto sum = sb::step<"sum">(
    [](const std::vector<int>& all) {
        obey("sum");
        return std::accumulate(all.begin(), all.end(), 0);
    },
    in<"all">, out<"sum">);

constexpr auto sizes = sb::pipeline<"sizes">([](sb::graph& g) {
    const auto each =
        g.map("measure", measure, arg<"file"> = g.input<files>("files")).batch(3).timeout(3s);
    g.output("sizes", each[out<"size">]);
    g.output("total", g.add("sum", sum, arg<"all"> = each[out<"size">])[out<"sum">]);
});

constexpr auto retried = sb::pipeline<"retried">([](sb::graph& g) {
    g.map("measure", measure, arg<"file"> = g.input<files>("files")).batch(9).retries(1);
});

constexpr auto singly = sb::pipeline<"singly">(
    [](sb::graph& g) { g.map("measure", measure, arg<"file"> = g.input<files>("files")); });

constexpr auto copy = sb::step<"copy">(
    [](sb::context& ctx, const sb::file& file) {
        const std::filesystem::path made =
            ctx.scratch() / ("Copy of " + file.path().filename().string());
        std::filesystem::copy_file(file.path(), made);
        return std::pair(sb::file(made), Note{file.path().filename()});
    },
    in<"file">, out<"copy">, out<"note">);

constexpr auto copies =
    sb::pipeline<"copies">([](sb::graph& g) {
        const auto kept = g.add("keep", keep, arg<"files"> = g.input<files>("files"));
        const auto made = g.map("copy", copy, arg<"file"> = kept[out<"kept">]).batch(8);
        g.map("measure", measure, arg<"file"> = made[out<"copy">]);
        g.output("copies", made[out<"copy">]);
        g.output("notes", made[out<"note">]);
        g.output("paths", g.add("list", list, arg<"files"> = made[out<"copy">])[out<"paths">]);
    }).pure();

constexpr auto digits = sb::step<"digits">(
    [](int tens, int ones) {
        obey(std::to_string(10 * tens + ones));
        return 10 * tens + ones;
    },
    in<"tens">, in<"ones">, out<"number">);
constexpr auto seven = sb::step<"seven">(
    [] {
        obey("seven");
        return 7;
    },
    out<"number">);

constexpr auto grid = sb::pipeline<"grid">([](sb::graph& g) {
    const auto all = g.cross("digits", digits, arg<"ones"> = g.param<std::vector<int>>("ones"),
                             arg<"tens"> = {1, 2, 3})
                         .batch(4);
    g.output("numbers", all[out<"number">]);
    g.output("sum", g.add("sum", sum, arg<"all"> = all[out<"number">])[out<"sum">]);
});

/// For (a, b): 10a + b, plus 7, plus a.
constexpr auto inner = sb::pipeline<"inner">([](sb::graph& g) {
    const auto constant = g.add("seven", seven);
    const auto a = g.input<int>("a");
    const auto both = g.add("digits", digits, arg<"tens"> = a, arg<"ones"> = g.param<int>("b"));
    g.output("sum",
             g.add("sum", sum,
                   arg<"all"> = {both[out<"number">], constant[out<"number">], a})[out<"sum">]);
});

constexpr auto nested = sb::pipeline<"nested">([](sb::graph& g) {
    const auto as = g.param<std::vector<int>>("as");
    g.output("mapped", g.map("each", inner, arg<"a"> = as, arg<"b"> = 5)[out<"sum">]);
    g.output("crossed",
             g.cross("every", inner, arg<"b"> = {0, 1}, arg<"a"> = as).batch(9)[out<"sum">]);
});

constexpr auto is_large = sb::step<"is_large">(
    [](int x) {
        obey("gate");
        return x > 10;
    },
    in<"x">, out<"good">);
constexpr auto deploy = sb::step<"deploy">(
    [](int x) {
        obey("deploy");
        return x;
    },
    in<"x">, out<"version">);
constexpr auto or_none =
    sb::step<"or_none">([](std::optional<int> x) { return x.value_or(-1); }, in<"x">, out<"y">);
constexpr auto notify = sb::step<"notify">(
    [](sb::context&, const sb::run_status& status, std::optional<int> version) {
        std::ofstream(std::string(std::getenv("TEST_ORDERS")) + "/notified")
            << status.pipeline << ' ' << status.succeeded << status.interrupted << ' '
            << version.value_or(-1) << ' '
            << (status.failed_tasks.empty() ? "" : status.failed_tasks[0] + ": ") << status.message;
        obey("notify");
    },
    in<"version">);

constexpr auto gated = sb::pipeline<"gated">([](sb::graph& g) {
    const auto x = g.param<int>("x");
    const auto good = g.add("gate", is_large, arg<"x"> = x)[out<"good">];
    const auto version = g.add("deploy", deploy, arg<"x"> = x).when(good)[out<"version">];
    g.output("version", version);
    g.output(
        "twice",
        g.add("twice", digits, arg<"tens"> = 0, arg<"ones"> = version).when(good)[out<"number">]);
    g.output("seen", g.add("report", or_none, arg<"x"> = version)[out<"y">]);
    g.finally("notify", notify, arg<"version"> = version);
});

constexpr auto only_gated = sb::pipeline<"only_gated">([](sb::graph& g) {
    const auto x = g.param<int>("x");
    const auto good = g.add("gate", is_large, arg<"x"> = x)[out<"good">];
    const auto version = g.add("deploy", deploy, arg<"x"> = x).when(good)[out<"version">];
    g.output("again", g.add("again", deploy, arg<"x"> = version).when(good)[out<"version">]);
});

constexpr auto guarded = sb::pipeline<"guarded">([](sb::graph& g) {
    const auto x = g.param<int>("x");
    const auto good = g.add("gate", is_large, arg<"x"> = x)[out<"good">];
    const auto version =
        g.add("deploy", deploy, arg<"x"> = x).when(good).retries(1)[out<"version">];
    const auto each = g.map("each", digits, arg<"tens"> = {1, 2}, arg<"ones"> = version).when(good);
    g.output("sum", g.add("sum", sum, arg<"all"> = each[out<"number">]).when(good)[out<"sum">]);
    g.output("seen", g.add("report", or_none, arg<"x"> = version)[out<"y">]);
    g.finally("notify", notify, arg<"version"> = x);
});

/// Its names, and its use of one folder, are what Kubeflow stumbles over.
constexpr auto load = sb::pipeline<"load">([](sb::graph& g) {
    constexpr auto make = sb::step<"make">(
        [](sb::context& ctx) {
            std::filesystem::create_directories(ctx.scratch() / "a/b");
            return sb::directory(ctx.scratch());
        },
        out<"folder">);
    constexpr auto compare = sb::step<"compare">(
        [](const sb::directory& one, const sb::directory& other) {
            return is_directory(one.path() / "a/b") && is_directory(other.path() / "a/b");
        },
        in<"one">, in<"other">, out<"both">);
    const auto folder = g.add("load", make)[out<"folder">];
    g.add("make", seven);
    g.output("both", g.add("make_driver", compare, arg<"one"> = folder,
                           arg<"other"> = folder)[out<"both">]);
});

constexpr auto odd_values = sb::pipeline<"odd_values">([](sb::graph& g) {
    constexpr auto make = sb::step<"make">(
        [](sb::context& ctx) {
            std::ofstream(ctx.scratch() / "a.tar.gz") << 'x';
            return std::pair(sb::file(ctx.scratch() / "a.tar.gz"),
                             sb::metrics{{"loss", std::nan("")}, {"stepbind_skipped", 1}});
        },
        out<"file">, out<"figures">);
    constexpr auto tell = sb::step<"tell">(
        [](const sb::file& file, const sb::metrics& figures, std::optional<int> n) {
            return file.path().filename().string() + std::to_string(figures.size()) +
                   (n ? "" : "!");
        },
        in<"file">, in<"figures">, param<"n">(5), out<"told">);
    const auto made = g.add("make", make);
    g.output("told", g.add("tell", tell, arg<"file"> = made[out<"file">],
                           arg<"figures"> = made[out<"figures">],
                           arg<"n"> = g.param<std::optional<int>>("n", 9))[out<"told">]);
});

constexpr auto work = sb::step<"work">(
    [](sb::context& ctx, const std::string& name) {
        ctx.progress(2, 5, "warming up");
        obey(name);
        const char* gpus = std::getenv("CUDA_VISIBLE_DEVICES");
        return std::string(gpus != nullptr ? gpus : "unset");
    },
    param<"name">, out<"gpus">);

constexpr auto placeholder = sb::pipeline<"placeholder">(
    [](sb::graph& g) { g.add("work", work, arg<"name"> = "{{$.pipeline_job_name}}"); });

constexpr auto on_gpus = sb::pipeline<"on_gpus">([](sb::graph& g) {
    g.output("gpus", g.map("work", work, arg<"name"> = g.param<std::vector<std::string>>("names"))
                         .gpus(1)[out<"gpus">]);
});

constexpr auto sized = sb::pipeline<"sized">([](sb::graph& g) {
    g.add("whole", work, arg<"name"> = "whole").cpus(1);
    g.add("half", work, arg<"name"> = "half").cpus(0.5);
    g.add("rest", work, arg<"name"> = "rest").cpus(0.5);
    g.add("huge", work, arg<"name"> = "huge").memory(std::uint64_t{1} << 50);
    g.add("plain", work, arg<"name"> = "plain");
});

constexpr auto name_folder =
    sb::step<"name_folder">([](const sb::directory& one) { return one.path().filename().string(); },
                            in<"folder">, out<"name">);

constexpr auto count_visits =
    sb::step<"count">([](const std::vector<Visit>& visits) { return visits.size(); }, in<"visits">,
                      out<"count">)
        .pure();

constexpr auto tables = sb::pipeline<"tables">([](sb::graph& g) {
    const auto all = g.input<std::vector<std::vector<Visit>>>("tables");
    g.output("counts", g.map("count", count_visits, arg<"visits"> = all)[out<"count">]);
});

constexpr auto add_sizes = sb::step<"add_sizes">(
    [](const sb::file& a, const sb::file& b) { return measure_file(a) + measure_file(b); }, in<"a">,
    in<"b">, out<"size">);

constexpr auto pairs = sb::pipeline<"pairs">([](sb::graph& g) {
    g.output("sizes", g.map("add", add_sizes, arg<"a"> = g.input<files>("left"),
                            arg<"b"> = g.input<files>("right"))[out<"size">]);
});

} // namespace

int main(int argc, char** argv) {
    return sb::run_cli(argc, argv, sb::vineyard_store(), list, list_folders, keep, read_notes,
                       sizes, retried, singly, copies, grid, nested, gated, only_gated, guarded,
                       load, on_gpus, sized, odd_values, placeholder, name_folder, tables, pairs);
}
