// A name as a template argument.
#pragma once

#include <cstddef>
#include <string_view>

namespace stepbind {

/// A string literal as a template argument, as in `sb::step<"train">`.
template <std::size_t Size>
struct fixed_string {
    char chars[Size]{};

    constexpr fixed_string(const char (&text)[Size])
        : fixed_string(std::string_view(text, Size - 1)) {}
    constexpr explicit fixed_string(std::string_view text) {
        for (std::size_t i = 0; i + 1 < Size; ++i) chars[i] = text[i];
    }
    constexpr std::string_view view() const { return {chars, Size - 1}; }
};

} // namespace stepbind
