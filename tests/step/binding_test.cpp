#include "../support/checks.hpp"

#include <boost/hana/define_struct.hpp>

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

struct Point {
    BOOST_HANA_DEFINE_STRUCT(Point, (int, x), (double, y));
};

enum Unscoped { first, second = 5 };
enum class Status : std::int16_t { ok = 200, gone = 410 };

struct Tracked {
    static inline int copies = 0;
    Tracked() = default;
    Tracked(const Tracked&) { ++copies; }
    Tracked(Tracked&&) = default;
    Tracked& operator=(const Tracked&) = delete;
    Tracked& operator=(Tracked&&) = default;
    ~Tracked() = default;
};

struct Even {
    int value = 0;
};

} // namespace

template <>
struct sb::enumerators<Status> {
    static constexpr std::array values{Status::ok, Status::gone};
};

template <>
struct sb::codec<Tracked> {
    static constexpr std::string_view format = "bin";
    void save(const Tracked&, sb::sink& out) const { out.write("x"); }
    Tracked load(sb::source&) const { return {}; }
};

template <>
struct sb::rule<Even> {
    static std::string describe() { return "even"; }
    static std::string check(const Even& number) {
        return number.value % 2 == 0 ? "" : "must be even";
    }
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

TEST_CASE_FIXTURE(scratch_store, "Hana Structs and enums go by their names") {
    sb::save(store, "v", std::tuple(Point{1, 2}, second, Status::gone));
    CHECK(read("v.json") == "[{\"x\":1,\"y\":2.0},\"second\",\"gone\"]\n");
    CHECK(std::get<2>(sb::load<std::tuple<Point, Unscoped, Status>>(store, "v")) == Status::gone);
    CHECK_FAILS("has no name for 7", sb::save(store, "v", Status{7}));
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

TEST_CASE_FIXTURE(scratch_store, "rules on ports and on types are met before the function runs") {
    constexpr auto step = sb::step<"s">(
        [](float, const std::string&, const std::vector<Even>&) { FAIL("the function ran"); },
        sb::param<"rate">(0.1).check(sb::between(0, 0.1)),
        sb::param<"mode">("a").check(sb::one_of("a", "b")), sb::in<"evens">);
    write("evens.json", R"([{"value":2},{"value":3}])");
    CHECK_FAILS("2: s: parameter `rate`: must be from 0 to 0.1, found 0.5",
                sb::run(step, store, sb::arg<"rate"> = 0.5));
    CHECK_FAILS("2: s: parameter `mode`: must be one of a, b, found \"c\"",
                sb::run(step, store, sb::arg<"mode"> = "c"));
    CHECK_FAILS("evens.json: must be even", sb::run(step, store));
}

TEST_CASE("labels follow each system's rules") {
    const auto google = [](std::string key, std::string value) {
        return sb::rule<sb::gcp_labels>::check({{std::move(key), std::move(value)}});
    };
    const auto kubernetes = [](std::string key, std::string value) {
        return sb::rule<sb::kubernetes_labels>::check({{std::move(key), std::move(value)}});
    };
    CHECK(google("v", "1.2") == "label \"v\": the value has \".\"; Google Cloud allows lower-case "
                                "letters, digits, _ and -");
    CHECK(google("env", "Dev").find("has \"D\"") != std::string::npos);
    CHECK(google("équipe", "東京_1") + google("k", "") + google(std::string(63, 'k'), "v") == "");
    for (const char* key : {"1a", "", "Équipe", "a b"}) CHECK(google(key, "v") != "");
    CHECK(google("k", std::string(64, 'v')) != "");
    CHECK(kubernetes("v", "1.2") + kubernetes("env", "Dev") + kubernetes("example.com/app", "") ==
          "");
    for (const char* key : {"-a", "a/", "/a", "A.com/a", "a..b/c", "a/b/c", "é"})
        CHECK(kubernetes(key, "v") != "");
}

TEST_CASE("a tensor is indexed by coordinates and copied deeply") {
    sb::tensor<int> grid({2, 3}, {0, 1, 2, 3, 4, 5});
    const sb::tensor<int> copy = grid;
    grid(1, 0) = 9;
    CHECK(grid.values()[3] == 9);
    CHECK(copy.at(1, 0) == 3);
    CHECK_FAILS("(0, 3) is outside a tensor of shape (2, 3)", copy.at(0, 3));
    CHECK_FAILS("do not fill", sb::tensor<int>({2}, {1}));
    CHECK(sb::tensor<double>(std::vector<std::size_t>())() == 0);
}
