// What to say about a word that is not one of those known.
#pragma once

#include <stepbind/core/edit_distance.hpp>

namespace stepbind::detail {

using name_list = std::vector<std::string>;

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
