// Unsigned integers as little-endian bytes, as .npy, zip, gzip and pickle files store them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace stepbind::detail {

/// Reads an unsigned little-endian integer of up to 8 bytes.
constexpr std::uint64_t little_endian(std::string_view bytes) {
    std::uint64_t value = 0;
    for (std::size_t i = bytes.size(); i-- > 0;)
        value = value << 8 | static_cast<unsigned char>(bytes[i]);
    return value;
}

inline std::string little_endian(std::uint64_t value, std::size_t size) {
    std::string bytes;
    for (; bytes.size() < size; value >>= 8) bytes += static_cast<char>(value & 0xFF);
    return bytes;
}

} // namespace stepbind::detail
