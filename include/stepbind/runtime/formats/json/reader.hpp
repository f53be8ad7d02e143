// JSON and JSON Lines to events, through nlohmann_json's SAX parser.
#pragma once

#include <stepbind/runtime/formats/document.hpp>
#include <stepbind/runtime/text/encoding.hpp>

#include <nlohmann/json.hpp>

namespace stepbind::detail {

/// Python writes NaN and the infinities bare, which is not JSON. This spells them `null` for the
/// parser, and remembers what each null stands for.
class bare_numbers {
public:
    std::string_view hide(std::string_view text) {
        if (text.find("NaN") == text.npos && text.find("Infinity") == text.npos) return text;
        std::size_t copied = 0;
        for (std::size_t i = 0; i < text.size(); ++i) {
            if (text[i] == '"') {
                for (++i; i < text.size() && text[i] != '"'; ++i) i += text[i] == '\\' ? 1U : 0U;
            } else if (text[i] == '/') { // A comment, which is either skipped or an error.
                i = std::min(text.substr(i).starts_with("/*") ? text.find("*/", i + 2)
                                                              : text.find_first_of("\r\n", i),
                             text.size() - 1);
                i += text[i] == '*' ? 1U : 0U;
            } else if (const std::string_view word = word_at(text.substr(i)); !word.empty()) {
                meanings_ += word.front();
                if (word != "null") {
                    append(hidden_, {text.substr(copied, i - copied), "null"});
                    copied = i + word.size();
                }
                i += word.size() - 1;
            }
        }
        return copied == 0 ? text : std::string_view(hidden_ += text.substr(copied));
    }

    void send_next_null(events& out) {
        constexpr double infinity = std::numeric_limits<double>::infinity();
        const char meaning = next_ < meanings_.size() ? meanings_[next_++] : 'n';
        if (meaning == 'n') return out.on_null();
        out.on_number_beside_text(number::of(meaning == 'I' ? infinity
                                             : meaning == '-'
                                                 ? -infinity
                                                 : std::numeric_limits<double>::quiet_NaN()));
    }

private:
    static std::string_view word_at(std::string_view text) {
        for (const std::string_view word : {"null", "NaN", "Infinity", "-Infinity"})
            if (text.front() == word.front() && text.starts_with(word)) return word;
        return {};
    }

    std::string hidden_;
    std::string meanings_;
    std::size_t next_ = 0;
};

/// nlohmann_json's SAX interface.
struct sax_adapter {
    events& out;
    bare_numbers& bare;
    std::string spelling{};

    bool null() { return bare.send_next_null(out), true; }
    bool boolean(bool value) { return out.on_boolean(value), true; }
    bool number_integer(std::int64_t value) { return out.on_number(number::of(value)), true; }
    bool number_unsigned(std::uint64_t value) { return out.on_number(number::of(value)), true; }
    bool number_float(double value, const std::string& token) {
        if (contains(token, '.'))
            return out.on_number({.is = number::form::decimal, .real = value, .spelling = token}),
                   true;
        // The parser swaps the point for the locale's.
        spelling = token;
        for (char& c : spelling)
            if (!is_alphanumeric(c) && c != '-' && c != '+') c = '.';
        return out.on_number({.is = number::form::decimal, .spelling = spelling}), true;
    }
    bool string(std::string& value) { return out.on_text(value), true; }
    bool start_object(std::size_t) { return out.begin_object(), true; }
    bool key(std::string& name) { return out.on_key(name), true; }
    bool end_object() { return out.end_object(), true; }
    bool start_array(std::size_t) { return out.begin_list(), true; }
    bool end_array() { return out.end_list(), true; }
    static bool binary(nlohmann::json::binary_t&) { return false; }
    static bool parse_error(std::size_t, const std::string&, const std::exception& cause) {
        std::string_view message = cause.what();
        take_until(message, ' '); // The library's own error number.
        const bool follows_a_comma =
            message.find("unexpected '}'; expected string literal") != message.npos ||
            message.find("unexpected ']'; expected '['") != message.npos;
        fail({"not valid JSON: ", printable(message.substr(0, 240), ""),
              follows_a_comma ? "; remove the comma before that bracket" : ""});
    }
};

inline void parse_json(std::string_view text, events& out, bool skips_comments = false) {
    // The parser would take a NUL for the end, and ignore the rest.
    if (contains(text, '\0')) fail({"not valid JSON: it holds a NUL byte"});
    if (trim(text).empty()) fail({"not valid JSON: it is empty"});
    bare_numbers bare;
    text = bare.hide(text);
    sax_adapter adapter{out, bare};
    nlohmann::json::sax_parse(text.data(), text.data() + text.size(), &adapter,
                              nlohmann::json::input_format_t::json, true, skips_comments);
}

/// Sends the lines as one list, each through `parse`.
inline void for_each_json_line(std::string_view text, events& out,
                               function_ref<void(std::string_view, events&)> parse) {
    out.begin_list();
    for (std::size_t line = 1; !text.empty(); ++line) {
        const std::string_view one = trim(take_until(text, '\n'));
        try {
            if (!one.empty()) parse(one, out);
        } catch (...) {
            rethrow_at({"line ", line});
        }
    }
    out.end_list();
}

inline void parse_json_lines(std::string_view text, events& out) {
    for_each_json_line(text, out, [](std::string_view line, events& to) { parse_json(line, to); });
}

inline document parse_document(std::string_view bytes, bool skips_comments = false) {
    std::string storage;
    document_from_events tree;
    parse_json(decode_text(bytes, storage), tree, skips_comments);
    return std::move(tree.result);
}

} // namespace stepbind::detail
