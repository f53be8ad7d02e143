// Names for an engine that reserves some, or allows fewer characters than we do.
#pragma once

#include <stepbind/runtime/text/scalars.hpp>

namespace stepbind::detail {

/// `words` has a space between each word and the next.
inline bool is_word_in(std::string_view word, std::string_view words) {
    while (!words.empty())
        if (take_until(words, ' ') == word) return true;
    return false;
}

class identifiers {
public:
    /// `reserved` has a space between its names. `punctuation` is what a name may have beside
    /// letters, digits and `_`.
    explicit identifiers(std::string_view reserved, std::string_view punctuation = "")
        : taken_(reserved), punctuation_(punctuation) {}

    /// The nearest name that is allowed and still free.
    std::string claim(std::string_view wanted) {
        std::string name(wanted);
        for (char& c : name)
            if (!is_alphanumeric(c) && !contains(punctuation_, c)) c = '_';
        while (is_word_in(name, taken_)) name += '_';
        append(taken_, {" ", name});
        return name;
    }

private:
    std::string taken_;
    std::string_view punctuation_;
};

} // namespace stepbind::detail
