// `show`: what a store holds, without knowing its values' types.
#pragma once

#include <stepbind/runtime/cache/receipt.hpp>
#include <stepbind/runtime/cli/program.hpp>
#include <stepbind/runtime/os/file_patterns.hpp>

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

/// What a receipt's element is called; empty if it goes by its position.
inline std::string label_at(const document& receipt) {
    return (receipt["result"] ? receipt["result"] : receipt)["label"].text();
}

inline document receipt_at(const store_backend& values, std::string_view place) try {
    const std::shared_ptr<stored_value> found = find_value(values, receipt_key(place));
    return found != nullptr ? parse_document(found->bytes().view) : document();
} catch (const error&) {
    return {};
}

/// A line for each element of the map whose output is PIPELINE/TASK/PORT; empty if it is none.
inline std::string results_of_map(const store_backend& values, const std::string& key) {
    if (!is_valid_key(key) || std::count(key.begin(), key.end(), '/') != 2) return {};
    std::vector<std::string> keys = values.keys_under(parent_of(key) + "/");
    std::sort(keys.begin(), keys.end(), is_naturally_before);
    std::string text;
    for (const std::string& one : keys) {
        const std::string place = parent_of(one);
        if (one != receipt_key(place) || !all_digits(file_name_of(place))) continue;
        const document receipt = receipt_at(values, place);
        const std::string label = label_at(receipt);
        std::string shown = "failed";
        if (receipt["result"]) {
            const std::shared_ptr<stored_value> value =
                open_address({.where = join(place, file_name_of(key))}, values);
            shown = value->format == "json" ? std::string(trim(content_of(*value)))
                                            : summary_of(*value);
        }
        append(text, {label.empty() ? file_name_of(place) : label, ": ", shown, "\n"});
    }
    return text;
}

inline std::string listing_of(const store_backend& values) {
    std::string text;
    for (const bool between_tasks : {false, true})
        for (const std::string& name : values.keys(between_tasks)) {
            if (between_tasks && (name.starts_with('_') || file_name_of(name).starts_with('_')))
                continue;
            const bool is_element = between_tasks && all_digits(file_name_of(parent_of(name)));
            std::string meaning = is_element ? label_at(receipt_at(values, parent_of(name))) : "";
            try {
                append_item(meaning, {summary_of(*open_address({.where = name}, values))});
            } catch (const error& cause) {
                append_item(meaning, {"unreadable: ", cause.what()});
            }
            append_row(text, printable(name, ""), meaning);
        }
    return text;
}

inline void show(const store_backend& values, const std::string& key) {
    std::string text;
    try {
        text = key.empty() ? listing_of(values) : results_of_map(values, key);
        if (text.empty() && !key.empty()) text = content_of(*open_address({.where = key}, values));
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
