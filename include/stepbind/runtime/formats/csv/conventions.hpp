// What certain cells mean, to the reader and the writer alike.
#pragma once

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

/// Words that people also write for a missing number, though each could name a column. Na and Nd
/// are elements.
inline bool could_mark_missing(std::string_view text) {
    return is_one_of(text, {"ND", "nd"}) ||
           is_one_of(lowered(text), {"n.d.", "n/d", "n.a.", "n/a", "bdl", "tbd", "nil", "null",
                                     "none", "missing", "unknown", "no data", "not detected"});
}

/// Whether `text` is a value of this type, and so need not stand for a missing one.
inline bool has_value_spelled(const schema& type, std::string_view text) {
    if (type.kind != kind::enumeration) return type.kind == kind::text;
    const std::vector<std::string> names = enumerator_names(type);
    return std::any_of(names.begin(), names.end(),
                       [&](const std::string& name) { return loosely(name) == loosely(text); });
}

/// A spreadsheet's error in any language, such as #DIV/0!, #NAME? or #N/A.
constexpr bool is_error_mark(std::string_view text) {
    for (const char c : text)
        if (c == ' ' || (c >= 'a' && c <= 'z')) return false;
    return text.size() > 2 && text[0] == '#' &&
           (contains("!?", text.back()) || (contains(text, '/') && !is_digit(text.back())));
}

/// Also #NV, or the #### of a column that is too narrow. Those could be comments as well.
constexpr bool could_be_error_mark(std::string_view text) {
    return is_error_mark(text) ||
           (text.size() > 2 && text[0] == '#' &&
            text.find_first_not_of("#_ABCDEFGHIJKLMNOPQRSTUVWXYZ") == text.npos);
}

constexpr bool starts_like_number(std::string_view text) {
    return !text.empty() && (is_digit(text[0]) || text[0] == '-');
}

/// How comments usually start, and values do not.
constexpr bool starts_like_comment(std::string_view line) {
    return line.starts_with("# ") || line.starts_with("##") || trim(line) == "#";
}

} // namespace stepbind::detail
