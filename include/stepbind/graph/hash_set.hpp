// A constexpr set of hashes. With a plain list, checking a pipeline would take quadratic time.
#pragma once

#include <cstdint>
#include <vector>

namespace stepbind::detail {

class hash_set {
public:
    /// False if `hash` was there already.
    constexpr bool insert(std::uint64_t hash) {
        std::uint32_t& first = buckets_[hash % std::size(buckets_)];
        for (std::uint32_t next = first; next != 0; next = entries_[next - 1].next)
            if (entries_[next - 1].hash == hash) return false;
        entries_.push_back({hash, first});
        first = static_cast<std::uint32_t>(entries_.size());
        return true;
    }

private:
    struct entry {
        std::uint64_t hash;
        std::uint32_t next;
    };
    std::uint32_t buckets_[251]{};
    std::vector<entry> entries_;
};

} // namespace stepbind::detail
