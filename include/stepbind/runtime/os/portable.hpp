// Calls that Linux has and macOS lacks. Some have a replacement in `portable`, which is compiled on
// Linux too so that it is tested. The others are optimisations, and do nothing on macOS.
#pragma once

#include <stepbind/runtime/os/posix.hpp>

#include <sys/syscall.h>
#ifdef __linux__
#include <sys/xattr.h>
#endif

#include <algorithm>

namespace stepbind::detail {

namespace portable {

/// A thread that starts a child before this is done passes the descriptor on.
inline void close_on_exec(const descriptor& file) {
    if (file && ::fcntl(file.get(), F_SETFD, FD_CLOEXEC) != 0) fail_to("set up", "a descriptor");
}

inline std::pair<descriptor, descriptor> make_pipe(int flags) {
    int ends[2];
    if (::pipe(ends) != 0) fail_to("create", "a pipe");
    std::pair<descriptor, descriptor> made(ends[0], ends[1]);
    for (const descriptor* end : {&made.first, &made.second}) {
        close_on_exec(*end);
        if (::fcntl(end->get(), F_SETFL, ::fcntl(end->get(), F_GETFL) | flags) != 0)
            fail_to("set up", "a pipe");
    }
    return made;
}

/// Writes the range back to itself, with zeros past the end of the file.
inline void claim_space(int file, off_t offset, std::size_t size, std::string_view where) {
    std::string buffer;
    for (std::size_t left = size; left > 0;) {
        buffer.assign(std::min(left, std::size_t{1} << 20), '\0');
        read_into(file, buffer.data(), buffer.size(), offset, where);
        const ssize_t written =
            retrying([&] { return ::pwrite(file, buffer.data(), buffer.size(), offset); });
        if (written < 0) fail_to(concat({"reserve ", size, " bytes in"}), where);
        offset += written;
        left -= static_cast<std::size_t>(written);
    }
}

} // namespace portable

/// The reading and the writing end, which no child inherits. `flags` is 0 or O_NONBLOCK.
inline std::pair<descriptor, descriptor> make_pipe(int flags) {
#ifdef __linux__
    int ends[2];
    if (::pipe2(ends, O_CLOEXEC | flags) != 0) fail_to("create", "a pipe");
    return {descriptor(ends[0]), descriptor(ends[1])};
#else
    return portable::make_pipe(flags);
#endif
}

/// A pipe for a child's output: reading never waits, and the child's writing does.
inline std::pair<descriptor, descriptor> make_output_pipe() {
    std::pair<descriptor, descriptor> ends = make_pipe(0);
    if (::fcntl(ends.first.get(), F_SETFL, O_NONBLOCK) != 0) fail_to("set up", "a pipe");
    return ends;
}

/// Claims the blocks under a range that is to be mapped, where a full disk would be SIGBUS rather
/// than an error.
inline void claim_space(int file, off_t offset, std::size_t size, std::string_view where) {
#ifdef __linux__
    while ((errno = ::posix_fallocate(file, offset, static_cast<off_t>(size))) == EINTR) {
    }
    if (is_unsupported(errno)) return portable::claim_space(file, offset, size, where);
    if (errno != 0) fail_to(concat({"reserve ", size, " bytes in"}), where);
#else
    portable::claim_space(file, offset, size, where);
#endif
}

/// Closes this descriptor and all above it. A child may call it between `fork` and `exec`.
inline void close_from(int first) {
#if defined(__linux__) && defined(SYS_close_range)
    if (::syscall(SYS_close_range, first, ~0U, 0) == 0) return;
#endif
    for (int file = first; file < 4096; ++file) ::close(file);
}

/// Starts writing a file out, so that many files share one wait.
inline void start_sync([[maybe_unused]] const descriptor& file) {
#ifdef __linux__
    ::sync_file_range(file.get(), 0, 0, SYNC_FILE_RANGE_WRITE);
#endif
}

/// Sets aside blocks for the next `size` bytes written. A failure shows again in the write.
inline void reserve_ahead([[maybe_unused]] const descriptor& file,
                          [[maybe_unused]] std::size_t size) {
#ifdef __linux__
    ::fallocate(file.get(), FALLOC_FL_KEEP_SIZE, ::lseek(file.get(), 0, SEEK_CUR),
                static_cast<off_t>(size));
#endif
}

inline bool try_exchange([[maybe_unused]] const std::string& a,
                         [[maybe_unused]] const std::string& b) {
#ifdef RENAME_EXCHANGE
    return retrying([&] {
               return ::renameat2(AT_FDCWD, a.c_str(), AT_FDCWD, b.c_str(), RENAME_EXCHANGE);
           }) == 0;
#else
    errno = ENOSYS;
    return false;
#endif
}

/// An extended attribute of up to 4 KiB; empty if the file has none.
inline std::string read_attribute([[maybe_unused]] const std::string& path,
                                  [[maybe_unused]] const char* name) {
#ifdef __linux__
    char text[4096];
    const ssize_t size =
        retrying([&] { return ::getxattr(path.c_str(), name, text, sizeof text); });
    if (size > 0) return {text, static_cast<std::size_t>(size)};
#endif
    return {};
}

inline bool try_write_attribute([[maybe_unused]] const std::string& path,
                                [[maybe_unused]] const char* name,
                                [[maybe_unused]] std::string_view text) {
#ifdef __linux__
    return retrying([&] { return ::setxattr(path.c_str(), name, text.data(), text.size(), 0); }) ==
           0;
#else
    return false;
#endif
}

/// A path that follows an open file or folder wherever it is moved; empty if there is none.
inline std::string path_of_open(const descriptor& file) {
    std::string path = concat({"/proc/", ::getpid(), "/fd/", file.get()});
    file_status status{};
    return ::stat(path.c_str(), &status) == 0 && is_same_file(status, status_of(file))
               ? path
               : std::string();
}

} // namespace stepbind::detail
