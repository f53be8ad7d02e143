// Types that have their own to_json and from_json.
#include "../support/checks.hpp"
#include "../support/memory.hpp"

#include <nlohmann/json.hpp>

#include <set>

namespace own_json_test {

struct Timeout {
    double seconds = 0;
};
void to_json(nlohmann::json& tree, const Timeout& value) {
    tree = {{"timeout", value.seconds * 1000}};
}
void from_json(const nlohmann::json& tree, Timeout& value) {
    value.seconds = tree.at("timeout").get<double>() / 1000;
}

struct ByFields {
    int x = 0;
};
void to_json(nlohmann::json& tree, const ByFields& value) { tree = value.x; }

enum class Mode { fast, careful, unlisted };
NLOHMANN_JSON_SERIALIZE_ENUM(Mode, {{Mode::fast, "FAST"},
                                    {Mode::careful, "take care"},
                                    {Mode::careful, "slow"}})

class Job {
public:
    int count() const { return count_; }
    NLOHMANN_DEFINE_TYPE_INTRUSIVE_WITH_DEFAULT(Job, count_, small_, mode_, modes_, tags_, share_,
                                                counts_, pair_, ids_)

private:
    int count_ = 1;
    std::uint8_t small_ = 0;
    Mode mode_ = Mode::fast;
    std::set<Mode> modes_;
    std::set<std::string> tags_;
    float share_ = 0;
    std::map<Mode, int> counts_;
    std::array<int, 2> pair_{};
    std::set<int> ids_;
};

class Shout {
public:
    explicit Shout(std::string text) : text_(std::move(text)) {
        for (char& c : text_) c = static_cast<char>(std::toupper(c));
    }
    const std::string& text() const { return text_; }

private:
    std::string text_;
};

} // namespace own_json_test

template <>
struct nlohmann::adl_serializer<own_json_test::Shout> {
    static void to_json(json& tree, const own_json_test::Shout& value) { tree = value.text(); }
    static own_json_test::Shout from_json(const json& tree) {
        return own_json_test::Shout(tree.get<std::string>());
    }
};
template <>
struct sb::codec<own_json_test::Timeout> : sb::nlohmann_json {};
template <>
struct sb::codec<own_json_test::Mode> : sb::nlohmann_json {};
template <>
struct sb::codec<own_json_test::ByFields> : sb::json {};

namespace own_json_test {

template <class T>
T read(std::string json) {
    return support::load<T>(std::move(json), "json");
}

struct Plan {
    Timeout limit;
    std::vector<ByFields> points;
    std::map<Mode, int> counts;
};

TEST_CASE_FIXTURE(support::scratch_store, "either choice nests as plain JSON") {
    sb::save(store, "plan", Plan{{2}, {{5}}, {{Mode::careful, 1}}});
    CHECK(read("plan.json") ==
          R"({"limit":{"timeout":2000.0},"points":[{"x":5}],"counts":{"take care":1}})"
          "\n");
    CHECK(sb::load<Plan>(store, "plan").limit.seconds == 2);
}

TEST_CASE("a type's own from_json reads it, and what that throws names the place") {
    CHECK(read<Timeout>(R"({"timeout": 2000})").seconds == 2);
    CHECK_FAILS("at [1]: [json.exception.out_of_range.403] key 'timeout' not found",
                read<std::vector<Timeout>>(R"([{"timeout": 1}, {}])"));
    CHECK(read<Job>(R"({"count_": 3, "other": 1})").count() == 3);
}

struct Row {
    Mode mode;
};

TEST_CASE("an enum goes by the names of its to_json, and by no others") {
    CHECK(read<Mode>(R"("take care")") == Mode::careful);
    CHECK(read<Mode>(R"("slow")") == Mode::careful);
    CHECK(support::load<std::vector<Row>>("mode\nFAST\n", "csv").at(0).mode == Mode::fast);
    CHECK_FAILS("expected one of FAST, take care, found \"careful\"", read<Mode>(R"("careful")"));
    CHECK_FAILS("Mode has no name for 2 in its to_json", support::save(Mode::unlisted));
}

TEST_CASE("what nlohmann_json would misread inside a class is an error") {
    CHECK_FAILS("at .mode_: from_json does not know \"carful\"",
                read<Job>(R"({"mode_": "carful"})"));
    CHECK_FAILS("at .mode_: from_json does not know 1", read<Job>(R"({"mode_": 1})"));
    CHECK_FAILS("at .modes_[1]: from_json does not know",
                read<Job>(R"({"modes_": ["FAST", "x"]})"));
    CHECK_FAILS("at .count_: 4.5 would load as 4", read<Job>(R"({"count_": 4.5})"));
    CHECK_FAILS("at .small_: 300 would load as 44", read<Job>(R"({"small_": 300})"));
    CHECK_FAILS("at .small_: -1 would load as 255", read<Job>(R"({"small_": -1})"));
    CHECK_FAILS("true would load as 1", read<Job>(R"({"count_": true})"));
    CHECK_FAILS("would load as infinity", read<Job>(R"({"share_": 1e300})"));
    CHECK_FAILS("16777217 would load as", read<Job>(R"({"share_": 16777217})"));
    CHECK_FAILS("2.5 would load as 2", read<Job>(R"({"ids_": [2.5, 1]})"));
    CHECK_FAILS("at .pair_[2]: from_json does not know 3", read<Job>(R"({"pair_": [1, 2, 3]})"));
    CHECK_FAILS("does not know \"x\"", read<Job>(R"({"counts_": [["FAST", 2], ["x", 1]]})"));
}

TEST_CASE("a from_json may sort, round and tidy") {
    CHECK(read<Job>(R"({"count_": 4.0, "mode_": "slow", "modes_": ["take care", "FAST"],
                        "tags_": ["b", "a", "b"], "share_": 0.1})")
              .count() == 4);
    CHECK(read<Shout>(R"("hey")").text() == "HEY");
}

TEST_CASE("a serializer that returns its type needs no default constructor") {
    CHECK(read<std::vector<Shout>>(R"(["a", "b"])").at(1).text() == "B");
    CHECK(read<std::map<std::string, Shout>>(R"({"k": "a"})").at("k").text() == "A");
    CHECK(support::save(read<std::vector<std::optional<Shout>>>(R"([null, "a"])")) ==
          "[null,\"A\"]\n");
}

} // namespace own_json_test
