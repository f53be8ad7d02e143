// A bound on the memory that one Parquet or Arrow file unpacks into.
#pragma once

#include <stepbind/runtime/formats/compression.hpp>

#include <arrow/memory_pool.h>

#include <atomic>
#include <mutex>

namespace stepbind::detail {

/// Arrow allocates from it, and the reader adds what it copies into structs. Arrow's buffers keep a
/// plain pointer to their pool, so it lives until its owner and the last of them have let it go.
class memory_budget final : public arrow::MemoryPool {
public:
    static std::shared_ptr<memory_budget> make(std::size_t file_size,
                                               const read_settings& settings) {
        return {new memory_budget(file_size, settings),
                [](memory_budget* budget) { budget->release(); }};
    }

    void spend_on_copies(std::size_t bytes) {
        copied_ += bytes;
        if (!allows(copied_)) fail({refusal()});
    }
    void forget_copies() { copied_ = 0; }

    arrow::Status Allocate(std::int64_t size, std::int64_t alignment, std::uint8_t** out) override {
        if (!allows(static_cast<std::size_t>(held_) + static_cast<std::size_t>(size)))
            return arrow::Status::CapacityError(refusal());
        ARROW_RETURN_NOT_OK(pool_.Allocate(size, alignment, out));
        held_ += size;
        ++users_;
        return arrow::Status::OK();
    }
    arrow::Status Reallocate(std::int64_t old_size, std::int64_t size, std::int64_t alignment,
                             std::uint8_t** start) override {
        if (!allows(static_cast<std::size_t>(held_ - old_size) + static_cast<std::size_t>(size)))
            return arrow::Status::CapacityError(refusal());
        ARROW_RETURN_NOT_OK(pool_.Reallocate(old_size, size, alignment, start));
        held_ += size - old_size;
        return arrow::Status::OK();
    }
    void Free(std::uint8_t* start, std::int64_t size, std::int64_t alignment) override {
        pool_.Free(start, size, alignment);
        held_ -= size;
        release();
    }
    std::int64_t bytes_allocated() const override { return held_; }
    std::int64_t total_bytes_allocated() const override { return pool_.total_bytes_allocated(); }
    std::int64_t num_allocations() const override { return pool_.num_allocations(); }
    std::string backend_name() const override { return pool_.backend_name(); }

private:
    memory_budget(std::size_t file_size, const read_settings& settings)
        : limit_(file_size, settings),
          is_own_(settings.unpacked_limit ? nullptr : settings.is_own) {}

    /// What a step of ours could hold and save, another may load.
    bool allows(std::size_t bytes) {
        if (bytes <= limit_.bytes()) return true;
        std::call_once(asked_, [&] { is_exempt_ = is_own_ != nullptr && is_own_(); });
        return is_exempt_;
    }
    std::string refusal() const { return limit_.refusal("read it as an sb::rows"); }
    void release() {
        if (--users_ == 0) delete this;
    }

    arrow::MemoryPool& pool_ = *arrow::default_memory_pool();
    unpacking_limit limit_;
    std::function<bool()> is_own_;
    std::once_flag asked_;
    bool is_exempt_ = false;
    std::atomic<std::int64_t> held_ = 0;
    std::atomic<std::size_t> users_ = 1;
    std::size_t copied_ = 0;
};

} // namespace stepbind::detail
