// Two-column listings, as `--help` and `show` print them.
#pragma once

#include <stepbind/core/text.hpp>

namespace stepbind::detail {

inline void append_row(std::string& text, std::string_view term, std::string_view meaning) {
    constexpr std::size_t column = 30;
    const std::string gap = term.size() + 2 > column ? "\n" + std::string(column + 2, ' ')
                                                     : std::string(column - term.size(), ' ');
    append(text, {"  ", term, meaning.empty() ? "" : gap, meaning, "\n"});
}

} // namespace stepbind::detail
