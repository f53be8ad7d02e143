// How alike two names are, such as a column's and a field's.
#pragma once

#include <stepbind/runtime/text/enum_names.hpp>
#include <stepbind/runtime/text/suggest.hpp>

namespace stepbind::detail {

/// For the field `body_mass`: "Body mass (%)" is loose, and "Body Mass" is respelled.
enum class likeness { none, loose, respelled, exact };

constexpr bool is_name_character(char c) { return is_alphanumeric(c) || !is_ascii(c); }

/// Whether the characters that count are the same but for case, and there are some.
template <class Counts>
constexpr bool same_characters(std::string_view a, std::string_view b, Counts counts) {
    for (bool has_any = false;; has_any = true) {
        while (!a.empty() && !counts(a.front())) a.remove_prefix(1);
        while (!b.empty() && !counts(b.front())) b.remove_prefix(1);
        if (a.empty() || b.empty()) return has_any && a.empty() && b.empty();
        if (to_lower(a.front()) != to_lower(b.front())) return false;
        a.remove_prefix(1);
        b.remove_prefix(1);
    }
}

constexpr likeness likeness_of(std::string_view a, std::string_view b) {
    if (a == b) return likeness::exact;
    if (!same_characters(a, b, [](char c) { return is_name_character(c); })) return likeness::none;
    return same_characters(a, b, [](char c) { return !contains(" _-.", c); }) ? likeness::respelled
                                                                              : likeness::loose;
}

/// In lower case: `totalTax2` has total, tax and 2.
inline name_list words_of(std::string_view name) {
    name_list words;
    for (char before = ' '; const char c : name) {
        const bool starts_word = !is_name_character(before) || is_digit(before) != is_digit(c) ||
                                 (to_lower(before) == before && to_lower(c) != c);
        before = c;
        if (!is_name_character(c)) continue;
        if (starts_word) words.emplace_back();
        words.back() += to_lower(c);
    }

    return words;
}

/// Whether one name could be meant for the other: with more words, cut short, or mistyped. Neither
/// `x` nor `day1` is a slip for `y` or `day2`.
inline bool names_are_related(std::string_view one, std::string_view other) {
    std::string a = loosely(one);
    std::string b = loosely(other);
    if (a.size() > b.size()) return names_are_related(other, one);
    if (a.empty()) return false;
    const name_list few = words_of(one);
    const name_list many = words_of(other);
    const auto is_among_many = [&](const std::string& word) {
        return std::any_of(many.begin(), many.end(), [&](const std::string& whole) {
            return word.size() >= 3 ? whole.starts_with(word) : whole == word;
        });
    };
    if (std::all_of(few.begin(), few.end(), is_among_many) || (a.size() >= 3 && b.starts_with(a)))
        return true;
    if (b.size() < 3 || b.size() > a.size() + 2 || (b.size() == 3 && a[0] != b[0] && a[0] != b[1]))
        return false;
    const std::size_t slips = few.size() == 1 && many.size() == 1 && a.size() >= 7 ? 2 : 1;
    if (edit_distance(a, b) > slips) return false;
    std::erase_if(a, is_digit);
    std::erase_if(b, is_digit);
    return a != b;
}

} // namespace stepbind::detail
