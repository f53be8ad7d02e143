// What `why` looks for.
#pragma once

#include <stepbind/runtime/records/listings.hpp>
#include <stepbind/runtime/records/run_details.hpp>

namespace stepbind::detail {

/// A file or a folder, by what survives a copy: not its name, its extension or its execute bit.
class sought_content {
public:
    sought_content(stored_value& value, digester& digests) {
        known_.insert(digests.identify(value).digest);
        if (const auto* packed = dynamic_cast<const packed_value*>(&value))
            hash_ = xxh3().add(packed->content).text();
        else if (dynamic_cast<const stored_file*>(&value) != nullptr)
            (value.is_folder() ? listing_.emplace() : hash_) = listing_of(value, digests);
        hash_.resize(std::min(hash_.size(), digest_size));
        if (const auto* file = dynamic_cast<const stored_file*>(&value)) path_ = file->opened_at();
    }

    /// For a value of which only the digest is known.
    explicit sought_content(const std::string& digest) : known_{digest} {}

    /// From now on, it also knows the digests that the file would have with this suffix.
    void try_suffix(const std::string& suffix) {
        if (hash_.empty() || !suffixes_.insert(suffix).second) return;
        for (const bool is_runnable : {false, true})
            known_.insert(digest_of_file(suffix, hash_, is_runnable));
    }

    bool has_digest(const std::string& digest) const { return known_.contains(digest); }

    bool has_digest_starting(std::string_view start) const {
        const auto next = known_.lower_bound(start);
        return next != known_.end() && next->starts_with(start);
    }

    /// Its paths in a folder. An empty one is for the folder as a whole.
    name_list places_in(std::string_view listing) const {
        name_list paths;
        if (listing_) add_folders(listing, paths);
        if (!hash_.empty() && listing.find(hash_) != listing.npos)
            for_each_listed_file(listing, [&](std::string_view hash, std::string_view path) {
                if (hash == hash_) paths.emplace_back(path);
            });
        // Of several with its content, those that it is called like come first.
        std::ranges::sort(paths, {}, [&](const std::string& path) {
            return std::pair(path_.ends_with("/" + path) ? SIZE_MAX - 1 - path.size() : SIZE_MAX,
                             std::string_view(path));
        });
        return paths;
    }

    /// If it lies in the folder of a map's results, its place among them.
    std::optional<std::size_t> position() const try {
        const std::string index = join(parent_of(path_), manifest_file);
        if (path_.empty() || !S_ISREG(status_of(index).value_or(file_status()).st_mode)) return {};
        const std::vector<part> parts = read_manifest(stored_file::open(index)->bytes().view).parts;
        const auto found = std::ranges::find(parts, file_name_of(path_), &part::file);
        return found != parts.end() ? std::optional<std::size_t>(found - parts.begin())
                                    : std::nullopt;
    } catch (const error&) {
        return {};
    }

private:
    void add_folders(std::string_view listing, name_list& paths) const {
        if (listing_->empty()) return;
        const std::string_view first = listing_->c_str();
        for_each_listed_file(listing, [&](std::string_view hash, std::string_view path) {
            if (!first.starts_with(hash) || !path.ends_with(first.substr(digest_size))) return;
            const std::string_view start = path.substr(0, path.size() + digest_size - first.size());
            if (!start.empty() && !start.ends_with('/')) return;
            std::string inside;
            for_each_listed_file(
                listing, [&](std::string_view its_hash, std::string_view its_path) {
                    if (its_path.starts_with(start))
                        add_to_listing(inside, its_hash, its_path.substr(start.size()));
                });
            if (inside == *listing_)
                paths.emplace_back(start.substr(0, start.size() - (start.empty() ? 0 : 1)));
        });
    }

    std::set<std::string, std::less<>> known_;
    std::set<std::string> suffixes_;
    std::string path_;
    std::string hash_;                   ///< Of a file's bytes.
    std::optional<std::string> listing_; ///< Of a folder.
};

} // namespace stepbind::detail
