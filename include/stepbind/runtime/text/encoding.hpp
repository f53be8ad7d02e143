// Text files in the encodings that editors and spreadsheets save.
#pragma once

#include <stepbind/core/error.hpp>
#include <stepbind/core/unicode.hpp>

#include <bit>
#include <optional>

namespace stepbind::detail {

inline std::string from_utf16(std::string_view bytes, bool big_endian) {
    if (bytes.size() % 2 != 0) fail({"the UTF-16 text is cut short"});
    std::u16string units(bytes.size() / 2, 0);
    for (std::size_t i = 0; i < units.size(); ++i)
        units[i] = static_cast<char16_t>(
            static_cast<unsigned char>(bytes[2 * i + (big_endian ? 0 : 1)]) << 8 |
            static_cast<unsigned char>(bytes[2 * i + (big_endian ? 1 : 0)]));
    std::string text;
    for (auto next = units.cbegin(); next != units.cend();) {
        const char32_t code = boost::nowide::utf::utf_traits<char16_t>::decode(next, units.cend());
        if (code == boost::nowide::utf::incomplete) fail({"the UTF-16 text is cut short"});
        if (code == invalid_code_point)
            fail({"the UTF-16 text is malformed at byte ", 2 * (next - units.cbegin() - 1)});
        append_code_point(text, code);
    }
    return text;
}

[[noreturn]] inline void refuse_mixed_encodings() {
    fail({"the file mixes UTF-8 with another encoding; save it as UTF-8"});
}

inline std::string from_windows_1252(std::string_view bytes) {
    if (contains(bytes, '\0')) fail({"the file is not text"});
    // Bytes 80 to 9F; the rest are Latin-1.
    constexpr std::u16string_view high = u"\u20AC\x81\u201A\u0192\u201E\u2026\u2020\u2021\u02C6"
                                         u"\u2030\u0160\u2039\u0152\x8D\u017D\x8F"
                                         u"\x90\u2018\u2019\u201C\u201D\u2022\u2013\u2014\u02DC"
                                         u"\u2122\u0161\u203A\u0153\x9D\u017E\u0178";
    for (std::string_view rest = bytes; !rest.empty();)
        if (const char32_t code = take_code_point(rest); code >= 0x80 && code != invalid_code_point)
            refuse_mixed_encodings();
    std::string text;
    for (const char c : bytes) {
        const auto byte = static_cast<unsigned char>(c);
        append_code_point(text, byte >= 0x80 && byte < 0xA0 ? high[byte - 0x80U] : byte);
    }
    return text;
}

/// The byte order of a file that starts with `bytes`, if it is UTF-16.
inline std::optional<std::endian> utf16_order(std::string_view bytes) {
    using namespace std::string_view_literals;
    if (bytes.starts_with("\xFF\xFE\0\0"sv) || bytes.starts_with("\0\0\xFE\xFF"sv))
        fail({"the file is UTF-32; save it as UTF-8"});
    if (bytes.starts_with("\xFE\xFF") || (bytes.size() > 1 && bytes[0] == 0))
        return std::endian::big;
    if (bytes.starts_with("\xFF\xFE") || (bytes.size() > 1 && bytes[1] == 0))
        return std::endian::little;
    return {};
}

constexpr std::string_view without_byte_order_mark(std::string_view text) {
    while (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
    return text;
}

/// `bytes` without a byte-order mark, converted into `storage` if they are UTF-16.
inline std::string_view decode_unicode(std::string_view bytes, std::string& storage) {
    if (const std::optional<std::endian> order = utf16_order(bytes))
        bytes = storage = from_utf16(bytes, order == std::endian::big);
    return without_byte_order_mark(bytes);
}

/// The same, and Windows-1252 for what is not valid UTF-8.
inline std::string_view decode_text(std::string_view bytes, std::string& storage) {
    const std::string_view text = decode_unicode(bytes, storage);
    if (is_utf8(text)) return text;
    return storage = from_windows_1252(text);
}

} // namespace stepbind::detail
