// Keeping a cache under its size, by dropping the packs that were used least recently.
#pragma once

#include <stepbind/runtime/cache/cache.hpp>

#include <set>

namespace stepbind::detail {

/// The packs that the store's tasks list.
inline std::set<pack_place> listed_packs(const store_backend& values) {
    std::set<pack_place> listed;
    for (const std::string& task : stored_tasks(values)) {
        const std::shared_ptr<stored_value> list = find_value(values, list_name(task));
        const owned_bytes bytes = list != nullptr ? list->bytes() : owned_bytes();
        try {
            std::string_view text = bytes.view;
            const task_heading heading = take_heading(text);
            listed.insert(heading.packs.begin(), heading.packs.end());
            listed.insert(heading.inputs.begin(), heading.inputs.end());
        } catch (const error&) {
            continue; // A damaged list holds on to nothing.
        }
    }
    return listed;
}

/// What an eviction would drop. While it lives, no task can start to use any of that.
class eviction {
public:
    std::vector<stored_pack> dropped;
    std::uint64_t kept_size = 0;

    /// Drops the packs that are `unwanted`, and then others until the rest fits in `size`.
    eviction(const result_store& cache, const store_backend& values, std::uint64_t size,
             function_ref<bool(const stored_pack&)> unwanted)
        : cache_(cache), lock_(cache.lock(LOCK_EX)) {
        // A pack is listed before it is made, so one that is being made is either missed or listed.
        std::vector<stored_pack> packs = cache.list();
        const std::set<pack_place> listed = listed_packs(values);
        std::vector<stored_pack> spare;
        for (stored_pack& pack : packs) {
            const bool is_listed = listed.contains(pack.place);
            const bool goes = !is_listed && unwanted(pack);
            if (!goes) kept_size += pack.size;
            if (!is_listed) (goes ? dropped : spare).push_back(std::move(pack));
        }
        for (stored_pack& pack : spare) {
            if (kept_size <= size) break;
            kept_size -= pack.size;
            dropped.push_back(std::move(pack));
        }
    }

    void carry_out() const {
        for (const stored_pack& pack : dropped) cache_.drop(pack.place);
    }

private:
    const result_store& cache_;
    descriptor lock_;
};

/// For the end of a run. It lists the cache only if that may have outgrown `size`.
inline void trim_cache(const result_store& cache, const store_backend& values, std::uint64_t size) {
    cache.clear_staging();
    if (!cache.may_exceed(size)) return;
    // What another process adds meanwhile may then be counted twice, but is never missed.
    cache.reset_count();
    const eviction chosen(cache, values, size - slack_of(size),
                          [](const stored_pack&) { return false; });
    chosen.carry_out();
    cache.set_count(chosen.kept_size, size);
}

} // namespace stepbind::detail
