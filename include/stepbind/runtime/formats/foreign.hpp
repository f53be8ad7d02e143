// Formats that the runtime recognises and cannot read. Knowing them keeps such a file from being
// misread as another, and lets the message say what to do.
#pragma once

#include <stepbind/runtime/formats/compression.hpp>
#include <stepbind/runtime/formats/file_format.hpp>

namespace stepbind::detail {

inline std::string_view sniff_archive(std::string_view bytes) {
    if (bytes.starts_with("\x1F\x8B")) return "gz";
    return bytes.starts_with("PK\x03\x04") ? "zip" : "";
}

inline std::string advise_on_archive(std::string_view extension, const schema&) {
    if (extension == "gz") return concat({gzip_advice, ", or unpack it"});
    return concat({"it is a .", extension, " file; unpack it, or save it as CSV"});
}

inline constexpr file_format archive_formats{
    .outline = {extension_list<"gz", "zip", "xlsx", "xls">},
    .sniff = sniff_archive,
    .advise = advise_on_archive,
};

inline std::string_view sniff_arrow(std::string_view bytes) {
    const bool is_stream =
        bytes.starts_with("\xFF\xFF\xFF\xFF") && bytes.size() >= 8 && bytes[7] == 0;
    return bytes.starts_with("PAR1")                  ? "parquet"
           : bytes.starts_with("ARROW1") || is_stream ? "arrow"
                                                      : "";
}

inline std::string advise_on_arrow(std::string_view extension, const schema& wanted) {
    if (!is_table(wanted)) return {};
    return concat({"it is a .", extension,
                   " file; include <stepbind/arrow.hpp> and add .with(sb::parquet{}) to the step"});
}

/// The codecs of <stepbind/arrow.hpp> read these.
inline constexpr file_format arrow_formats{
    .outline = {extension_list<"parquet", "arrow", "feather">},
    .sniff = sniff_arrow,
    .advise = advise_on_arrow,
};

inline std::string advise_on_kale(std::string_view extension, const schema&) {
    if (extension != "pdpkl") return {};
    return "it is a pickle of pandas internals, which only pandas can read; register a Parquet "
           "backend in Kale, as \"Coming from Kale\" in the manual shows";
}

/// What Kale's backends write for Python's own libraries.
inline constexpr file_format kale_formats{
    .outline =
        {extension_list<"pdpkl", "joblib", "pyfn", "bst", "dmatrix", "pt", "keras", "tfkeras">},
    .advise = advise_on_kale,
};

} // namespace stepbind::detail
