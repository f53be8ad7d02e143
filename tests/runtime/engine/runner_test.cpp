// The runner and the supervisor, on a fake launcher.
#include "../../support/fake_launcher.hpp"

namespace runner_test {

using namespace support;
using sb::arg, sb::in, sb::out, sb::detail::describe_graph_of;

constexpr auto add_one = sb::step<"add_one">([](int x) { return x + 1; }, in<"x">, out<"y">);
constexpr auto add =
    sb::step<"add">([](int a, int b) { return a + b; }, in<"a">, in<"b">, out<"y">);
constexpr auto is_positive =
    sb::step<"is_positive">([](int x) { return x > 0; }, in<"x">, out<"y">);

sb::run_status& last_status() {
    static sb::run_status status;
    return status;
}
constexpr auto tidy =
    sb::step<"tidy">([](const sb::run_status& status) { last_status() = status; });

constexpr auto diamond = sb::pipeline<"diamond">([](sb::graph& g) {
    const auto top = g.add("top", add_one, arg<"x"> = 0)[out<"y">];
    const auto left = g.add("left", add_one, arg<"x"> = top).retries(2).timeout(5s)[out<"y">];
    const auto right = g.add("right", add_one, arg<"x"> = top)[out<"y">];
    g.output("y", g.add("join", add, arg<"a"> = left, arg<"b"> = right)[out<"y">]);
    g.finally("tidy", tidy);
});

constexpr auto batched = sb::pipeline<"batched">([](sb::graph& g) {
    g.output("ys", g.map("each", add_one, arg<"x"> = g.input<std::vector<int>>("xs"))
                       .batch(3)
                       .retries(1)
                       .timeout(5s)[out<"y">]);
});

constexpr auto sized = sb::pipeline<"sized">([](sb::graph& g) {
    g.add("wide", add_one, arg<"x"> = 1).cpus(3);
    g.add("also_wide", add_one, arg<"x"> = 2).cpus(3);
    g.add("large", add_one, arg<"x"> = 3).cpus(1).memory(80);
    g.add("also_large", add_one, arg<"x"> = 4).cpus(1).memory(80);
    g.add("huge", add_one, arg<"x"> = 5).cpus(9);
});

constexpr auto on_gpus = sb::pipeline<"on_gpus">([](sb::graph& g) {
    g.map("each", add_one, arg<"x"> = g.input<std::vector<int>>("xs")).gpus(1);
});

constexpr auto guarded = sb::pipeline<"guarded">([](sb::graph& g) {
    const auto x = g.input<int>("x");
    const auto check = g.add("check", is_positive, arg<"x"> = x)[out<"y">];
    const auto then = g.add("then", add_one, arg<"x"> = x).when(check);
    g.output("y", then[out<"y">]);
    g.add("later", add_one, arg<"x"> = 0).after(then);
});

TEST_CASE_FIXTURE(fake_engine, "a task starts as soon as those before it are done") {
    const fake_outcome seen =
        run(describe_graph_of(diamond), {.script = {{"left", {{.takes = 4s}}}}, .parallel = 2});
    CHECK(seen.events ==
          journal{"0 start top", "1 start left", "1 start right", "5 start join", "6 start tidy"});
    CHECK(sb::load<int>(store, "y") == 4);
    CHECK(last_status().succeeded);
}

TEST_CASE_FIXTURE(fake_engine, "no more run at once than --jobs allows") {
    CHECK(run(describe_graph_of(diamond)).events ==
          journal{"0 start top", "1 start left", "2 start right", "3 start join", "4 start tidy"});
}

TEST_CASE_FIXTURE(fake_engine,
                  "tasks share cores and memory, and one that is too large runs alone") {
    CHECK(run(describe_graph_of(sized), {.parallel = 4, .machine = {4, 100}}).events ==
          journal{"0 start wide", "0 start large", "1 start also_wide", "1 start also_large",
                  "2 start huge"});
}

TEST_CASE_FIXTURE(fake_engine, "each running job has a GPU of its own") {
    sb::save(store, "xs", std::vector{1, 2, 3});
    CHECK(run(describe_graph_of(on_gpus), {.script = {{"each[0]", {{.takes = 9s}}}},
                                           .parallel = 4,
                                           .machine = {.gpus = {"a", "b"}}})
              .events ==
          journal{"0 start each[0] on a", "0 start each[1] on b", "1 start each[2] on b"});
}

TEST_CASE_FIXTURE(fake_engine, "a job is retried as often as it may be, with one log") {
    const fake_attempt fails{.status = 1, .prints = "no\n"};
    CHECK(run(describe_graph_of(diamond), {.script = {{"left", {fails, fails}}}}).failures.empty());
    CHECK(read(".stepbind/logs/diamond/left.log") == "no\nno\n");

    const fake_outcome seen =
        run(describe_graph_of(diamond), {.script = {{"left", {fails, fails, {.status = -SIGSEGV}}}},
                                         .planning = {.force = true}});
    CHECK(seen.events == journal{"0 start top", "1 start left", "2 start left", "3 start left",
                                 "4 start right", "5 start tidy"});
    CHECK_HAS(seen.failures.at(0), "left was killed by signal 11");
    CHECK(seen.outcomes ==
          journal{"top: done", "left: failed", "right: done", "join: not run", "tidy: done"});
    CHECK(last_status().failed_tasks == journal{"left"});
}

TEST_CASE_FIXTURE(fake_engine, "a bad parameter or input is not retried") {
    for (const int code : {2, 3})
        CHECK(
            run(describe_graph_of(diamond), {.script = {{"left", {{.status = code}}}}}).failures ==
            journal{"left failed with exit status " + std::to_string(code)});
}

TEST_CASE_FIXTURE(fake_engine,
                  "a job that outlasts its timeout is asked to stop, and then killed") {
    const fake_attempt hangs{.takes = 99s};
    const fake_outcome seen =
        run(describe_graph_of(diamond),
            {.script = {{"left", {hangs, {.takes = 99s, .ignores_sigterm = true}, hangs}}}});
    CHECK(seen.events == journal{"0 start top", "1 start left", "6 SIGTERM left", "6 start left",
                                 "11 SIGTERM left", "21 SIGKILL left", "21 start left",
                                 "26 SIGTERM left", "26 start right", "27 start tidy"});
    CHECK(seen.failures == journal{"left timed out after 5.00 s"});
}

TEST_CASE_FIXTURE(fake_engine, "each element of a batch has its own timeout and retries") {
    sb::save(store, "xs", std::vector{1, 2, 3});
    const fake_outcome seen = run(
        describe_graph_of(batched),
        {.script = {{"each[0]", {{.takes = 4s}}}, {"each[1]", {{.takes = 99s}, {.takes = 4s}}}}});
    CHECK(seen.events == journal{"0 start each[0]", "4 start each[1]", "9 SIGTERM each[1]",
                                 "9 start each[1]", "13 start each[2]"});
    CHECK(sb::load<std::vector<int>>(store, "ys") == std::vector{2, 3, 4});
}

TEST_CASE_FIXTURE(fake_engine, "a crash costs a batch only the element in progress") {
    sb::save(store, "xs", std::vector{1, 2, 3, 4});
    const fake_attempt crashes{.status = -SIGSEGV};
    CHECK(run(describe_graph_of(batched), {.script = {{"each[1]", {crashes, crashes}}}})
              .failures.size() == 1);
    const fake_outcome again = run(describe_graph_of(batched));
    CHECK(again.events == journal{"0 start each[1]"});
    CHECK(again.reasons == journal{"each: its last run left no result"});
    CHECK(sb::load<std::vector<int>>(store, "ys") == std::vector{2, 3, 4, 5});
}

TEST_CASE_FIXTURE(fake_engine, "a worker that cannot start fails only its first job") {
    sb::save(store, "xs", std::vector{1, 2});
    const fake_outcome seen =
        run(describe_graph_of(batched), {.script = {{"each[0]", {{.cannot_start = true}}}}});
    CHECK(seen.failures == journal{"each[0] could not start: no room"});
    CHECK(seen.events == journal{"0 start each[1]"});
}

TEST_CASE_FIXTURE(fake_engine, "a job that is killed after it has stored its result is done") {
    const fake_outcome seen = run(describe_graph_of(diamond),
                                  {.script = {{"left", {{.status = -SIGKILL, .stores = true}}}}});
    CHECK((seen.failures.empty() && seen.events.size() == 5));
}

TEST_CASE_FIXTURE(fake_engine,
                  "a job that fails by itself after it has stored its result has none") {
    CHECK(run(describe_graph_of(diamond),
              {.script = {{"right", {{.status = -SIGABRT, .stores = true}}}}})
              .failures.size() == 1);
    CHECK(run(describe_graph_of(diamond)).reasons.at(0) == "right: its last run left no result");
}

TEST_CASE_FIXTURE(fake_engine, "a false condition skips its task, and takes its output away") {
    sb::save(store, "x", 1);
    CHECK(run(describe_graph_of(guarded)).outcomes ==
          journal{"check: done", "then: done", "later: done"});
    CHECK(sb::load<int>(store, "y") == 2);
    sb::save(store, "x", 0);
    CHECK(run(describe_graph_of(guarded)).outcomes ==
          journal{"check: done", "then: skipped", "later: done"});
    CHECK(!sb::load<std::optional<int>>(store, "y"));
    sb::save(store, "x", 1);
    CHECK(run(describe_graph_of(guarded)).reasons.at(1) == "then: the last run skipped it");
}

TEST_CASE_FIXTURE(fake_engine,
                  "an interruption stops the jobs, retries none, and runs the last tasks") {
    const fake_outcome seen =
        run(describe_graph_of(diamond),
            {.script = {{"left", {{.takes = 4s}}},
                        {"right", {{.takes = 99s, .ignores_sigterm = true, .interrupts = true}}}},
             .parallel = 2});
    CHECK(seen.events == journal{"0 start top", "1 start left", "1 start right", "1 SIGTERM left",
                                 "1 SIGTERM right", "11 SIGKILL right", "11 start tidy"});
    CHECK(seen.outcomes ==
          journal{"top: done", "left: stopped", "right: stopped", "join: not run", "tidy: done"});
    CHECK((last_status().interrupted && seen.failures.empty()));
    CHECK(run(describe_graph_of(diamond)).outcomes.at(0) == "top: cached");
}

} // namespace runner_test
