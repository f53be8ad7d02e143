#include "../../support/checks.hpp"
#include "../../support/memory.hpp"

#include <nlohmann/json.hpp>

#include <cmath>
#include <complex>
#include <random>
#include <set>

namespace {

using support::save;
using namespace std::chrono;
using namespace std::string_literals;

template <class T>
T from_json(const std::string& text) {
    return support::load<T>(text, "json");
}

enum class Shade { light, dark };

struct Circle {
    double radius = 0;
    bool operator==(const Circle&) const = default;
};

struct Square {
    int side = 0;
    std::optional<std::string> name = "unnamed";
    bool operator==(const Square&) const = default;
};

struct Tree {
    std::int64_t id = 0;
    float weight = 0;
    std::string text;
    std::optional<Shade> shade;
    std::map<int, std::vector<double>> series;
    std::set<std::string> tags;
    std::variant<std::monostate, std::uint64_t, double, std::string> loose;
    std::variant<Circle, Square> shape;
    std::tuple<bool, std::array<std::int8_t, 2>, std::complex<double>> mixed;
    std::vector<bool> bits;
    sys_time<microseconds> at;
    std::vector<Tree> children;
    bool operator==(const Tree&) const = default;
};

struct Node {
    std::vector<std::unique_ptr<Node>> children;
    std::optional<nlohmann::json> note;
    std::optional<std::unique_ptr<int>> count;
};

class Generator {
public:
    explicit Generator(unsigned seed) : random_(seed) {}

    Tree tree(int depth) {
        Tree made{.id = static_cast<std::int64_t>(random_()),
                  .weight = real<float, std::uint32_t>(),
                  .text = text()};
        if (coin()) made.shade = coin() ? Shade::light : Shade::dark;
        while (coin())
            made.series[static_cast<int>(random_())].push_back(real<double, std::uint64_t>());
        while (coin()) made.tags.insert(text());
        if (coin())
            made.loose = random_();
        else if (coin())
            made.loose = real<double, std::uint64_t>();
        else if (coin())
            made.loose = text();
        if (coin())
            made.shape =
                Square{static_cast<int>(random_()), coin() ? std::optional(text()) : std::nullopt};
        made.mixed = {coin(),
                      {static_cast<std::int8_t>(random_()), -128},
                      {real<double, std::uint64_t>(), 1}};
        while (coin()) made.bits.push_back(coin());
        made.at += microseconds(static_cast<std::int64_t>(random_()) >> 8);
        while (depth > 0 && random_() % 3 != 0) made.children.push_back(tree(depth - 1));
        return made;
    }

private:
    bool coin() { return random_() % 2 == 0; }
    template <class Real, class Bits>
    Real real() {
        const auto value = std::bit_cast<Real>(static_cast<Bits>(random_()));
        return std::isnan(value) || random_() % 16 == 0 ? -std::numeric_limits<Real>::infinity()
                                                        : value;
    }
    std::string text() {
        const std::array pieces{"a"s, "\""s, "\\"s,  "\n"s,   "\0"s,
                                "é"s, "😀"s, "NaN"s, "null"s, "\x7F"s};
        std::string made;
        while (random_() % 4 != 0) made += pieces[random_() % pieces.size()];
        return made;
    }
    std::mt19937_64 random_;
};

} // namespace

TEST_CASE("seeded nested values round-trip through JSON and through pickles") {
    for (unsigned seed = 0; seed < 200; ++seed) {
        CAPTURE(seed);
        const Tree tree = Generator(seed).tree(3);
        CHECK((from_json<Tree>(save(tree)) == tree));
        CHECK((support::load<Tree>(save(tree, sb::kale()), "") == tree));
    }
}

TEST_CASE("NaN and the infinities are strings, and Python's bare ones load") {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    CHECK(save(std::array{std::nan(""), infinity, -infinity}) ==
          "[\"NaN\",\"Infinity\",\"-Infinity\"]\n");
    const auto loaded =
        from_json<std::vector<std::optional<float>>>(R"([null, NaN, "NaN", -Infinity, null])");
    CHECK((!loaded[0] && std::isnan(loaded[1].value()) && std::isnan(loaded[2].value()) &&
           loaded[3] == -infinity && !loaded[4]));
    CHECK(from_json<std::string>(R"("NaN \" NaN")") == "NaN \" NaN");
    CHECK_FAILS("expected text, found NaN", from_json<std::string>("NaN"));
    CHECK_FAILS("found NaN", from_json<int>("NaN"));
}

TEST_CASE("numbers round-trip exactly") {
    const std::tuple values(1e-7, 0.1F, INT64_MIN, UINT64_MAX, 5e-324, 1.2345678901234567e20, 3.0);
    CHECK(save(values) == "[1e-07,0.1,-9223372036854775808,18446744073709551615,5e-324,"
                          "123456789012345667584.0,3.0]\n");
    CHECK((from_json<std::remove_const_t<decltype(values)>>(save(values)) == values));
    CHECK(from_json<std::int64_t>("9007199254740993.0") == 9007199254740993);
}

TEST_CASE("nothing narrows, wraps or turns into null") {
    CHECK_FAILS("from 0 to 255, found 300", from_json<std::uint8_t>("300"));
    CHECK_FAILS("found -2", from_json<unsigned>("-2"));
    CHECK_FAILS("found 18446744073709551616", from_json<std::uint64_t>("18446744073709551616"));
    CHECK_FAILS("found 4.5", from_json<int>("4.5"));
    CHECK_FAILS("found 4.0000000000000000001", from_json<int>("4.0000000000000000001"));
    CHECK_FAILS("found true", from_json<int>("true"));
    CHECK_FAILS("found 1", from_json<bool>("1"));
    CHECK_FAILS("found null", from_json<double>("null"));
    CHECK_FAILS("found the text \"1\"", from_json<int>("\"1\""));
    CHECK_FAILS("float cannot hold 1e300", from_json<float>("1e300"));
    CHECK_FAILS("float cannot hold 1e-60", from_json<float>("1e-60"));
    CHECK_FAILS("float cannot hold 16777217", from_json<float>("16777217"));
    CHECK_FAILS("float cannot hold 16777217.0", from_json<float>("16777217.0"));
    CHECK_FAILS("would lose the shape (0, 3)", save(sb::tensor<int>({0, 3}), sb::json()));
    CHECK_FAILS("double cannot hold 18446744073709551617",
                from_json<double>("18446744073709551617"));
    CHECK_FAILS("would load as an empty one",
                save(std::array{std::optional<std::optional<int>>(std::in_place)}));
}

TEST_CASE("an error gives the path to the bad element") {
    using Shapes = std::map<std::string, std::vector<Square>>;
    CHECK_FAILS("at [\"k\"][1].side: expected an integer",
                from_json<Shapes>(R"({"k":[{"side":1},{"side":"x"}]})"));
    CHECK_FAILS("at [\"k\"][0].name: the text \"\\xe9\" is not UTF-8",
                save(Shapes{{"k", {{1, "\xE9"}}}}));
    CHECK_FAILS("at [1]: line 2: the field `side` is missing",
                support::load<std::vector<Square>>("{\"side\":1}\r\n{}\n", "jsonl"));
}

TEST_CASE("a stored struct ignores unknown keys, and may lack only optional fields") {
    CHECK((from_json<Square>(R"({"extra":{"a":[1,{"side":9}]},"side":2})") ==
           Square{2, std::nullopt}));
    CHECK_FAILS("the field `side` is missing", from_json<Square>("{}"));
    CHECK((from_json<Square>(R"({"side":1,"Name":"a"})") == Square{1, "a"}));
}

TEST_CASE("duplicates and wrong lengths are refused") {
    CHECK_FAILS("twice", from_json<Square>(R"({"side":1,"side":2})"));
    CHECK_FAILS("twice", from_json<std::map<int, int>>(R"({"1":1,"1.0":2})"));
    CHECK_FAILS("twice", from_json<std::set<int>>("[1,1]"));
    CHECK_FAILS("expected a list of 2, found 1", from_json<std::array<int, 2>>("[1]"));
    CHECK_FAILS("more than 2 elements", from_json<std::pair<int, int>>("[1,2,3]"));
    CHECK_FAILS("NUL", from_json<int>("12\0 3"s));
    CHECK_FAILS("not valid JSON", from_json<std::vector<int>>("[1,2"));
}

TEST_CASE("JSON Lines load from a path with no extension") {
    for (const std::vector<int>& list : {std::vector<int>{}, {1, 2}})
        CHECK(support::load<std::vector<int>>(save(list, sb::jsonl()), "", sb::jsonl()) == list);
}

TEST_CASE("a struct's fields are found whatever their constructors take") {
    const std::string text =
        R"({"children":[{"children":[],"note":null,"count":null}],"note":[1],"count":2})";
    CHECK(save(from_json<Node>(text)) == text + "\n");
}

TEST_CASE("nested lists load as a tensor, unless they are ragged") {
    CHECK(from_json<sb::tensor<int>>("[[1,2],[3,4.0]]") == sb::tensor<int>({2, 2}, {1, 2, 3, 4}));
    CHECK(from_json<sb::tensor<int>>("[[],[]]").shape() == std::vector<std::size_t>{2, 0});
    for (const char* ragged : {"[[1],[2,3]]", "[[1],2]", "[1,[2]]", "[[],[[]]]"})
        CHECK_FAILS("do not make a tensor", from_json<sb::tensor<int>>(ragged));
}

TEST_CASE("nlohmann::json holds anything, NaN included") {
    const std::string text = "{\"a\":[1,2.5,null,NaN,\"NaN\",18446744073709551615]}\n";
    CHECK(save(from_json<nlohmann::json>(text)) == text);
}

TEST_CASE("dates and times are ISO 8601 out, and any unambiguous spelling in") {
    constexpr sys_days day = 2024y / March / 25;
    CHECK(save(std::tuple(day, year_month_day(day), day + 90s, local_seconds(1s), -1500ms)) ==
          "[\"2024-03-25\",\"2024-03-25\",\"2024-03-25T00:01:30Z\",\"1970-01-01T00:00:01\",\"-PT1."
          "500S\"]\n");
    const auto at = [](const std::string& text) {
        return from_json<sys_seconds>('"' + text + '"');
    };
    for (const char* text : {"2024-03-25", "2024/3/25", "20240325", "25.03.2024", "3/25/2024",
                             "25 Mar 2024", "25-MAR-2024", "Monday, March 25th, 2024"})
        CHECK_MESSAGE((at(text) == day), text);
    for (const char* text : {"2024-03-25T14:30:00Z", "2024-03-25 15:30+01:00", "3/25/2024 2:30 PM",
                             "20240325T093000-0500", "Mon, 25 Mar 2024 14:30:00 GMT"})
        CHECK_MESSAGE((at(text) == day + 14h + 30min), text);
    for (const char* text : {"\"PT1M30S\"", "\"90s\"", "\"1.5 min\"", "\"1m 30000ms\""})
        CHECK_MESSAGE((from_json<seconds>(text) == 90s), text);
    CHECK_FAILS("the day and the month could be swapped", at("01/02/2024"));
    CHECK_FAILS("two-digit year", at("25/03/24"));
    CHECK_FAILS("not in the calendar", at("2023-02-29"));
    CHECK_FAILS("more precise than its type", at("2024-03-25T00:00:00.5Z"));
    CHECK_FAILS("time zone is a name", at("2024-03-25 10:00 CST"));
    CHECK_FAILS("which a local_time would lose",
                from_json<local_seconds>("\"2024-03-25T00:00:00Z\""));
    CHECK_FAILS("expected a duration", from_json<seconds>("\"P1M\""));
}

TEST_CASE("nlohmann::ordered_json keeps its order, and refuses a key that is there twice") {
    const std::string text = "{\"b\":{\"z\":[true],\"y\":-1},\"a\":\"\"}\n";
    CHECK(save(from_json<nlohmann::ordered_json>(text)) == text);
    CHECK_FAILS("the key \"a\" is there twice",
                from_json<nlohmann::ordered_json>(R"({"a":1,"a":2})"));
}

TEST_CASE("an enum's name may differ in case and separators, but in no sign that means something") {
    CHECK(from_json<Shade>(R"(" Da-rk. ")") == Shade::dark);
    for (const std::string name :
         {"dark+", "dark-", "-dark", "!dark", "<dark", "dark?", "dark#", "dark/"})
        CHECK_FAILS("expected one of light, dark", from_json<Shade>('"' + name + '"'));
}

TEST_CASE("an optional that holds a JSON null is not saved as an empty one") {
    CHECK_FAILS("would load as an empty one", save(std::optional(nlohmann::json()), "json"));
}
