// The planner and the jobs, driven as an engine drives them, so that no process is started.
#include "../../programs/small_pipelines.hpp"
#include "../../support/command_line.hpp"

#include <nlohmann/json.hpp>

namespace {

/// A type that a codec stores as a tensor, as an Eigen matrix is.
struct Pair {
    int first = 0;
    int second = 0;
};

} // namespace

template <>
struct sb::codec<Pair> {
    using stored_as = sb::tensor<int>;
    static constexpr std::string_view format = "npy";
    void save(const Pair& pair, sb::sink& out) const {
        out.put(stored_as({2}, {pair.first, pair.second}));
    }
};

namespace {

using namespace small;
using nlohmann::json;
using support::joined;
using support::words;
using Block = sb::tensor<int>;

constexpr auto ends =
    sb::step<"ends">([](const Block& x) { return Pair{x.values().front(), x.values().back()}; },
                     sb::in<"x">, out<"y">);
constexpr auto each_part = sb::pipeline<"each_part">([](sb::graph& g) {
    g.output("y", g.map("ends", ends, arg<"x"> = g.input<sb::partitioned<Block>>("x"))[out<"y">]);
});

struct engine : support::command_line {
    sb::directory_store store{"stepbind-store"};

    engine()
        : command_line([](int argc, const char* const* argv) {
              return sb::run_cli(argc, argv, by_name, mapped, each_part, times);
          }) {}

    json plan(const std::string& task, const words& flags) const {
        words line = joined({"task", "plan", "--no-sync", "--task", task}, flags);
        if (flags.back() != "--force") line.emplace_back("--resume");
        return json::parse(call(line));
    }

    /// Runs what is due and publishes. Returns "NAME: REASON" for each job that ran.
    words run(const words& flags) const {
        words ran;
        const json pipeline = json::parse(call({"describe", flags.at(0)}))["pipelines"][0];
        for (const json& task : pipeline["tasks"])
            for (const json& entry : plan(task["name"], flags)) {
                if (entry["reason"].is_null()) continue;
                call({"task", "run"}, entry["job"].get<std::string>());
                ran.push_back(entry["name"].get<std::string>() + ": " +
                              entry["reason"].get<std::string>());
            }
        call(joined({"task", "publish", "--no-sync"}, flags));
        return ran;
    }
};

} // namespace

TEST_CASE_FIXTURE(engine,
                  "a second run has nothing to do, and a parameter reruns only what it reaches") {
    CHECK(run({"by_name"}) == words{"count: it has not run before", "sum: it has not run before",
                                    "times: it has not run before"});
    CHECK(sb::load<int>(store, "y") == 12);
    CHECK(run({"by_name"}).empty());
    CHECK(run({"by_name", "--by", "3"}) == words{"times: parameter `by` changed"});
    CHECK(sb::load<int>(store, "y") == 18);
    CHECK(run({"by_name", "--by", "3", "--force"}).size() == 3);
}

TEST_CASE_FIXTURE(engine, "a map reruns only its new elements") {
    CHECK(run({"mapped"}).size() == 5);
    CHECK(run({"mapped", "--n", "4"}) == words{"count: parameter `n` changed",
                                               "each[3]: one element is new",
                                               "sum: input `all` changed"});
    CHECK(sb::load<std::vector<int>>(store, "list") == std::vector{10, 20, 30, 40});
    CHECK(sb::load<int>(store, "total") == 100);
}

TEST_CASE_FIXTURE(engine, "a changed output or a damaged list makes its task run again") {
    run({"by_name"});
    for (const auto& entry :
         std::filesystem::recursive_directory_iterator("stepbind-store/.stepbind/results-v2"))
        if (entry.path().filename() == "x.json") write(entry.path(), "7");
    CHECK(run({"by_name"}) == words{"sum: output `x` was changed"});
    for (const char* damaged : {"", "\n{",
                                "\n"
                                R"({"packs": [{"is": "result", "where": "../up"}]})"}) {
        write("stepbind-store/.stepbind/values/by_name/sum/_keys", damaged);
        CHECK(run({"by_name"}) == words{"sum: it has not run before"});
    }
}

TEST_CASE_FIXTURE(engine, "nothing is planned or published ahead of what it needs") {
    CHECK_HAS(refusal({"task", "plan", "--task", "sum", "by_name"}),
              "3: the task `count` has not run");
    run({"by_name"});
    CHECK_HAS(refusal({"task", "publish", "by_name", "--by", "5"}),
              "3: by_name: the stored result of task `times` is not this run's");
    CHECK_HAS(refusal({"task", "plan", "--task", "count", "by_name", "--by", "-1"}),
              "2: by_name: task `times`: parameter `by`: must be at least 0");
    CHECK_HAS(refusal({"task", "plan", "times"}), "2: times is a step");
}

TEST_CASE_FIXTURE(engine, "a failed job names its element, and leaves no result") {
    const words flags{"mapped", "--by", "13"};
    call({"task", "run"}, plan("count", flags)[0]["job"].get<std::string>());
    CHECK(refusal({"task", "run"}, plan("each", flags)[0]["job"].get<std::string>()) ==
          "1: each[0]: unlucky\n");
    CHECK(plan("each", flags)[0]["reason"] == "its last run left no result");
}

TEST_CASE_FIXTURE(engine, "a job whose result is stored does not run again") {
    const auto job = plan("count", {"mapped"})[0]["job"].get<std::string>();
    const auto results = [] {
        words all;
        for (const auto& entry : std::filesystem::recursive_directory_iterator("stepbind-store"))
            if (entry.path().filename() == "_results")
                all.push_back(std::to_string(entry.file_size()));
        return all;
    };
    call({"task", "run"}, job);
    const words once = results();
    call({"task", "run"}, job);
    CHECK((once.size() == 1 && results() == once));
}

TEST_CASE_FIXTURE(engine, "a job of an earlier plan still counts when its task is planned again") {
    const auto job = plan("count", {"mapped"})[0]["job"].get<std::string>();
    plan("count", {"mapped"});
    call({"task", "run"}, job);
    CHECK(plan("count", {"mapped"})[0]["reason"].is_null());
}

TEST_CASE_FIXTURE(engine, "a job runs in the store that it was planned for") {
    run({"mapped"});
    const words elsewhere{"--store", "other", "mapped", "--n", "5"};
    call({"task", "run"}, plan("count", elsewhere)[0]["job"].get<std::string>());
    CHECK(plan("count", elsewhere)[0]["reason"].is_null());
    CHECK(run({"mapped"}).empty());
}

TEST_CASE_FIXTURE(engine, "a job needs --store if its store's path is not UTF-8") {
    const words flags{"--store", "caf\xE9", "mapped"};
    const auto job = plan("count", flags)[0]["job"].get<std::string>();
    CHECK_HAS(refusal({"task", "run"}, job),
              "count: the job cannot name its store, whose path is not UTF-8; pass --store");
    call({"task", "run", "--store", "caf\xE9"}, job);
    CHECK(plan("count", flags)[0]["reason"].is_null());
}

TEST_CASE_FIXTURE(engine, "a batch of jobs for two stores is refused at the second") {
    const std::string jobs =
        plan("count", {"mapped"})[0]["job"].get<std::string>() + "\n" +
        plan("count", {"--store", "other", "mapped", "--n", "5"})[0]["job"].get<std::string>();
    CHECK_HAS(refusal({"task", "run", "--marks", "T"}, jobs),
              "count: the job was planned for the store other, and the first of its batch for "
              "stepbind-store; run each store's jobs in a batch of their own");
    CHECK(plan("count", {"mapped"})[0]["reason"].is_null());
}

TEST_CASE_FIXTURE(engine, "a job that this program did not plan is refused") {
    const auto line = plan("count", {"mapped"})[0]["job"].get<std::string>();
    const auto with = [&](const char* key, const json& value) {
        json changed = json::parse(line.substr(0, line.find('\t')));
        changed[key] = value;
        return refusal({"task", "run"}, changed.dump() + line.substr(line.find('\t')));
    };
    CHECK_HAS(with("version", 1), "2: the job is malformed, or was planned by another version");
    CHECK_HAS(with("ports", 1), "2: the job is malformed");
    CHECK_HAS(with("task", 1), "3: count: the job was planned by other code");
    CHECK_HAS(with("task", 99), "2: the job was planned by another program");
    CHECK_HAS(with("task", SIZE_MAX), "2: the job was planned by another program");
    CHECK_HAS(with("pipeline", "other"), "2: no step or pipeline is called \"other\"");
    CHECK(store.keys(true).empty());
}

TEST_CASE_FIXTURE(engine,
                  "the results of a map that a codec stores as tensors are published as parts") {
    sb::partitioned<Block> parts;
    parts.add(Block({3}, {1, 2, 3}));
    parts.add(Block({1}, {4}));
    sb::save(store, "x", parts);
    run({"each_part"});
    CHECK(sb::load<Block>(store, "y") == Block({4}, {1, 3, 4, 4}));
}
