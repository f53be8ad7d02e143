// `show`: what a store holds, without knowing its values' types.
#pragma once

#include <stepbind/runtime/cli/program.hpp>
#include <stepbind/runtime/run/inputs.hpp>

namespace stepbind::detail {

/// What a format's own `view` makes of the value; empty if it has none.
inline std::string view_by_format(stored_value& value,
                                  std::string (*file_format::*view)(stored_value&)) {
    const file_format* format = file_formats.find(value.format);
    return format != nullptr && format->*view != nullptr ? (format->*view)(value) : std::string();
}

inline std::string summary_of(stored_value& value) {
    if (std::string own = view_by_format(value, &file_format::summarise); !own.empty()) return own;
    if (value.is_folder()) return "folder";
    return concat(
        {value.format, value.format.empty() ? "" : ", ", value.bytes().view.size(), " bytes"});
}

inline std::string content_of(stored_value& value) {
    std::string text = view_by_format(value, &file_format::show);
    if (!text.empty()) return text;
    if (value.is_folder()) {
        for (const std::string& name : value.children()) append(text, {name, "\n"});
        return text;
    }
    const owned_bytes bytes = value.bytes();
    if (!is_utf8(bytes.view) || contains(bytes.view, '\0')) return summary_of(value) + '\n';
    return concat({bytes.view, bytes.view.ends_with('\n') ? "" : "\n"});
}

inline void append_listing_row(std::string& text, const std::string& name, const value_address& at,
                               const store_backend& values) {
    std::string meaning = at.label;
    try {
        append_item(meaning, {summary_of(*open_address(at, values))});
    } catch (const error& cause) {
        append_item(meaning, {"unreadable: ", cause.what()});
    }
    append_row(text, printable(name, ""), meaning);
}

/// The content of the value called `name`, or with an empty name, a list of them all.
inline std::string show_named(const store_backend& values, const std::string& name) {
    if (!name.empty()) return content_of(*open_address({.where = name}, values));
    std::string text;
    for (const std::string& one : values.names(false))
        append_listing_row(text, one, {.where = one}, values);
    return text;
}

inline void show_with(std::string (*show)(const store_backend&, const std::string&),
                      const program& self, word_list rest) {
    arguments given(rest, {&store_option, 1});
    const std::string name = given.next_word();
    given.expect_end();
    const std::shared_ptr<const store_backend> values = self.open_store(given);
    std::string text;
    try {
        text = show(*values, name);
    } catch (...) {
        rethrow_at(exit_code::bad_input, {"show"});
    }
    if (text.empty() && name.empty()) report({printable(values->address()), " holds nothing\n"});
    print(printable(text, "\n\t"));
}

inline void show_command(const program& self, word_list rest) { show_with(show_named, self, rest); }

inline std::string show_usage() { return "show [--store DIR] [VALUE]"; }

inline choices show_choices(const program&, word_list) { return choices_of({&store_option, 1}); }

} // namespace stepbind::detail
