#include "../../programs/small_pipelines.hpp"
#include "../../support/command_line.hpp"

namespace {

using namespace small;

constexpr auto quoted = sb::pipeline<"quoted">([](sb::graph& g) {
    const auto first = g.add("first", count);
    g.add("say", sb::step<"say">([](const std::string&) {}, sb::param<"text">),
          arg<"text"> = "<b>&#")
        .after(first);
});

struct drawing_program : support::command_line {
    drawing_program()
        : command_line([](int argc, const char* const* argv) {
              return sb::run_cli(argc, argv, times, mapped, quoted);
          }) {}
};

} // namespace

TEST_CASE_FIXTURE(drawing_program, "a step is drawn as a pipeline of that step") {
    CHECK(call({"export", "mermaid", "times"}) == R"(flowchart TD
  p0(["x: int"])
  p1(["by: int"])
  p2(["y: int"])
  t0["times"]
  p0 -->|"x"| t0
  p1 -->|"by"| t0
  t0 -->|"y"| p2
)");
}

TEST_CASE_FIXTURE(drawing_program, "a drawing shows maps, and the types on the wires") {
    const std::string text = call({"export", "dot", "mapped"});
    CHECK_HAS(text, "t1 [label=\"each (map)\", shape=box];");
    CHECK_HAS(text, "t0 -> t1 [label=\"all as x: vector<int>\"];");
    CHECK_HAS(text, "p2 [label=\"list: vector<int>\"];");
}

TEST_CASE_FIXTURE(drawing_program,
                  "users' text stays text in a drawing, and an ordering is dashed") {
    const std::string text = call({"export", "mermaid", "quoted"});
    CHECK_HAS(text, "text = #34;#60;b#62;#38;#35;#34;");
    CHECK_HAS(text, "t0 -.-> t1");
}

TEST_CASE_FIXTURE(drawing_program, "a v1 component cannot hold a pipeline") {
    CHECK_HAS(refusal({"export", "kfp-v1", "mapped", "--image", "i"}),
              "2: mapped is a pipeline, and a v1 component.yaml holds one step");
}
