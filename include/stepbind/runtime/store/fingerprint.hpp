// Enough about a file or a folder to recognise it again. docs/store-format.md defines it, and the
// Python package computes the same.
//
// The first files count by their content, which survives a copy and shows any edit. Reading more
// would slow every commit, so the rest count by their size, inode and time of modification. The
// time of change is of no use, since a rename, a link or `chmod` moves it.
#pragma once

#include <stepbind/runtime/os/file_times.hpp>
#include <stepbind/runtime/os/trees.hpp>

#include <boost/crc.hpp>

namespace stepbind::detail {

/// With `is_new`, it waits until a further write would give the files a later time.
inline std::string fingerprint_of(const std::string& path, bool is_new = false) {
    constexpr off_t cost_of_opening = 1 << 10;
    off_t left_to_read = 256 << 10;
    off_t size = 0;
    boost::crc_32_type sum;
    const auto add = [&](std::string_view bytes) { sum.process_bytes(bytes.data(), bytes.size()); };
    walk_entries(path, [&](const std::string& below, const file_status& status) {
        if (!S_ISREG(status.st_mode))
            return add(concat(
                {below, S_ISDIR(status.st_mode) ? "/" : " > " + link_target(path + below), "\n"}));
        size += status.st_size;
        if (status.st_size + cost_of_opening > left_to_read) {
            if (is_new) settle(status);
            return add(concat(
                {below, " ", status.st_size, " ", status.st_ino, " ", modified_at(status), "\n"}));
        }
        left_to_read -= status.st_size + cost_of_opening;
        add(concat({below, " ", status.st_size, "\n"}));
        add(read_file(path + below));
    });
    return concat({size, "-", sum.checksum()});
}

} // namespace stepbind::detail
