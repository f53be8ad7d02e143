// The rules for converting a number. Nothing here wraps, truncates or depends on the locale.
// `try_parse_plain` and csv/plain_numbers.hpp are fast paths, which must give the same values.
#pragma once

#include <stepbind/core/error.hpp>
#include <stepbind/core/unicode.hpp>
#include <stepbind/runtime/text/real.hpp>
#include <stepbind/types/dtype.hpp>

#include <bit>
#include <cmath>
#include <limits>
#include <optional>

namespace stepbind::detail {

/// A number on its way between a format and a C++ object.
struct number {
    enum class form : std::uint8_t {
        integer, ///< `negative` and `magnitude`
        float32, ///< `real`, which came from a float
        float64, ///< `real`
        decimal, ///< `spelling`, converted once the target is known; `real` is 0 or its double
    };
    form is = form::integer;
    bool negative = false;
    std::uint64_t magnitude = 0;
    double real = 0;
    std::string_view spelling{};

    static number of(std::uint64_t value) { return {.magnitude = value}; }
    static number of(std::int64_t value) {
        const auto bits = static_cast<std::uint64_t>(value);
        return {.negative = value < 0, .magnitude = value < 0 ? 0 - bits : bits};
    }
    static number of(double value) { return {.is = form::float64, .real = value}; }
    static number of(float value) {
        return {.is = form::float32, .real = static_cast<double>(value)};
    }

    bool is_finite() const { return std::isfinite(real); }
    bool is_whole_in_form() const {
        return is == form::integer ||
               (is == form::decimal && spelling.find_first_of(".eE") == spelling.npos);
    }
};

/// Room for any number but a `decimal`.
inline constexpr std::size_t number_chars = 32;

/// Writes the shortest spelling that reads back exactly and returns its end. A real keeps a point
/// or an exponent, so that Python sees a float.
inline char* write_number(const number& value, char* out) {
    char* const limit = out + number_chars;
    if (value.is == number::form::integer) {
        if (value.negative) *out++ = '-';
        return std::to_chars(out, limit, value.magnitude).ptr;
    }
    if (!value.is_finite()) {
        const std::string_view word = value.real > 0   ? "Infinity"
                                      : value.real < 0 ? "-Infinity"
                                                       : "NaN";
        return out + word.copy(out, word.size());
    }
    char* end = value.is == number::form::float32
                    ? std::to_chars(out, limit, static_cast<float>(value.real)).ptr
                    : std::to_chars(out, limit, value.real).ptr;
    for (const char* c = out; c != end; ++c)
        if (*c == '.' || *c == 'e') return end;
    *end++ = '.';
    *end++ = '0';
    return end;
}

inline std::string spell_number(const number& value) {
    if (value.is == number::form::decimal) return std::string(value.spelling);
    char chars[number_chars];
    return {chars, write_number(value, chars)};
}

/// Reads all of `text` into `value`.
template <class Number>
bool parse_all(std::string_view text, Number& value) {
    std::from_chars_result read{};
    if constexpr (std::is_floating_point_v<Number>)
        read = read_real(text, value);
    else
        read = std::from_chars(text.data(), text.data() + text.size(), value);
    return read.ec == std::errc() && read.ptr == text.data() + text.size();
}

/// Reads a decimal number, NaN or an infinity. The result may borrow from `text`.
inline std::optional<number> parse_number(std::string_view text) {
    if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
    double real = 0;
    const char* const end = read_real(text, real).ptr;
    if (text.empty() || end != text.data() + text.size() || text.back() == ')') return {};
    if (!number::of(real).is_finite()) return number::of(real);
    return number{.is = number::form::decimal, .spelling = text};
}

/// A decimal number as `digits` times ten to the `exponent`, with no zeros at either end.
struct decimal_digits {
    std::string digits;
    std::int64_t exponent = 0;

    explicit decimal_digits(std::string_view spelling) {
        const std::size_t mark = spelling.find_first_of("eE");
        if (mark != spelling.npos) {
            const std::string_view power =
                spelling.substr(mark + (spelling[mark + 1] == '+' ? 2 : 1));
            std::int32_t small = 0;
            exponent = parse_all(power, small)  ? small
                       : power.starts_with('-') ? INT32_MIN
                                                : INT32_MAX;
        }
        bool in_fraction = false;
        for (const char c : spelling.substr(0, mark)) {
            if (is_digit(c) && (c != '0' || !digits.empty())) digits += c;
            if (in_fraction) --exponent;
            in_fraction = in_fraction || c == '.';
        }
        for (; digits.ends_with('0'); digits.pop_back()) ++exponent;
        if (digits.empty()) exponent = 0;
    }
    friend bool operator==(const decimal_digits&, const decimal_digits&) = default;
};

/// `value` in integer form, if it is a whole number of at most 64 bits.
inline std::optional<number> as_integer(const number& value) {
    if (value.is == number::form::integer) return value;
    if (value.is == number::form::decimal) {
        const decimal_digits exact(value.spelling);
        if (exact.exponent < 0 || exact.exponent > 20) return {};
        number whole{.negative = value.spelling.starts_with('-') && !exact.digits.empty()};
        const std::string zeros(static_cast<std::size_t>(exact.exponent), '0');
        if (!parse_all(concat({"0", exact.digits, zeros}), whole.magnitude)) return {};
        return whole;
    }
    const double size = std::fabs(value.real);
    if (!(size < 0x1p64) || size != std::trunc(size)) return {};
    return number{.negative = value.real < 0, .magnitude = static_cast<std::uint64_t>(size)};
}

/// Whether a double fits a float only bit for bit, or also when both print alike, as 0.1 does.
/// Python has only doubles, so a lone value gets the second test; an array gets the first.
enum class exactness { bitwise, as_printed };

/// Whether every digit of a whole number is written, as in 12 and 12.0 but not 1.2e1.
constexpr bool spells_out_whole(std::string_view spelling) {
    while (spelling.ends_with('0')) spelling.remove_suffix(1);
    for (const char c : spelling)
        if (c == '.' || c == 'e' || c == 'E') return spelling.ends_with('.');
    return true;
}

template <class Real>
bool convert_real(const number& value, Real& result, exactness required) {
    if (value.is == number::form::integer) {
        const int bits = 64 - std::countl_zero(value.magnitude) - std::countr_zero(value.magnitude);
        result = value.negative ? -static_cast<Real>(value.magnitude)
                                : static_cast<Real>(value.magnitude);
        return bits <= std::numeric_limits<Real>::digits;
    }
    if (value.is == number::form::decimal) {
        // A fraction takes the nearest value, as in source code. A whole number must not change.
        if (std::is_same_v<Real, double> && value.real != 0)
            result = static_cast<Real>(value.real);
        else if (!parse_all(value.spelling, result))
            return false;
        if (value.spelling.size() <= std::numeric_limits<Real>::digits10 ||
            !spells_out_whole(value.spelling))
            return true;
        char all[320];
        const char* end =
            std::to_chars(all, all + sizeof all, result, std::chars_format::fixed, 0).ptr;
        const decimal_digits given(value.spelling);
        return given == decimal_digits({all, end}) ||
               (!as_integer(value) && given == decimal_digits(spell_number(number::of(result))));
    }
    if (value.is_finite() &&
        std::fabs(value.real) > static_cast<double>(std::numeric_limits<Real>::max()))
        return false;
    result = static_cast<Real>(value.real);
    return static_cast<double>(result) == value.real || !value.is_finite() ||
           (required == exactness::as_printed &&
            spell_number(number::of(result)) == spell_number(value));
}

template <class T>
T read_as(const void* source) {
    T value;
    std::memcpy(&value, source, sizeof value);
    return value;
}

template <class T>
bool write_as(void* target, T value) {
    std::memcpy(target, &value, sizeof value);
    return true;
}

/// Stores `value` as a real `type`; false if it would not survive.
inline bool try_store_number(const number& value, dtype type, void* target, exactness required) {
    if (type.family == 'f') {
        float narrow = 0;
        double wide = 0;
        return type.size == 4 ? convert_real(value, narrow, required) && write_as(target, narrow)
                              : convert_real(value, wide, required) && write_as(target, wide);
    }
    const std::optional<number> whole = as_integer(value);
    if (!whole) return false;
    const std::uint64_t bits = whole->negative ? 0 - whole->magnitude : whole->magnitude;
    if (type.family == 'b' ? bits > 1 || whole->negative
                           : whole->magnitude > type.largest(whole->negative))
        return false;
    switch (type.size) {
    case 1: return write_as(target, static_cast<std::uint8_t>(bits));
    case 2: return write_as(target, static_cast<std::uint16_t>(bits));
    case 4: return write_as(target, static_cast<std::uint32_t>(bits));
    default: return write_as(target, bits);
    }
}

/// What a number of this type is, in a message's words.
inline std::string describe_number(dtype type) {
    if (!type.is_integer()) return "a number";
    return concat({"an integer from ", type.family == 'i' ? "-" : "", type.largest(true), " to ",
                   type.largest(false)});
}

inline void store_number(const number& value, dtype type, void* target) {
    if (try_store_number(value, type, target, exactness::as_printed)) return;
    const std::string found = spell_number(value).substr(0, 80);
    if (type.family == 'f')
        fail({"a ", names_of(type).cpp, " cannot hold ", found, " without loss"});
    fail({"expected ", describe_number(type), ", found ", found});
}

inline float from_float16(std::uint16_t bits) {
    const int exponent = bits >> 10 & 0x1F;
    const int fraction = bits & 0x3FF;
    const float special = fraction == 0 ? std::numeric_limits<float>::infinity()
                                        : std::numeric_limits<float>::quiet_NaN();
    const float size = exponent == 0x1F ? special
                       : exponent == 0
                           ? std::ldexp(static_cast<float>(fraction), -24)
                           : std::ldexp(static_cast<float>(fraction + 0x400), exponent - 25);
    return (bits & 0x8000) != 0 ? -size : size;
}

/// Reads a number of a real `type`.
inline number load_number(dtype type, const void* source) {
    if (type.family == 'f') {
        if (type.size == 8) return number::of(read_as<double>(source));
        return number::of(type.size == 4 ? read_as<float>(source)
                                         : from_float16(read_as<std::uint16_t>(source)));
    }
    const std::uint64_t bits = type.size == 8   ? read_as<std::uint64_t>(source)
                               : type.size == 4 ? read_as<std::uint32_t>(source)
                               : type.size == 2 ? read_as<std::uint16_t>(source)
                                                : read_as<std::uint8_t>(source);
    if (type.family != 'i') return number::of(bits);
    const std::size_t unused = 64 - 8 * type.size;
    return number::of(static_cast<std::int64_t>(bits << unused) >> unused);
}

} // namespace stepbind::detail
