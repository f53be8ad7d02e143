// Temporary folders that outlive no process: the owner holds a lock, and anyone may remove a folder
// whose lock is free.
#pragma once

#include <stepbind/runtime/os/trees.hpp>

#include <atomic>
#include <ctime>
#include <mutex>

namespace stepbind::detail {

/// Starts with the time, so that such names sort by age.
inline std::string unique_name() {
    timespec now{};
    ::clock_gettime(CLOCK_REALTIME, &now);
    return concat({now.tv_sec, "-", zero_padded(static_cast<std::uint64_t>(now.tv_nsec), 9), "-",
                   ::getpid()});
}

/// Gives `path` new content at one instant, without waiting for the disk. The caller is its only
/// writer, or can bear a mix of two writers' bytes.
inline void replace_file_unsynced(const std::string& path, std::string_view bytes) {
    const std::string draft = join(parent_of(path), concat({".", file_name_of(path), ".new"}));
    write_file(draft, bytes);
    rename_path(draft, path);
}

/// Where workspaces go when no store is at hand.
inline std::string temporary_root(std::string_view purpose = "work") {
    const std::string folder = environment("TMPDIR");
    std::string root =
        concat({folder.empty() ? "/tmp" : folder, "/stepbind-", purpose, "-", ::geteuid()});
    // Others can write to the parent, so the folder must prove to be ours.
    if (retrying([&] { return ::mkdir(root.c_str(), 0700); }) != 0 && errno != EEXIST)
        fail_to("create", root);
    const std::optional<file_status> status = status_of(root, AT_SYMLINK_NOFOLLOW);
    if (!status || !S_ISDIR(status->st_mode) || status->st_uid != ::geteuid())
        fail({cite(root), " belongs to someone else; set TMPDIR"});
    return root;
}

class workspace {
public:
    explicit workspace(const std::string& root) {
        // The lock is a file beside the folder: it exists first, and NFS locks only files.
        for (bool root_made = false; !lock_ || status_of(lock_).st_nlink == 0;) {
            path_ = join(absolute(root), unique_name());
            lock_ = try_open(path_ + ".lock", O_RDWR | O_CREAT | O_EXCL);
            if (lock_) {
                // Without locks nothing is ever swept, so it is safe to go on.
                if (retrying([&] { return ::flock(lock_.get(), LOCK_EX); }) != 0 &&
                    !is_unsupported(errno))
                    fail_to("lock", path_);
            } else if (errno == ENOENT && (!root_made || !exists(root))) {
                make_folders(root);
                root_made = true;
            } else if (errno != EEXIST)
                fail_to("write in", root);
        }
        make_folders(path_);
    }
    workspace(const workspace&) = delete;
    workspace& operator=(const workspace&) = delete;
    ~workspace() {
        if (kept_ || owner_ != ::getpid()) return;
        remove_tree(path_);
        remove_tree(path_ + ".lock");
        if (removes_root_) ::rmdir(parent_of(path_).c_str());
    }

    const std::string& path() const { return path_; }
    /// A name that nothing in the folder has.
    std::string fresh_name() { return concat({count_++}); }
    /// The mode that a new file gets here.
    mode_t usual_mode() const { return status_of(lock_).st_mode & 0666; }
    void make_private() const {
        change_mode(path_, S_IRWXU | (status_of(path_).value().st_mode & S_ISGID));
    }
    /// While kept, the folder survives its owner, for a recovery to use.
    void keep(bool kept) { kept_ = kept; }
    /// Also removes the root at the end, unless another workspace is in it.
    void remove_root_too() { removes_root_ = true; }

private:
    descriptor lock_;
    std::string path_;
    pid_t owner_ = ::getpid(); ///< A child that a step forks has a copy of this object.
    std::atomic<std::size_t> count_ = 0;
    bool kept_ = false;
    bool removes_root_ = false;
};

/// Marks a replaced folder in a root of workspaces. It stays while a reader has it locked.
inline constexpr std::string_view retired_suffix = ".retired";

/// Removes what no living process uses, except the workspace at `own`.
inline void remove_abandoned(const std::string& root, std::string_view own = {}) noexcept {
    try {
        for (const std::string& name : list_folder(root)) {
            const bool retired = name.ends_with(retired_suffix);
            const std::string folder = join(root, retired ? name : stem_of(name));
            if (file_name_of(folder) == file_name_of(own)) continue;
            const descriptor guard =
                retired ? try_open(folder, O_RDONLY | O_NOFOLLOW)
                        : try_open(folder + ".lock", O_RDWR | O_CREAT | O_NOFOLLOW);
            if (!guard || !lock(guard, LOCK_EX | LOCK_NB, folder)) continue;
            remove_tree(folder);
            remove_tree(folder + ".lock");
        }
    } catch (const std::exception&) {
        return; // The next call tries again.
    }
}

inline std::shared_ptr<workspace> temporary_workspace() {
    const std::string root = temporary_root();
    remove_abandoned(root);
    return std::make_shared<workspace>(root);
}

/// One workspace for all the files that readers have pinned, while any is. Without a root, it is
/// a temporary one.
class pin_folder {
public:
    explicit pin_folder(std::string root = {}) : root_(std::move(root)) {}

    /// Null if the store cannot be written.
    std::shared_ptr<workspace> get() {
        const std::lock_guard guard(mutex_);
        std::shared_ptr<workspace> folder = folder_.lock();
        if (folder == nullptr && root_.empty()) folder_ = folder = temporary_workspace();
        // git and some archives leave an empty folder out.
        if (folder == nullptr &&
            (exists(root_) ? ::access(root_.c_str(), W_OK) : ::mkdir(root_.c_str(), 0777)) == 0)
            folder_ = folder = std::make_shared<workspace>(root_);
        return folder;
    }

private:
    std::string root_;
    std::mutex mutex_;
    std::weak_ptr<workspace> folder_;
};

} // namespace stepbind::detail
