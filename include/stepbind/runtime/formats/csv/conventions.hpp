// What certain cells mean, to the reader and the writer alike.
#pragma once

#include <stepbind/core/unicode.hpp>
#include <stepbind/runtime/text/enum_names.hpp>

#include <algorithm>

namespace stepbind::detail {

/// Whether `text` would not read back as itself without quotes, whatever separator a reader tries.
inline bool needs_quotes(std::string_view text) {
    if (text.empty() || text == "NA" || text[0] == '#' || trim(text).size() != text.size())
        return true;
    for (const char c : text)
        if (c == '"' || c == '\r' || c == '\n' || c == ',' || c == ';' || c == '\t' || c == '|')
            return true;
    return text.size() >= 4 && text[3] == '=' && lowered(text.substr(0, 3)) == "sep";
}

/// Whether a spreadsheet would run `text` as a formula, looking past any apostrophes that guard it.
/// The writer adds one apostrophe to such text and the reader removes one, so all text round-trips.
constexpr bool resembles_formula(std::string_view text) {
    while (text.starts_with('\'')) text.remove_prefix(1);
    return !text.empty() && contains("=+-@\t\r", text.front());
}

/// Spellings of a missing value in a column of numbers, dates or other values that are not text.
constexpr bool is_missing_mark(std::string_view text) {
    return text.empty() ||
           (!is_digit(text.back()) &&
            is_one_of(text, {"NA", "N/A", "n/a", "na", "#N/A", "null", "NULL", "None", "<NA>"}));
}

/// Text that could name a column, but that people and instruments also put in a number's place. Na
/// and Nd are elements.
inline bool could_replace_a_number(std::string_view text) {
    if (is_one_of(text, {"ND", "nd", "ERR", "OVER"}) ||
        is_one_of(lowered(text), {"n.d.", "n/d", "n.a.", "n/a", "bdl", "tbd", "nil", "null", "none",
                                  "missing", "unknown", "undetermined", "no data", "not detected"}))
        return true;
    // As in "about 1.5".
    const std::string_view last_word = text.substr(text.rfind(' ') + 1);
    if (contains(last_word, '.') && is_digit(last_word[0]) && is_digit(text.back())) return true;
    // Dashes, minus, infinity, and the digits of Arabic, Persian, Devanagari and East Asian text.
    constexpr char32_t ranges[][2] = {{0x2010, 0x2015}, {0x2212, 0x2212}, {0x221E, 0x221E},
                                      {0x660, 0x669},   {0x6F0, 0x6F9},   {0x966, 0x96F},
                                      {0xFF0B, 0xFF19}};
    const char32_t first = take_code_point(text);
    return std::ranges::any_of(
        ranges, [&](const auto& range) { return first >= range[0] && first <= range[1]; });
}

/// Whether `text` is a value of this type, and so need not stand for a missing one.
inline bool has_value_spelled(const schema& type, std::string_view text) {
    if (type.kind != kind::enumeration) return type.kind == kind::text;
    const std::vector<std::string> names = enumerator_names(type);
    return std::any_of(names.begin(), names.end(),
                       [&](const std::string& name) { return is_spelling_of(text, name); });
}

/// A spreadsheet's error in any language, such as #DIV/0!, #NAME? or #N/A.
constexpr bool is_error_mark(std::string_view text) {
    if (text.starts_with("#N/A ")) return true; // Bloomberg adds the reason.
    for (const char c : text)
        if (c == ' ' || (c >= 'a' && c <= 'z')) return false;
    return text.size() > 2 && text[0] == '#' &&
           (contains("!?", text.back()) || (contains(text, '/') && !is_digit(text.back())));
}

/// Also #NV and #HIÁNYZIK, or the #### of a column that is too narrow. Those could be comments as
/// well.
constexpr bool could_be_error_mark(std::string_view text) {
    return is_error_mark(text) || (text.size() > 2 && text[0] == '#' && is_ascii(text[1]) &&
                                   std::ranges::all_of(text, [](char c) {
                                       return (c >= 'A' && c <= 'Z') || contains("#_", c) ||
                                              !is_ascii(c);
                                   }));
}

constexpr bool starts_like_number(std::string_view text) {
    return !text.empty() && (is_digit(text[0]) || text[0] == '-');
}

/// How comments usually start, and values do not.
constexpr bool starts_like_comment(std::string_view line) {
    return line.starts_with("# ") || line.starts_with("##") || trim(line) == "#";
}

inline constexpr std::string_view advice_on_gaps =
    "spaces cannot show an empty cell, so write NA there or save with another separator";

} // namespace stepbind::detail
