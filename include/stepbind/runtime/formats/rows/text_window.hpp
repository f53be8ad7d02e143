// A stretch of a text file that slides from its start to its end, decoded as the whole would be.
#pragma once

#include <stepbind/runtime/formats/stored_value.hpp>
#include <stepbind/runtime/text/encoding.hpp>

#include <algorithm>

namespace stepbind::detail {

/// How much of a file is read at a time.
inline constexpr std::size_t window_bytes = std::size_t{1} << 18;

class text_window {
public:
    /// `is_csv` admits a lone CR as the end of a line.
    text_window(std::shared_ptr<stored_value> value, text_encoding encoding, bool is_csv,
                std::size_t read_size = window_bytes)
        : value_(std::move(value)), encoding_(std::move(encoding)), is_csv_(is_csv),
          read_size_(std::max<std::size_t>(read_size, 16)) {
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
        std::size_t line = first_line_ + count_line_feeds(before);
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
        const std::size_t wanted = std::min(2 * text_.size(), limits::streamed_row_bytes);
        text_.reserve(wanted + read_size_);
        do read_more();
        while (!is_last_ && text_.size() < wanted);
    }

private:
    void read_more() {
        const std::size_t held = bytes_.size();
        bytes_.resize(held + read_size_);
        const std::size_t got = value_->read_at(read_, bytes_.data() + held, read_size_);
        bytes_.resize(held + got);
        read_ += got;
        is_last_ = got < read_size_;
        if (!decoder_) decoder_.emplace(bytes_, encoding_);
        std::string_view rest = bytes_;
        text_ += decoder_->take(rest, is_last_, converted_);
        bytes_.erase(0, bytes_.size() - rest.size());
    }

    std::shared_ptr<stored_value> value_;
    text_encoding encoding_;
    bool is_csv_;
    std::size_t read_size_;
    std::string bytes_; ///< Read, and not yet decoded.
    std::string converted_;
    std::string text_;
    std::size_t read_ = 0;
    std::size_t dropped_ = 0;
    std::size_t first_line_ = 1;
    bool is_last_ = false;
    std::optional<text_decoder> decoder_;
};

} // namespace stepbind::detail
