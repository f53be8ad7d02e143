#include "../support/checks.hpp"

namespace {

using support::scratch_store;

struct Diverged {
    int epoch = 0;
};

struct Refused : sb::error {
    Refused() : sb::error("refused", sb::exit_code::bad_input) {}
};

template <bool OnSave>
struct throwing_codec {
    static constexpr std::string_view format = "json";
    void save(const int&, sb::sink& out) const {
        if (OnSave) throw Diverged{2};
        out.write("1");
    }
    int load(sb::source&) const { throw Diverged{3}; }
};

struct throwing_rule {
    std::string describe() const { return "never"; }
    std::string check(int) const { throw Diverged{4}; }
};

/// The exception that is nested in the sb::error that `action` throws.
template <class Original>
std::optional<Original> original_of(const std::function<void()>& action) {
    try {
        action();
    } catch (const sb::error& cause) {
        try {
            std::rethrow_if_nested(cause);
        } catch (const Original& original) {
            return original;
        }
    }
    return {};
}

} // namespace

TEST_CASE_FIXTURE(scratch_store, "a function's own exception is nested in the sb::error") {
    const auto diverge = [&] { sb::run(sb::step<"s">([] { throw Diverged{1}; }), store); };
    CHECK_FAILS("1: s: an exception that is not a std::exception", diverge());
    CHECK(original_of<Diverged>(diverge).value_or(Diverged()).epoch == 1);
    const auto refuse = [&] { sb::run(sb::step<"s">([] { throw Refused(); }), store); };
    CHECK_FAILS("3: s: refused", refuse());
    CHECK(original_of<Refused>(refuse));
}

TEST_CASE_FIXTURE(scratch_store, "so is that of a codec or a rule, however deep it arose") {
    const auto epoch_of = [](const std::function<void()>& action) {
        return original_of<Diverged>(action).value_or(Diverged()).epoch;
    };
    constexpr auto copy =
        sb::step<"s">([](std::vector<int> x) { return x; }, sb::in<"x">, sb::out<"y">);
    sb::save(store, "x", std::vector{1}, throwing_codec<false>());
    CHECK(epoch_of([&] { sb::save(store, "x", std::vector{1}, throwing_codec<true>()); }) == 2);
    CHECK(epoch_of([&] {
              sb::run(sb::step<"s">([] { return 1; }, sb::out<"y">.via(throwing_codec<true>())),
                      store);
          }) == 2);
    CHECK(epoch_of([&] { sb::run(copy.with(throwing_codec<false>()), store); }) == 3);
    CHECK(epoch_of([&] { sb::load<std::vector<int>>(store, "x", throwing_codec<false>()); }) == 3);
    CHECK(epoch_of([&] {
              sb::run(sb::step<"s">([](int) {}, sb::param<"n">(1).check(throwing_rule())), store);
          }) == 4);
}

TEST_CASE_FIXTURE(scratch_store, "a copy of a store is the same store") {
    const sb::store copy = store; // NOLINT(cppcoreguidelines-slicing)
    sb::save(copy, "x", 1);
    CHECK(store.keys(false) == std::vector<std::string>{"x"});
    CHECK(copy.address() == folder.native());
}

TEST_CASE_FIXTURE(scratch_store, "parts load after the codec that was passed for them has gone") {
    struct Row {
        int id = 0;
    };
    write("v/0.csv", "7\n");
    const auto parts =
        sb::load<sb::partitioned<std::vector<Row>>>(store, "v", sb::csv{.header = false});
    CHECK(parts.load(0).at(0).id == 7);
}

TEST_CASE_FIXTURE(scratch_store, "a name that could leave the store is refused") {
    CHECK_FAILS("4: saving \"../x\": the name is invalid", sb::save(store, "../x", 1));
    CHECK_FAILS("3: loading \"../x\": \"../x\" is not a name in a store",
                sb::load<int>(store, "../x"));
}
