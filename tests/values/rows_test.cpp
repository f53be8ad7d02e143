#include "../support/command_line.hpp"

#include <ranges>

namespace rows_test {

using sb::in, sb::out;

struct Sale {
    int id = 0;
    std::string item;

    bool operator==(const Sale&) const = default;
};
using Sales = std::vector<Sale>;

struct Even {
    int id = 0;
};

} // namespace rows_test

template <>
struct sb::rule<rows_test::Even> {
    static std::string describe() { return "even"; }
    static std::string check(const rows_test::Even& row) {
        return row.id % 2 == 0 ? "" : "it is odd";
    }
};

namespace rows_test {

static_assert(std::ranges::input_range<const sb::rows<Sale>>);

/// It makes its outputs in the other order, so that both are written for the wrong port at first.
auto sort_out(sb::context& ctx, const sb::rows<Sale>& sales) {
    sb::rows<Sale> even = ctx.rows<Sale>();
    sb::rows<Sale> odd = ctx.rows<Sale>();
    for (const Sale& sale : sales) (sale.id % 2 != 0 ? odd : even).push_back(sale);
    return std::tuple(odd, even);
}

Sales collected(const sb::rows<Sale>& sales) {
    Sales all;
    for (const Sale& sale : sales) all.push_back(sale);
    return all;
}

/// Its own `load` must be used, though it derives from a codec that streams.
struct first_only : sb::csv {
    Sales load(sb::source& from) const { return {sb::csv::load<Sales>(from).front()}; }
};

constexpr auto split = sb::step<"split">(sort_out, in<"sales">, out<"odd">, out<"even">);
constexpr auto copy =
    sb::step<"copy">([](const sb::rows<Sale>& sales) { return sales; }, in<"sales">, out<"same">);
constexpr auto twice = sb::step<"twice">(
    [](const sb::rows<Sale>& sales) { return collected(sales).size() + collected(sales).size(); },
    in<"sales">, out<"count">);
constexpr auto careless = sb::step<"careless">(
    [](sb::context& ctx) {
        sb::rows<Sale> made = ctx.rows<Sale>();
        CHECK_THROWS_AS(made.push_back({1, "\xFF"}), sb::error);
        return made;
    },
    out<"made">);
constexpr auto evens =
    sb::step<"evens">([](const sb::rows<Even>& sales) { return sales; }, in<"sales">, out<"same">);
constexpr auto whole =
    sb::step<"whole">([](const Sales& odd) { return odd; }, in<"odd">, out<"list">);
constexpr auto again = sb::step<"again">(collected, in<"list">, out<"result">);

struct program : support::command_line {
    program()
        : command_line([](int argc, const char* const* argv) {
              return sb::run_cli(argc, argv, split, copy, twice, careless, evens);
          }) {
        write("in.csv", "id,item\n1,a\n2,b\n3,c\n");
    }
};

TEST_CASE("a function that takes rows can be called directly") {
    sb::context ctx;
    const auto [odd, even] = split(ctx, Sales{{1, "a"}, {2, "b"}});
    CHECK(collected(odd) == Sales{{1, "a"}});
    CHECK(collected(even) == Sales{{2, "b"}});
}

TEST_CASE_FIXTURE(program, "each output of rows gets its own format, whichever was made first") {
    call({"run", "split", "--sales", "in.csv", "--out", "odd=odd.tsv", "--out", "even=even.jsonl"});
    CHECK(read("odd.tsv") == "id\titem\n1\ta\n3\tc\n");
    CHECK(read("even.jsonl") == "{\"id\":2,\"item\":\"b\"}\n");
}

TEST_CASE_FIXTURE(program, "rows and vectors fit each other on a wire, and --help names the type") {
    write("s/sales.csv", read("in.csv"));
    sb::run(sb::pipeline<"all">(split, whole, again), sb::directory_store("s"));
    CHECK(read("s/result.json") == "[{\"id\":1,\"item\":\"a\"},{\"id\":3,\"item\":\"c\"}]\n");
    CHECK_HAS(call({"run", "copy", "--help"}), "rows<Sale>");
}

TEST_CASE_FIXTURE(program, "a bad row deep in a file names its line, and nothing is stored") {
    std::string csv = "id,item\n";
    std::string json = "[";
    for (int i = 0; i < 40'000; ++i) {
        csv += "1,item\n";
        json += "{\"id\":1,\"item\":\"\"},\n";
    }
    write("in.csv", csv + "x,item\n");
    write("in.json", json + "{\"id\":1}]");
    CHECK_HAS(refusal({"run", "split", "--sales", "in.csv", "--store", "s"}),
              "3: split: input `sales`: in.csv: line 40002, column `id`");
    CHECK_HAS(refusal({"run", "copy", "--sales", "in.json", "--store", "s"}),
              "in.json: line 40001, row 40000: the field `item` is missing");
    CHECK_FALSE((has("s/odd.json") || has("s/even.json") || has("s/same.json")));
}

TEST_CASE_FIXTURE(program, "a second loop starts at the first row again") {
    CHECK(call({"run", "twice", "--sales", "in.csv"}) == "count: 6\n");
}

TEST_CASE_FIXTURE(program, "a row that could not be written fails the step, even if it is caught") {
    CHECK_HAS(refusal({"run", "careless"}), "4: careless: output `made`");
}

TEST_CASE_FIXTURE(program, "the rule of a row's type is checked") {
    CHECK_HAS(refusal({"run", "evens", "--sales", "in.csv"}), "in.csv: row 0: it is odd");
}

TEST_CASE_FIXTURE(support::scratch_store,
                  "rows go through a format or a codec that takes only whole tables") {
    const Sales sales{{1, "a"}, {2, "b"}};
    sb::save(store, "streamed", sb::rows<Sale>(sales), sb::csv());
    sb::save(store, "pickled", sb::load<sb::rows<Sale>>(store, "streamed"), sb::kale());
    CHECK(has("pickled.dillpkl"));
    CHECK(collected(sb::load<sb::rows<Sale>>(store, "pickled")) == sales);
    CHECK(collected(sb::load<sb::rows<Sale>>(store, "streamed", first_only())) == Sales{sales[0]});
}

TEST_CASE_FIXTURE(support::scratch_store, "a file that is cut short while it is read is an error") {
    write("sales.csv", "id,item\n1,a\n2,b\n");
    const auto sales = sb::load<sb::rows<Sale>>(store, "sales");
    std::filesystem::resize_file(folder / "sales.csv", 12);
    CHECK_FAILS("cut short while it was being read", collected(sales));
}

} // namespace rows_test
