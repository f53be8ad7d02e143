#include "../support/command_line.hpp"
#include "../support/secret.hpp"

#include <mutex>

namespace {

using support::scratch_store;

struct pointer_codec {
    static constexpr std::string_view format = "lock";
    void save(const std::unique_ptr<std::mutex>&, sb::sink&) const {}
    std::unique_ptr<std::mutex> load(sb::source&) const { return std::make_unique<std::mutex>(); }
};

} // namespace

TEST_CASE_FIXTURE(scratch_store,
                  "the port's codec wins over the scope's, which wins over the type's") {
    constexpr auto make = [] { return std::pair(Secret("a"), Secret("b")); };
    constexpr auto step =
        sb::step<"s">(make, sb::out<"a">.via(bytes_codec<"port">()), sb::out<"b">);
    sb::run(step, store);
    CHECK((has("a.port") && has("b.type")));
    sb::run(step.with(bytes_codec<"early">()).with(bytes_codec<"scope">()), store);
    CHECK((has("a.port") && has("b.scope") && !has("b.type")));
    CHECK_FAILS("its format is json, and Secret loads from type",
                (sb::save(store, "b", 1), sb::load<Secret>(store, "b")));
}

TEST_CASE_FIXTURE(scratch_store, "a codec on a pointer decides the pointer's formats") {
    static constexpr auto step =
        sb::step<"s">([](std::unique_ptr<std::mutex> lock) { return lock; }, sb::in<"x">,
                      sb::out<"y">)
            .with(pointer_codec());
    write("x.json", "1");
    CHECK_FAILS("unique_ptr<mutex> loads from lock;", sb::run(step, store));
    const support::command_line program(
        [](int argc, const char* const* argv) { return sb::run_cli(argc, argv, step); });
    CHECK(
        program.refusal({"run", "s", "--x", "/dev/null", "--out", "y=y.json"}) ==
        "2: s: output `y`: unique_ptr<mutex> cannot be saved as \"y.json\"; its format is lock\n");
}

TEST_CASE_FIXTURE(scratch_store, "a codec reaches into containers, as files beside the data") {
    sb::save(store, "v", std::map<std::string, Secret>{{"k", Secret("word")}});
    CHECK(read("v.bundle/_value.json") == "{\"k\":\"0.type\"}\n");
    CHECK(read("v.bundle/0.type") == "word");
    write("v.bundle/_value.json", R"({"k":"../other.type"})");
    write("other.type", "outside");
    CHECK_FAILS("is not the name of a file in this folder",
                sb::load<std::map<std::string, Secret>>(store, "v"));
}
