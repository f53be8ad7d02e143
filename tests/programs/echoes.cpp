// Steps that return what they are given, for each kind of type: in C++, and through Python.
#include <stepbind/arrow.hpp>
#include <stepbind/eigen.hpp>
#include <stepbind/stepbind.hpp>

#include <nlohmann/json.hpp>

#include <complex>
#include <set>

namespace sb = stepbind;

struct Note {
    std::string text;
};

template <>
struct sb::codec<Note> {
    static constexpr std::string_view format = "md";
    void save(const Note& note, sb::sink& out) const { out.write(note.text); }
    Note load(sb::source& in) const { return {std::string(in.bytes())}; }
};

namespace {

using namespace std::chrono;

enum class Colour { red, dark_green };

struct Circle {
    double radius = 0;
};
struct Square {
    double side = 0;
};
struct Tree {
    int value = 0;
    std::vector<Tree> children;
};

struct Row {
    bool flag = false;
    std::int8_t tiny = 0;
    std::uint64_t huge = 0;
    float single = 0;
    double real = 0;
    std::string text;
    Colour colour{};
    sys_days day;
    year_month month{};
    sys_time<nanoseconds> instant;
    local_time<milliseconds> local;
    microseconds span{};
    std::optional<std::int64_t> count;
    std::optional<bool> answer;
    std::optional<std::string> remark;
    std::optional<sys_seconds> seen;
};

struct Reading {
    std::int64_t id = 0;
    double value = 0;
    sys_days day;
};

struct Plain {
    Row row;
    nanoseconds fine{};
    std::filesystem::path path;
    std::complex<double> wave;
    std::tuple<int, std::string> pair;
    std::array<double, 2> place{};
    std::set<int> set;
    std::map<int, std::vector<double>> by_number;
    std::map<Colour, std::string> by_colour;
    std::variant<std::monostate, int, double, std::string, Circle> loose;
    std::variant<Circle, Square> shape;
    std::shared_ptr<Circle> pointer;
    Tree tree;
    nlohmann::json free;
};

struct Remark {
    std::optional<std::string> text;
};

/// What Arrow holds beyond a flat table.
struct Nested {
    Row row;
    nanoseconds fine{};
    std::vector<std::optional<double>> list;
    std::map<int, std::string> by_number;
};

/// A pickle's times go down to microseconds.
struct Pickled {
    Reading reading;
    year_month month{};
    microseconds span{};
    std::variant<std::monostate, double, sys_seconds> loose;
    std::variant<Circle, Square> shape;
    std::complex<double> wave;
    std::map<int, int> by_number;
    std::map<bool, Colour> by_answer;
    std::filesystem::path path;
    sb::tensor<std::int16_t> tensor;
};

struct Archive {
    sb::tensor<float> weights;
    std::vector<int> list;
    std::optional<sb::tensor<bool>> mask;
    double rate = 0;
    bool flag = false;
};

struct Rich {
    std::string name;
    sb::tensor<float> weights;
    std::optional<sb::tensor<std::int16_t>> bias;
    std::map<std::string, sb::tensor<bool>> masks;
    std::variant<int, std::string> label;
    std::vector<Reading> readings;
    Note note;
    sb::file file;
};

template <class T>
// NOLINTNEXTLINE(performance-unnecessary-value-param): most of the types are moved.
T same(T x) {
    return x;
}

template <sb::fixed_string Name, class T>
constexpr auto echo = sb::step<Name>(same<T>, sb::in<"x">, sb::out<"y">);

template <sb::fixed_string Name, class T>
constexpr auto python_echo =
    sb::step<Name>(sb::python<T(T)>("echo.py", "same"), sb::in<"x">, sb::out<"y">);

using Table = std::vector<Row>;
using Readings = std::vector<Reading>;

constexpr auto as_csv = echo<"csv", Table>.with(sb::csv());
constexpr auto as_parquet = echo<"parquet", Readings>.with(sb::parquet());
constexpr auto as_pickle =
    echo<"pickle", std::map<std::string, std::vector<double>>>.with(sb::kale());
constexpr auto as_npz = echo<"npz", std::map<std::string, sb::tensor<double>>>.with(sb::npz());

constexpr sb::csv headless{.separator = ';', .header = false, .decimal = ','};

/// Its outputs are in formats that only the program knows the types of.
constexpr auto chosen = sb::pipeline<"chosen">([](sb::graph& g) {
    const auto rows = g.add("csv", as_csv.with(headless), sb::arg<"x"> = g.input<Table>("rows"));
    const auto parts =
        g.map("each", as_parquet, sb::arg<"x"> = g.input<sb::partitioned<Readings>>("parts"));
    g.output("same_rows", rows[sb::out<"y">]);
    g.output("same_parts", parts[sb::out<"y">]);
});

} // namespace

int main(int argc, char** argv) {
    return sb::run_cli(
        argc, argv, echo<"real", double>, echo<"str", std::string>, echo<"plain", Plain>,
        echo<"maybe", std::optional<std::int64_t>>, echo<"maybe_text", std::optional<std::string>>,
        echo<"table", Table>, echo<"readings", Readings>, echo<"rows", sb::rows<Reading>>,
        echo<"tensor", sb::tensor<double>>, echo<"waves", sb::tensor<std::complex<float>>>,
        echo<"bytes", std::vector<std::uint8_t>>, echo<"matrix", Eigen::MatrixXd>,
        echo<"arrow", std::shared_ptr<arrow::Table>>,
        echo<"grid", sb::partitioned<sb::tensor<double>>>, echo<"parts", sb::partitioned<Readings>>,
        echo<"file", sb::file>, echo<"folder", sb::directory>, echo<"files", std::vector<sb::file>>,
        echo<"note", Note>, echo<"rich", Rich>, as_csv, as_parquet, as_pickle, as_npz, chosen,
        echo<"one_or_many", std::variant<int, std::vector<int>>>, echo<"colour", Colour>,
        echo<"by_number", std::map<int, int>>, echo<"headless", Table>.with(headless),
        echo<"tsv", Table>.with(sb::tsv{.raw = true}),
        echo<"spaces", Table>.with(sb::csv{.separator = ' '}),
        echo<"commas", Readings>.with(sb::csv{.decimal = ','}),
        echo<"remarks", std::vector<Remark>>.with(headless),
        echo<"rows_headless", sb::rows<Reading>>.with(headless),
        echo<"parts_headless", sb::partitioned<Readings>>.with(headless),
        echo<"rich_headless", Rich>.with(headless), echo<"lines", Table>.with(sb::jsonl()),
        echo<"numbers_as_lines", std::vector<double>>.with(sb::jsonl()),
        echo<"waves_as_json", std::vector<std::complex<double>>>.with(sb::json()),
        echo<"table_as_parquet", Table>.with(sb::parquet()),
        echo<"table_as_arrow", Table>.with(sb::arrow_ipc()),
        echo<"nested_as_parquet", std::vector<Nested>>.with(sb::parquet()),
        echo<"pickled", std::optional<Pickled>>.with(sb::kale()),
        echo<"readings_pickled", Readings>.with(sb::kale()),
        echo<"archive", Archive>.with(sb::npz()),
        sb::step<"parameter">(same<Plain>, sb::param<"x">, sb::out<"y">),
        python_echo<"python_plain", Plain>, python_echo<"python_rich", Rich>,
        python_echo<"python_table", Table>.with(sb::csv()),
        python_echo<"python_rows", sb::rows<Reading>>,
        python_echo<"python_grid", sb::partitioned<sb::tensor<double>>>,
        python_echo<"python_files", std::vector<sb::file>>,
        python_echo<"python_folder", sb::directory>);
}
