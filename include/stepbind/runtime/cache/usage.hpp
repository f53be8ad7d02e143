// An upper bound on a cache's size, which is read without listing the cache.
//
// Its file has a line for the size of whatever was added. After a listing, one line is `=TOTAL
// SIZE`, where SIZE is what the cache was to fit in.
#pragma once

#include <stepbind/runtime/os/trees.hpp>
#include <stepbind/runtime/text/number.hpp>

namespace stepbind::detail {

/// Eviction frees a tenth more than it must, so that its listing is paid for by many runs.
constexpr std::uint64_t slack_of(std::uint64_t size) { return size / 10; }

/// In whole blocks, as a disk would count it.
inline std::uint64_t size_on_disk(const std::string& path) {
    constexpr std::uint64_t block = 4096;
    std::uint64_t size = 0;
    walk_entries(path, [&](const std::string&, const file_status& status) {
        size += (static_cast<std::uint64_t>(status.st_size) + block - 1) / block * block;
    });
    return size;
}

struct usage_file {
    std::string path;

    /// A count that cannot be written only makes eviction late.
    void add(pieces line) const try {
        write_all(open_file(path, O_WRONLY | O_CREAT | O_APPEND).get(), concat(line) + '\n', path);
    } catch (const error&) {
        return;
    }

    bool may_exceed(std::uint64_t size) const {
        const std::string text = read_file_if_there(path);
        std::uint64_t listed = 0;
        std::uint64_t added = 0;
        std::optional<std::uint64_t> size_then;
        for (std::string_view rest = text; !rest.empty();) {
            std::string_view line = take_until(rest, '\n');
            const bool is_total = line.starts_with('=');
            std::uint64_t amount = 0;
            if (!parse_all(take_until(line, ' ').substr(is_total ? 1 : 0), amount)) return true;
            (is_total ? listed : added) += amount;
            if (is_total) parse_all(line, size_then.emplace());
        }
        if (!size_then) return true;
        // If the tasks' latest results alone filled it, another listing would find little to drop.
        return listed + added > size && (size_then != size || added > slack_of(size));
    }
};

} // namespace stepbind::detail
