// A listing names the files in a folder that a run read or published, or in a list of files, each
// with a digest of its content. It is kept once, under the digest of the whole.
//
// Its first line is a checksum. Each file then has its digest and its path, and a zero byte.
#pragma once

#include <stepbind/runtime/digests/digester.hpp>
#include <stepbind/runtime/records/past_run.hpp>

namespace stepbind::detail {

inline std::string listing_path(std::string_view history, std::string_view digest) {
    return concat({history, "/listings/", is_digest(digest) ? digest : "none"});
}

inline void add_to_listing(std::string& listing, std::string_view digest, std::string_view path) {
    append(listing, {digest, path});
    listing.push_back('\0');
}

using listed_file_visitor = function_ref<void(std::string_view digest, std::string_view path)>;

inline void for_each_listed_file(std::string_view listing, listed_file_visitor visit) {
    while (!listing.empty())
        if (const std::string_view line = take_until(listing, '\0'); line.size() > digest_size)
            visit(line.substr(0, digest_size), line.substr(digest_size));
}

/// Nothing if there is none, or a damaged one.
inline std::optional<std::string> read_listing(std::string_view history, std::string_view digest) {
    const std::string text = read_file_if_there(listing_path(history, digest));
    std::string_view listing = text;
    const std::string_view checksum = take_until(listing, '\n');
    return checksum == xxh3().add(listing).text() ? std::optional<std::string>(listing)
                                                  : std::nullopt;
}

inline std::string listing_of(stored_value& folder, digester& digests) {
    std::string listing;
    digests.for_each_file(folder, [&](std::string_view path, std::string_view digest) {
        add_to_listing(listing, digest, path);
    });
    return listing;
}

/// Calls `make` only if the store lacks that listing. Without one, the history only says less.
inline void keep_listing(const store_backend& values, std::string_view digest,
                         function_ref<std::string()> make) try {
    const std::string path = listing_path(values.existing_work_folder(), digest);
    if (exists(path)) return;
    const std::string listing = make();
    make_folders(parent_of(path));
    replace_file_unsynced(path, concat({xxh3().add(listing).text(), "\n", listing}));
} catch (const error&) {
    return;
}

/// Describes a value for a run's record, and keeps its listing if it is a folder. `digests` must
/// have found that digest for `value`.
inline content_record record_content(stored_value& value, const std::string& digest,
                                     const store_backend& values, digester& digests) {
    const bool is_folder = dynamic_cast<const stored_file*>(&value) != nullptr && value.is_folder();
    if (is_folder)
        keep_listing(values, digest, [&] {
            std::string listing = listing_of(value, digests);
            if (digests.digest_of_own(value) != digest) refuse_changed(value.label);
            return listing;
        });
    return {digest, suffix_of(value.inner_format, value.format), is_folder};
}

/// The digests of the listings that a run may have.
inline name_list listings_of(const run_record& record) {
    name_list digests;
    if (!record.trace) return digests;
    for (const auto& [name, digest] : record.trace->inputs) digests.push_back(digest);
    for (const published_record& output : record.trace->published)
        if (output.content && output.content->is_folder) digests.push_back(output.content->digest);
    return digests;
}

} // namespace stepbind::detail
