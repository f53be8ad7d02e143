// How far apart two spellings are, in the compiler and at run time.
#pragma once

#include <stepbind/core/text.hpp>

#include <algorithm>
#include <utility>
#include <vector>

namespace stepbind::detail {

/// How many letters must be added, dropped, changed or swapped with the next. Case does not count.
constexpr std::size_t edit_distance(std::string_view a, std::string_view b) {
    const auto same = [&](std::size_t i, std::size_t j) {
        return to_lower(a[i]) == to_lower(b[j]);
    };
    std::vector<std::size_t> row; // clang cannot evaluate libstdc++ 12's vector(size).
    for (std::size_t j = 0; j <= b.size(); ++j) row.push_back(j);
    std::vector<std::size_t> above = row;
    for (std::size_t i = 0; i < a.size(); ++i) {
        const std::vector<std::size_t> two_above = std::exchange(above, row);
        row[0] = i + 1;
        for (std::size_t j = 0; j < b.size(); ++j) {
            row[j + 1] = std::min({row[j] + 1, above[j + 1] + 1, above[j] + (same(i, j) ? 0 : 1)});
            if (i > 0 && j > 0 && same(i, j - 1) && same(i - 1, j))
                row[j + 1] = std::min(row[j + 1], two_above[j - 1] + 1);
        }
    }
    return row.back();
}

} // namespace stepbind::detail
