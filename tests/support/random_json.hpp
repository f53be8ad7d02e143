// JSON tables that are mostly right, with the spellings on which parsers tend to differ.
#pragma once

#include <nlohmann/json.hpp>

#include <optional>
#include <random>

namespace support {

struct JsonRow {
    std::int64_t id = 0;
    std::optional<double> real;
    std::optional<float> small;
    std::optional<std::string> text;
    std::optional<std::vector<JsonRow>> more;
    std::optional<nlohmann::json> any;
};

class random_json {
public:
    std::string table(bool is_lines) {
        std::string text = is_lines ? "" : "[";
        for (auto left = random_() % 12; left > 0; --left)
            text += row() + (left == 1  ? ""
                             : is_lines ? pick({"\n", "\r\n", "\n\n"})
                                        : pick({",", ",\n ", " , "}));
        return text + (is_lines ? "" : "]") + (is_odd() ? pick({",", "]", " x", "[]"}) : "\n");
    }

private:
    bool is_odd() { return random_() % 70 == 0; }
    std::string pick(std::initializer_list<const char*> choices) {
        return choices.begin()[random_() % choices.size()];
    }

    std::string number() {
        if (is_odd())
            return pick({"01", "1.", ".5", "1e", "+1", "-", "1e999", "1e-999", "NaN", "-Infinity",
                         "\"1\"", "1x", "nul", "nullx", "truex", "18446744073709551616",
                         "-9223372036854775809", "9007199254740993", "16777217"});
        std::string digits = std::to_string(random_() % 1000) + ".";
        for (auto left = 1 + random_() % 30; left > 0; --left)
            digits += static_cast<char>('0' + random_() % 10);
        return random_() % 2 == 0
                   ? digits
                   : pick({"0", "-0", "-0.0", "4.0", "1e3", "1E+2", "2.5e-3", "null", "-7"});
    }

    std::string text() {
        return is_odd()
                   ? pick({R"("\ud800")", R"("\udc00")", "\"\xFF\"", "\"\t\"", R"("\x")", "\"open"})
                   : pick({R"("")", R"("a")", R"("},{\"id\"")", R"("\u00e9\ud83d\ude00\u0000")",
                           "\"\xC3\xA9\"", R"("\\")", R"("]\n")"});
    }

    std::string row(int depth = 0) {
        std::string fields = is_odd() ? pick({R"("ID":1)", R"("id":1.5)", R"("id":1,"id":2)",
                                              R"("other":1)", R"("id":1,)"})
                                      : R"("id":)" + std::to_string(random_() % 100);
        for (const char* name : {"real", "small", "any", "ignored"})
            if (random_() % 2 == 0) fields += ",\"" + std::string(name) + "\":" + number();
        if (random_() % 2 == 0) fields += R"(, "text" : )" + text();
        if (depth == 0 && random_() % 8 == 0)
            fields += R"(,"more":[)" + row(1) + "," + row(1) + "]";
        return "{" + fields + "}";
    }

    std::mt19937 random_{18}; // NOLINT(cert-msc51-cpp)
};

} // namespace support
