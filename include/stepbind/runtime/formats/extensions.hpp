// What people and other programs expect of a file extension, even one that stepbind cannot read.
#pragma once

#include <stepbind/core/text.hpp>

namespace stepbind::detail {

/// One spelling for all the extensions of a format.
constexpr std::string_view usual_spelling(std::string_view extension) {
    constexpr std::string_view pairs[][2] = {
        {"jpeg", "jpg"},     {"tiff", "tif"},      {"htm", "html"},   {"yml", "yaml"},
        {"markdown", "md"},  {"hdf5", "h5"},       {"pickle", "pkl"}, {"dillpkl", "pkl"},
        {"ndjson", "jsonl"}, {"feather", "arrow"}, {"tgz", "gz"},     {"pth", "pt"}};
    for (const auto& [other, usual] : pairs)
        if (extension == other) return usual;
    return extension;
}

/// Whether other programs take the extension to mean one format. `.dat` and `.bin` promise nothing,
/// and `.txt` only text.
constexpr bool promises_a_format(std::string_view extension) {
    return is_one_of(usual_spelling(extension),
                     {"json",  "jsonl", "csv",         "tsv",  "npy",  "npz",  "pkl",   "parquet",
                      "arrow", "xlsx",  "xls",         "xml",  "yaml", "toml", "html",  "pdf",
                      "png",   "jpg",   "gif",         "bmp",  "tif",  "webp", "svg",   "exr",
                      "wav",   "flac",  "mp3",         "mp4",  "h5",   "nc",   "mat",   "nii",
                      "onnx",  "pt",    "safetensors", "zip",  "tar",  "gz",   "bz2",   "xz",
                      "zst",   "7z",    "docx",        "avro", "orc",  "rds",  "sqlite"});
}

constexpr bool is_binary_format(std::string_view extension) {
    return promises_a_format(extension) &&
           !is_one_of(usual_spelling(extension),
                      {"json", "jsonl", "csv", "tsv", "xml", "yaml", "toml", "html", "svg"});
}

/// Parquet and Arrow datasets are often folders that are named like one of their files.
constexpr bool promises_a_file(std::string_view extension) {
    return promises_a_format(extension) &&
           !is_one_of(usual_spelling(extension), {"parquet", "arrow"});
}

constexpr bool is_folder_format(std::string_view format) {
    return format == "bundle" || format == "parts";
}

/// Whether a file in `format` would mislead under `extension`.
constexpr bool misleads(std::string_view extension, std::string_view format) {
    const std::string_view promised = usual_spelling(extension);
    const std::string_view actual = usual_spelling(format);
    if (promised == "txt" || actual == "txt")
        return is_binary_format(promised) || is_binary_format(actual);
    const bool is_a_kind_of = (actual == "json" && promised == "yaml") ||
                              (promised == "xml" && actual == "svg") ||
                              (promised == "zip" && is_one_of(actual, {"npz", "xlsx"}));
    return promises_a_format(promised) && promises_a_format(actual) && promised != actual &&
           !is_a_kind_of;
}

/// In a folder of parts, `.crc` and `_SUCCESS` hold no rows, but Hive's `_col=1` does.
constexpr bool is_hidden_from_parts(std::string_view name) {
    return name.starts_with('.') || (name.starts_with('_') && !contains(name, '='));
}

} // namespace stepbind::detail
