// A cache that is a folder. It has no lock: an entry comes and goes by one rename. Nothing is
// synced, since what a power cut damages fails its digest.
//
//     results-v1/KEY/_result.json    the result, then a line with that text's digest
//     results-v1/KEY/PORT.EXT        an output
//     results-v1/.staging/           entries on their way in or out
//     results-v1/.usage              sizes, one of them marked "=", that sum to at least the total
//
// The date of `_result.json` is the entry's last use.
//
// A new format gets a new folder, so that programs of different ages can share a cache.
#pragma once

#include <stepbind/runtime/cache/result_cache.hpp>
#include <stepbind/runtime/os/file_times.hpp>
#include <stepbind/runtime/os/permissions.hpp>
#include <stepbind/runtime/store/stored_file.hpp>

namespace stepbind::detail {

class folder_cache final : public result_cache {
public:
    /// With `links`, outputs are hard links to the store's files where that is safe. A cache that
    /// is shared by several stores must copy, or an edit in one store would reach the others.
    folder_cache(const std::string& folder, std::uint64_t size, bool links)
        : root_(join(folder, "results-v1")), size_(size), links_(links) {}

    std::optional<placed_result> find(const std::string& key) const override try {
        const std::string text =
            read_to_end(open_file(result_file(key), O_RDONLY | O_NONBLOCK).get(), key);
        std::string_view rest = text;
        const std::string_view json = take_until(rest, '\n');
        if (detail::trim(rest) != xxh3().add(json).text()) return {};
        placed_result found{parse_json_as<job_result>(json), join(root_, key),
                            value_address::form::path};
        for (const auto& [port, output] : found.result.outputs) {
            if (!is_valid_name(port) || contains(output.suffix, '/')) return {};
            // Opening anything else could wait for ever.
            const std::optional<file_status> status = status_of(found.address_of(port).where);
            if (!status || !is_file_or_folder(*status)) return {};
        }
        if (found.result.signature.key() != key) return {};
        return found;
    } catch (const error&) {
        return {};
    }

    std::shared_ptr<stored_value> open(const value_address& output) const override {
        // A file that has another name may be published under it, and two published names must
        // never be one file.
        bool links = links_;
        walk_tree(output.where, [&](const std::string&, const file_status& status) {
            links = links && (S_ISDIR(status.st_mode) || status.st_nlink == 1);
        });
        return stored_file::open(output.where, links);
    }

    void keep(const job_result& result, output_opener open_output) const override {
        workspace draft(staging());
        const placed_result staged{result, join(draft.path(), "new"), value_address::form::path};
        std::uint64_t size = 2 * block;
        for (const auto& [port, output] : result.outputs)
            size += size_of(file_of(*open_output(port)).opened_at());
        if (size > size_) return;

        make_folders(staged.place);
        for (const auto& [port, output] : result.outputs)
            file_of(*open_output(port))
                .copy_to(staged.address_of(port).where, [&](const file_status&) { return links_; });
        const std::string json = json_of(result);
        write_file(join(staged.place, result_name),
                   concat({json, "\n", xxh3().add(json).text(), "\n"}));
        count(concat({size, "\n"}));
        const std::string key = result.signature.key();
        const std::string entry = join(root_, key);
        inherit_permissions(staged.place, entry, {draft.usual_mode()});
        std::rename(entry.c_str(), join(draft.path(), "old").c_str());
        // Of two processes that keep one key at once, either may win.
        if (std::rename(staged.place.c_str(), entry.c_str()) != 0 && !exists(entry))
            fail_to("create", entry);
        note_use(key);
    }

    void check_writable() const override {
        make_folders(staging());
        for (const std::string& folder : {root_, staging()})
            if (::access(folder.c_str(), W_OK) != 0) fail_to("write in", folder);
    }

    void note_use(const std::string& key) const override {
        // The exact time, since several uses can fall in one tick of the file system's clock. Only
        // the file's owner may set it.
        timespec now[2] = {};
        ::clock_gettime(CLOCK_REALTIME, now);
        now[1] = now[0];
        if (::utimensat(AT_FDCWD, result_file(key).c_str(), now, 0) != 0)
            ::utimensat(AT_FDCWD, result_file(key).c_str(), nullptr, 0);
    }

    std::vector<cache_entry> list() const override {
        std::vector<cache_entry> entries;
        for (const std::string& key : list_folder(root_)) {
            if (!is_digest(key)) continue;
            cache_entry& entry = entries.emplace_back(cache_entry{key});
            try {
                entry.size = size_of(join(root_, key));
                if (const std::optional<file_status> status = status_of(result_file(key)))
                    entry.last_used = static_cast<double>(modified_at(*status)) / 1e9;
            } catch (const error&) {
                continue; // It is damaged or has just gone, and so is the first to drop.
            }
        }
        std::sort(entries.begin(), entries.end(), [](const cache_entry& a, const cache_entry& b) {
            return a.last_used < b.last_used;
        });
        return entries;
    }

    void drop(const std::string& key) const override {
        const std::string entry = join(root_, key);
        const std::string aside = concat({staging(), "/", unique_name(), retired_suffix});
        if (std::rename(entry.c_str(), aside.c_str()) == 0) return remove_tree(aside);
        // A full disk has no room even for a new name. Without its result, the entry is a miss.
        remove_tree(result_file(key));
        remove_whole(entry);
    }

    void sweep_leftovers() const override { sweep(staging()); }

    void trim() const override {
        if (!exists(root_)) return;
        sweep_leftovers();
        if (counted() <= size_) return;
        // The count is reset before the listing. An entry that another process adds meanwhile may
        // then be counted twice, but is never missed.
        remove_file(usage_file());
        const std::vector<cache_entry> entries = list();
        std::uint64_t total = 0;
        for (const cache_entry& entry : entries) total += entry.size;
        for (const cache_entry& entry : entries) {
            if (total <= size_) break;
            drop(entry.key);
            total -= entry.size;
        }
        try {
            count(concat({"=", total, "\n"}));
        } catch (const error&) {
            return; // The disk may be full. The next trim counts again.
        }
    }

private:
    static constexpr std::string_view result_name = "_result.json";
    static constexpr std::uint64_t block = 4096;

    std::string result_file(const std::string& key) const {
        return join(join(root_, key), result_name);
    }
    std::string staging() const { return join(root_, ".staging"); }
    std::string usage_file() const { return join(root_, ".usage"); }

    static stored_file& file_of(stored_value& value) { return dynamic_cast<stored_file&>(value); }

    /// In whole blocks, as a disk would count it.
    static std::uint64_t size_of(const std::string& path) {
        std::uint64_t size = 0;
        walk_tree(path, [&](const std::string&, const file_status& status) {
            size += (static_cast<std::uint64_t>(status.st_size) + block - 1) / block * block;
        });
        return size;
    }

    void count(std::string_view line) const {
        write_all(open_file(usage_file(), O_WRONLY | O_CREAT | O_APPEND).get(), line, usage_file());
    }

    /// An upper bound on the cache's size, read without listing the entries.
    std::uint64_t counted() const {
        const descriptor file = try_open(usage_file(), O_RDONLY | O_NONBLOCK);
        const std::string text = file ? read_to_end(file.get(), usage_file()) : "";
        if (!contains(text, '=')) return UINT64_MAX;
        std::uint64_t total = 0;
        for (std::string_view rest = text; !rest.empty();) {
            const std::string_view line = take_until(rest, '\n');
            std::uint64_t size = 0;
            if (!parse_all(line.substr(line.starts_with('=') ? 1 : 0), size)) return UINT64_MAX;
            total += size;
        }
        return total;
    }

    std::string root_;
    std::uint64_t size_;
    bool links_;
};

} // namespace stepbind::detail
