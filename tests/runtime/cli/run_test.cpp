#include "../../programs/parameter_steps.hpp"
#include "../../support/command_line.hpp"

#include <nlohmann/json.hpp>

namespace {

using namespace parameter_steps;
using nlohmann::json;
using support::joined;
using support::words;

constexpr auto folder_copy =
    sb::step<"folder">([](sb::directory x) { return x; }, sb::in<"x">, sb::out<"y">);
constexpr auto scaled = sb::step<"scaled">([](int x, int scale) { return x * scale; }, sb::in<"x">,
                                           sb::param<"scale">(1), sb::out<"y">);

struct program : support::command_line {
    program()
        : command_line([](int argc, const char* const* argv) {
              return sb::run_cli(argc, argv, params, awkward, labelled, folder_copy, scaled);
          }) {}

    std::string run(const words& more) const {
        return call(joined({"run", "--store", "s", "--no-sync"}, more));
    }
    std::string refused(const words& more) const {
        return refusal(joined({"run", "--store", "s"}, more));
    }
    json stored(const std::string& name) const { return json::parse(read("s/" + name + ".json")); }
    json given(const words& flags) const {
        run(joined({"params"}, flags));
        return stored("given");
    }
};

} // namespace

TEST_CASE_FIXTURE(program, "a string arrives exactly") {
    for (const std::string text : {"3.10", "run#2", "a,b", "5\" nail", "", "--x", "null", " é "}) {
        CHECK(given({"--text", text})["text"] == text);
        CHECK(given({"--text=" + text})["text"] == text);
    }
}

TEST_CASE_FIXTURE(program, "the declared type decides how a flag is read") {
    const std::vector<std::tuple<words, std::string, std::string>> cases{
        {{"--fit", "False"}, "fit", "false"},
        {{"--fit", "false"}, "fit", "false"},
        {{"--fit=0"}, "fit", "false"},
        {{"--fit"}, "fit", "true"},
        {{"--fit", "--epochs", "1"}, "fit", "true"},
        {{}, "epochs", "3"},
        {{"--epochs", "4"}, "epochs", "4"},
        {{"--epochs", "4.0"}, "epochs", "4"},
        {{"--epochs", "1.234567e+06"}, "epochs", "1234567"},
        {{"--lists", R"({"k":[4.0]})"}, "lists", R"({"k":[4]})"},
        {{"--learning-rate", "-1e-3"}, "rate", "-0.001"},
        {{"--mode", "exact"}, "mode", "\"exact\""},
        {{"--limit", "None"}, "limit", "null"},
        {{"--tunings", R"([{"n":2},{"layers":[1]}])"},
         "tunings",
         R"([{"layers":[8,4],"n":2},{"layers":[1],"n":1}])"},
    };
    for (const auto& [flags, key, value] : cases) CHECK(given(flags).at(key).dump() == value);
}

TEST_CASE_FIXTURE(program, "a bad parameter is exit 2, and nothing runs") {
    const std::vector<std::pair<words, std::string>> cases{
        {{"--fit", "maybe"}, "parameter `fit`: expected true or false, found \"maybe\""},
        {{"--epochs", "4.5"}, "parameter `epochs`: expected an integer"},
        {{"--epochs", "true"}, "`epochs`: expected an integer from -2147483648 to 2147483647"},
        {{"--epochs", "-1"}, "must be at least 0, found -1"},
        {{"--small", "300"}, "parameter `small`: expected an integer from 0 to 255, found 300"},
        {{"--count", "-2"}, "parameter `count`: expected an integer from 0 to 4294967295"},
        {{"--names", "['a']"}, "write it as [\"a\"]"},
        {{"--tunings", R"(["{\"n\":1}"])"}, "encoded twice"},
        {{"--tunings", R"([{"m":1}])"}, "at [0]: unknown key \"m\"; the keys are n, layers"},
        {{"--mode", "slow"}, "expected one of fast, exact"},
        {{"--epoch", "3"}, "did you mean --epochs?"},
        {{"--epochs"}, "needs a value"},
        {{"--epochs", "1", "--epochs", "2"}, "given twice"},
        {{"--text", "{{$.inputs.parameters['tag']}}"}, "left unfilled"},
        {{"--text", R"({"IfPresent": {}})"}, "left unfilled"},
        {{"--out", "givn=x"}, "did you mean given?"},
        {{"--out", "given"}, "--out takes PORT=PATH"},
        {{"--out", "given=x.npy"}, "cannot be saved as"},
        {{"--quiet=yes"}, "--quiet takes no value"},
        {{"--jobs", "2"}, "--jobs is for pipelines"},
        {{"--verbose"}, "--verbose is for pipelines"},
    };
    for (const auto& one : cases) {
        const std::string message = refused(joined({"params"}, one.first));
        CHECK_MESSAGE(message.starts_with("2: params: "), message);
        CHECK_HAS(message, one.second);
    }
    CHECK(!has("s"));
}

TEST_CASE_FIXTURE(program, "parameters are checked before anything is loaded") {
    CHECK_HAS(refused({"scaled", "--scale", "x"}), "2: scaled: parameter `scale`");
    CHECK_HAS(refused({"scaled"}), "3: scaled: input `x`");
}

TEST_CASE_FIXTURE(program, "flags win over a parameter file") {
    write("p.json", R"({"epochs": 7, "learning-rate": 1, "text": "3.10"})");
    const json values = given({"--params", "p.json", "--epochs", "8"});
    CHECK((values["epochs"] == 8 && values["rate"] == 1.0 && values["text"] == "3.10"));
}

TEST_CASE_FIXTURE(program, "a port may have the name of an option") {
    run({"awkward", "--store", "mine"});
    CHECK(stored("text") == "mine\n");
}

TEST_CASE_FIXTURE(program, "labels are checked by the rules of their type") {
    run({"labelled", "--pod", R"({"v":"1.10","env":"Dev"})"});
    CHECK(stored("pod").dump() == R"({"env":"Dev","v":"1.10"})");
    CHECK_HAS(refused({"labelled", "--google", R"({"v":"1.2"})"}),
              "2: labelled: parameter `google`: label \"v\": the value has \".\"; Google Cloud");
}

TEST_CASE_FIXTURE(program, "--out writes exactly its path, and makes the parents") {
    run({"params", "--out", "given=new/sub/data"});
    CHECK(json::parse(read("new/sub/data"))["epochs"] == 3);
    CHECK(std::distance(std::filesystem::directory_iterator("new/sub"), {}) == 1);
#ifdef __linux__ // Elsewhere, the note about the file is in the store.
    CHECK(!has("s"));
#endif
}

TEST_CASE_FIXTURE(program, "--out does not replace a user's folder unasked") {
    write("source/source", "");
    write("precious/precious", "");
    const words flags{"folder", "--x", "source", "--out", "y=precious"};
    CHECK_HAS(refused(flags), "4: folder: output `y`: \"precious\" is a folder with files in it");
    CHECK((has("precious/precious") && !has("precious/source")));
    run(joined(flags, {"--overwrite"}));
    CHECK((!has("precious/precious") && has("precious/source")));
}

TEST_CASE_FIXTURE(program, "two spellings of one path cannot take two outputs") {
    for (const std::string other : {"./o", "o/inside"})
        CHECK_HAS(refused({"awkward", "--out=on=o", "--out=sum=" + other}),
                  "2: awkward: output `sum` and output `on` would overwrite each other");
}

TEST_CASE_FIXTURE(program, "an unrelated file with an output's stem is not deleted") {
    write("s/given.py", "mine");
    CHECK_HAS(refused({"params"}), "0: given.py has the name of an output, and was moved to");
    const std::filesystem::directory_iterator displaced("s/.stepbind/displaced");
    CHECK(read(displaced->path() / "given.py") == "mine");
}

TEST_CASE_FIXTURE(program, "task put copies a user's file") {
    write("mine.json", "1");
    call({"task", "put", "--store", "s", "x", "mine.json"});
    write("mine.json", "2");
    CHECK(stored("x") == 1);
}

TEST_CASE_FIXTURE(program, "help and describe come from the declaration") {
    const std::string help = call({"run", "params", "--help"});
    CHECK_HAS(help, "--epochs int                  passes (at least 0, default 3)\n");
    CHECK_HAS(help, "--mode Mode                   one of fast, exact, default \"fast\"\n");
    CHECK((support::has_text(help, "--no-sync") && !support::has_text(help, "--jobs")));
    CHECK_HAS(call({"--help"}), "Returns its parameters");
    const json described = json::parse(call({"describe", "params"}));
    CHECK(described["version"] == 1);
    CHECK(described["steps"][0]["parameters"][2] ==
          json::parse(
              R"({"name": "epochs", "type": "int", "doc": "passes", "required": false, "default": 3,
                          "allowed": "at least 0", "position": 2,
                          "schema": {"kind": "number", "name": "int", "dtype": "int32"}})"));
}

TEST_CASE_FIXTURE(program, "the usage lists every command and exporter that people use") {
    const std::string help = call({"--help"});
    for (const char* line :
         {"prog run NAME --help\n", "prog describe [NAME]\n", "prog export dot|mermaid NAME\n",
          "prog export kfp|kfp-v1 NAME --image", "prog show "})
        CHECK_HAS(help, line);
    CHECK(!support::has_text(help, "prog task"));
    CHECK(call({"export", "-h"}) == help);
}

TEST_CASE_FIXTURE(program, "a wrong command gets the nearest right one") {
    CHECK(refusal({"shew"}) == "2: unknown command \"shew\"; did you mean show?\n");
    CHECK(refusal({"params"}) == "2: unknown command \"params\"; did you mean run params?\n");
    CHECK(refusal({"task", "locat"}) ==
          "2: task: unknown command \"locat\"; did you mean locate?\n");
    CHECK_HAS(refusal({"task"}),
              "2: task: unknown command \"\"; there are plan, run, gaps, publish");
    CHECK_HAS(refusal({"export", "svg", "params"}), "2: export: unknown format \"svg\"; there are");
    CHECK_HAS(refusal({"export", "kfp", "params"}), "2: export kfp needs --image");
    CHECK_HAS(refusal({"task", "plan", "params"}), "2: prog has no pipelines");
    CHECK_HAS(refusal({}), "2: name a command");
}

TEST_CASE("a pipeline refuses to read what its last run made and no task makes any more") {
    static constexpr auto make = sb::step<"make">([] { return 2; }, sb::out<"x">);
    static constexpr auto renamed = sb::step<"make">([] { return 3; }, sb::out<"z">);
    const support::command_line rebuilt([](int argc, const char* const* argv) {
        return sb::run_cli(argc, argv, sb::pipeline<"p">(renamed, scaled));
    });
    sb::run(sb::pipeline<"p">(make, scaled), sb::directory_store("s"));
    const words dry_run{"run", "p", "--store", "s", "--quiet", "--dry-run"};
    CHECK_HAS(rebuilt.attempt(dry_run).err, "p: input `x`: no task makes it");
    CHECK_THROWS_WITH(sb::run(sb::pipeline<"p">(renamed, scaled), sb::directory_store("s")),
                      doctest::Contains("an earlier version of p"));
}
