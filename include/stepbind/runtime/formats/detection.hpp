// What a stored value is, when its name does not say, and what to do when it cannot be loaded.
#pragma once

#include <stepbind/runtime/formats/file_format.hpp>

namespace stepbind::detail {

inline constexpr const char* bundle_file = "_value.json";

/// Tells JSON from JSON Lines and CSV, which only a table can be confused about.
inline std::string_view format_of_text(std::string_view bytes, const schema& type) {
    const std::size_t start =
        bytes.find_first_not_of(std::string_view(" \t\r\n\0\xEF\xBB\xBF\xFF\xFE", 10));
    // A lone number is JSON for a tensor of no axes.
    if (is_array(type) && start != bytes.npos && !contains("[{", bytes[start]) &&
        trim(bytes.substr(start)).find_first_of(",;| \t\n") != bytes.npos)
        return "csv";
    if (!is_table(type) || start == bytes.npos || bytes[start] == '[') return "json";
    return bytes[start] == '{' ? "jsonl" : "csv";
}

/// Of the encodings that need no flag, only those with a byte-order mark have zero bytes.
inline bool is_binary(std::string_view bytes) {
    return contains(bytes.substr(0, 4096), '\0') && marked_encoding(bytes).value_or("").empty();
}

/// The format to load `value` as. Empty means that only the type's own codec can tell.
inline std::string detect_format(format_table formats, stored_value& value, const schema& type,
                                 codec_entries codecs, const read_settings& settings) {
    bool has_own_format = false;
    for (const codec_entry& entry : codecs) {
        if (!serves(entry, type, direction::load)) continue;
        // Dask names a folder of parts like one of its files.
        const bool own = !formats.knows(entry.format) ||
                         (!is_part(type) && !entry.lists("parts") && !entry.general);
        if (entry.lists(value.format) && (own || !value.is_folder())) return value.format;
        has_own_format = has_own_format || own;
    }
    if (value.is_folder()) {
        if (value.child(bundle_file) != nullptr) return "bundle";
        return has_own_format && value.format != "parts" ? "" : "parts";
    }
    if (formats.knows(value.format)) return value.format;
    if (!is_valid_format(value.format)) return value.format; // A store's own type name
    const owned_bytes bytes = value.bytes();
    const std::string_view magic = formats.sniff(bytes.view);
    if (has_own_format) return std::string(formats.can_load(type, codecs, magic) ? magic : "");
    if (!magic.empty()) return std::string(magic);
    if (settings.encoding.empty() && is_binary(bytes.view))
        fail({"it is a binary file of no known format; if it is text, ", settings.text().advice,
              "; to take it as it is, declare an sb::file"});
    for (const codec_entry& entry : codecs)
        if (serves(entry, type, direction::load) && entry.format == "jsonl") return "jsonl";
    return std::string(format_of_text(bytes.view, type));
}

[[noreturn]] inline void refuse_format(format_table formats, std::string_view format,
                                       const schema& type, codec_entries codecs) {
    if (const file_format* known = formats.find(format);
        known != nullptr && known->advise != nullptr)
        if (const std::string advice = known->advise(format, type); !advice.empty()) fail({advice});
    std::string loadable;
    for (const codec_entry& entry : codecs)
        if (serves(entry, type, direction::load) && !formats.knows(entry.format))
            append_item(loadable, {entry.format});
    for (const file_format& entry : formats.entries)
        for (const std::string_view extension : entry.outline.extensions)
            if (formats.can_load(type, codecs, extension)) append_item(loadable, {extension});
    fail({"its format is ", format == "parts" ? "a folder" : printable(format), ", and ",
          name_of(type), " loads from ", loadable,
          "; to take it as it is, declare an sb::file or sb::directory"});
}

} // namespace stepbind::detail
