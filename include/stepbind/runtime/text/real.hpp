// Reading a float or a double, whatever the locale. libc++ before 20 has no std::from_chars for
// them, so there it is done with strtod.
#pragma once

#include <stepbind/core/text.hpp>

#include <cerrno>
#include <clocale>
#include <cmath>
#include <cstdlib>

#if __has_include(<xlocale.h>)
#include <xlocale.h>
#endif

namespace stepbind::detail {

template <class Real>
std::from_chars_result read_real_with_strtod(std::string_view text, Real& value) {
    static const locale_t plain = ::newlocale(LC_ALL_MASK, "C", nullptr);
    // Unlike from_chars, strtod needs a NUL, skips spaces, and takes a plus sign or hexadecimal.
    const std::string copy(text.substr(0, text.find_first_of("xX")));
    if (copy.empty() || copy.front() == '+' || copy.front() <= ' ')
        return {text.data(), std::errc::invalid_argument};
    char* end = nullptr;
    Real result = 0;
    errno = 0;
    if constexpr (std::is_same_v<Real, float>)
        result = ::strtof_l(copy.c_str(), &end, plain);
    else
        result = ::strtod_l(copy.c_str(), &end, plain);
    const char* const read_to = text.data() + (end - copy.c_str());
    if (read_to == text.data()) return {read_to, std::errc::invalid_argument};
    // A subnormal result sets ERANGE too.
    if (errno == ERANGE && (result == 0 || std::isinf(result)))
        return {read_to, std::errc::result_out_of_range};
    value = result;
    return {read_to, std::errc()};
}

/// std::from_chars for a float or a double.
template <class Real>
std::from_chars_result read_real(std::string_view text, Real& value) {
    if constexpr (requires { std::from_chars(text.data(), text.data(), value); })
        return std::from_chars(text.data(), text.data() + text.size(), value);
    else
        return read_real_with_strtod(text, value);
}

} // namespace stepbind::detail
