// Small pipelines whose values, names and needs an engine could get wrong.
#include "orders.hpp"

#include <stepbind/stepbind.hpp>

#include <nlohmann/json.hpp>

namespace sb = stepbind;
namespace fs = std::filesystem;

struct Remark {
    int id = 0;
    std::string text;
};

namespace {

using namespace std::chrono_literals;
using sb::arg, sb::in, sb::out, sb::param;
using files = std::vector<sb::file>;
using remarks = std::vector<Remark>;
using words = std::vector<std::string>;

constexpr auto say =
    sb::step<"say">([](const std::string& text) { return text; }, param<"text">, out<"said">);

constexpr auto relayed = sb::pipeline<"relayed">([](sb::graph& g) {
    const auto said = g.add("first", say, arg<"text"> = "$$x$$")[out<"said">];
    g.output("first", said);
    g.output("second", g.add("second", say, arg<"text"> = said)[out<"said">]);
});

constexpr auto pad = sb::step<"pad">(
    [](std::size_t size, const std::string& letter) { return std::string(size, letter.at(0)); },
    param<"size">, param<"letter">("x"), out<"text">);

constexpr auto padded = sb::pipeline<"padded">([](sb::graph& g) {
    g.output("long",
             g.add("unread", pad, arg<"size"> = g.param<std::size_t>("unread"))[out<"text">]);
    const auto text = g.add("read", pad, arg<"size"> = g.param<std::size_t>("size"),
                            arg<"letter"> = g.param<std::string>("letter", "x"))[out<"text">];
    g.output("said", g.add("say", say, arg<"text"> = text)[out<"said">]);
});

constexpr auto spell = sb::step<"spell">(
    [](std::optional<int> count, const std::optional<std::string>& note) {
        return (count ? std::to_string(*count) : "none") + " " + note.value_or("none");
    },
    param<"count">(5), param<"note">("usual"), out<"told">);

constexpr auto maybe = sb::pipeline<"maybe">([](sb::graph& g) {
    g.output("told", g.add("spell", spell, arg<"count"> = g.param<std::optional<int>>("count", 9),
                           arg<"note"> = std::optional<std::string>())[out<"told">]);
});

constexpr auto maybe_each = sb::pipeline<"maybe_each">([](sb::graph& g) {
    g.output("told", g.map("spell", spell, arg<"count"> = g.param<std::optional<int>>("count"),
                           arg<"note"> = {"a", "b"})
                         .batch(2)[out<"told">]);
});

void write_tool(const fs::path& path) {
    std::ofstream(path) << "#!/bin/sh\n";
    fs::permissions(path, fs::perms::owner_exec, fs::perm_options::add);
}

/// Each entry's path, with `*` if it is executable or `/` if it is a folder.
words entries_of(const sb::directory& folder) {
    words all;
    for (const fs::directory_entry& one : fs::recursive_directory_iterator(folder.path()))
        all.push_back(one.path().lexically_relative(folder.path()).string() +
                      (one.is_directory()                        ? "/"
                       : ::access(one.path().c_str(), X_OK) == 0 ? "*"
                                                                 : ""));
    std::sort(all.begin(), all.end());
    return all;
}

constexpr auto entries = sb::step<"entries">(entries_of, in<"folder">, out<"entries">).pure();

constexpr auto tools = sb::pipeline<"tools">([](sb::graph& g) {
    constexpr auto make = sb::step<"make">(
        [](sb::context& ctx) {
            const fs::path kit = ctx.scratch() / "kit";
            fs::create_directories(kit / "empty");
            std::ofstream(kit / "notes") << "x";
            write_tool(kit / "tool");
            write_tool(ctx.scratch() / "$$ {{=1+1}}.sh");
            return std::pair(sb::directory(kit), files{sb::file(ctx.scratch() / "$$ {{=1+1}}.sh")});
        },
        out<"kit">, out<"scripts">);
    constexpr auto pass =
        sb::step<"pass">([](sb::file one) { return one; }, in<"script">, out<"same">);
    constexpr auto look = sb::step<"look">(
        [](const sb::directory& kit, const files& scripts) {
            words all = entries_of(kit);
            const fs::path& script = scripts.at(0).path();
            all.push_back(script.filename().string() +
                          (::access(script.c_str(), X_OK) == 0 ? "*" : ""));
            return all;
        },
        in<"kit">, in<"scripts">, out<"seen">);
    const auto made = g.add("make", make);
    const auto passed = g.map("pass", pass, arg<"script"> = made[out<"scripts">]);
    g.output("seen", g.add("look", look, arg<"kit"> = made[out<"kit">],
                           arg<"scripts"> = passed[out<"same">])[out<"seen">]);
});

std::string folder_of(const sb::file& file) { return file.path().parent_path().filename(); }

constexpr auto label = sb::step<"label">(folder_of, in<"file">, out<"label">);

constexpr auto labelled = sb::pipeline<"labelled">([](sb::graph& g) {
    constexpr auto label_all = sb::step<"label_all">(
        [](const files& all) {
            words labels;
            for (const sb::file& one : all) labels.push_back(folder_of(one));
            return labels;
        },
        in<"files">, out<"labels">);
    const auto all = g.input<files>("files");
    g.output("each", g.map("each", label, arg<"file"> = all).batch(2)[out<"label">]);
    g.output("all", g.add("all", label_all, arg<"files"> = all)[out<"labels">]);
});

constexpr auto folders_named = sb::pipeline<"folders_named">([](sb::graph& g) {
    constexpr auto name = sb::step<"name">(
        [](const sb::directory& folder) { return folder.path().filename().string(); }, in<"folder">,
        out<"name">);
    const auto all = g.input<std::vector<sb::directory>>("folders");
    g.output("names", g.map("name", name, arg<"folder"> = all)[out<"name">]);
});

constexpr auto are_large = sb::step<"are_large">(
    [](float narrow, double wide, float given) {
        return narrow == 1e11F && wide == 1.2345678901234568e18 && given == 1e12F;
    },
    in<"narrow">, in<"wide">, param<"given">(1e12F), out<"are">);

constexpr auto large =
    sb::pipeline<"large">(sb::step<"make">([] { return std::pair(1e11F, 1.2345678901234568e18); },
                                           out<"narrow">, out<"wide">),
                          are_large);

constexpr auto crossed = sb::pipeline<"crossed">([](sb::graph& g) {
    constexpr auto repeat = sb::step<"repeat">(
        [](const sb::file& file, std::size_t times) { return times * fs::file_size(file.path()); },
        in<"file">, param<"times">, out<"size">);
    g.output("sizes", g.cross("repeat", repeat, arg<"file"> = g.input<files>("files"),
                              arg<"times"> = {1, 2, 3})[out<"size">]);
});

constexpr auto texts_of = sb::step<"texts_of">(
    [](const remarks& rows) {
        words all;
        for (const Remark& row : rows) all.push_back(row.text);
        return all;
    },
    in<"rows">.read<"separator=;">(), out<"texts">);

constexpr auto remark = sb::step<"remark">([] { return remarks{{1, "=1+1"}, {2, "NA"}, {3, "é"}}; },
                                           out<"rows">.via(sb::csv()));

constexpr auto remarked = sb::pipeline<"remarked">(remark, texts_of);
constexpr auto stored_remarks = sb::pipeline<"stored_remarks">(texts_of);

constexpr auto add = sb::step<"add">(
    [](int x, int y) {
        obey("add" + std::to_string(x));
        return x + y;
    },
    in<"x">, in<"y">, out<"sum">);

constexpr auto stored = sb::pipeline<"stored">(add);

/// All its elements share a number that a task made.
constexpr auto shifted = sb::pipeline<"shifted">([](sb::graph& g) {
    const auto by = g.add("by", add, arg<"x"> = 100, arg<"y"> = 0)[out<"sum">];
    g.output("sums", g.map("a_map_whose_name_is_as_long_as_any_name_that_stepbind_will_take", add,
                           arg<"x"> = g.param<std::vector<int>>("xs"), arg<"y"> = by)[out<"sum">]);
});

constexpr auto retried = sb::pipeline<"retried">([](sb::graph& g) {
    g.output("sums", g.map("add", add, arg<"x"> = {1, 2, 3}, arg<"y"> = 10)
                         .batch(3)
                         .timeout(2s)
                         .retries(1)[out<"sum">]);
});

constexpr auto timed = sb::pipeline<"timed">([](sb::graph& g) {
    g.map("add", add, arg<"x"> = {1, 2, 3}, arg<"y"> = 10).batch(3).timeout(2s);
});

constexpr auto gated = sb::pipeline<"gated">([](sb::graph& g) {
    constexpr auto is_odd =
        sb::step<"is_odd">([](int x) { return x % 2 == 1; }, param<"x">, out<"odd">);
    const auto odd = g.add("gate", is_odd, arg<"x"> = g.param<int>("x"))[out<"odd">];
    g.add("by_task", add, arg<"x"> = 1, arg<"y"> = 0).when(odd);
    g.add("by_flag", add, arg<"x"> = 2, arg<"y"> = 0).when(g.param<bool>("wanted"));
    g.output("odd", odd);
});

constexpr auto fresh = sb::pipeline<"fresh">([](sb::graph& g) {
    const auto pure = g.add("pure", add.pure(), arg<"x"> = 1, arg<"y"> = 1)[out<"sum">];
    g.output("sum", g.add("impure", add, arg<"x"> = pure, arg<"y"> = 1)[out<"sum">]);
});

constexpr auto versioned =
    sb::pipeline<"versioned">(sb::step<"one">([] { return 1; }, out<"one">).pure().version("1"));

/// A second build, in which only defaults differ, is this one with TEST_LATER set.
int release() { return std::getenv("TEST_LATER") != nullptr ? 2 : 1; }

constexpr auto defaulted = sb::pipeline<"defaulted">([](sb::graph& g) {
    constexpr auto pass = sb::step<"pass">([](int by) { return by; },
                                           param<"by">([] { return release(); }), out<"by">);
    g.output("by", g.add("pass", pass.pure().version("1"))[out<"by">]);
});

constexpr auto greet = sb::step<"greet">(
                           [] {
                               const char* const name = std::getenv("TEST_NAME");
                               return std::string(name != nullptr ? name : "unset");
                           },
                           out<"name">)
                           .pure()
                           .env("TEST_NAME");
constexpr auto greeted = sb::pipeline<"greeted">(greet);

std::string word_in(const fs::path& path) {
    std::string word;
    std::ifstream(path) >> word;
    return word;
}

constexpr auto named = sb::step<"named">(word_in, param<"where">, out<"word">).pure();
constexpr auto looked_up = sb::pipeline<"looked_up">(named);

constexpr auto noted = sb::pipeline<"noted">(sb::step<"note">(
    [](sb::context& ctx, const fs::path& where) {
        const fs::path notes = ctx.scratch() / "notes";
        fs::create_directory(notes);
        std::ofstream(notes / "is_folder.txt") << fs::is_directory(where);
        return sb::directory(notes);
    },
    param<"where">, out<"notes">));

constexpr auto consulted = sb::pipeline<"consulted">([](sb::graph& g) {
    constexpr auto declared =
        sb::step<"declared">(
            [] { return word_in(fs::read_symlink("/proc/self/exe").parent_path() / "word.txt"); },
            out<"word">)
            .pure()
            .depends_on("word.txt");
    g.output("declared", g.add("declared", declared)[out<"word">]);
    g.output("named", g.add("named", named, arg<"where"> = g.param<fs::path>("file"))[out<"word">]);
});

constexpr auto free_form =
    sb::step<"free_form">([](const nlohmann::json& options,
                             const std::string& title) { return options.dump() + title; },
                          param<"options">([] { return nlohmann::json::object(); }),
                          param<"title">(""), out<"told">)
        .pure();

} // namespace

int main(int argc, char** argv) {
    return sb::run_cli(argc, argv, say, relayed, pad, padded, timed, folders_named, are_large,
                       large, spell, maybe, maybe_each, entries, tools, label, labelled, crossed,
                       remark, remarked, stored_remarks, stored, shifted, retried, gated, fresh,
                       versioned, defaulted, greeted, consulted, looked_up, noted, free_form);
}
