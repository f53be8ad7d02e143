// Checkpoints in one process, through sb::run.
#include "../../support/checks.hpp"

namespace keeper_test {

using sb::arg, sb::out, sb::param;

/// Only its codec can save it.
class Counter {
public:
    explicit Counter(int start) : count_(start) {}
    int next() { return ++count_; }
    int count() const { return count_; }

private:
    int count_;
};

struct counter_codec {
    static constexpr std::string_view format = "count";
    void save(const Counter& counter, sb::sink& to) const {
        to.write(std::to_string(counter.count()));
    }
    Counter load(sb::source& from) const { return Counter(std::stoi(std::string(from.bytes()))); }
};

/// It counts on by `By`, and fails at the first multiple of 3.
template <int By>
int count_on(sb::context& ctx, int last) {
    Counter counter = ctx.restore<Counter>(counter_codec()).value_or(Counter(0));
    while (counter.count() < last) {
        for (int i = 0; i < By; ++i) counter.next();
        ctx.checkpoint(counter, counter_codec());
        if (counter.count() % 3 == 0)
            throw std::runtime_error("at " + std::to_string(counter.count()));
    }
    return counter.count();
}

constexpr auto by_one = sb::step<"count">(count_on<1>, param<"last">(8), out<"count">).pure();
constexpr auto by_two = sb::step<"count">(count_on<2>, param<"last">(8), out<"count">).pure();

TEST_CASE_FIXTURE(support::scratch_store, "a pure step goes on in the next sb::run") {
    CHECK_FAILS("at 3", sb::run(by_one, store));
    CHECK_FAILS("at 3", sb::run(by_one, store, arg<"last"> = 9));
    CHECK_FAILS("at 6", sb::run(by_one, store));
    sb::run(by_one, store);
    CHECK(sb::load<int>(store, "count") == 8);
    CHECK_FAILS("at 3", sb::run(by_one, store));
}

TEST_CASE_FIXTURE(support::scratch_store, "another step of the same name has its own checkpoints") {
    CHECK_FAILS("at 3", sb::run(by_one, store));
    CHECK_FAILS("at 6", sb::run(by_two, store));
}

TEST_CASE_FIXTURE(support::scratch_store, "a step that holds data of the run gets none") {
    const auto step_for = [](int data) {
        return sb::step<"held">(
                   [data](sb::context& ctx) -> int {
                       const int first = ctx.restore<int>().value_or(data);
                       ctx.checkpoint(first);
                       throw std::runtime_error("with " + std::to_string(first));
                   },
                   out<"y">)
            .pure();
    };
    for (const int data : {1, 2})
        CHECK_FAILS("with " + std::to_string(data), sb::run(step_for(data), store));
}

template <auto MakeState>
constexpr auto saving =
    sb::step<"saving">([](sb::context& ctx) { ctx.checkpoint(MakeState(ctx)); });

template <class T>
auto tied(sb::context&) {
    const auto weight = std::make_shared<T>(1);
    return std::vector{weight, weight};
}

auto folder_and_file(sb::context& ctx) {
    std::ofstream(ctx.scratch() / "log.txt") << 1;
    return std::pair(sb::file(ctx.scratch() / "log.txt"), sb::directory(ctx.scratch()));
}

auto scratch_path(sb::context& ctx) { return std::optional(ctx.scratch() / "log.txt"); }

TEST_CASE_FIXTURE(support::scratch_store, "a state that would come back as another is refused") {
    CHECK_FAILS("2: saving: its checkpoint: it holds one int twice",
                sb::run(saving<tied<int>>, store));
    sb::run(saving<tied<const int>>, store);
    CHECK_FAILS("log.txt\" twice, or also its folder", sb::run(saving<folder_and_file>, store));
    CHECK_FAILS("which another attempt does not have", sb::run(saving<scratch_path>, store));
}

TEST_CASE("a context of a unit test keeps no checkpoint") {
    sb::context alone;
    alone.checkpoint(1);
    CHECK_FALSE(alone.restore<int>());
}

} // namespace keeper_test
