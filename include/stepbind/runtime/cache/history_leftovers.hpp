// What a history no longer needs once its runs are removed.
#pragma once

#include <stepbind/runtime/cache/result_store.hpp>
#include <stepbind/runtime/records/listings.hpp>
#include <stepbind/runtime/records/tags.hpp>

namespace stepbind::detail {

/// Removes the listings that no run has, and the packs of a tagging that was killed. A listing
/// is written before its run's record, and a pack before its tag, so new ones stay.
inline void remove_leftovers(const std::string& history, const result_store& results) {
    const double now = seconds_since_1970();
    constexpr double day = 24 * 60 * 60;
    const std::set<std::string> tagged = tagged_runs(history);
    for (const stored_pack& pack : results.list_tagged())
        if (!tagged.contains(std::string(tagged_run_of(pack.place))) && now - pack.last_used > day)
            results.drop(pack.place);
    const std::string folder = parent_of(listing_path(history, ""));
    std::set<std::string> unused;
    for (const std::string& name : list_folder(folder))
        if (const std::optional<file_status> status = status_of(join(folder, name));
            is_digest(name) && status &&
            now - static_cast<double>(modified_at(*status)) / 1e9 > day)
            unused.insert(name);
    for (const std::string& path : unused.empty() ? name_list() : record_paths(history)) {
        const std::optional<past_run> run = read_run(path);
        if (!run || (run->record.outcome == "unfinished" && now - run->record.ended() < day))
            return;
        for (const std::string& digest : listings_of(run->record)) unused.erase(digest);
    }
    for (const std::string& name : unused) remove_file(join(folder, name));
}

} // namespace stepbind::detail
