// The files in a folder, or that match a pattern, in the order that people count in.
#pragma once

#include <stepbind/runtime/os/trees.hpp>

#include <fnmatch.h>

namespace stepbind::detail {

/// Compares runs of digits by their values, so that `frame2` comes before `frame10`.
inline bool is_naturally_before(std::string_view a, std::string_view b) {
    const auto take_number = [](std::string_view& text) {
        while (text.size() > 1 && text[0] == '0' && is_digit(text[1])) text.remove_prefix(1);
        const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
        text.remove_prefix(digits.size());
        return std::pair(digits.size(), digits);
    };
    const auto rank = [](char c) { return c == '/' ? 0 : static_cast<unsigned char>(c); };
    std::string_view left = a;
    std::string_view right = b;
    while (!left.empty() && !right.empty()) {
        if (is_digit(left[0]) && is_digit(right[0])) {
            const auto first = take_number(left);
            if (const auto second = take_number(right); first != second) return first < second;
        } else if (left[0] != right[0]) {
            return rank(left[0]) < rank(right[0]);
        } else {
            left.remove_prefix(1);
            right.remove_prefix(1);
        }
    }
    return left.empty() && right.empty() ? a < b : left.empty();
}

constexpr bool has_wildcard(std::string_view text) {
    return text.find_first_of("*?[") != text.npos;
}

/// Adds what `pattern` matches below `base`, which is empty or ends in a slash. A wildcard matches
/// no hidden name. `**` is any number of folders, and follows no link, which could make a loop.
inline void add_matches(std::vector<std::string>& found, const std::string& base,
                        std::string_view pattern) {
    const std::string_view whole = pattern;
    const std::string segment(take_until(pattern, '/'));
    if (!has_wildcard(segment) && exists(base + segment))
        return pattern.empty() ? found.push_back(base + segment)
                               : add_matches(found, concat({base, segment, "/"}), pattern);
    if (segment == "**") add_matches(found, base, pattern.empty() ? "*" : pattern);
    for (const std::string& name : list_folder(base.empty() ? "." : base)) {
        if (::fnmatch(segment.c_str(), name.c_str(), FNM_PERIOD) != 0) continue;
        if (segment == "**") {
            if (is_folder(base + name)) add_matches(found, concat({base, name, "/"}), whole);
        } else if (pattern.empty()) {
            found.push_back(base + name);
        } else if (leads_to_folder(base + name)) {
            add_matches(found, concat({base, name, "/"}), pattern);
        }
    }
}

/// The folder that a pattern starts in, with its slash; empty for the working folder. A folder that
/// exists is meant as it is, whatever characters its name has.
inline std::string fixed_start_of(std::string_view pattern) {
    std::size_t end = 0;
    for (std::size_t slash = pattern.find('/'); slash != pattern.npos;
         slash = pattern.find('/', slash + 1))
        if (const std::string start(pattern.substr(0, slash + 1));
            !has_wildcard(start.substr(end)) || exists(start))
            end = slash + 1;
        else
            break;
    return std::string(pattern.substr(0, end));
}

inline std::vector<std::string> match_pattern(const std::string& base, std::string_view pattern) {
    std::vector<std::string> found;
    add_matches(found, base, pattern);
    std::sort(found.begin(), found.end(), is_naturally_before);
    found.erase(std::unique(found.begin(), found.end()), found.end());
    return found;
}

} // namespace stepbind::detail
