// Bytes to UTF-8 text. They are UTF-8 already, unless a byte-order mark or the user says otherwise.
#pragma once

#include <stepbind/core/error.hpp>
#include <stepbind/core/unicode.hpp>

#include <iconv.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <optional>

namespace stepbind::detail {

struct text_encoding {
    std::string name{};                      ///< As iconv knows it; empty for UTF-8.
    std::string advice = "save it as UTF-8"; ///< For bytes that are not in that encoding.
};

/// The name that a byte-order mark at the start gives, as in `text_encoding`.
inline std::optional<std::string_view> marked_encoding(std::string_view bytes) {
    using namespace std::string_view_literals;
    constexpr std::string_view marks[][2] = {{"\xEF\xBB\xBF", ""},
                                             {"\xFF\xFE\0\0"sv, "UTF-32LE"},
                                             {"\0\0\xFE\xFF"sv, "UTF-32BE"},
                                             {"\xFF\xFE", "UTF-16LE"},
                                             {"\xFE\xFF", "UTF-16BE"}};
    for (const auto& [mark, name] : marks)
        if (bytes.starts_with(mark)) return name;
    return {};
}

constexpr std::string_view without_byte_order_mark(std::string_view text) {
    while (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
    return text;
}

/// In blocks whose count fits a byte, which compilers vectorise even at -O2. They do not do so for
/// std::count.
inline std::size_t count_line_feeds(std::string_view text) {
    constexpr std::size_t block = 128;
    std::size_t count = 0;
    for (; text.size() >= block; text.remove_prefix(block)) {
        std::uint8_t in_block = 0;
        for (std::size_t i = 0; i < block; ++i)
            in_block = static_cast<std::uint8_t>(in_block + (text[i] == '\n' ? 1 : 0));
        count += in_block;
    }
    return count + static_cast<std::size_t>(std::count(text.begin(), text.end(), '\n'));
}

class text_decoder {
public:
    /// `start` is the file's first bytes: at least four, if it has so many.
    text_decoder(std::string_view start, text_encoding given) : encoding_(std::move(given)) {
        if (const std::optional<std::string_view> marked = marked_encoding(start))
            encoding_ = {std::string(*marked),
                         "its byte-order mark says that it is, so save it again"};
        // Zero bytes are valid UTF-8, so UTF-16 without a mark would pass for it.
        if (encoding_.name.empty() && contains(start.substr(0, 2), '\0')) refuse(start.find('\0'));
        if (encoding_.name.empty()) return;
        const iconv_t opened = ::iconv_open("UTF-8", encoding_.name.c_str());
        if (reinterpret_cast<std::intptr_t>(opened) == -1)
            fail({"iconv cannot convert from ", cite(encoding_.name),
                  " here; `iconv -l` lists the names that it knows"});
        converter_.reset(opened);
    }

    /// Takes the whole characters from `bytes`, or all if they end the file. Returns their text,
    /// which is in `storage` if they had to be converted.
    std::string_view take(std::string_view& bytes, bool is_last, std::string& storage) {
        const std::string_view all = bytes;
        const bool is_cut =
            converter_ != nullptr ? convert(bytes, is_last, storage) : pass_utf8(bytes);
        const std::size_t used = all.size() - bytes.size();
        offset_ += used;
        if (!bytes.empty() && (is_last || !is_cut)) refuse(offset_);
        return converter_ != nullptr ? storage : all.substr(0, used);
    }

private:
    struct closer {
        void operator()(iconv_t converter) const { ::iconv_close(converter); }
    };

    // Both stop at what is no character, and return whether more bytes could make it one.

    static bool pass_utf8(std::string_view& bytes) {
        for (std::string_view rest; !(rest = bytes = past_ascii(bytes)).empty(); bytes = rest)
            if (take_code_point(rest) == invalid_code_point) break;
        return bytes.size() < utf8::max_width;
    }

    bool convert(std::string_view& bytes, bool is_last, std::string& text) const {
        text.clear();
        char piece[1 << 14];
        for (int stop = E2BIG;;) {
            // Some converters hold a letter back, in case an accent follows it.
            const bool flushes = stop == 0 && is_last;
            if (stop != E2BIG && !flushes) return stop == EINVAL;
            char* in = const_cast<char*>(bytes.data());
            char* out = piece;
            std::size_t left = bytes.size();
            std::size_t room = sizeof piece;
            stop =
                ::iconv(converter_.get(), flushes ? nullptr : &in, &left, &out, &room) == SIZE_MAX
                    ? errno
                    : 0;
            bytes.remove_prefix(bytes.size() - left);
            text.append(piece, out);
            if (flushes) return false;
        }
    }

    [[noreturn]] void refuse(std::size_t offset) const {
        fail({"the text is not ", encoding_.name.empty() ? "UTF-8" : printable(encoding_.name),
              " at byte ", offset, "; ", encoding_.advice});
    }

    text_encoding encoding_;
    std::unique_ptr<std::remove_pointer_t<iconv_t>, closer> converter_;
    std::size_t offset_ = 0;
};

/// A whole file's text, without a byte-order mark. It may be put in `storage`.
inline std::string_view decode_text(std::string_view bytes, std::string& storage,
                                    const text_encoding& encoding = {}) {
    return without_byte_order_mark(text_decoder(bytes, encoding).take(bytes, true, storage));
}

} // namespace stepbind::detail
