// Which jobs the planner finds due, and what it keeps, on a fake launcher.
#include "../../support/fake_launcher.hpp"

namespace planner_test {

using namespace support;
using sb::arg, sb::in, sb::out, sb::detail::describe_graph_of;
using Numbers = std::vector<int>;

// Off Linux, tasks share a step's results only if it has a version.
constexpr auto twice =
    sb::step<"twice">([](int x) { return 2 * x; }, in<"x">, out<"y">).version("1");

constexpr auto doubled = sb::pipeline<"doubled">([](sb::graph& g) {
    g.output("ys", g.map("each", twice, arg<"x"> = g.input<Numbers>("xs")).batch(4)[out<"y">]);
});
constexpr auto pure_doubled = doubled.pure();

constexpr auto alone = sb::pipeline<"alone">(
    [](sb::graph& g) { g.output("y", g.add("other", twice.pure(), arg<"x"> = 2)[out<"y">]); });

constexpr auto text_of =
    sb::step<"text_of">([](int size) { return std::string(static_cast<std::size_t>(size), 'x'); },
                        in<"size">, out<"text">);
constexpr auto texts = sb::pipeline<"texts">([](sb::graph& g) {
    g.output("texts",
             g.map("each", text_of, arg<"size"> = g.input<Numbers>("xs")).batch(4)[out<"text">]);
});

struct Counted {
    int value = 0;
};
struct Changeable {
    mutable int value = 0;
};

int& loads() {
    static int count = 0;
    return count;
}

} // namespace planner_test

/// A rule is checked whenever a value is loaded.
template <>
struct sb::rule<planner_test::Counted> {
    static std::string describe() { return "anything"; }
    static std::string check(const planner_test::Counted&) {
        ++planner_test::loads();
        return {};
    }
};

namespace planner_test {

constexpr auto reads = sb::step<"reads">([](int x, const Counted& by) { return x * by.value; },
                                         in<"x">, in<"by">, out<"y">);

/// Each of these would show a change from one element to the next.
constexpr auto changes = sb::step<"changes">(
    [](int, Numbers taken, const Changeable& field, const std::shared_ptr<int>& pointer) {
        taken.push_back(0);
        return static_cast<int>(taken.size()) + ++field.value + ++*pointer;
    },
    in<"x">, in<"taken">, in<"field">, in<"pointer">, out<"y">);

constexpr auto reading = sb::pipeline<"reading">([](sb::graph& g) {
    g.output("ys", g.map("each", reads, arg<"x"> = g.input<Numbers>("xs"),
                         arg<"by"> = g.input<Counted>("by"))
                       .batch(4)[out<"y">]);
});

constexpr auto changing = sb::pipeline<"changing">([](sb::graph& g) {
    const auto xs = g.input<Numbers>("xs");
    g.output("ys", g.map("each", changes, arg<"x"> = xs, arg<"taken"> = xs,
                         arg<"field"> = g.input<Changeable>("by"),
                         arg<"pointer"> = g.input<std::shared_ptr<int>>("pointer"))
                       .batch(4)[out<"y">]);
});

struct planning : fake_engine {
    /// The jobs that started.
    journal ran(const detail::pipeline_description& pipeline, const Numbers& xs,
                fake_options options = {}) const {
        sb::save(store, "xs", xs);
        journal names = run(pipeline, std::move(options)).events;
        for (std::string& name : names) name.erase(0, name.rfind(' ') + 1);
        return names;
    }
};

TEST_CASE_FIXTURE(planning, "a result stays where it is when its element moves") {
    for (const auto& pipeline : {describe_graph_of(doubled), describe_graph_of(pure_doubled)}) {
        ran(pipeline, {1, 2, 3}, {.planning = {.force = true}});
        std::map<std::filesystem::path, std::string> packs;
        for (const auto& path : files_called("_results")) packs[path] = read(path);
        CHECK(ran(pipeline, {9, 3, 1, 2}) == journal{"each[0]"});
        CHECK(sb::load<Numbers>(store, "ys") == Numbers{18, 6, 2, 4});
        for (const auto& [path, bytes] : packs) CHECK(read(path) == bytes);
        ran(pipeline, {});
    }
}

TEST_CASE_FIXTURE(planning, "the reason tells new elements from changed ones") {
    const auto reason_for = [&](const Numbers& xs) {
        sb::save(store, "xs", xs);
        return run(describe_graph_of(doubled)).reasons.at(0);
    };
    CHECK(reason_for({1}) == "each: it has not run before");
    CHECK(reason_for({1, 2}) == "each: one element is new");
    CHECK(reason_for({0, 1, 2, 2}) == "each: 2 elements are new");
    CHECK(reason_for({0, 1, 2, 5}) == "each: input `x` changed");
}

TEST_CASE_FIXTURE(planning, "equal elements run once only if their step is pure") {
    CHECK(ran(describe_graph_of(doubled), {1, 1}) == journal{"each[0]", "each[1]"});
    CHECK(ran(describe_graph_of(pure_doubled), {5, 5, 6, 5}) == journal{"each[0]", "each[2]"});
    CHECK(sb::load<Numbers>(store, "ys") == Numbers{10, 10, 12, 10});
}

TEST_CASE_FIXTURE(planning, "only a pure step's results outlast the task's list") {
    for (const Numbers& xs : {Numbers{1}, Numbers{2}, Numbers{1}})
        CHECK(ran(describe_graph_of(doubled), xs).size() == 1);
    CHECK(files_called("_results").size() == 1);
    ran(describe_graph_of(pure_doubled), {3});
    ran(describe_graph_of(pure_doubled), {4});
    CHECK(ran(describe_graph_of(pure_doubled), {3}).empty());
}

TEST_CASE_FIXTURE(planning, "a plain task finds a result in another task's batch") {
    ran(describe_graph_of(pure_doubled), {1, 2, 3});
    CHECK(ran(describe_graph_of(alone), {}).empty());
    CHECK(sb::load<int>(store, "y") == 4);
}

TEST_CASE_FIXTURE(planning, "a task's latest results are safe from eviction") {
    const auto with_no_room = [&](const Numbers& xs) {
        return ran(describe_graph_of(pure_doubled), xs, {.planning = {.cache = {.size = 0}}})
            .size();
    };
    CHECK(with_no_room({1}) == 1);
    CHECK(with_no_room({1}) == 0);
    CHECK(with_no_room({2}) == 1);
    CHECK(with_no_room({1}) == 1);
}

TEST_CASE_FIXTURE(planning, "a torn end costs only the result that it cuts") {
    ran(describe_graph_of(doubled), {1, 2, 3});
    const std::filesystem::path pack = files_called("_results").at(0);
    std::filesystem::resize_file(pack, std::filesystem::file_size(pack) - 1);
    CHECK(ran(describe_graph_of(doubled), {1, 2, 3}) == journal{"each[2]"});
    CHECK(ran(describe_graph_of(doubled), {1, 2, 3}).empty());
    CHECK(sb::load<Numbers>(store, "ys") == Numbers{2, 4, 6});
}

TEST_CASE_FIXTURE(planning,
                  "only a large output of a batch is a file, which goes with its element") {
    ran(describe_graph_of(texts), {1, 100'000, 2});
    CHECK(files_called("text.json").size() == 1);
    CHECK(sb::load<std::string>(store, "texts/each/2/text") == "xx");
    CHECK(ran(describe_graph_of(texts), {1, 2}).empty());
    CHECK(files_called("text.json").empty());
}

TEST_CASE_FIXTURE(planning, "running one element alone leaves the results of the others") {
    const detail::pipeline_description pipeline = describe_graph_of(doubled);
    ran(pipeline, {1, 2, 3});
    CHECK(ran(pipeline, {7, 8, 9}, {.planning = {.selection = select_only(pipeline, "each[1]")}}) ==
          journal{"each[1]"});
    CHECK(ran(pipeline, {1, 2, 3}) == journal{"each[1]"});
}

TEST_CASE_FIXTURE(planning, "so it does if their step is never cached") {
    static constexpr auto never = twice.no_cache();
    const auto pipeline = describe_graph_of(sb::pipeline<"doubled">([](sb::graph& g) {
        g.output("ys", g.map("each", never, arg<"x"> = g.input<Numbers>("xs"))[out<"y">]);
    }));
    ran(pipeline, {1, 2, 3});
    CHECK(ran(pipeline, {1, 2, 3}, {.planning = {.selection = select_only(pipeline, "each[1]")}}) ==
          journal{"each[1]"});
    CHECK(sb::load<int>(store, "doubled/each/2/y") == 6);
}

TEST_CASE_FIXTURE(planning, "a task that becomes a map of one equal element gives a list") {
    const auto one = describe_graph_of(sb::pipeline<"p">(
        [](sb::graph& g) { g.output("y", g.add("t", twice.pure(), arg<"x"> = 2)[out<"y">]); }));
    const auto many = describe_graph_of(sb::pipeline<"p">([](sb::graph& g) {
        g.output("y", g.map("t", twice.pure(), arg<"x"> = [] { return Numbers{2}; })[out<"y">]);
    }));
    for (const auto* pipeline : {&one, &many, &one}) {
        ran(*pipeline, {});
        CHECK(detail::read_latest(detail::directory_backend(folder), "p/t").list.is_map ==
              (pipeline == &many));
    }
}

TEST_CASE_FIXTURE(planning, "a batch loads a shared input once if the function cannot change it") {
    sb::save(store, "by", Counted{10});
    loads() = 0;
    CHECK(ran(describe_graph_of(reading), {1, 2, 3, 4, 5}).size() == 5);
    CHECK(loads() == 2);
    CHECK(sb::load<Numbers>(store, "ys") == Numbers{10, 20, 30, 40, 50});
}

TEST_CASE_FIXTURE(planning, "no element sees what another did to a shared input") {
    sb::save(store, "by", Changeable{10});
    sb::save(store, "pointer", 100);
    ran(describe_graph_of(changing), {1, 2, 3});
    CHECK(sb::load<Numbers>(store, "ys") == Numbers(3, 4 + 11 + 101));
}

} // namespace planner_test
