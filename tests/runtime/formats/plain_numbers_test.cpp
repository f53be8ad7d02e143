#include "../../support/checks.hpp"

#include <stepbind/runtime/formats/csv/plain_numbers.hpp>

#include <random>

namespace plain_numbers_test {

namespace detail = sb::detail;

/// Whether it was taken. If so, it must have the bits that the careful way gives.
template <class Number>
bool check_against_careful(const std::string& text) {
    const std::string padded = text + std::string(detail::plain_number_reach, ',');
    Number quick{};
    if (detail::take_plain(padded.data(), '.', quick) != padded.data() + text.size()) return false;
    Number careful{};
    detail::store_number(detail::parse_number(text).value_or(detail::number()),
                         detail::dtype_of<Number>, &careful);
    if (quick != careful || std::signbit(quick) != std::signbit(careful)) FAIL(text);
    return true;
}

TEST_CASE("a plain number has the value that the standard library gives it") {
    std::mt19937_64 random(1); // NOLINT(cert-msc51-cpp)
    const auto digits = [&](std::size_t most) {
        std::string made(1 + random() % most, '0');
        for (char& c : made) c = "0123456789000555999"[random() % 19];
        return made;
    };
    std::size_t taken = 0;
    for (int round = 0; round < 100'000; ++round) {
        std::string text = (random() % 2 == 0 ? "-" : "") + digits(random() % 4 == 0 ? 21 : 3);
        taken +=
            check_against_careful<std::int32_t>(text) + check_against_careful<std::int64_t>(text) ==
                    2
                ? 1U
                : 0U;
        if (random() % 8 != 0) text += "." + digits(20);
        if (random() % 4 == 0)
            text += (random() % 2 == 0 ? "e-" : "E+") + detail::zero_padded(random() % 30, 2);
        taken += check_against_careful<double>(text) ? 1U : 0U;
        taken += check_against_careful<float>(text) ? 1U : 0U;
    }
    CHECK(taken > 150'000);
}

TEST_CASE("a plain number that is halfway between two, or just beside that, is rounded once") {
    for (const char* text : {"900719925474099.3125", "562949953421312.0625", "562949953421312.1875",
                             "562949953421312.0626", "1.000000059604644775", "1.000000059604644776",
                             "4194304.25", "-0.0"}) {
        CHECK(check_against_careful<double>(text));
        check_against_careful<float>(text);
    }
}

} // namespace plain_numbers_test
