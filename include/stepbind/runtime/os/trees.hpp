// Operations on a file, or on a folder with all that is in it.
#pragma once

#include <stepbind/core/function_ref.hpp>
#include <stepbind/runtime/os/portable.hpp>
#include <stepbind/runtime/text/paths.hpp>
#include <stepbind/values/raw_tensor.hpp>

#include <dirent.h>

#include <algorithm>
#include <filesystem>
#include <memory>
#include <vector>

namespace stepbind::detail {

inline std::string working_folder() {
    char path[4096];
    if (::getcwd(path, sizeof path) == nullptr) fail_to("find", "the working folder");
    return path;
}

inline std::string absolute(const std::string& path) {
    return path.starts_with('/') ? path : join(working_folder(), path);
}

/// Absolute, with no `.`, `..` or last slash. Links are not followed.
inline std::string normal_path(const std::string& path) {
    std::string whole = std::filesystem::path(absolute(path)).lexically_normal();
    if (whole.size() > 1 && whole.ends_with('/')) whole.pop_back();
    return whole;
}

/// Returns to the working folder if a step's function has left it.
class working_folder_guard {
public:
    working_folder_guard() = default;
    working_folder_guard(const working_folder_guard&) = delete;
    working_folder_guard& operator=(const working_folder_guard&) = delete;
    ~working_folder_guard() {
        if (folder_) [[maybe_unused]]
            const int changed = ::fchdir(folder_.get());
    }

private:
    descriptor folder_ = try_open(".", O_RDONLY);
};

/// `names` in order, each once.
inline std::vector<std::string> sorted_set(std::vector<std::string> names) {
    std::sort(names.begin(), names.end());
    names.erase(std::unique(names.begin(), names.end()), names.end());
    return names;
}

/// The names in a folder, sorted; none if it does not exist.
inline std::vector<std::string> list_folder(const std::string& path) {
    struct closer {
        void operator()(DIR* open) const { ::closedir(open); }
    };
    std::unique_ptr<DIR, closer> folder;
    retrying([&] {
        folder.reset(::opendir(path.c_str()));
        return folder != nullptr ? 0 : -1;
    });
    std::vector<std::string> names;
    if (folder == nullptr && is_absence(errno)) return names;
    if (folder == nullptr) fail_to("list", path);
    for (errno = 0;; errno = 0) {
        if (const dirent* entry = ::readdir(folder.get())) {
            if (!is_one_of(entry->d_name, {".", ".."})) names.emplace_back(entry->d_name);
        } else if (errno == 0)
            break;
        else if (errno != EINTR)
            fail_to("list", path);
    }
    return sorted_set(std::move(names));
}

/// Makes a folder and its missing parents. With `durable`, new ones are on disk on return. The
/// folder gives others no more than `mode` does.
inline void make_folders(const std::string& path, bool durable = false, mode_t mode = 0777) {
    const auto make = [&] {
        return retrying([&] { return ::mkdir(path.c_str(), (mode & 0777) | S_IRWXU); }) == 0;
    };
    bool made = make();
    if (!made && errno == ENOENT && parent_of(path) != path) {
        make_folders(parent_of(path), durable);
        made = make();
    }
    if (!made && errno != EEXIST) fail_to("create", path);
    if (made && durable) sync(parent_of(path));
}

/// Removes what it can. What it cannot is a leftover, which `remove_abandoned` tries again.
inline void remove_tree(const std::string& path) noexcept {
    const auto remove = [&](int flags) {
        return retrying([&] { return ::unlinkat(AT_FDCWD, path.c_str(), flags); }) == 0;
    };
    if (remove(0) || (errno != EISDIR && errno != EPERM) || remove(AT_REMOVEDIR)) return;
    try {
        if (!is_folder(path)) return;
        for (const std::string& name : list_folder(path)) remove_tree(join(path, name));
        remove(AT_REMOVEDIR);
    } catch (const std::exception&) {
        return;
    }
}

inline void remove_whole(const std::string& path) {
    remove_tree(path);
    if (exists(path)) fail({"cannot remove ", cite(path)});
}

/// Visits `root` and all below it, parents first, by their paths from `root` ("", "/a", "/a/b").
/// It follows symbolic links: a link's text would not keep its content.
inline void walk_tree(const std::string& root,
                      function_ref<void(const std::string&, const file_status&)> visit,
                      const std::string& below = {}) {
    const std::optional<file_status> status = status_of(root + below);
    if (!status || !is_file_or_folder(*status))
        fail({cite(root + below), " is neither a file nor a folder"});
    visit(below, *status);
    if (S_ISDIR(status->st_mode))
        for (const std::string& name : list_folder(root + below))
            walk_tree(root, visit, concat({below, "/", name}));
}

/// Like `walk_tree`, but takes each entry as it is, even a link. It visits none if `root` is
/// absent.
inline void walk_entries(const std::string& root,
                         function_ref<void(const std::string&, const file_status&)> visit,
                         const std::string& below = {}) {
    const std::optional<file_status> status = status_of(root + below, AT_SYMLINK_NOFOLLOW);
    if (!status) return;
    visit(below, *status);
    if (S_ISDIR(status->st_mode))
        for (const std::string& name : list_folder(root + below))
            walk_entries(root, visit, concat({below, "/", name}));
}

/// Passes a file's content to `consume` in pieces, in little memory.
inline void for_each_chunk(const descriptor& file, std::string_view path,
                           function_ref<void(std::string_view)> consume) {
    const auto size = static_cast<std::size_t>(status_of(file).st_size);
    std::string buffer(std::min<std::size_t>(size / 64 * 64 + 64, 128 << 10), '\0');
    for (std::size_t offset = 0, got = buffer.size(); got == buffer.size(); offset += got) {
        got = read_into(file.get(), buffer.data(), buffer.size(), static_cast<off_t>(offset), path);
        consume({buffer.data(), got});
    }
}

/// The same through mappings of a few megabytes, which saves the copy.
inline void for_each_mapped_chunk(const descriptor& file, std::string_view path,
                                  function_ref<void(std::string_view)> consume) {
    constexpr std::size_t window = 8 << 20;
    const auto size = static_cast<std::size_t>(status_of(file).st_size);
    if (size < window) return for_each_chunk(file, path, consume);
    for (std::size_t offset = 0; offset < size; offset += window) {
        const std::size_t length = std::min(window, size - offset);
        void* const start =
            ::mmap(nullptr, length, PROT_READ, MAP_PRIVATE, file.get(), static_cast<off_t>(offset));
        if (start == MAP_FAILED && offset == 0) return for_each_chunk(file, path, consume);
        if (start == MAP_FAILED) fail_to("map", path);
        const std::shared_ptr<void> owner = own_mapping(start, length);
        consume({static_cast<const char*>(start), length});
    }
}

inline constexpr const char* access_list = "system.posix_acl_access";

/// `mode` with no more for the group than for everyone.
constexpr mode_t group_as_others(mode_t mode) { return mode & (~mode_t{070} | (mode & 07) << 3); }

/// The copy has the permissions of the original, less the umask, as with `cp`.
inline void copy_file(const descriptor& from, std::string_view from_path, const std::string& to) {
    mode_t mode = (status_of(from).st_mode & 0777) | S_IRUSR;
    // With an access list, the group's bits are the most that anyone on it may do.
    if (group_as_others(mode) != mode && !read_attribute(path_of_open(from), access_list).empty())
        mode = group_as_others(mode);
    // The mode is given at once, since some file systems cannot change it.
    descriptor copy = open_file(to, O_WRONLY | O_CREAT | O_EXCL, mode);
    for_each_chunk(from, from_path,
                   [&](std::string_view chunk) { write_all(copy.get(), chunk, to); });
    copy.close(to);
}

/// Copies a tree. Files for which `may_link` holds are hard-linked where the file system allows.
inline void copy_tree(
    const std::string& from, const std::string& to,
    function_ref<bool(const file_status&)> may_link = [](const file_status&) { return false; }) {
    std::optional<file_status> copy;
    walk_tree(from, [&](const std::string& below, const file_status& status) {
        if (is_same_file(copy, status))
            fail({cite(from), " holds the store that it is being copied into, or the --out path; "
                              "keep those outside it"});
        if (S_ISDIR(status.st_mode))
            make_folders(to + below, false, status.st_mode);
        else if (!may_link(status) || !try_link(from + below, to + below))
            copy_file(open_file(from + below, O_RDONLY), from + below, to + below);
        if (below.empty()) copy = status_of(to);
    });
}

/// Starts writing all of the trees out before it waits for any of them.
inline void sync_trees(const std::vector<std::string>& roots) {
    std::vector<std::string> paths;
    for (const std::string& root : roots)
        walk_tree(root, [&](const std::string& below, const file_status& status) {
            paths.push_back(root + below);
            if (S_ISREG(status.st_mode)) start_sync(open_file(paths.back(), O_RDONLY));
        });
    for (const std::string& path : paths) sync(path);
}

} // namespace stepbind::detail
