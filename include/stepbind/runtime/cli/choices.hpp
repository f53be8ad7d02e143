// What may come next on a command line, for a shell to complete.
#pragma once

#include <stepbind/runtime/cli/arguments.hpp>

namespace stepbind::detail {

/// A flag, with its dashes, or a plain word. An empty word stands for any path.
struct choice {
    std::string word;
    std::string_view meaning{};
    bool takes_value = false;
    name_list values{}; ///< Empty if the flag takes any, such as a path.
};

using choices = std::vector<choice>;

inline choices choices_of(std::span<const option> options) {
    choices all;
    for (const option& one : options)
        if (one.is_listed)
            all.push_back({concat({"--", one.name}), one.meaning, !one.value.empty()});
    return all;
}

} // namespace stepbind::detail
