#include "../programs/small_pipelines.hpp"
#include "../support/checks.hpp"

#include <stepbind/runtime/run/graph_queries.hpp>

namespace {

namespace detail = sb::detail;
using namespace small;
using names = std::vector<std::string>;
using tasks = std::set<std::size_t>;

detail::pipeline_description described(const sb::pipeline_like auto& pipeline) {
    return detail::describe_graph_of(pipeline);
}

names labels_of(const detail::interface& owner) {
    names labels;
    for (const detail::port_description& port : owner.ports) labels.push_back(port.label());
    return labels;
}

} // namespace

TEST_CASE("steps are wired by their names, and what no step makes is the pipeline's own") {
    const auto graph = described(by_name);
    CHECK(graph.task_names == names{"count", "sum", "times"});
    CHECK(labels_of(graph) ==
          names{"parameter `n`", "parameter `by`", "output `all`", "output `x`", "output `y`"});
    CHECK(upstream_of(graph, 2) == tasks{1});
    CHECK((graph.ports[0].options.doc == "how many" && graph.ports[1].allowed == "at least 0"));
}

TEST_CASE("a parameter keeps its default only if all steps agree on it") {
    constexpr auto same = sb::step<"same">([](int) {}, sb::param<"n">(3));
    constexpr auto other = sb::step<"other">([](int) {}, sb::param<"n">(4));
    CHECK(described(sb::pipeline<"p">(count, same)).ports[0].has_default);
    CHECK(described(sb::pipeline<"p">(count, other)).ports[0].is_required());
}

TEST_CASE("a map runs over the arguments that are lists, and shares the others") {
    const auto graph = described(mapped);
    const auto links = links_of(graph, 1);
    REQUIRE(links.size() == 2);
    CHECK((links[0].mapped && !links[1].mapped));
    CHECK(type_of_port(graph, 2) == "vector<int>");
    CHECK(type_of_port(graph, 3) == "int");
    CHECK(graph.graph.tasks[2].options.retries == 2);
}

TEST_CASE("a nested pipeline is flattened, and what is set on it reaches all its tasks") {
    const auto graph = described(sb::pipeline<"outer">([](sb::graph& g) {
        const auto first = g.add({"first", 0}, count);
        const auto inner = g.add("inner", mapped, arg<"n"> = 2).after(first).gpus(1);
        g.output("total", inner[out<"total">]);
    }));
    CHECK(graph.task_names == names{"first-0", "inner.count", "inner.each", "inner.sum"});
    CHECK(labels_of(graph) == names{"output `total`"});
    CHECK(upstream_of(graph, 3) == tasks{0, 2});
    CHECK((graph.graph.tasks[0].options.gpus == 0 && graph.graph.tasks[3].options.gpus == 1));
}

TEST_CASE("several handles gather into a vector, in their order") {
    const auto graph = described(sb::pipeline<"p">([](sb::graph& g) {
        const auto a = g.add("a", times, arg<"x"> = 1)[out<"y">];
        const auto b = g.add("b", times, arg<"x"> = 2)[out<"y">];
        g.add("sum", sum, arg<"all"> = {b, g.input<int>("x"), a});
    }));
    const auto sources = sources_of(graph, links_of(graph, 2)[0].given);
    REQUIRE(sources.size() == 3);
    CHECK((sources[0].node == 1 && sources[1].from == detail::wire::origin::input &&
           sources[2].node == 0));
}

TEST_CASE("one job describes only its own step") {
    const auto graph = detail::describe_graph_of(mapped, 1);
    REQUIRE(graph.steps.size() == 1);
    CHECK(graph.steps[0].name == "times");
}

TEST_CASE("a step is a graph of one task, with its inputs before its outputs") {
    const auto graph = detail::describe_graph_of(times);
    CHECK((graph.is_step && graph.task_names == names{"times"}));
    CHECK(labels_of(graph) == names{"input `x`", "parameter `by`", "output `y`"});
    CHECK((links_of(graph, 0).size() == 2 && graph.graph.outputs[0].given.port == 2));
}

TEST_CASE("a wire may bring any built-in format to a port that has no codec") {
    struct Row {
        int id = 0;
    };
    static constexpr auto make = sb::step<"make">([] { return std::vector<Row>(); }, out<"rows">);
    static constexpr auto use = sb::step<"use">([](const std::vector<Row>&) {}, sb::in<"rows">);
    const auto wired_with = [](auto codec) {
        return described(sb::pipeline<"p">(make.with(codec), use)).graph.links.size();
    };
    CHECK(wired_with(sb::json()) + wired_with(sb::jsonl()) + wired_with(sb::csv()) +
              wired_with(sb::tsv()) + wired_with(sb::kale()) ==
          5);
}

TEST_CASE("a nested pipeline's tensor is shared by its map, even if it is given in parts") {
    using array = sb::tensor<float>;
    static constexpr auto fit = sb::step<"fit">([](const array&, int cost) { return cost; },
                                                sb::in<"data">, sb::in<"cost">, out<"y">);
    static constexpr auto inner = sb::pipeline<"inner">([](sb::graph& g) {
        g.cross("cv", fit, arg<"data"> = g.input<array>("data"),
                arg<"cost"> = g.input<std::vector<int>>("costs"));
    });
    const auto graph = described(sb::pipeline<"outer">([](sb::graph& g) {
        g.add("inner", inner, arg<"data"> = g.input<sb::partitioned<array>>("data"),
              arg<"costs"> = g.input<std::vector<int>>("costs"));
    }));
    CHECK((!links_of(graph, 0)[0].mapped && links_of(graph, 0)[1].mapped));
}

TEST_CASE("an input that steps share by name is carried as any of them asks, whatever its doc") {
    static constexpr auto take = [](int) {};
    constexpr auto plain = sb::step<"plain">(take, sb::in<"x">);
    constexpr auto told = sb::step<"told">(take, sb::in<"x">.doc("a number"));
    constexpr auto typed = sb::step<"typed">(take, sb::in<"x">.as_artifact("Dataset"));
    CHECK(described(sb::pipeline<"p">(typed, plain)).ports[0].options.artifact_type == "Dataset");
    CHECK(described(sb::pipeline<"p">(told, typed)).ports[0].options.artifact_type == "Dataset");
}
