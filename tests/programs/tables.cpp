// Steps over the opt-in Arrow and Eigen headers, for the tests that drive a program from outside.
#include <stepbind/arrow.hpp>
#include <stepbind/eigen.hpp>
#include <stepbind/stepbind.hpp>

#include <nlohmann/json.hpp>

#include <fstream>

namespace {

namespace sb = stepbind;
using std::optional;
using RowMajor = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Table = std::shared_ptr<arrow::Table>;

enum class Size { small, large };

struct Point {
    float x = 0;
    optional<std::string> tag;
};

struct Wide {
    std::int16_t id = 0;
    bool ok = false;
    optional<double> mass;
    Size size{};
    std::vector<std::vector<optional<int>>> nested;
    optional<Point> point;
    std::map<std::string, int> counts;
    std::chrono::year_month_day day{};
    std::chrono::sys_time<std::chrono::nanoseconds> at;
    optional<std::chrono::local_seconds> local;
    std::chrono::milliseconds took{};
};

struct Row {
    std::int64_t id = 0;
    optional<double> mass;
    optional<std::string> name;
};

template <sb::fixed_string Name, class T>
constexpr auto copy = sb::step<Name>([](T x) { return x; }, sb::in<"x">, sb::out<"y">);

/// Sends every column through the cell reader, whatever the file's schema.
constexpr auto cells = sb::step<"cells">(
    [](const Table& table, const std::string& name) {
        std::vector<nlohmann::json> values;
        for (const auto& chunk : table->GetColumnByName(name)->chunks())
            for (std::int64_t row = 0; row < chunk->length(); ++row) {
                const auto send = [&](sb::detail::events& out) {
                    sb::detail::cell_to_events(out).send(*chunk, row);
                };
                values.push_back(sb::detail::unbox<nlohmann::json>(
                    sb::detail::build(sb::detail::schema_of<nlohmann::json>, send)));
            }
        return values;
    },
    sb::in<"x">, sb::param<"column">, sb::out<"y">.via(sb::kale()));

/// The name of the file that `address` is mapped from, if any.
std::string backing_of(const void* address) {
    std::ifstream maps("/proc/self/maps");
    for (std::string line; std::getline(maps, line);) {
        const auto at = reinterpret_cast<std::uintptr_t>(address);
        if (at >= std::stoull(line, nullptr, 16) &&
            at < std::stoull(line.substr(line.find('-') + 1), nullptr, 16))
            return line.find('/') == std::string::npos ? "" : line.substr(line.rfind('/') + 1);
    }
    return "";
}

constexpr auto views = sb::step<"views">(
    [](const Eigen::Map<const RowMajor>& a, const Eigen::Ref<const Eigen::MatrixXd>& b,
       const Eigen::Ref<const Eigen::VectorXd>& v, const Table& t) {
        return std::tuple(
            Eigen::MatrixXd(a + b), v.sum(),
            std::vector{backing_of(a.data()), backing_of(v.data()),
                        backing_of(t->column(0)->chunk(0)->data()->buffers[1]->data())});
    },
    sb::in<"a">, sb::in<"b">, sb::in<"v">, sb::in<"t">, sb::out<"sum">, sb::out<"total">,
    sb::out<"backing">);

struct Layer {
    std::optional<Eigen::MatrixXd> weights;
};
constexpr auto layer =
    sb::step<"layer">([](const Eigen::MatrixXd& x) { return Layer{x}; }, sb::in<"x">, sb::out<"y">);

constexpr auto fixed = copy<"fixed", Eigen::Matrix<float, 2, 3>>;
constexpr auto trace =
    sb::step<"trace">([](const Eigen::Ref<const Eigen::MatrixXf>& y) { return y.trace(); },
                      sb::in<"y">, sb::out<"trace">);
constexpr auto matrices = sb::pipeline<"matrices">(fixed, trace);

constexpr auto rows = copy<"rows", std::vector<Row>>.with(sb::parquet());
constexpr auto each_part = sb::pipeline<"each_part">([](sb::graph& g) {
    g.output("y",
             g.map("rows", rows,
                   sb::arg<"x"> = g.input<sb::partitioned<std::vector<Row>>>("x"))[sb::out<"y">]);
});

} // namespace

int main(int argc, char** argv) {
    return sb::run_cli(argc, argv, copy<"to_arrow", std::vector<Wide>>.with(sb::arrow_ipc()),
                       copy<"to_parquet", std::vector<Wide>>.with(sb::parquet()),
                       copy<"table", Table>, copy<"plain", std::vector<Row>>, rows, cells, views,
                       layer, fixed, matrices, each_part);
}
