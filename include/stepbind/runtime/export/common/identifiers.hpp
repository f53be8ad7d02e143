// Names for an engine that reserves some, or allows fewer characters than we do.
#pragma once

#include <stepbind/runtime/text/scalars.hpp>

namespace stepbind::detail {

class identifiers {
public:
    /// `reserved` has a space between its names. `punctuation` is what a name may have beside
    /// letters, digits and `_`.
    explicit identifiers(std::string_view reserved, std::string_view punctuation = "")
        : taken_(concat({" ", reserved, " "})), punctuation_(punctuation) {}

    /// The nearest name that is allowed and still free.
    std::string claim(std::string_view wanted) {
        std::string name(wanted);
        for (char& c : name)
            if (!is_alphanumeric(c) && !contains(punctuation_, c)) c = '_';
        while (taken_.find(concat({" ", name, " "})) != taken_.npos) name += '_';
        append(taken_, {name, " "});
        return name;
    }

private:
    std::string taken_;
    std::string_view punctuation_;
};

} // namespace stepbind::detail
