#include "../../support/checks.hpp"
#include "../../support/memory.hpp"

#include <random>

namespace {

using namespace std::string_literals;

struct Row {
    std::string full_name;
    std::optional<double> mass_g;
    bool operator==(const Row&) const = default;
};
using Rows = std::vector<Row>;

struct Loose {
    std::optional<std::string> text;
    std::optional<double> number;
    bool operator==(const Loose&) const = default;
};

struct Lone {
    std::string text;
    bool operator==(const Lone&) const = default;
};

struct Texts {
    std::optional<std::string> text;
    std::optional<std::string> a;
    bool operator==(const Texts&) const = default;
};

struct Three {
    std::string a, b, c;
    bool operator==(const Three&) const = default;
};

struct Dated {
    std::chrono::sys_days day;
    int count = 0;
};

Rows read(const std::string& text, sb::csv options = {}) {
    return support::load<Rows>(text, "csv", options);
}

std::string utf16(std::u16string_view text, bool big_endian) {
    std::string bytes;
    for (const char16_t unit : text)
        for (const bool high : {big_endian, !big_endian})
            bytes += static_cast<char>(high ? unit >> 8 : unit & 0xFF);
    return bytes;
}

} // namespace

TEST_CASE("a table loads however it was saved") {
    const Rows expected{{"Zoë €", 1234.5}, {"b", {}}};
    for (const std::string& text : {
             "full_name,mass_g\nZoë €,1234.5\nb,NA\n"s,
             "\xEF\xBB\xBF"
             "full_name,mass_g\r\nZoë €,1234.5\r\nb,"s,
             "Mass (g),extra,FULL NAME\r1234.5,x,Zoë €\r,y,b\r"s,
             "full_name\tmass_g\nZoë €\t1234.5\nb\tN/A\n"s,
             "full_name|mass_g\nZoë €|1.2345e3\nb|\n"s,
             "full_name;mass_g\nZoë €;1234,5\nb;\n"s,
             "full_name;mass_g\nZoë €;1.234,5\nb;\n"s,
             "full_name;mass_g\nZoë €;1 234,5\nb;\n"s,
             "full_name,mass_g\nZoë €,\"1,234.50\"\nb,\n"s,
             "sep=:\nfull_name:mass_g\nZoë €:1234.5\nb:\n"s,
             "Survey of 2024,,\n\n,,\nfull_name,mass_g,\n\nZoë €,1234.5,\n\nb,,\n\n"s,
             "full_name\nfull_name,mass_g\nZoë €,1234.5\nb,\n"s,
             "full_name, mass_g\nZoë €, 1234.5\nb, NA\n"s,
             "\"full_name\",\"mass_g\"\n\"Zoë €\",\"1234.5\"\n\"b\",\"\"\n"s,
         })
        CHECK_MESSAGE((read(text) == expected), text);
    CHECK((read("Zoë €;1234,5\nb;\n", {.header = false}) == expected));
}

TEST_CASE("iconv converts a table with a byte-order mark") {
    const Rows expected{{"Zoë €", 1234.5}, {"b", {}}};
    CHECK((read(utf16(u"\uFEFFfull_name\tmass_g\r\nZoë €\t1234.5\r\nb\t\r\n", false)) == expected));
    CHECK((read(utf16(u"\uFEFFfull_name,mass_g\nZoë €,1234.5\nb,\n", true)) == expected));
}

TEST_CASE("what is ambiguous or broken gets a message with its cause") {
    CHECK_FAILS("line 3, column `Mass g`: expected a number, found \"heavy\"",
                read("full_name,Mass g\na,1\nb,heavy\n"));
    CHECK_FAILS("could be decimal or group thousands", read("full_name;mass_g\na;1.234\n"));
    CHECK_FAILS("could be decimal or group thousands", read("full_name,mass_g\na,\"1,234\"\n"));
    CHECK_FAILS("could be decimal or group thousands",
                read("full_name,mass_g\na,1.234\nb,\"1,5\"\n"));
    CHECK_FAILS("could be decimal or group thousands",
                read("full_name,mass_g\na,\"0,5\"\nb,1.234\n"));
    CHECK_FAILS("without loss", read("full_name,mass_g\na,9007199254740993.0\n"));
    CHECK_FAILS("another decimal mark", read("full_name;mass_g\na;1,5\nb;2.5\n"));
    CHECK_FAILS("line 2 has 3 cells for 2 columns", read("full_name,mass_g\na,1,5\n"));
    CHECK_FAILS("line 2 has 1 cell for 2 columns", read("full_name,mass_g\na"));
    CHECK_FAILS("line 2: a quote is never closed", read("full_name,mass_g\n\"a,1\n"));
    CHECK_FAILS("text follows a closing quote", read("full_name,mass_g\n\"a\"b,1\n"));
    CHECK_FAILS("more than one column could be `mass_g`", read("full_name,Mass g,MASS-G\n"));
    CHECK_FAILS("no column for `full_name`; line 1 has \"name\", \"mass_g\"",
                read("name,mass_g\n"));
    CHECK_FAILS("header=false", read("a,1\nb,2\n"));
    CHECK_FAILS("empty", read(""));
    CHECK_FAILS("not UTF-8 at byte 19", read("full_name,mass_g\né\xE9,1\n"));
    CHECK(read("full_name;mass_g\na;1.234\n", {.decimal = ','})[0].mass_g == 1234);
    CHECK(read("full_name;mass_g\na;1.234\nb;0,5\n")[0].mass_g == 1234);
}

TEST_CASE("neither a title nor a row of data is taken for the header") {
    const auto loose = [](const std::string& text) {
        return support::load<std::vector<Loose>>(text, "csv", sb::read_options<"absent=number">());
    };
    CHECK(loose("text,other\na,b\ntext,number\n").size() == 2);
    CHECK((loose("Text\n\ntext,other\na,b\n") == std::vector<Loose>{{"a", {}}}));
}

TEST_CASE("an option settles the order of day and month") {
    const std::string text = "day,count\n01/02/2024,1\n";
    CHECK_FAILS("line 2, column `day`: in \"01/02/2024\" the day and the month could be swapped",
                support::load<std::vector<Dated>>(text, "csv"));
    CHECK(support::save(support::load<std::vector<Dated>>(
                            text, "csv", sb::csv{.dates = sb::date_order::day_first}),
                        sb::tsv()) == "day\tcount\n2024-02-01\t1\n");
}

TEST_CASE("text that a spreadsheet would run stays text") {
    const Rows rows{{"=1+1", -2}, {"'@x", {}}, {"'plain", 1}};
    CHECK(support::save(rows, sb::csv()) == "full_name,mass_g\n'=1+1,-2.0\n''@x,NA\n'plain,1.0\n");
    CHECK(support::save(rows, sb::csv{.raw = true}) ==
          "full_name,mass_g\n=1+1,-2.0\n'@x,NA\n'plain,1.0\n");
}

TEST_CASE("a row of the columns' names is still a row") {
    const std::array texts{"a", "b", "c", "B", "@a", "-b", "=c", "x"};
    std::vector<Three> rows;
    for (const char* a : texts)
        for (const char* b : texts)
            for (const char* c : texts) rows.push_back({a, b, c});
    CHECK((support::load<std::vector<Three>>(support::save(rows, sb::csv()), "csv") == rows));
}

TEST_CASE("seeded tables round-trip under every option") {
    const std::array pieces{"a"s, "\""s, ","s,  ";"s, "\t"s,   "\n"s,   "\r"s, " "s,
                            "'"s, "="s,  "NA"s, "é"s, "sep="s, "text"s, "# "s, "A"s};
    const std::array numbers{1.234, 1234.0, -0.5, 1e-7, 123.456, 1e22};
    std::mt19937 random(1); // NOLINT(cert-msc51-cpp)
    for (int round = 0; round < 3000; ++round) {
        std::vector<Loose> rows(random() % 5);
        std::vector<Lone> lone;
        for (Loose& row : rows) {
            if (random() % 4 != 0) row.text = "";
            while (row.text && random() % 3 != 0) *row.text += pieces[random() % pieces.size()];
            if (random() % 3 != 0) row.number = numbers[random() % numbers.size()];
            lone.push_back({row.text.value_or("")});
        }
        const sb::csv options{.separator = ",;\t|"[random() % 4],
                              .header = random() % 4 != 0,
                              .decimal = random() % 2 == 0 ? '\0' : ','};
        const sb::csv reading = options.header ? sb::csv() : options;
        const std::string text = support::save(rows, options);
        std::vector<Texts> texts;
        for (std::size_t i = 1; i < rows.size(); ++i)
            texts.push_back({rows[i - 1].text, rows[i].text});
        const std::string optional = support::save(texts, options);
        CHECK_MESSAGE((support::load<std::vector<Texts>>(optional, "csv", reading) == texts),
                      optional);
        CHECK_MESSAGE((support::load<std::vector<Loose>>(text, "csv", reading) == rows), text);
        CHECK_MESSAGE((support::load<std::vector<Lone>>(support::save(lone, options), "csv",
                                                        reading) == lone),
                      text);
    }
}
