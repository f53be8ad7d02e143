// A stretch of a text file that slides from its start to its end, decoded as the whole would be.
#pragma once

#include <stepbind/core/on_demand.hpp>
#include <stepbind/runtime/formats/stored_value.hpp>
#include <stepbind/runtime/text/encoding.hpp>

#include <algorithm>

namespace stepbind::detail {

/// How much of a file is read at a time.
inline constexpr std::size_t window_bytes = std::size_t{1} << 18;

template <class = on_demand>
class text_window {
public:
    /// `is_csv` admits Windows-1252, and a lone CR as the end of a line.
    text_window(std::shared_ptr<stored_value> value, bool is_csv, std::size_t step = window_bytes)
        : value_(std::move(value)), is_csv_(is_csv), step_(std::max<std::size_t>(step, 16)) {
        slide_to(text_.data());
        text_.erase(0, text_.size() - without_byte_order_mark(text_).size());
    }

    std::string_view text() const { return text_; }
    bool is_last() const { return is_last_; }
    /// Where `position` is in the decoded file.
    std::size_t offset_of(const char* position) const {
        return dropped_ + static_cast<std::size_t>(position - text_.data());
    }

    std::size_t line_at(const char* position) const {
        const std::string_view before(text_.data(), position);
        auto line =
            first_line_ + static_cast<std::size_t>(std::count(before.begin(), before.end(), '\n'));
        for (std::size_t i = is_csv_ ? before.find('\r') : before.npos; i != before.npos;
             i = before.find('\r', i + 1))
            if (text_[i + 1] != '\n') ++line;
        return line;
    }

    /// Drops the text before `position`, and reads more.
    void slide_to(const char* position) {
        first_line_ = line_at(position);
        const auto passed = static_cast<std::size_t>(position - text_.data());
        dropped_ += passed;
        text_.erase(0, passed);
        if (text_.size() > limits::streamed_row_bytes)
            fail({"line ", first_line_, " starts a row that is longer than the limit of ",
                  limits::streamed_row_bytes, " bytes; is a quote never closed?"});
        // At least as much again, so that a long row is not searched over and over.
        const std::size_t held = bytes_.size();
        const std::size_t wanted = std::max(step_, text_.size());
        bytes_.resize(held + wanted);
        const std::size_t got = value_->read_at(read_, bytes_.data() + held, wanted);
        bytes_.resize(held + got);
        if (std::exchange(read_, read_ + got) == 0) utf16_ = utf16_order(bytes_);
        is_last_ = got < wanted;
        const std::size_t whole = is_last_ ? bytes_.size() : whole_characters();
        decode(std::string_view(bytes_).substr(0, whole));
        bytes_.erase(0, whole);
    }

private:
    /// How many bytes there are before the last character, which may be cut.
    std::size_t whole_characters() const {
        const auto top_bits = [&](std::size_t i, int mask) { return bytes_[i] & mask; };
        if (utf16_) {
            const std::size_t even = bytes_.size() / 2 * 2;
            const bool awaits_its_pair =
                top_bits(even - (utf16_ == std::endian::big ? 2 : 1), 0xFC) == 0xD8;
            return awaits_its_pair ? even - 2 : even;
        }
        for (std::size_t back = 1; back <= 3; ++back)
            if (top_bits(bytes_.size() - back, 0xC0) == 0xC0) return bytes_.size() - back;
        return bytes_.size();
    }

    void decode(std::string_view bytes) {
        if (utf16_) return void(text_ += from_utf16(bytes, utf16_ == std::endian::big));
        if (std::exchange(is_first_, false)) bytes = without_byte_order_mark(bytes);
        if (!is_csv_ || all_ascii(bytes)) return void(text_ += bytes);
        const bool is_unicode = is_utf8(bytes);
        if (std::exchange(was_unicode_, is_unicode) == !is_unicode) refuse_mixed_encodings();
        is_unicode ? text_ += bytes : text_ += from_windows_1252(bytes);
    }

    std::shared_ptr<stored_value> value_;
    bool is_csv_;
    std::size_t step_;
    std::string bytes_; ///< Read, and not yet decoded.
    std::string text_;
    std::size_t read_ = 0;
    std::size_t dropped_ = 0;
    std::size_t first_line_ = 1;
    bool is_first_ = true;
    bool is_last_ = false;
    std::optional<std::endian> utf16_;
    std::optional<bool> was_unicode_; ///< Once a character that is not ASCII has shown it.
};

} // namespace stepbind::detail
