// Naming new packs for a task's results.
#pragma once

#include <stepbind/runtime/cache/result_store.hpp>

namespace stepbind::detail {

/// Hands out the slots of new packs.
class slot_source {
public:
    /// With a `task`, the packs are for its list alone. Otherwise they are in the cache.
    slot_source(const result_store& results, std::size_t pack_size, std::string code,
                std::string task = {})
        : results_(results), size_(pack_size), code_(std::move(code)), task_(std::move(task)) {}

    std::pair<const pack_place&, std::size_t> next(const job_key& key) {
        if (used_ % size_ == 0) pack_ = new_pack(size_ > 1 ? code_ : key.view());
        return {pack_, used_++ % size_};
    }

    /// In the cache, it is found by `digest`.
    pack_place new_pack(std::string_view digest) {
        const std::string id = concat({id_, ".", packs_++});
        return task_.empty() ? cached_place(results_, digest, id)
                             : results_.place_of(concat({folder_of_task(task_), "/task-", id}));
    }

private:
    const result_store& results_;
    std::size_t size_;
    std::string code_;
    std::string task_;
    std::string id_ = unique_name();
    std::size_t packs_ = 0;
    std::size_t used_ = 0;
    pack_place pack_;
};

} // namespace stepbind::detail
