// UTF-8, and text made safe to show on a terminal.
#pragma once

#include <stepbind/core/text.hpp>

#include <boost/nowide/utf/utf.hpp>

#include <cstdint>
#include <cstring>

namespace stepbind::detail {

using utf8 = boost::nowide::utf::utf_traits<char>;

inline constexpr char32_t invalid_code_point = boost::nowide::utf::illegal;

/// Removes one character from non-empty `text`; at a malformed sequence, removes one byte.
inline char32_t take_code_point(std::string_view& text) {
    const char* next = text.data();
    const char32_t code = utf8::decode(next, text.data() + text.size());
    const bool is_valid = boost::nowide::utf::is_valid_codepoint(code);
    text.remove_prefix(is_valid ? static_cast<std::size_t>(next - text.data()) : 1);
    return is_valid ? code : invalid_code_point;
}

inline void append_code_point(std::string& text, char32_t code) {
    char bytes[utf8::max_width];
    text.append(bytes, utf8::encode(code, bytes));
}

/// `text` from its first byte that is not ASCII.
inline std::string_view past_ascii(std::string_view text) {
    for (std::uint64_t words[4]; text.size() >= sizeof words; text.remove_prefix(sizeof words)) {
        std::memcpy(words, text.data(), sizeof words);
        if (((words[0] | words[1] | words[2] | words[3]) & 0x8080808080808080) != 0) break;
    }
    while (!text.empty() && is_ascii(text[0])) text.remove_prefix(1);
    return text;
}

inline bool all_ascii(std::string_view text) { return past_ascii(text).empty(); }

inline bool is_utf8(std::string_view text) {
    while (!(text = past_ascii(text)).empty())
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
