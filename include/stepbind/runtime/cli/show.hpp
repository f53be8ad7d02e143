// `show`: what a store holds, without knowing its values' types.
#pragma once

#include <stepbind/runtime/cli/program.hpp>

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

inline void show(const store_backend& values, const std::string& key) {
    std::string text;
    try {
        if (!key.empty())
            text = content_of(*open_address({.where = key}, values));
        else
            for (const bool between_tasks : {false, true})
                for (const std::string& name : values.keys(between_tasks)) {
                    if (between_tasks &&
                        (name.starts_with('_') || file_name_of(name).starts_with('_')))
                        continue;
                    try {
                        append_row(text, printable(name, ""),
                                   summary_of(*open_address({.where = name}, values)));
                    } catch (const error& cause) {
                        append_row(text, printable(name, ""),
                                   concat({"unreadable: ", cause.what()}));
                    }
                }
    } catch (...) {
        rethrow_at(exit_code::bad_input, {"show"});
    }
    if (text.empty() && key.empty()) report({printable(values.address()), " holds nothing\n"});
    print(printable(text, "\n\t"));
}

inline void show_command(const program& self, word_list rest) {
    arguments given(rest, {&store_option, 1});
    const std::string key = given.next_word();
    given.expect_end();
    show(*self.open_store(given), key);
}

inline std::string show_usage() { return "show [--store DIR] [VALUE]"; }

} // namespace stepbind::detail
