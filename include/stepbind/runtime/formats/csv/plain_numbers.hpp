// Numbers in their usual form, read straight from a file's text. They get the values that
// `parse_scalar` would give, without a first pass to find where the cell ends.
#pragma once

#include <stepbind/runtime/text/number.hpp>

#include <array>

namespace stepbind::detail {

/// How many bytes these functions may read, however short the number is.
inline constexpr std::ptrdiff_t plain_number_reach = 64;

template <std::uint64_t Base, std::size_t Count>
inline constexpr auto powers_of = [] {
    std::array<std::uint64_t, Count> powers{1};
    for (std::size_t i = 1; i < Count; ++i) powers[i] = powers[i - 1] * Base;
    return powers;
}();

/// Appends up to 24 digits to `value`, eight at a time, and returns how many there were. More than
/// 19 in all may overflow it.
[[gnu::always_inline]] inline int take_digits(const char*& text, std::uint64_t& value) {
    constexpr std::uint64_t ones = 0x0101010101010101;
    int total = 0;
    for (int count = 8; count == 8 && total < 24; total += count) {
        std::uint64_t word = read_as<std::uint64_t>(text) ^ ones * '0';
        count = std::countr_zero(((word + ones * (0x80 - 10)) | word) & ones * 0x80) / 8;
        if (count == 0) break;
        word <<= 8 * (8 - count);
        word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FF;
        word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFF;
        word = (word * 10'000 + (word >> 32)) & 0xFFFFFFFF;
        value = value * powers_of<10, 20>[static_cast<std::size_t>(count)] + word;
        text += count;
    }
    return total;
}

/// `digits` divided by ten to the `places`, rounded once. False if that takes more work.
[[gnu::always_inline]] inline bool divide_exactly(std::uint64_t digits, int places, double& value) {
    if (places < 0 || places > 27) return false;
    const auto index = static_cast<std::size_t>(places);
    if (digits <= std::uint64_t{1} << 53 && places < 19) { // Both are exact as doubles.
        value = static_cast<double>(static_cast<std::int64_t>(digits)) /
                static_cast<double>(static_cast<std::int64_t>(powers_of<10, 20>[index]));
        return true;
    }
#ifdef __SIZEOF_INT128__
    if (digits == 0) return false;
    // Ten is five times two, and the twos go into the exponent. The quotient has 62 or 63 bits, and
    // a remainder sets the last, so that it is never mistaken for a tie.
    __extension__ using wide = unsigned __int128;
    const int up = std::countl_zero(digits);
    const int down = std::countl_zero(powers_of<5, 28>[index]);
    const wide dividend = wide{digits << up} << 62;
    const std::uint64_t divisor = powers_of<5, 28>[index] << down;
    const auto quotient = static_cast<std::uint64_t>(dividend / divisor);
    const bool is_inexact = static_cast<std::uint64_t>(dividend) != quotient * divisor;
    const int exponent = 1023 + down - up - 62 - places;
    value = static_cast<double>(static_cast<std::int64_t>(quotient | (is_inexact ? 1U : 0U))) *
            std::bit_cast<double>(static_cast<std::uint64_t>(exponent) << 52);
    return true;
#else
    return false;
#endif
}

/// Returns where the number ends, or null if it is not a plain one.
template <std::signed_integral Integer>
[[gnu::always_inline]] inline const char* take_plain(const char* text, char /*decimal*/,
                                                     Integer& value) {
    const bool is_negative = *text == '-';
    text += is_negative ? 1 : 0;
    std::uint64_t digits = 0;
    const int count = take_digits(text, digits);
    if (count == 0 || count > 19 || digits > std::uint64_t{std::numeric_limits<Integer>::max()})
        return nullptr;
    value = is_negative ? -static_cast<Integer>(digits) : static_cast<Integer>(digits);
    return text;
}

template <std::floating_point Real>
[[gnu::always_inline]] inline const char* take_plain(const char* text, char decimal, Real& value) {
    const bool is_negative = *text == '-';
    text += is_negative ? 1 : 0;
    std::uint64_t digits = 0;
    int count = take_digits(text, digits);
    // A longer whole number needs its exactness checked.
    if (count == 0 || count > std::numeric_limits<Real>::digits10) return nullptr;
    if (digits == 0) count = 0;
    int places = 0;
    if (*text == decimal) places = take_digits(++text, digits);
    if (count + places > 19) return nullptr;
    if ((*text | 0x20) == 'e' && (text[1] == '-' || text[1] == '+') && is_digit(text[2]) &&
        is_digit(text[3])) {
        places += (text[1] == '-' ? 1 : -1) * ((text[2] - '0') * 10 + text[3] - '0');
        text += 4;
    }
    double size = 0;
    if (!divide_exactly(digits, places, size)) return nullptr;
    // Rounding again to a float goes wrong only from halfway between two.
    if (std::is_same_v<Real, float> &&
        (std::bit_cast<std::uint64_t>(size) & 0x1FFFFFFF) == 0x10000000)
        return nullptr;
    // With a branch, the signs of random numbers would cost more than their digits.
    value = static_cast<Real>(std::bit_cast<double>(std::bit_cast<std::uint64_t>(size) |
                                                    std::uint64_t{is_negative} << 63));
    return text;
}

} // namespace stepbind::detail
