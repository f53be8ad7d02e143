// When a file's metadata can be trusted to show its next change.
#pragma once

#include <stepbind/runtime/os/posix.hpp>

#ifdef __linux__
#include <linux/magic.h>
#include <sys/statvfs.h>
#include <sys/vfs.h>
#endif

#include <chrono>
#include <csignal>
#include <ctime>
#include <thread>

namespace stepbind::detail {

inline std::int64_t in_nanoseconds(const timespec& time) {
    return std::int64_t{time.tv_sec} * 1'000'000'000 + time.tv_nsec;
}

#ifdef __APPLE__
inline std::int64_t modified_at(const file_status& status) {
    return in_nanoseconds(status.st_mtimespec);
}
inline std::int64_t changed_at(const file_status& status) {
    return in_nanoseconds(status.st_ctimespec);
}
#else
inline std::int64_t modified_at(const file_status& status) {
    return in_nanoseconds(status.st_mtim);
}
/// Unlike the time of modification, no program can set this one back.
inline std::int64_t changed_at(const file_status& status) { return in_nanoseconds(status.st_ctim); }
#endif

/// How long, in nanoseconds, another change could still get the same time as the last one.
inline std::int64_t time_to_settle(const file_status& status) {
    timespec now{};
#ifdef __linux__
    ::clock_gettime(CLOCK_REALTIME_COARSE, &now); // The clock that files get their times from.
#else
    ::clock_gettime(CLOCK_REALTIME, &now);
#endif
    // A round time suggests a file system that counts in whole seconds, or in hundredths.
    const std::int64_t changed = changed_at(status);
    const std::int64_t step = changed % 1'000'000'000 == 0 ? 2'000'000'000
                              : changed % 10'000'000 == 0  ? 10'000'000
                                                           : 1;
    return changed + step - in_nanoseconds(now);
}

/// Waits until any further change would get a later time. False if that would take too long.
inline bool settle(const file_status& status) {
    for (;; std::this_thread::sleep_for(std::chrono::microseconds(250)))
        if (const std::int64_t left = time_to_settle(status); left <= 0 || left > 25'000'000)
            return left <= 0;
}

/// Whether a file's file system lets its metadata stand for its content.
inline bool has_telling_times([[maybe_unused]] const descriptor& file) {
#ifdef __linux__
    struct statfs system{};
    if (::fstatfs(file.get(), &system) != 0) return false;
    constexpr std::uint32_t fuse = 0x65735546, romfs = 0x7275;
    switch (static_cast<std::uint32_t>(system.f_type)) {
    // With no disk to write back to, these never learn of writes through a mapping.
    case TMPFS_MAGIC:
    case RAMFS_MAGIC:
    case HUGETLBFS_MAGIC:
    // It hides who has a file open, and its layers may be of any kind.
    case OVERLAYFS_SUPER_MAGIC:
    // Two images may have the same dates and inodes, and be mounted in turn as one device.
    case SQUASHFS_MAGIC:
    case EROFS_SUPER_MAGIC_V1:
    case ISOFS_SUPER_MAGIC:
    case UDF_SUPER_MAGIC:
    case CRAMFS_MAGIC:
    case romfs: return false;
    case fuse: return (system.f_flags & ST_RDONLY) == 0;
    default: return true;
    }
#else
    return true;
#endif
}

/// Makes sure that the next write to a file changes its times, even if it goes through a mapping
/// that has been written to before. False if nothing can.
inline bool expose_mapped_writes(const descriptor& file) {
    if (!has_telling_times(file)) return false;
#ifdef __linux__
    // A lease is granted only if nobody has the file open for writing, which spares the wait for
    // the disk. Should someone open it meanwhile, SIGURG is ignored, where the usual SIGIO would
    // kill.
    if (::fcntl(file.get(), F_SETSIG, SIGURG) == 0 && ::fcntl(file.get(), F_SETLEASE, F_RDLCK) == 0)
        return ::fcntl(file.get(), F_SETLEASE, F_UNLCK) == 0;
#endif
    // A page that has been written back is watched again.
    return retrying([&] { return ::fsync(file.get()); }) == 0 || errno == EINVAL || errno == EROFS;
}

} // namespace stepbind::detail
