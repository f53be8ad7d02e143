#include "../support/checks.hpp"

namespace {

using support::scratch_store;

int twice(int x) noexcept { return 2 * x; }

struct Counter {
    int start = 5;
    const int& operator()(int x) { return start += x; }
};

struct Report {
    std::string note;
    double loss = 0;
    void (*left_behind)() = nullptr;
};

struct Tracked {
    static inline int copies = 0;
    Tracked() = default;
    Tracked(const Tracked&) { ++copies; }
    Tracked(Tracked&&) = default;
    Tracked& operator=(const Tracked&) = delete;
    Tracked& operator=(Tracked&&) = default;
    ~Tracked() = default;
};

} // namespace

template <>
struct sb::codec<Tracked> {
    static constexpr std::string_view format = "bin";
    void save(const Tracked&, sb::sink& out) const { out.write("x"); }
    Tracked load(sb::source&) const { return {}; }
};

TEST_CASE_FIXTURE(scratch_store, "functions, lambdas and function objects all bind") {
    sb::save(store, "x", 4);
    sb::run(sb::step<"a">(twice, sb::in<"x">, sb::out<"a">), store);
    sb::run(sb::step<"b">([](int x) noexcept { return x + 1; }, sb::in<"x">, sb::out<"b">), store);
    sb::run(sb::step<"c">(Counter(), sb::in<"x">, sb::out<"c">), store);
    sb::run(sb::step<"d">([offset = 100](const int& x) { return x + offset; }, sb::in<"x">,
                          sb::out<"d">),
            store);
    CHECK(read("a.json") + read("b.json") + read("c.json") + read("d.json") == "8\n5\n9\n104\n");
}

TEST_CASE("a step stays an ordinary function") {
    static_assert(sb::step<"s">([](int x) { return x + 1; }, sb::in<"x">, sb::out<"y">)(1) == 2);
    constexpr auto zeros =
        sb::step<"s">([](sb::context& ctx) { return ctx.allocate<int>({2}); }, sb::out<"y">);
    sb::context alone;
    CHECK(zeros(alone) == sb::tensor<int>({2}, {0, 0}));
}

TEST_CASE_FIXTURE(
    scratch_store,
    "a tuple or a pair spreads over the outputs, wherever they stand among the ports") {
    sb::run(sb::step<"s">([](int a, int b) { return std::pair(a - b, std::string("text")); },
                          sb::out<"first">, sb::param<"a">(5), sb::out<"second">,
                          sb::param<"b">(3)),
            store);
    CHECK(sb::load<int>(store, "first") == 2);
    CHECK(sb::load<std::string>(store, "second") == "text");
}

TEST_CASE_FIXTURE(scratch_store, "fields are taken by name, and the rest need no codec") {
    sb::run(
        sb::step<"s">([] { return Report{"fine", 0.25}; }, sb::field<"loss">, sb::field<"note">),
        store);
    CHECK(read("loss.json") == "0.25\n");
    CHECK(store.keys(false) == std::vector<std::string>{"loss", "note"});
}

TEST_CASE_FIXTURE(scratch_store, "no value is copied on its way in or out") {
    for (const char* name : {"a", "b", "c"}) sb::save(store, name, Tracked());
    sb::run(sb::step<"s">([](Tracked a, const Tracked&,
                             Tracked&& c) { return std::tuple(std::move(a), std::move(c)); },
                          sb::in<"a">, sb::in<"b">, sb::in<"c">, sb::out<"d">, sb::out<"e">),
            store);
    CHECK(has("e.bin"));
    CHECK(Tracked::copies == 0);
}

TEST_CASE_FIXTURE(scratch_store, "move-only values work") {
    using Owned = std::vector<std::unique_ptr<int>>;
    write("v.json", "[1, null]");
    sb::run(sb::step<"s">(
                [](Owned v) {
                    v.push_back(std::make_unique<int>(3));
                    return v;
                },
                sb::in<"v">, sb::out<"v">),
            store);
    CHECK(read("v.json") == "[1,null,3]\n");
}

TEST_CASE_FIXTURE(scratch_store, "an optional may be absent, and views see their values") {
    constexpr auto step = sb::step<"s">(
        [](std::optional<int> a, std::optional<std::string_view> b,
           std::optional<std::span<const int>> c) {
            return a.value_or(-1) + static_cast<int>(b.value_or("").size()) + (c ? c->back() : 0);
        },
        sb::in<"a">, sb::param<"b">, sb::in<"c">, sb::out<"sum">);
    sb::run(step, store);
    CHECK(sb::load<int>(store, "sum") == -1);
    sb::save(store, "a", 10);
    sb::save(store, "c", std::vector{1, 200});
    sb::run(step, store, sb::arg<"b"> = "abc");
    CHECK(sb::load<int>(store, "sum") == 213);
}

TEST_CASE_FIXTURE(scratch_store,
                  "a default may be a lambda, and one out of range is a usage error") {
    sb::run(sb::step<"s">([](std::vector<std::string> v) { return v; },
                          sb::param<"v">([] { return std::vector<std::string>{"a"}; }),
                          sb::out<"v">),
            store);
    CHECK(read("v.json") == "[\"a\"]\n");
    CHECK_FAILS(
        "2: s: parameter `n`: its default does not fit: expected an integer from 0 to 255, found "
        "300",
        sb::run(sb::step<"s">([](std::uint8_t) {}, sb::param<"n">(300)), store, sb::arg<"n"> = 1));
}

TEST_CASE_FIXTURE(scratch_store, "the whole result and its fields can both be outputs") {
    struct Pair {
        int left = 1;
        int right = 2;
    };
    sb::run(sb::step<"s">([] { return Pair(); }, sb::field<"right">, sb::out<"both">), store);
    CHECK(read("right.json") + read("both.json") == "2\n{\"left\":1,\"right\":2}\n");
}

TEST_CASE("steps, ports, pipelines, codecs and rules have public types and concepts") {
    constexpr auto step = sb::step<"s">(twice, sb::in<"x">, sb::out<"y">);
    static_assert(sb::step_like<decltype(step)> && !sb::step_like<decltype(&twice)>);
    static_assert(sb::port_like<decltype(sb::param<"n">(1))> && !sb::port_like<decltype(step)>);
    static_assert(sb::pipeline_like<decltype(sb::pipeline<"p">(step))> &&
                  !sb::pipeline_like<decltype(step)>);
    static_assert(sb::codec_for<sb::json, int> && !sb::codec_for<sb::csv, int>);
    static_assert(sb::rule_for<sb::at_least<int>, double> &&
                  !sb::rule_for<sb::at_least<int>, std::string>);
    for (const std::string_view name :
         {sb::detail::qualified_name<decltype(step.with(sb::csv()))>,
          sb::detail::qualified_name<decltype(sb::pipeline<"p">(step))>,
          sb::detail::qualified_name<decltype(sb::arg<"x"> = 1)>})
        CHECK_MESSAGE(!support::has_text(name, "detail"), name);
}
