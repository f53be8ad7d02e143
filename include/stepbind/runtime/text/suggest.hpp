// What to say about a word that is not one of those known.
#pragma once

#include <stepbind/core/text.hpp>

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

namespace stepbind::detail {

using name_list = std::vector<std::string>;

/// How many letters must be added, dropped, changed or swapped with the next. Case does not count.
inline std::size_t edit_distance(std::string_view a, std::string_view b) {
    const auto same = [&](std::size_t i, std::size_t j) {
        return to_lower(a[i]) == to_lower(b[j]);
    };
    std::vector<std::size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), 0);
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

/// The end of a message about an unknown word: the nearest of the `known`, or all of them.
inline std::string suggest(std::string_view word, const name_list& known,
                           std::string_view prefix = {}) {
    std::string all;
    std::string_view nearest;
    std::size_t distance = word.size() < 4 ? 2 : 3;
    for (const std::string_view one : known) {
        append_item(all, {prefix, one});
        if (const std::size_t its = edit_distance(word.substr(0, 100), one); its < distance) {
            distance = its;
            nearest = one;
        }
    }
    return !nearest.empty() ? concat({"; did you mean ", prefix, nearest, "?"})
           : all.empty()    ? "; there are none"
                            : "; there are " + all;
}

} // namespace stepbind::detail
