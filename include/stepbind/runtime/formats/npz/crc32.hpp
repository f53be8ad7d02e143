// The checksum of a zip archive's members. Boost.CRC takes one byte at a time, and a step that uses
// no opt-in header has no zlib.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace stepbind::detail {

/// Row `n` has the effect of a byte that `n` more bytes follow.
inline const auto& crc32_tables() {
    static const auto tables = [] {
        std::array<std::array<std::uint32_t, 256>, 16> made{};
        for (std::uint32_t byte = 0; byte < 256; ++byte)
            for (std::uint32_t sum = byte; auto& row : made) {
                for (int bit = 0; bit < 8; ++bit) sum = sum >> 1 ^ (sum & 1) * 0xEDB88320;
                row[byte] = sum;
            }
        return made;
    }();
    return tables;
}

inline std::uint32_t crc32(std::initializer_list<std::string_view> content) {
    const auto& tables = crc32_tables();
    std::uint32_t sum = 0xFFFFFFFF;
    for (std::string_view bytes : content) {
        for (; bytes.size() >= tables.size(); bytes.remove_prefix(tables.size())) {
            std::uint32_t next = 0;
#pragma GCC unroll 16
            for (std::size_t i = tables.size(); i-- > 0;)
                next ^= tables[tables.size() - 1 - i][static_cast<std::uint8_t>(
                    static_cast<std::uint8_t>(bytes[i]) ^ (i < 4 ? sum >> 8 * i : 0))];
            sum = next;
        }
        for (const char c : bytes)
            sum = sum >> 8 ^ tables[0][(sum ^ static_cast<std::uint8_t>(c)) & 0xFF];
    }
    return ~sum;
}

} // namespace stepbind::detail
