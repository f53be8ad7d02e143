#include "../../support/checks.hpp"

#include <stepbind/runtime/text/number.hpp>

#include <random>

namespace detail = sb::detail;

TEST_CASE("reals are read as std::from_chars reads them, by the fallback too") {
    for (const auto read : {detail::read_real<double>, detail::read_real_with_strtod<double>}) {
        const auto outcome = [&](std::string_view text) {
            double value = -1;
            const auto [end, fault] = read(text, value);
            return detail::concat({value, " ", end - text.data(),
                                   fault == std::errc()                      ? ""
                                   : fault == std::errc::result_out_of_range ? " range"
                                                                             : " invalid"});
        };
        CHECK(outcome("1.5e3x") == "1500 5");
        CHECK(outcome("-.5") == "-0.5 3");
        CHECK(outcome("1,5") == "1 1");
        CHECK(outcome("1e") == "1 1");
        CHECK(outcome("0x10") == "0 1");
        CHECK(outcome("-Infinity") == "-inf 9");
        CHECK(outcome("NaN") == "nan 3");
        CHECK(outcome("5e-324") == "5e-324 6");
        CHECK(outcome("1e999") == "-1 5 range");
        CHECK(outcome("1e-999") == "-1 6 range");
        CHECK(outcome(std::string_view("125", 2)) == "12 2");
        for (const char* text : {"", " 1", "+1", "-", "e5", "."})
            CHECK(outcome(text) == "-1 0 invalid");
    }
}

TEST_CASE("a float is rounded once, by the fallback too") {
    // Just above the middle between two floats, and exactly that middle as a double.
    float value = 0;
    detail::read_real_with_strtod("1.00000005960464477539062500001", value);
    CHECK(value == std::nextafter(1.0F, 2.0F));
}

TEST_CASE("seeded doubles read back from their shortest spelling") {
    std::mt19937_64 random(1); // NOLINT(cert-msc51-cpp)
    for (int round = 0; round < 2000; ++round) {
        const auto value = std::bit_cast<double>(random());
        const std::string text = detail::spell_number(detail::number::of(value));
        double again = 0;
        CHECK_MESSAGE((detail::parse_all(text, again) && (again == value || std::isnan(value))),
                      text);
    }
}
