// Noticing that a file was written to while its bytes were in use.
#pragma once

#include <stepbind/runtime/os/file_times.hpp>

#include <map>
#include <memory>
#include <mutex>

namespace stepbind::detail {

/// A file that is replaced is not edited: those who have it open keep the old one. Several threads
/// may use one of these.
class edit_watch {
public:
    /// `opened` is the status from before any of it was read. A mapping keeps it watched.
    void note_read(const std::string& path, const std::string& label, const file_status& opened,
                   const std::shared_ptr<void>& mapping = {}) {
        const std::lock_guard guard(mutex_);
        entry& file = files_.try_emplace(path, entry{label, opened}).first->second;
        if (mapping != nullptr) file.mapping = mapping;
    }

    /// Fails with exit 3 if a file has changed. Then it forgets those that are no longer in use.
    void verify() {
        const std::lock_guard guard(mutex_);
        for (const auto& [path, file] : files_)
            if (const std::optional<file_status> now = status_of(path);
                now && is_same_file(now, file.opened) &&
                (now->st_size != file.opened.st_size ||
                 modified_at(*now) != modified_at(file.opened)))
                fail(exit_code::bad_input,
                     {file.label, " changed while it was in use; run it again"});
        std::erase_if(files_, [](const auto& file) { return file.second.mapping.expired(); });
    }

private:
    struct entry {
        std::string label;
        file_status opened;
        std::weak_ptr<void> mapping{};
    };

    std::mutex mutex_;
    std::map<std::string, entry> files_;
};

} // namespace stepbind::detail
