#include "../support/checks.hpp"

namespace {

using support::scratch_store;

struct Even {
    int value = 0;
};

} // namespace

template <>
struct sb::rule<Even> {
    static std::string describe() { return "even"; }
    static std::string check(const Even& number) {
        return number.value % 2 == 0 ? "" : "must be even";
    }
};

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

TEST_CASE("one_of keeps each of its numbers, whichever type the first has") {
    constexpr auto rule = sb::one_of(1, 0.5);
    CHECK((rule.check(0.5).empty() && !rule.check(0.0).empty()));
}
