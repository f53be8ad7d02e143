// Collects small pieces of output, and passes them on in large ones.
#pragma once

#include <stepbind/runtime/formats/value_writer.hpp>

namespace stepbind::detail {

class output_buffer {
public:
    /// With no target, it keeps everything until `take`.
    output_buffer() = default;
    explicit output_buffer(value_writer& target) : target_(&target) {}
    output_buffer(const output_buffer&) = delete;
    output_buffer& operator=(const output_buffer&) = delete;

    /// Space for up to `size` bytes; `advance_to` says how many were used.
    char* room(std::size_t size) {
        if (size > static_cast<std::size_t>(end_ - next_)) grow(size);
        return next_;
    }
    void advance_to(char* end) { next_ = end; }
    void put(char c) {
        char* const start = room(1);
        *start = c;
        next_ = start + 1;
    }
    void put(std::string_view text) {
        char* const start = room(text.size());
        next_ = start + text.copy(start, text.size());
    }
    void flush() { target_->write({bytes_.data(), std::exchange(next_, bytes_.data())}); }
    /// Ends its use.
    std::string take() {
        bytes_.resize(used());
        return std::move(bytes_);
    }

private:
    std::size_t used() const { return static_cast<std::size_t>(next_ - bytes_.data()); }

    void grow(std::size_t size) {
        if (target_ != nullptr && used() >= std::size_t{256} << 10) flush();
        const std::size_t kept = used();
        if (size > bytes_.size() - kept) bytes_.resize(2 * kept + size + 256);
        next_ = bytes_.data() + kept;
        end_ = bytes_.data() + bytes_.size();
    }

    value_writer* target_ = nullptr;
    std::string bytes_;
    char* next_ = bytes_.data();
    char* end_ = next_;
};

} // namespace stepbind::detail
