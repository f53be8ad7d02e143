// Steps over large, compressed and archived data, for the tests that drive a program from outside.
#include <stepbind/arrow.hpp>
#include <stepbind/simdjson.hpp>
#include <stepbind/stepbind.hpp>
#include <stepbind/vineyard.hpp>
#include <stepbind/zlib.hpp>

namespace {

namespace sb = stepbind;

struct Row {
    std::int64_t id = 0;
    std::optional<double> mass;
    std::optional<std::string> name;
};

struct Nested {
    Row row;
};

struct Sale {
    std::int64_t id = 0;
    int year = 0;
    std::optional<std::string> city;
};

struct Visit {
    std::string name;
    std::optional<std::chrono::sys_time<std::chrono::microseconds>> at;
    std::optional<std::array<float, 2>> place;
};

struct Model {
    sb::tensor<double> weights;
    std::vector<std::int64_t> labels;
    double rate = 0;
    std::optional<sb::tensor<float>> bias;
};

template <sb::fixed_string Name, class T>
// NOLINTNEXTLINE(performance-unnecessary-value-param): most of the types are moved.
constexpr auto copy = sb::step<Name>([](T x) { return x; }, sb::in<"x">, sb::out<"y">);

sb::rows<Row> keep_odd(sb::context& ctx, const sb::rows<Row>& rows) {
    sb::rows<Row> kept = ctx.rows<Row>();
    for (const Row& row : rows)
        if (row.id % 2 != 0) kept.push_back(row);
    return kept;
}

constexpr auto odd =
    sb::step<"odd">(keep_odd, sb::in<"x">, sb::out<"y">).with(sb::parquet(), sb::arrow_ipc());
constexpr auto sales = copy<"sales", std::vector<Sale>>.with(sb::parquet());
constexpr auto sale_rows = copy<"sale_rows", sb::rows<Sale>>.with(sb::parquet());
constexpr auto each_part = sb::pipeline<"each_part">([](sb::graph& g) {
    const auto parts = g.input<sb::partitioned<std::vector<Sale>>>("x");
    const auto copies = g.map("copy", sale_rows.pure(), sb::arg<"x"> = parts);
    g.output("y", g.add("join", sales, sb::arg<"x"> = copies[sb::out<"y">])[sb::out<"y">]);
});

constexpr auto first_weight = sb::step<"first_weight">(
    [](const Model& x) { return x.weights.values()[0]; }, sb::in<"x">, sb::out<"y">);

} // namespace

int main(int argc, char** argv) {
    return sb::run_cli(argc, argv, sb::vineyard_store(), sb::gzip(), sb::fast_json(), odd,
                       sb::pipeline<"odd_only">(odd), sales, sale_rows, each_part,
                       copy<"table", std::vector<Row>>.with(sb::arrow_ipc()),
                       copy<"nested", std::vector<Nested>>.with(sb::parquet()),
                       copy<"visits", std::vector<Visit>>.with(sb::parquet()),
                       copy<"model", Model>.with(sb::npz()), first_weight, copy<"file", sb::file>,
                       copy<"arrays", std::map<std::string, sb::tensor<double>>>.with(sb::npz()));
}
