// What a stored value is, when its name does not say, and what to do when it cannot be loaded.
#pragma once

#include <stepbind/runtime/text/encoding.hpp>
#include <stepbind/step/format_choice.hpp>

namespace stepbind::detail {

inline constexpr const char* bundle_file = "_value.json";

/// Extensions that are taken at their word, so that such a file is never read as something else.
inline constexpr std::string_view known_formats[] = {
    "json",    "jsonl",   "ndjson", "csv",     "tsv",   "txt",     "npy",
    "npz",     "dillpkl", "pkl",    "pickle",  "pdpkl", "parquet", "arrow",
    "feather", "bundle",  "parts",  "gz",      "zip",   "xlsx",    "xls",
    "joblib",  "pyfn",    "bst",    "dmatrix", "pt",    "keras",   "tfkeras"};

/// The binary format that the first bytes show, or nothing.
inline std::string_view format_by_magic(std::string_view bytes) {
    if (bytes.starts_with(npy_magic)) return "npy";
    if (bytes.starts_with("PAR1")) return "parquet";
    if (bytes.starts_with("ARROW1")) return "arrow";
    if (bytes.starts_with("PK\x03\x04"))
        return bytes.substr(0, 300).find(".npy") != bytes.npos ? "npz" : "zip";
    if (bytes.starts_with("\x1F\x8B")) return "gz";
    return bytes.size() > 2 && bytes[0] == '\x80' && bytes[1] >= 2 && bytes[1] <= 5 &&
                   bytes.back() == '.'
               ? "pkl"
               : "";
}

/// Tells JSON from JSON Lines and CSV, which only a table can be confused about.
inline std::string_view format_of_text(std::string_view bytes, const schema& type) {
    const std::size_t start =
        bytes.find_first_not_of(std::string_view(" \t\r\n\0\xEF\xBB\xBF\xFF\xFE", 10));
    if (!is_table(type) || start == bytes.npos || bytes[start] == '[') return "json";
    return bytes[start] == '{' ? "jsonl" : "csv";
}

/// The format to load `value` as. Empty means that only the type's own codec can tell.
inline std::string detect_format(stored_value& value, const schema& type, codec_entries codecs) {
    bool has_own_format = false;
    for (const codec_entry& entry : codecs) {
        if (!serves(entry, type, direction::load)) continue;
        // Dask names a folder of parts like one of its files.
        const bool own = !is_one_of(entry.format, known_formats) ||
                         (!is_part(type) && !entry.lists("parts") && !entry.general);
        if (entry.lists(value.format) && (own || !value.is_folder())) return value.format;
        has_own_format = has_own_format || own;
    }
    if (value.is_folder()) {
        if (value.child(bundle_file) != nullptr) return "bundle";
        return has_own_format && value.format != "parts" ? "" : "parts";
    }
    if (is_one_of(value.format, known_formats)) return value.format;
    if (!is_valid_format(value.format)) return value.format; // A store's own type name
    const owned_bytes bytes = value.bytes();
    const std::string_view magic = format_by_magic(bytes.view);
    if (has_own_format) return std::string(can_load(type, codecs, magic) ? magic : "");
    if (!magic.empty()) return std::string(magic);
    for (const codec_entry& entry : codecs)
        if (serves(entry, type, direction::load) && entry.format == "jsonl") return "jsonl";
    return std::string(format_of_text(bytes.view, type));
}

[[noreturn]] inline void refuse_format(std::string_view format, const schema& type,
                                       codec_entries codecs) {
    if (format == "pdpkl")
        fail({"it is a pickle of pandas internals, which only pandas can read; register a Parquet "
              "backend in Kale, as \"Coming from Kale\" in the manual shows"});
    if (format == "npz") fail({"it is an .npz archive; save each array by itself with np.save"});
    if (is_one_of(format, {"gz", "zip", "xlsx", "xls"}))
        fail({"it is a .", format, " file; unpack it, or save it as CSV"});
    if (is_one_of(format, {"parquet", "arrow", "feather"}) && is_table(type))
        fail({"it is a .", format,
              " file; include <stepbind/arrow.hpp> and add .with(sb::parquet{}) to the step"});
    std::string loadable;
    for (const codec_entry& entry : codecs)
        if (serves(entry, type, direction::load) && !is_one_of(entry.format, known_formats))
            append_item(loadable, {entry.format});
    for (const std::string_view one : known_formats)
        if (can_load(type, codecs, one)) append_item(loadable, {one});
    fail({"its format is ", format == "parts" ? "a folder" : printable(format), ", and ",
          name_of(type), " loads from ", loadable,
          "; to take it as it is, declare an sb::file or sb::directory"});
}

} // namespace stepbind::detail
