// Small operations on text that messages and formats share. None depends on the locale.
#pragma once

#include <charconv>
#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

namespace stepbind::detail {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr char to_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c; }
constexpr bool is_letter(char c) { return to_lower(c) >= 'a' && to_lower(c) <= 'z'; }
constexpr bool is_alphanumeric(char c) { return is_letter(c) || is_digit(c); }
constexpr bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80; }
constexpr bool is_space(char c) { return c == ' ' || c == '\t' || c == '\n' || c == '\r'; }
constexpr bool contains(std::string_view text, char c) { return text.find(c) != text.npos; }

constexpr bool has_digit(std::string_view text) {
    return text.find_first_of("0123456789") != text.npos;
}

constexpr bool all_digits(std::string_view text) {
    for (const char c : text)
        if (!is_digit(c)) return false;
    return !text.empty();
}

constexpr std::string_view trim(std::string_view text) {
    while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
    while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
    return text;
}

/// Removes and returns what precedes the first `separator`, or all of `text` if there is none.
constexpr std::string_view take_until(std::string_view& text, char separator) {
    const std::string_view head = text.substr(0, text.find(separator));
    text.remove_prefix(head.size() < text.size() ? head.size() + 1 : head.size());
    return head;
}

constexpr bool is_one_of(std::string_view word, std::span<const std::string_view> words) {
    for (const std::string_view one : words)
        if (one == word) return true;
    return false;
}

constexpr bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
    return is_one_of(word, std::span(words));
}

inline std::string lowered(std::string_view text) {
    std::string result(text);
    for (char& c : result) c = to_lower(c);
    return result;
}

/// One argument of `concat`: text, or a number in its shortest exact spelling.
class piece {
public:
    piece(std::string_view text) : text_(text) {}
    piece(const std::string& text) : text_(text) {}
    piece(const char* text) : text_(text) {}
    template <class Number>
        requires std::integral<Number> || std::floating_point<Number>
    piece(Number number)
        : length_(static_cast<std::size_t>(
              std::to_chars(digits_, digits_ + sizeof digits_, number).ptr - digits_)) {}
    piece(char) = delete;

    std::string_view view() const {
        return length_ > 0 ? std::string_view(digits_, length_) : text_;
    }

private:
    std::string_view text_;
    char digits_[32];
    std::size_t length_ = 0;
};

// A list rather than a parameter pack, so that each message does not instantiate a template.
using pieces = std::initializer_list<piece>;

inline void append(std::string& text, pieces more) {
    for (const piece& one : more) text += one.view();
}

inline std::string concat(pieces all) {
    std::size_t size = 0;
    for (const piece& one : all) size += one.view().size();
    std::string text;
    text.reserve(size);
    append(text, all);
    return text;
}

/// Adds one item to a comma-separated list.
inline void append_item(std::string& list, pieces item) {
    if (!list.empty()) list += ", ";
    append(list, item);
}

inline std::string zero_padded(unsigned long long value, std::size_t width, int base = 10) {
    char digits[24];
    const std::string text(digits, std::to_chars(digits, digits + sizeof digits, value, base).ptr);
    return std::string(width > text.size() ? width - text.size() : 0, '0') + text;
}

} // namespace stepbind::detail
