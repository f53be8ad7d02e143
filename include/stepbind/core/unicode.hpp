// UTF-8, and text made safe to show on a terminal.
#pragma once

#include <stepbind/core/text.hpp>

#include <cstdint>
#include <cstring>

namespace stepbind::detail {

inline constexpr char32_t invalid_code_point = 0xFFFFFFFF;

/// Removes one character from non-empty `text`; at a malformed sequence, removes one byte.
inline char32_t take_code_point(std::string_view& text) {
    const auto lead = static_cast<unsigned char>(text.front());
    text.remove_prefix(1);
    if (lead < 0x80) return lead;
    const std::size_t trailing = lead >= 0xF0 ? 3 : lead >= 0xE0 ? 2 : 1;
    if (lead < 0xC2 || lead > 0xF4 || text.size() < trailing) return invalid_code_point;
    char32_t code = lead & (0x3FU >> trailing);
    for (const char c : text.substr(0, trailing)) {
        if ((c & 0xC0) != 0x80) return invalid_code_point;
        code = code << 6 | static_cast<char32_t>(c & 0x3F);
    }
    constexpr char32_t smallest[] = {0, 0x80, 0x800, 0x10000};
    if (code < smallest[trailing] || code > 0x10FFFF || (code >= 0xD800 && code < 0xE000))
        return invalid_code_point;
    text.remove_prefix(trailing);
    return code;
}

inline void append_code_point(std::string& text, char32_t code) {
    const unsigned trailing = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    constexpr char32_t lead[] = {0, 0xC0, 0xE0, 0xF0};
    text += static_cast<char>(lead[trailing] | code >> (6 * trailing));
    for (unsigned i = trailing; i-- > 0;)
        text += static_cast<char>(0x80 | (code >> (6 * i) & 0x3F));
}

/// `text` from its first byte that is not ASCII, or from a few bytes before that.
inline std::string_view past_ascii_words(std::string_view text) {
    for (std::uint64_t word = 0; text.size() >= sizeof word; text.remove_prefix(sizeof word)) {
        std::memcpy(&word, text.data(), sizeof word);
        if ((word & 0x8080808080808080) != 0) break;
    }
    return text;
}

inline bool all_ascii(std::string_view text) {
    for (const char c : past_ascii_words(text))
        if (!is_ascii(c)) return false;
    return true;
}

inline bool is_utf8(std::string_view text) {
    while (!(text = past_ascii_words(text)).empty())
        if (take_code_point(text) == invalid_code_point) return false;
    return true;
}

/// Characters that a terminal obeys or that reorder what it shows.
constexpr bool is_control(char32_t code) {
    return code < 0x20 || (code >= 0x7F && code < 0xA0) || (code >= 0x2028 && code <= 0x202E) ||
           (code >= 0x2066 && code <= 0x2069);
}

/// `text` with malformed bytes and control characters, except those in `kept`, spelled out.
inline std::string printable(std::string_view text, std::string_view kept = "\n\t") {
    std::string result;
    while (!text.empty()) {
        const char first = text.front();
        const char32_t code = take_code_point(text);
        if (code != invalid_code_point && (!is_control(code) || contains(kept, first)))
            append_code_point(result, code);
        else if (code == invalid_code_point || code < 0x80)
            append(result, {"\\x", zero_padded(static_cast<unsigned char>(first), 2, 16)});
        else
            append(result, {"\\u", zero_padded(code, 4, 16)});
    }
    return result;
}

/// A user's text as a message cites it: on one line, in quotes, cut short if long.
inline std::string cite(std::string_view text) {
    constexpr std::size_t longest = 80;
    return concat(
        {"\"", printable(text.substr(0, longest), ""), text.size() > longest ? "...\"" : "\""});
}

} // namespace stepbind::detail
