// What to say about a word that is not one of those known.
#pragma once

#include <stepbind/core/text.hpp>

#include <algorithm>
#include <utility>
#include <vector>

namespace stepbind::detail {

using name_list = std::vector<std::string>;

inline std::size_t edit_distance(std::string_view a, std::string_view b) {
    std::vector<std::size_t> row(b.size() + 1);
    for (std::size_t j = 0; j < row.size(); ++j) row[j] = j;
    for (const char c : a) {
        std::size_t diagonal = row[0]++;
        for (std::size_t j = 1; j < row.size(); ++j)
            diagonal = std::exchange(
                row[j], std::min(std::min(row[j], row[j - 1]) + 1,
                                 diagonal + (to_lower(c) == to_lower(b[j - 1]) ? 0 : 1)));
    }
    return row.back();
}

/// Whether one letter that is added, dropped, changed or swapped with the next makes `a` into `b`.
/// Short words and digits do not count, since `x` is no slip for `y`, nor `day1` for `day2`.
constexpr bool differ_by_a_slip(std::string_view a, std::string_view b) {
    if (std::max(a.size(), b.size()) < 4) return false;
    for (; !a.empty() && b.starts_with(a.front()); a.remove_prefix(1)) b.remove_prefix(1);
    for (; !a.empty() && b.ends_with(a.back()); a.remove_suffix(1)) b.remove_suffix(1);
    if (a == b || all_digits(a.empty() ? b : a)) return false;
    return (a.size() <= 1 && b.size() <= 1) ||
           (a.size() == 2 && b.size() == 2 && a[0] == b[1] && a[1] == b[0]);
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
