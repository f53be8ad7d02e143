// Copying a run from one history to another.
#pragma once

#include <stepbind/runtime/records/listings.hpp>

namespace stepbind::detail {

/// The files that make up a run in its history, by their paths from there. The record is last.
inline name_list files_of_run(const past_run& run) {
    name_list files;
    for (const std::string& digest : listings_of(run.record))
        files.push_back(listing_path("", digest));
    const std::size_t start = run.history().size();
    files.push_back(run.details_path().substr(start));
    files.push_back(run.path.substr(start));
    return files;
}

/// Copies a run that has ended to another history, unless that has it. Its record goes to
/// `for_record` instead, if that is given.
inline void copy_run(const past_run& run, const std::string& history,
                     const std::string& for_record = {}) {
    const name_list files = files_of_run(run);
    for (const std::string& file : files) {
        const std::string to =
            (&file == &files.back() && !for_record.empty() ? for_record : history) + file;
        const descriptor from =
            exists(to) ? descriptor() : try_open(run.history() + file, O_RDONLY);
        if (!from) continue;
        const std::string draft = join(parent_of(to), "." + unique_name());
        make_folders(parent_of(to));
        copy_file(from, run.history() + file, draft);
        rename_path(draft, to);
    }
}

/// Copies a run to the store, so that it is known there without the place that it came from.
inline void take_in_run(const past_run& run, const store_backend& values) {
    const std::string history = values.work_folder();
    const past_run here{history + files_of_run(run).back(), {}};
    if (exists(here.path)) return;
    make_folders(parent_of(here.path));
    write_file(here.guest_path(), {});
    copy_run(run, history);
}

} // namespace stepbind::detail
