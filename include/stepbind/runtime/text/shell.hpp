// Commands that a message offers for pasting.
#pragma once

#include <stepbind/core/text.hpp>

#include <algorithm>

namespace stepbind::detail {

/// A word as a POSIX shell takes it.
inline std::string shell_word(std::string_view word) {
    const auto is_plain_character = [](char c) {
        return is_alphanumeric(c) || contains("_-+=.,/:@%", c);
    };
    if (!word.empty() && std::all_of(word.begin(), word.end(), is_plain_character))
        return std::string(word);
    std::string quoted = "'";
    for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
    return quoted + "'";
}

} // namespace stepbind::detail
