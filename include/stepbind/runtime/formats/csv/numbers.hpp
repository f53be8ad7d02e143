// Numbers as spreadsheets write them: with a decimal comma, or with thousands grouped.
#pragma once

#include <stepbind/core/text.hpp>

namespace stepbind::detail {

/// Removes the space, no-break space or apostrophe that groups digits at the start of `text`.
constexpr bool take_group_gap(std::string_view& text) {
    for (const std::string_view gap : {" ", "\xC2\xA0", "\xE2\x80\xAF", "'", "\xE2\x80\x99"})
        if (text.starts_with(gap)) {
            text.remove_prefix(gap.size());
            return true;
        }
    return false;
}

/// `text` has no spaces around it. The result may be in `storage`.
inline std::string_view without_currency(std::string_view text, std::string_view sign,
                                         std::string& storage) {
    const std::size_t at = text.find(sign);
    if (sign.empty() || at == text.npos) return text;
    const std::string_view before = trim(text.substr(0, at));
    if (!is_one_of(before, {"", "-", "+", "\xE2\x88\x92"}) && !text.ends_with(sign)) return text;
    return storage = concat({before, trim(text.substr(at + sign.size()))});
}

/// Rewrites `text` into `plain` with a decimal point and no grouping. False if `decimal` as its
/// decimal mark leaves another mark that does not group by thousands.
inline bool normalise_number(std::string_view text, char decimal, std::string& plain) {
    plain.clear();
    if (text.starts_with("\xE2\x88\x92")) { // The minus sign
        plain = "-";
        text.remove_prefix(3);
    }
    std::size_t digits = 0; // Since the last group mark
    bool grouped = false;
    bool in_fraction = false;
    while (!text.empty()) {
        const char c = text.front();
        const bool gap = take_group_gap(text);
        if (!gap) text.remove_prefix(1);
        if (gap || c == (decimal == '.' ? ',' : '.')) {
            const bool first_group_fits =
                digits >= 1 && digits <= 3 && plain[plain.size() - digits] != '0';
            if (in_fraction || (grouped ? digits != 3 : !first_group_fits)) return false;
            grouped = true;
            digits = 0;
            continue;
        }
        if (is_digit(c))
            ++digits;
        else if (!plain.empty() || c == decimal) {
            if (grouped && !in_fraction && digits != 3) return false;
            in_fraction = true;
        }
        plain += c == decimal ? '.' : c;
    }
    return !grouped || in_fraction || digits == 3;
}

/// What one number says about a file's decimal mark: '.', ',', '?' if it could be either, as
/// 1,234 could, or 0 if it says nothing.
inline char decimal_evidence(std::string_view text) {
    if (text.find_first_of(".,") == text.npos) return 0;
    std::string plain;
    const bool point = normalise_number(text, '.', plain) && plain.find('.') == plain.rfind('.');
    const bool comma = normalise_number(text, ',', plain) && plain.find('.') == plain.rfind('.');
    return point && comma ? '?' : point ? '.' : comma ? ',' : '\0';
}

} // namespace stepbind::detail
