// Steps that give back what they loaded, as JSON, for the tests of the readers.
#include <stepbind/arrow.hpp>
#include <stepbind/stepbind.hpp>
#include <stepbind/vineyard.hpp>
#include <stepbind/zlib.hpp>

#include <fstream>
#include <numeric>

namespace {

namespace sb = stepbind;
using sb::arg, sb::in, sb::out;
using std::optional, std::string, std::vector;

struct Note {
    string name;
    double v = 0;
    optional<string> note;
};
struct Named {
    string name;
    double v = 0;
};
struct Point {
    optional<double> x;
    optional<double> y;
};
struct Country {
    string name;
    optional<string> code;
};
struct Words {
    optional<string> name;
    optional<string> code;
};
struct Price {
    double price = 0;
    optional<double> discount;
    optional<double> tax;
};
struct Quote {
    double change = 0;
    optional<string> cote_sainte_catherine;
};
struct Timed {
    optional<std::chrono::year_month_day> at;
    optional<std::chrono::milliseconds> took;
};
struct Sale {
    int id = 0;
    optional<int> year;
    optional<string> city;
    optional<int> col;
};
struct Mixed {
    std::int64_t id = 0;
    optional<double> mass;
    optional<string> text;
    optional<bool> ok;
};
struct Order {
    Price item;
};

template <sb::fixed_string Name, class T>
// NOLINTNEXTLINE(performance-unnecessary-value-param): most of the types are moved.
constexpr auto echo = sb::step<Name>([](T x) { return x; }, in<"x">, out<"y">.via(sb::json()));

/// The table `Name`, and the same read row by row.
template <sb::fixed_string Name, sb::fixed_string Streamed, class Row>
constexpr auto tables = std::pair(echo<Name, vector<Row>>.with(sb::parquet()),
                                  echo<Streamed, sb::rows<Row>>.with(sb::parquet()));

constexpr auto count =
    sb::step<"count">([](const vector<Sale>& x) { return x.size(); }, in<"x">, out<"y">);

template <sb::fixed_string Name, class List, const auto& Step>
constexpr auto each = sb::pipeline<Name>([](sb::graph& g) {
    g.output("y", g.map("each", Step, arg<"x"> = g.input<List>("x"))[out<"y">]);
});

constexpr auto number = echo<"number", double>;
constexpr auto each_given = sb::pipeline<"each_given">([](sb::graph& g) {
    g.output("y", g.map("each", number, arg<"x"> = g.param<vector<double>>("x"))[out<"y">]);
});
constexpr auto countries = echo<"countries", vector<Country>>;
constexpr auto prices = echo<"prices", vector<Price>>.with(sb::parquet());

/// Writes other numbers over the file that `x` is mapped from, as np.save would.
constexpr auto overwritten = sb::step<"overwritten">(
    [](const sb::tensor<double>& x, const string& path) {
        std::fstream file(path);
        file.seekp(-8, std::ios::end) << "12345678" << std::flush;
        return std::accumulate(x.values().begin(), x.values().end(), 0.0);
    },
    in<"x">, sb::param<"path">, out<"y">);

constexpr auto seen_by_cat = sb::step<"seen_by_cat">(
    sb::command<string(vector<Country>)>("cat").stdin_from("x").stdout_to("y"),
    in<"x">.via(sb::csv()), out<"y">);
constexpr auto through_cat = sb::step<"through_cat">(
    sb::command<vector<Country>(vector<Country>)>("cat").stdin_from("x").stdout_to("y"),
    in<"x">.via(sb::csv()), out<"y">);

constexpr auto russian = sb::step<"russian">(
    [](const vector<Country>& x) { return x; },
    in<"x">.read<"encoding=cp1251">().read<"column.name=город", "missing=-">(), out<"y">);

constexpr auto keep_as_csv = sb::step<"keep_as_csv">([](const vector<Country>& raw) { return raw; },
                                                     in<"raw">, out<"x">.via(sb::csv()));

} // namespace

int main(int argc, char** argv) {
    constexpr auto notes = tables<"notes", "note_rows", Note>;
    constexpr auto sales = tables<"sales", "sale_rows", Sale>;
    constexpr auto mixed = tables<"mixed", "mixed_rows", Mixed>;
    return sb::run_cli(
        argc, argv, sb::vineyard_store(), sb::gzip(), notes.first, notes.second, sales.first,
        sales.second, mixed.first, mixed.second, countries, prices,
        echo<"price_rows", sb::rows<Price>>.with(sb::parquet()), echo<"named", vector<Named>>,
        echo<"points", vector<Point>>, echo<"words", vector<Words>>, echo<"price", Price>,
        echo<"quote", Quote>, echo<"quotes", vector<Quote>>, echo<"times", vector<Timed>>,
        echo<"orders", vector<Order>>.with(sb::parquet()), echo<"list", vector<double>>,
        echo<"matrix", sb::tensor<double>>, echo<"text", string>,
        echo<"either", std::variant<int, double>>,
        sb::step<"table">([](const std::shared_ptr<arrow::Table>& x) { return x->num_rows(); },
                          in<"x">, out<"y">),
        sb::step<"sizes">(
            [](const std::map<string, sb::tensor<double>>& x) { return x.at("a").size(); }, in<"x">,
            out<"y">),
        overwritten, seen_by_cat, through_cat, russian, keep_as_csv,
        sb::pipeline<"all_countries">(countries), each_given,
        each<"each_number", vector<double>, number>,
        each<"each_table", vector<vector<Sale>>, count>,
        each<"each_part", sb::partitioned<vector<Sale>>, count>);
}
