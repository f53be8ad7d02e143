// Taking a path's text apart and putting it together. Nothing here looks at the file system.
#pragma once

#include <stepbind/core/text.hpp>

namespace stepbind::detail {

/// The last component of a path, ignoring trailing slashes.
constexpr std::string_view file_name_of(std::string_view path) {
    while (path.size() > 1 && path.ends_with('/')) path.remove_suffix(1);
    return path.substr(path.rfind('/') + 1);
}

/// A file's name without its last extension, as Kale splits it.
constexpr std::string_view stem_of(std::string_view path) {
    const std::string_view name = file_name_of(path);
    const std::size_t dot = name.rfind('.');
    return dot == 0 ? name : name.substr(0, dot);
}

inline std::string parent_of(std::string_view path) {
    while (path.size() > 1 && path.ends_with('/')) path.remove_suffix(1);
    const std::size_t slash = path.rfind('/');
    return slash == path.npos ? "." : slash == 0 ? "/" : std::string(path.substr(0, slash));
}

inline std::string join(std::string_view folder, std::string_view name) {
    return concat({folder, folder.ends_with('/') ? "" : "/", name});
}

/// The deepest folder that holds all those added, which are absolute and normal.
class common_folder {
public:
    void add(std::string_view folder) {
        const std::string inside = join(folder, "");
        if (path_.empty()) path_ = inside;
        while (!inside.starts_with(path_)) path_ = join(parent_of(path_), "");
    }

    /// It ends with a slash, or is empty if none was added.
    const std::string& path() const { return path_; }

private:
    std::string path_;
};

/// Also with one slash, which is what Python's pathlib leaves of a URL.
constexpr bool is_url(std::string_view path) {
    const std::size_t colon = path.find(":/");
    if (colon == path.npos || colon < 2 || !is_letter(path[0])) return false;
    for (const char c : path.substr(0, colon))
        if (!is_alphanumeric(c) && !contains("+.-", c)) return false;
    return true;
}

/// A format names files, so it must be safe to.
constexpr bool is_valid_format(std::string_view format) {
    for (const char c : format)
        if (!is_alphanumeric(c) && c != '_' && c != '-') return false;
    return format.size() <= 32;
}

/// The last extension in lower case; empty if there is none.
inline std::string format_of(std::string_view path) {
    const std::string_view dotted = file_name_of(path).substr(stem_of(path).size());
    return dotted.empty() || !is_valid_format(dotted.substr(1)) ? std::string()
                                                                : lowered(dotted.substr(1));
}

/// The extension before the last, in lower case, where a file needs both: `nii` for `scan.nii.gz`.
/// Empty for any other name, whose other dots are just part of it.
inline std::string inner_format_of(std::string_view path) {
    const std::string outer = format_of(path);
    std::string inner = outer.empty() ? outer : format_of(stem_of(path));
    const bool is_packed = is_one_of(outer, {"gz", "bgz", "bz2", "xz", "zst", "lz4", "z"}) &&
                           !inner.empty() && is_letter(inner[0]);
    const bool is_pair =
        is_one_of(concat({inner, ".", outer}), {"ome.tif", "ome.tiff", "ome.zarr", "seg.nrrd"});
    return is_packed || is_pair ? inner : std::string();
}

/// A file's name without its one or two extensions.
inline std::string_view short_stem_of(std::string_view path) {
    return inner_format_of(path).empty() ? stem_of(path) : stem_of(stem_of(path));
}

/// The end of a file's name, with its dots.
inline std::string suffix_of(std::string_view inner_format, std::string_view format) {
    return concat(
        {inner_format.empty() ? "" : ".", inner_format, format.empty() ? "" : ".", format});
}

} // namespace stepbind::detail
