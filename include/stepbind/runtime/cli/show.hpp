// `show`: what a store holds, without knowing its values' types.
#pragma once

#include <stepbind/runtime/cli/help.hpp>

namespace stepbind::detail {

inline std::string summary_of(stored_value& value) {
    if (value.format == "npy" && !value.is_folder()) {
        const raw_tensor array = read_npy(value);
        return concat({"tensor of ", names_of(array.type).numpy, " ", spell_extents(array.shape)});
    }
    if (value.is_folder())
        return value.format == "parts" ? concat({list_parts(value).parts.size(), " parts"})
                                       : "folder";
    return concat(
        {value.format, value.format.empty() ? "" : ", ", value.bytes().view.size(), " bytes"});
}

inline std::string content_of(stored_value& value) {
    if (value.is_folder()) {
        std::string text;
        if (value.format != "parts")
            for (const std::string& name : value.children()) append(text, {name, "\n"});
        else
            for (const part& one : list_parts(value).parts)
                append_row(text, one.label(),
                           concat({spell_extents(one.shape), one.location.empty() ? "" : " at ",
                                   one.location}));
        return text;
    }
    output_buffer text;
    json_writer json(text);
    if (value.format == "npy") {
        constexpr std::size_t most_shown = 1000;
        const raw_tensor array = read_npy(value);
        text.put(summary_of(value) + "\n");
        if (array.count() > most_shown || array.count() == 0) return text.take();
        json.on_tensor(array);
    } else if (const owned_bytes bytes = value.bytes(); is_one_of(value.format, pickle_formats)) {
        pickle_reader(bytes.view).send(json);
    } else if (is_utf8(bytes.view) && !contains(bytes.view, '\0')) {
        text.put(bytes.view.substr(0, bytes.view.size() - (bytes.view.ends_with('\n') ? 1 : 0)));
    } else {
        text.put(summary_of(value));
    }
    return text.take() + '\n';
}

inline void show(const store& values, const std::string& key) {
    std::string text;
    try {
        if (!key.empty())
            text = content_of(*open_address({.where = key}, values));
        else
            for (const bool between_tasks : {false, true})
                for (const std::string& name : values.keys(between_tasks)) {
                    if (between_tasks && file_name_of(name).starts_with('_')) continue;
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

} // namespace stepbind::detail
