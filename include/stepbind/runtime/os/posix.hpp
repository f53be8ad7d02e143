// File-system calls that retry on EINTR and throw on failure.
#pragma once

#include <stepbind/core/error.hpp>
#include <stepbind/core/unicode.hpp>
#include <stepbind/runtime/text/paths.hpp>

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <utility>
#include <vector>

namespace stepbind::detail {

/// Reports errno.
[[noreturn]] inline void fail_to(std::string_view action, std::string_view path) {
    const int code = errno;
    const std::string message =
        concat({"cannot ", action, " ", printable(path, ""), ": ", std::strerror(code)});
    errno = code;
    if (code == ENOMEM || code == EMFILE || code == ENFILE) throw shortage(message);
    throw error(message);
}

template <class Call>
auto retrying(const Call& call) {
    for (;;)
        if (const auto result = call(); result >= 0 || errno != EINTR) return result;
}

inline std::string environment(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
}

/// A program's arguments as `exec` takes them. The result points into `words`.
inline std::vector<char*> as_argv(std::vector<std::string>& words) {
    std::vector<char*> pointers(words.size() + 1);
    for (std::size_t i = 0; i < words.size(); ++i) pointers[i] = words[i].data();
    return pointers;
}

inline void refuse_url(std::string_view path) {
    if (is_url(path))
        fail(exit_code::usage,
             {cite(path), " is a URL; give a local path, such as where the bucket is mounted"});
}

/// Owns a file descriptor. It is never that of a standard stream, where it would get what is
/// printed.
class descriptor {
public:
    explicit descriptor(int owned = -1) : number_(owned) {
        if (owned < 0 || owned > STDERR_FILENO) return;
        number_ = ::fcntl(owned, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        const int fault = errno;
        ::close(owned);
        errno = fault;
    }
    descriptor(descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
    descriptor& operator=(descriptor&& other) noexcept {
        std::swap(number_, other.number_);
        return *this;
    }
    ~descriptor() {
        if (number_ >= 0) ::close(number_);
    }

    int get() const { return number_; }
    explicit operator bool() const { return number_ >= 0; }

    /// For a file that was written: some file systems report a failed write only here.
    void close(std::string_view path) {
        if (::close(std::exchange(number_, -1)) != 0 && errno != EINTR) fail_to("write", path);
    }

private:
    int number_;
};

/// Empty on failure, with errno set.
inline descriptor try_open(const std::string& path, int flags, int folder = AT_FDCWD,
                           mode_t mode = 0666) {
    return descriptor(
        retrying([&] { return ::openat(folder, path.c_str(), flags | O_CLOEXEC, mode); }));
}

inline descriptor open_file(const std::string& path, int flags, mode_t mode = 0666) {
    descriptor file = try_open(path, flags, AT_FDCWD, mode);
    if (!file) fail_to((flags & O_CREAT) != 0 ? "create" : "open", path);
    return file;
}

inline bool is_absence(int code) { return code == ENOENT || code == ENOTDIR; }

/// The ways in which file systems say that they have no such operation.
inline bool is_unsupported(int code) {
    for (const int one : {ENOTSUP, EOPNOTSUPP, ENOSYS, EINVAL, EPERM, ENOLCK, ENODEV})
        if (code == one) return true;
    return false;
}

using file_status = struct stat;

/// Empty only if nothing is there; a failure to look is an error.
inline std::optional<file_status> status_of(const std::string& path, int flags = 0) {
    file_status status{};
    if (retrying([&] { return ::fstatat(AT_FDCWD, path.c_str(), &status, flags); }) == 0)
        return status;
    if (!is_absence(errno)) fail_to("look at", path);
    return {};
}

inline file_status status_of(const descriptor& file) {
    file_status status{};
    if (retrying([&] { return ::fstat(file.get(), &status); }) != 0)
        fail_to("look at", "an open file");
    return status;
}

inline bool exists(const std::string& path) {
    return status_of(path, AT_SYMLINK_NOFOLLOW).has_value();
}

/// False for a symbolic link to a folder.
inline bool is_folder(const std::string& path) {
    const std::optional<file_status> status = status_of(path, AT_SYMLINK_NOFOLLOW);
    return status && S_ISDIR(status->st_mode);
}

inline bool leads_to_folder(const std::string& path) {
    const std::optional<file_status> status = status_of(path);
    return status && S_ISDIR(status->st_mode);
}

/// False for a pipe, a device or a link.
inline bool is_file_or_folder(const file_status& status) {
    return S_ISREG(status.st_mode) || S_ISDIR(status.st_mode);
}

inline bool is_same_file(const std::optional<file_status>& a, const file_status& b) {
    return a && a->st_dev == b.st_dev && a->st_ino == b.st_ino;
}

/// Waits for a stream that this process inherited in non-blocking mode. False for any other
/// failure.
inline bool await_stream(int file, short event) {
    pollfd waited{file, event, 0};
    return errno == EAGAIN && retrying([&] { return ::poll(&waited, 1, -1); }) > 0;
}

inline void write_all(int file, std::string_view bytes, std::string_view path) {
    while (!bytes.empty()) {
        const ssize_t written = retrying([&] { return ::write(file, bytes.data(), bytes.size()); });
        if (written < 0 && await_stream(file, POLLOUT)) continue;
        if (written < 0) fail_to("write", path);
        bytes.remove_prefix(static_cast<std::size_t>(written));
    }
}

/// Fills `buffer` from `offset`, or from the current position if that is negative; returns fewer
/// bytes only at the end of the file.
inline std::size_t read_into(int file, char* buffer, std::size_t size, off_t offset,
                             std::string_view path) {
    std::size_t done = 0;
    while (done < size) {
        const ssize_t got = retrying([&] {
            return offset < 0 ? ::read(file, buffer + done, size - done)
                              : ::pread(file, buffer + done, size - done,
                                        offset + static_cast<off_t>(done));
        });
        if (got < 0 && await_stream(file, POLLIN)) continue;
        if (got < 0) fail_to("read", path);
        if (got == 0) break;
        done += static_cast<std::size_t>(got);
    }
    return done;
}

inline std::string read_to_end(int file, std::string_view path) {
    std::string bytes;
    for (std::size_t size = 0;;) {
        bytes.resize(2 * size + 1024);
        size += read_into(file, bytes.data() + size, bytes.size() - size, -1, path);
        if (size < bytes.size()) return bytes.erase(size);
    }
}

inline std::string read_file(const std::string& path) {
    return read_to_end(open_file(path, O_RDONLY | O_NONBLOCK).get(), path);
}

/// Empty if it cannot be opened.
inline std::string read_file_if_there(const std::string& path) {
    const descriptor file = try_open(path, O_RDONLY | O_NONBLOCK);
    return file ? read_to_end(file.get(), path) : std::string();
}

inline void write_file(const std::string& path, std::string_view bytes) {
    descriptor file = open_file(path, O_WRONLY | O_CREAT | O_TRUNC);
    write_all(file.get(), bytes, path);
    file.close(path);
}

/// Like `write_file`, but the file is never empty meanwhile, and ext4 does not hurry it to disk.
inline void overwrite_file(const std::string& path, std::string_view bytes) {
    descriptor file = open_file(path, O_WRONLY | O_CREAT);
    write_all(file.get(), bytes, path);
    if (status_of(file).st_size > std::ssize(bytes) &&
        retrying([&] { return ::ftruncate(file.get(), std::ssize(bytes)); }) != 0)
        fail_to("write", path);
    file.close(path);
}

/// Does nothing on a file system that has no permissions.
inline void change_mode(const std::string& path, mode_t mode) {
    if (retrying([&] { return ::chmod(path.c_str(), mode); }) != 0 && !is_unsupported(errno))
        fail_to("set the permissions of", path);
}

/// Writes to standard error. A failure is ignored, since there is nowhere to report it.
inline void report(pieces text) {
    const std::string line = concat(text);
    [[maybe_unused]] const ssize_t written =
        retrying([&] { return ::write(STDERR_FILENO, line.data(), line.size()); });
}

/// False only if `how` has LOCK_NB and another process holds the lock.
inline bool lock(const descriptor& file, int how, std::string_view path) {
    if (retrying([&] { return ::flock(file.get(), how); }) == 0) return true;
    if (is_unsupported(errno))
        fail({"cannot lock ", printable(path, ""), ": ", std::strerror(errno),
              "; a store needs a file system that has flock, but inputs and --out paths do not"});
    if (errno != EWOULDBLOCK) fail_to("lock", path);
    return false;
}

inline void sync(const descriptor& file, std::string_view path) {
    // EINVAL is a file system that has nothing to sync.
    if (retrying([&] { return ::fsync(file.get()); }) != 0 && errno != EINVAL)
        fail_to("sync", path);
}

inline void sync(const std::string& path) { sync(open_file(path, O_RDONLY), path); }

/// Removes a file or a link, if it is there.
inline void remove_file(const std::string& path) {
    if (retrying([&] { return ::unlink(path.c_str()); }) != 0 && !is_absence(errno))
        fail_to("remove", path);
}

inline void rename_path(const std::string& from, const std::string& to) {
    if (retrying([&] { return std::rename(from.c_str(), to.c_str()); }) != 0)
        fail_to("replace", to);
}

inline bool try_link(const std::string& from, const std::string& to) {
    return retrying([&] {
               return ::linkat(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), AT_SYMLINK_FOLLOW);
           }) == 0;
}

/// Empty unless `path` is a symbolic link.
inline std::string link_target(const std::string& path) {
    char target[4096];
    const ssize_t size = retrying([&] { return ::readlink(path.c_str(), target, sizeof target); });
    if (size < 0 && !is_absence(errno) && errno != EINVAL) fail_to("look at", path);
    return {target, size > 0 ? static_cast<std::size_t>(size) : 0};
}

} // namespace stepbind::detail
