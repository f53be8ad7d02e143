// Reading JSON Lines or a JSON list of any size, a few rows at a time.
#pragma once

#include <stepbind/runtime/formats/from_events.hpp>
#include <stepbind/runtime/formats/json/reader.hpp>
#include <stepbind/runtime/formats/rows/text_window.hpp>
#include <stepbind/step/format_extras.hpp>
#include <stepbind/step/row_format.hpp>

namespace stepbind::detail {

/// Where the comma or the bracket is that ends the element of a list with which `text` starts.
constexpr std::size_t end_of_element(std::string_view text) {
    std::size_t depth = 0;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const char c = text[i];
        if (c == '"')
            for (++i; i < text.size() && text[i] != '"'; ++i) i += text[i] == '\\' ? 1U : 0U;
        else if (c == '{' || c == '[')
            ++depth;
        else if (c == '}' || c == ']' ? depth-- == 0 : c == ',' && depth == 0)
            return i;
    }
    return text.npos;
}

class json_batches final : public batch_reader {
public:
    /// Unless `is_lines`, the text must start with the bracket of a list.
    json_batches(const schema& table, text_window window, bool is_lines, json_parser fast,
                 read_settings settings = {})
        : table_(table), window_(std::move(window)), rest_(window_.text()), is_lines_(is_lines),
          fast_(fast), settings_(std::move(settings)), batch_(table) {
        if (!is_lines) take_until(rest_, '[');
    }

    value_ref next() override {
        if (has_ended_) return {};
        table_.clear(batch_.get());
        for (std::size_t bytes = 0; bytes < window_bytes && !has_ended_;) {
            const std::string_view text = is_lines_ ? take_line() : take_element();
            bytes += text.size() + table_.element->size;
            if (text.empty()) continue;
            try {
                read_row(text, {table_.element, table_.emplace(batch_.get())});
            } catch (...) {
                rethrow_at({"line ", window_.line_at(text.data()),
                            is_lines_ ? "" : concat({", row ", count_})});
            }
            ++count_;
        }
        return batch_.ref();
    }

private:
    /// False at the end of the file.
    bool read_more() {
        if (window_.is_last()) return false;
        window_.slide_to(rest_.data());
        rest_ = window_.text();
        return true;
    }

    std::string_view take_line() {
        while (!contains(rest_, '\n') && !has_ended_) has_ended_ = !read_more();
        return trim(take_until(rest_, '\n'));
    }

    [[noreturn]] void refuse(const char* position, std::string_view cause) const {
        fail({"line ", window_.line_at(position), ": not valid JSON: ", cause});
    }

    std::string_view take_element() {
        if (is_closed_) {
            do {
                if (!trim(rest_).empty()) refuse(trim(rest_).data(), "more follows the list");
                rest_.remove_prefix(rest_.size());
            } while (read_more());
            has_ended_ = true;
            return {};
        }
        std::size_t end = 0;
        while ((end = end_of_element(rest_)) == rest_.npos)
            if (!read_more()) refuse(trim(rest_).data(), "the list is never closed");
        const std::string_view text = trim(rest_.substr(0, end));
        is_closed_ = rest_[end] == ']';
        if (rest_[end] == '}' || (text.empty() && (count_ > 0 || !is_closed_)))
            refuse(&rest_[end],
                   concat({"unexpected '", rest_.substr(end, 1), "'",
                           is_closed_ ? "; remove the comma before that bracket" : ""}));
        rest_.remove_prefix(end + 1);
        return text;
    }

    void read_row(std::string_view text, slot row) {
        try {
            if (fast_ != nullptr)
                return filler_.fill(row, [&](events& out) { fast_(text, out, scratch_); });
        } catch (const error&) { // NOLINT(bugprone-empty-catch)
            // The default parser words the refusal.
        }
        filler_.fill(row, [&](events& out) { parse_json(text, out); });
    }

    const schema& table_;
    text_window window_;
    std::string_view rest_;
    bool is_lines_;
    json_parser fast_;
    read_settings settings_;
    std::shared_ptr<void> scratch_;
    from_events filler_{settings_};
    box batch_;
    std::size_t count_ = 0;
    bool is_closed_ = false;
    bool has_ended_ = false;
};

} // namespace stepbind::detail
