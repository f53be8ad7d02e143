// CSV files that need an option.
#include "../../support/command_line.hpp"

#include <stepbind/runtime/formats/json/reader.hpp>

namespace csv_options_test {

using sb::in, sb::out;

struct Town {
    std::string name;
    std::optional<std::string> city;
};
struct Reading {
    std::optional<double> x;
    std::optional<double> y;
};
struct Event {
    std::chrono::year_month_day day;
    std::optional<std::chrono::year_month> month;
};

template <class T>
T same(T value) {
    return value;
}
template <sb::fixed_string Name, class T>
constexpr auto echo = sb::step<Name>(same<T>, in<"rows">, out<"same">.via(sb::json()));

struct program : support::command_line {
    program()
        : command_line([](int argc, const char* const* argv) {
              return sb::run_cli(argc, argv, echo<"towns", std::vector<Town>>,
                                 echo<"readings", std::vector<Reading>>,
                                 echo<"events", std::vector<Event>>,
                                 echo<"matrix", sb::tensor<double>>, echo<"list", std::vector<int>>,
                                 sb::pipeline<"all">(echo<"towns", std::vector<Town>>));
          }) {}

    std::string printed;

    /// The value as JSON, or "refused".
    std::string load(const std::string& step, std::string_view text,
                     const support::words& flags = {}, const std::string& file = "in.csv") {
        write(file, text);
        const support::finished done =
            attempt(support::joined({"run", step, "--rows", file}, flags));
        printed = done.err;
        const std::string json = done.code == 0 ? read("stepbind-store/same.json") : "refused\n";
        return json.substr(0, json.size() - 1);
    }

    /// Loads a file that is refused, with the first flag that each refusal gives.
    std::string load_as_advised(const std::string& step, std::string_view text) {
        support::words flags;
        std::string json = load(step, text);
        CHECK(json == "refused");
        while (json == "refused" && flags.size() < 6 && support::has_text(printed, "--read ")) {
            std::string word = printed.substr(printed.find("--read ") + 7);
            word = word.starts_with('\'') ? word.substr(1, word.find('\'', 1) - 1)
                                          : word.substr(0, word.find_first_of(" ;\n"));
            if (word.ends_with(',') && !word.ends_with("=,")) word.pop_back();
            flags.insert(flags.end(), {"--read", word});
            json = load(step, text, flags);
        }
        return json == "refused" ? printed : json;
    }
};

TEST_CASE_FIXTURE(program, "a header that comes twice is no row") {
    const std::string oslo = R"({"name":"A","city":"Oslo"})";
    CHECK(load("towns", "# name, city\nname,city\nA,Oslo\n") == "[" + oslo + "]");
    CHECK(printed.empty());
    CHECK(load_as_advised("towns", "name,city\nA,Oslo\nname,city\nA,Oslo\n") ==
          "[" + oslo + "," + oslo + "]");
    CHECK(load("readings", "x,y\n\uFEFFx,y\n5,6\n") == R"([{"x":5.0,"y":6.0}])");
    CHECK(load("towns", "name,city\n\"name\",city\n") == R"([{"name":"name","city":"city"}])");
}

TEST_CASE_FIXTURE(program, "a number marks a missing value however it is spelled") {
    const support::words flags{"--read", "rows.missing=-999"};
    CHECK(load("readings", "x;y\n-999,0;1,5\n", flags) == R"([{"x":null,"y":1.5}])");
    CHECK(load("matrix", "1 -9.99e+02\n", flags) == R"([[1.0,"NaN"]])");
    CHECK(load("towns", "name,city\nA,-999.0\n", flags) == R"([{"name":"A","city":"-999.0"}])");
    load("readings", "[]", flags, "in.json");
    CHECK_HAS(printed, "`missing` has no effect on a .json file");
}

TEST_CASE_FIXTURE(program, "a refusal gives the flag that loads the file") {
    CHECK(load_as_advised("readings", "x,y\n?,2\n") == R"([{"x":null,"y":2.0}])");
    CHECK(load_as_advised("readings", "x,y\n12.5%,\"$4,000.00\"\n") ==
          R"([{"x":0.125,"y":4000.0}])");
    CHECK(load_as_advised("readings", "x,y\n# a note\n1,2\n") == R"([{"x":1.0,"y":2.0}])");
    CHECK(load_as_advised("readings", "x,y\nm/s2,m2\n1,2\n") == R"([{"x":1.0,"y":2.0}])");
    CHECK(load_as_advised("readings", "x,y\n1,2\n\nTotal: 1 row\nSource: a survey\n") ==
          R"([{"x":1.0,"y":2.0}])");
    CHECK(load_as_advised("events", "day\n10/22/12\n") == R"([{"day":"2012-10-22","month":null}])");
    CHECK(load_as_advised("events", "day,month\n04/11/2023,2024-03\n") ==
          R"([{"day":"2023-11-04","month":"2024-03"}])");
    CHECK(load_as_advised("towns", "name\tcity\n\"Big\" Al\tOslo\n") ==
          R"([{"name":"\"Big\" Al","city":"Oslo"}])");
    CHECK(load_as_advised("towns", "name\tcity\nA\t\"\nB\t\"\n") ==
          R"([{"name":"A","city":"\""},{"name":"B","city":"\""}])");
    CHECK(load_as_advised("readings", "1,2\n") == R"([{"x":1.0,"y":2.0}])");
}

TEST_CASE_FIXTURE(program, "options trim text, and choose the marks of a missing value") {
    CHECK(load("towns", "A, NA\n",
               {"--read", "rows.header=false", "--read", "rows.trim=true", "--read",
                "rows.missing="}) == R"([{"name":"A","city":"NA"}])");
    CHECK(load("readings", "x,y\n-999,-\n", {"--read", "rows.missing=-999,-"}) ==
          R"([{"x":null,"y":null}])");
    CHECK_HAS(refusal({"run", "towns", "--read", "rows.mising=?"}),
              "2: towns: --read rows.mising: there is no option \"mising\"; did you mean missing?");
    CHECK_HAS(refusal({"run", "towns", "--read", "row.missing=?"}), "it names no input");
}

TEST_CASE_FIXTURE(program, "an option is part of a job's key") {
    const auto job_with = [&](const support::words& flags) {
        write("in.csv", "name,city\nA,NA\n");
        const std::string plan = call(support::joined(
            {"task", "plan", "--resume", "--task", "towns", "all", "--rows", "in.csv"}, flags));
        return sb::detail::parse_document(plan).items().at(0)["job"].text();
    };
    const support::words as_missing{"--read", "rows.missing=NA"};
    call({"task", "run"}, job_with(as_missing));
    CHECK(job_with(as_missing).empty());
    call({"task", "run"}, job_with({"--read", "rows.missing="}));
    CHECK_HAS(call({"show", "all/towns/same"}), "\"NA\"");
}

TEST_CASE_FIXTURE(program, "a column shows the order of its dates") {
    CHECK_HAS(load("events", "day\n04/11/2023\n25/03/2024\n"), "2023-11-04");
    CHECK_HAS(load("events", "day\n04/11/2023\n03/25/2024\n"), "2023-04-11");
    CHECK(load("events", "day\n04/11/2023\n25/03/2024\n03/25/2024\n") == "refused");
}

TEST_CASE_FIXTURE(program, "numbers alone load into a tensor or a vector") {
    CHECK(load("matrix", "1,2\n3,4\n") == "[[1.0,2.0],[3.0,4.0]]");
    CHECK(load("matrix", "# a b\n 1.5e+00  2\n-3 4 \n", {}, "in.dat") == "[[1.5,2.0],[-3.0,4.0]]");
    CHECK(load("matrix", "a;b\n1,5;2\n", {"--read", "rows.decimal=,"}) == "[[1.5,2.0]]");
    CHECK(load("list", "1.000000000000000000e+00\n2.000000000000000000e+00\n", {}, "in.txt") ==
          "[1,2]");
    CHECK(load_as_advised("matrix", "0,1\n5,6\n") == "[[0.0,1.0],[5.0,6.0]]");
    for (const char* ragged :
         {"1,2\n3\n", "1\t\n\t4\n", "1\t2\n\t\n", "price\n1 234\n", "x,y,z\n1,2\n"})
        CHECK(load("matrix", ragged) == "refused");
    CHECK(load("matrix", "body mass\n1\n2\n") == "[1.0,2.0]");
    CHECK(load("list", "1.5\n2\n") == "refused");
}

TEST_CASE_FIXTURE(program, "columns may be aligned with spaces") {
    CHECK(load("towns", "name   city\nA      Oslo\n", {}, "in.dat") ==
          R"([{"name":"A","city":"Oslo"}])");
}

TEST_CASE_FIXTURE(program, "--params may have comments, and a trailing comma is named") {
    write("in.csv", "1\n");
    write("p.json", "// NaN \" null\n{ /* \" */ \"rows\": \"in.csv\" }");
    call({"run", "list", "--params", "p.json"});
    write("p.json", R"({"rows": "in.csv",})");
    CHECK_HAS(refusal({"run", "list", "--params", "p.json"}), "remove the comma");
}

} // namespace csv_options_test
