// A document as block-style YAML that YAML 1.1 and 1.2 readers agree on.
#pragma once

#include <stepbind/runtime/formats/document.hpp>
#include <stepbind/runtime/text/scalars.hpp>

namespace stepbind::detail {

/// In quotes, with escapes that YAML and Python read alike.
inline std::string ascii_quoted(std::string_view text) {
    require_utf8(text);
    std::string quoted = "\"";
    while (!text.empty()) {
        const char32_t code = take_code_point(text);
        if (code == '"' || code == '\\') quoted += '\\';
        if (code >= ' ' && code < 0x7F)
            quoted += static_cast<char>(code);
        else if (code == '\n')
            quoted += "\\n";
        else
            append(quoted,
                   {code < 0x10000 ? "\\u" : "\\U", zero_padded(code, code < 0x10000 ? 4 : 8, 16)});
    }
    return quoted + '"';
}

inline std::string yaml_text(std::string_view text) {
    bool bare =
        !text.empty() && is_letter(text.front()) &&
        !is_one_of(lowered(text), {"y", "n", "yes", "no", "on", "off", "true", "false", "null"});
    for (const char c : text) bare = bare && (is_alphanumeric(c) || contains("_-./", c));
    return bare ? std::string(text) : ascii_quoted(text);
}

inline std::string yaml_scalar(const document& value) {
    using form = document::form;
    if (value.is(form::text)) return yaml_text(value.text());
    if (!value.is(form::number))
        return value.is(form::boolean)  ? value.text()
               : value.is(form::list)   ? "[]"
               : value.is(form::object) ? "{}"
                                        : "null";
    // YAML 1.1 takes 3e-07 for a string; it wants a point.
    std::string number = value.text();
    if (contains(number, 'e') && !contains(number, '.')) number.insert(number.find('e'), ".0");
    return number;
}

inline void append_yaml(std::string& text, const document& parent, std::size_t indent,
                        bool starts_on_this_line) {
    const bool is_list = parent.is(document::form::list);
    for (const document& item : parent.items()) {
        if (!std::exchange(starts_on_this_line, false)) text.append(indent, ' ');
        text += is_list ? "-" : yaml_text(item.key()) + ":";
        if (item.items().empty()) {
            append(text, {" ", yaml_scalar(item), "\n"});
        } else {
            text += is_list ? ' ' : '\n';
            append_yaml(text, item, indent + 2, is_list);
        }
    }
}

inline std::string to_yaml(const document& tree) {
    std::string text;
    append_yaml(text, tree, 0, false);
    return text;
}

} // namespace stepbind::detail
