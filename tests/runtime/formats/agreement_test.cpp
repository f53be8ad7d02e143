// Whole, on several threads or row by row, a table is the same, and so is its refusal.
#include "../../fuzz/agreement.hpp"
#include "../../support/checks.hpp"
#include "../../support/random_json.hpp"

namespace agreement_test {

namespace detail = sb::detail;

struct Mixed {
    int id;
    double value;
    std::string text;
    std::optional<std::chrono::sys_days> day;
};

std::string as_utf16(std::string_view text) {
    std::u16string units = u"\uFEFF";
    while (!text.empty())
        boost::nowide::utf::utf_traits<char16_t>::encode(detail::take_code_point(text),
                                                         std::back_inserter(units));
    return {reinterpret_cast<const char*>(units.data()), 2 * units.size()};
}

TEST_CASE("every reader of CSV gives the same rows, and refuses the same line") {
    const std::vector<std::string> lines{"1,2.5,a,\n",
                                         "2,3,\"b\n3,4,c,\n\",\n",
                                         "4,5,\xC3\xA9\xF0\x9F\x98\x80,\r\n",
                                         "\n",
                                         "5,6,e,\r",
                                         "6,7,\"\"\"\",25/03/2024\n",
                                         ",,,\n",
                                         "7,8,f,04/11/2023\n",
                                         "#1,\"\n"};
    const std::vector<std::string> faults{"x,1,a,\n",           "1,2\n",
                                          "1,2,\"open,\n",      "7,\"1,5\",f,\n",
                                          "1,1,a,03/25/2024\n", "1,1,caf\xE9,\n"};
    std::mt19937 random(18); // NOLINT(cert-msc51-cpp)
    std::size_t refused = 0;
    for (int round = 0; round < 400; ++round) {
        std::string text = "Title\nid,value,text,day\n";
        const std::size_t count = random() % (round % 20 == 0 ? 900 : 40);
        for (std::size_t i = 0; i < count; ++i)
            text += random() % (2 * count) == 0 ? faults[random() % faults.size()]
                                                : lines[random() % lines.size()];
        if (round % 7 == 0 && detail::is_utf8(text)) text = as_utf16(text);
        detail::read_settings settings;
        settings.comment = "#";
        settings.skip = random() % 3;
        settings.footer = random() % 3;
        INFO(text);
        refused += fuzz::check_csv(detail::schema_of<std::vector<Mixed>>, text, settings).is_refusal
                       ? 1U
                       : 0U;
    }
    CHECK((refused > 40 && refused < 360));
}

TEST_CASE("every reader of JSON gives the same rows and the same refusals") {
    support::random_json random;
    std::size_t refused = 0;
    for (int round = 0; round < 600; ++round) {
        const std::string text = random.table(round % 2 == 0);
        INFO(text);
        refused +=
            fuzz::check_json(detail::schema_of<std::vector<support::JsonRow>>, text, round % 2 == 0)
                    .is_refusal
                ? 1U
                : 0U;
    }
    CHECK((refused > 40 && refused < 500));
}

TEST_CASE("an ordinary JSON table is read in pieces, and not left to the plain reader") {
    const detail::json_settings small_pieces{nullptr, 2, 5};
    const auto count = [&](std::string_view text, bool is_lines) {
        const detail::box rows =
            detail::json_pieces(detail::schema_of<std::vector<support::JsonRow>>, is_lines,
                                small_pieces)
                .read(text);
        return rows.get() != nullptr ? rows.ref().count() : 0;
    };
    CHECK(count("[\n {\"id\": 1},\n {\"id\": 2},\n {\"id\": 3}\n]\n", false) == 3);
    CHECK(count("{\"ID\":1}\n{\"ID\":2}\n\n{\"ID\":3}", true) == 3);
}

} // namespace agreement_test
