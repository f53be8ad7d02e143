// A tensor whose element type is known only at run time.
#pragma once

#include <stepbind/core/error.hpp>
#include <stepbind/types/dtype.hpp>

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <memory>
#include <span>
#include <vector>

namespace stepbind::detail {

/// A shape, or a position in one.
using extents = std::vector<std::size_t>;

inline std::string spell_extents(std::span<const std::size_t> sizes) {
    std::string list;
    for (const std::size_t size : sizes) append_item(list, {size});
    return concat({"(", list, ")"});
}

/// The number of elements in `shape` times `element_size`; fails rather than overflow.
inline std::size_t volume(std::span<const std::size_t> shape, std::size_t element_size = 1) {
    std::size_t total = element_size;
    bool empty = false;
    for (const std::size_t size : shape) {
        empty = empty || size == 0;
        if (size > 0 && (__builtin_mul_overflow(total, size, &total) || total > PTRDIFF_MAX))
            fail({"the shape ", spell_extents(shape), " is too large"});
    }
    return empty ? 0 : total;
}

inline void check_fills(const extents& shape, std::size_t count) {
    if (volume(shape) != count)
        fail({count, " values do not fill the shape ", spell_extents(shape)});
}

/// Steps `position` through `shape` in row-major order; false once it wraps around.
inline bool advance_position(extents& position, const extents& shape) {
    for (std::size_t axis = position.size(); axis-- > 0;) {
        if (++position[axis] < shape[axis]) return true;
        position[axis] = 0;
    }
    return false;
}

/// Asks for huge pages, which halve the cost of first touching a large buffer.
inline void prefer_huge_pages([[maybe_unused]] void* start, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
    ::madvise(start, bytes, MADV_HUGEPAGE);
#endif
}

struct memory_release {
    std::size_t mapped_bytes = 0;   ///< 0 for memory from `calloc`.
    std::string scratch_file{};     ///< A file that goes with its mapping.
    std::shared_ptr<void> ticket{}; ///< What the runtime counts mappings by.

    void operator()(void* start) const {
        if (mapped_bytes == 0) return std::free(start);
        ::munmap(start, mapped_bytes);
        if (!scratch_file.empty()) ::unlink(scratch_file.c_str());
    }
};

inline std::shared_ptr<void> own_mapping(void* start, std::size_t bytes,
                                         std::string scratch_file = {},
                                         std::shared_ptr<void> ticket = {}) {
    return {start, memory_release{bytes, std::move(scratch_file), std::move(ticket)}};
}

inline std::shared_ptr<void> zeroed_memory(std::size_t bytes) {
    if (bytes < std::size_t{4} << 20) {
        if (void* start = std::calloc(bytes + 1, 1)) return {start, memory_release()};
    } else if (void* start = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
               start != MAP_FAILED) {
        prefer_huge_pages(start, bytes);
        return own_mapping(start, bytes);
    }
    throw shortage(concat({"not enough memory for ", bytes, " bytes"}));
}

/// Row-major elements in the machine's byte order. Copies share them.
struct raw_tensor {
    dtype type{};
    extents shape{};
    void* data = nullptr;
    std::shared_ptr<void> owner{};
    /// Set by a store that allocated the elements, so that it can recognise them when they are
    /// saved.
    std::string home{};

    static raw_tensor zeros(dtype type, extents shape) {
        std::shared_ptr<void> memory = zeroed_memory(volume(shape, type.size));
        return {type, std::move(shape), memory.get(), memory};
    }
    std::size_t count() const { return volume(shape); }
    std::string_view bytes() const {
        return {static_cast<const char*>(data), volume(shape, type.size)};
    }
    char* element(std::size_t i) const { return static_cast<char*>(data) + i * type.size; }
};

} // namespace stepbind::detail
