// A 128-bit hash of content, fast enough to take of every input. It detects change; it is not
// meant to withstand someone who crafts a collision.
#pragma once

#include <stepbind/runtime/os/trees.hpp>
#include <stepbind/runtime/text/number.hpp>

#include <array>

namespace stepbind::detail {

class digest {
public:
    /// Pieces are delimited: adding "ab" and "c" differs from adding "a" and "bc".
    digest& add(std::string_view bytes) {
        absorb(lanes_[0], bytes.size());
        auto [a, b, c, d] = lanes_;
        for (; bytes.size() >= 32; bytes.remove_prefix(32)) {
            absorb(a, read_as<std::uint64_t>(bytes.data()));
            absorb(b, read_as<std::uint64_t>(bytes.data() + 8));
            absorb(c, read_as<std::uint64_t>(bytes.data() + 16));
            absorb(d, read_as<std::uint64_t>(bytes.data() + 24));
        }
        lanes_ = {a, b, c, d};
        char tail[32] = {};
        bytes.copy(tail, sizeof tail);
        for (std::size_t i = 0; i < 4; ++i)
            absorb(lanes_[i], read_as<std::uint64_t>(tail + 8 * i) + lanes_[(i + 3) % 4]);
        return *this;
    }

    digest& add_file(const descriptor& file, std::string_view path) {
        for_each_chunk(file, path, [&](std::string_view chunk) { add(chunk); });
        return *this;
    }

    std::string text() const {
        digest last = *this;
        last.add({}).add({});
        return zero_padded(last.lanes_[0] ^ last.lanes_[2], 16, 16) +
               zero_padded(last.lanes_[1] ^ last.lanes_[3], 16, 16);
    }

private:
    // One-to-one in each argument, so a change within one word always changes the lane.
    static void absorb(std::uint64_t& lane, std::uint64_t word) {
        word *= 0xD6E8FEB86659FD93;
        lane = std::rotl(lane ^ word ^ word >> 32, 27) * 0x9E3779B97F4A7C15;
    }

    std::array<std::uint64_t, 4> lanes_{1, 2, 3, 4};
};

} // namespace stepbind::detail
