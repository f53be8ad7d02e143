// XXH3-128 with its default seed and secret, written from the xxHash specification. It detects
// change; it is not meant to withstand someone who crafts a collision.
#pragma once

#include <stepbind/core/text.hpp>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <utility>

namespace stepbind::detail {

/// Gives what `xxh128sum` prints, however the bytes are cut into pieces.
class xxh3 {
public:
    xxh3& add(std::string_view bytes) {
        size_ += bytes.size();
        // The last block is treated differently, so a block is used only once more has followed it.
        if (held_ + bytes.size() > block) {
            if (held_ > 0) {
                bytes.remove_prefix(bytes.copy(pending() + held_, block - held_));
                absorb_block(pending());
            }
            const char* end_of_last = pending() + block;
            for (; bytes.size() > block; bytes.remove_prefix(block)) {
                absorb_block(bytes.data());
                end_of_last = bytes.data() + block;
            }
            std::memcpy(buffer_, end_of_last - stripe, stripe);
            held_ = 0;
        }
        held_ += bytes.copy(pending() + held_, bytes.size());
        return *this;
    }

    /// 32 hexadecimal digits.
    std::string text() const {
        const halves hash = size_ <= 16 ? of_short() : size_ <= 240 ? of_medium() : of_long();
        std::string digits(32, '0');
        for (std::size_t i = 0; i < digits.size(); ++i)
            digits[i] =
                "0123456789abcdef"[(i < 16 ? hash.high : hash.low) >> (60 - 4 * (i % 16)) & 15];
        return digits;
    }

private:
    using word = std::uint64_t;
    using word_pair = word __attribute__((vector_size(16)));
    using lanes = std::array<word, 8>;
    struct halves {
        word low;
        word high;
    };

    static constexpr std::size_t stripe = 64;
    static constexpr std::size_t block = 1024;
    static constexpr word small_primes[] = {0x9E3779B1, 0x85EBCA77, 0xC2B2AE3D};
    static constexpr word primes[] = {0x9E3779B185EBCA87, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9,
                                      0x85EBCA77C2B2AE63, 0x27D4EB2F165667C5};
    static constexpr char secret[] =
        "\xb8\xfe\x6c\x39\x23\xa4\x4b\xbe\x7c\x01\x81\x2c\xf7\x21\xad\x1c"
        "\xde\xd4\x6d\xe9\x83\x90\x97\xdb\x72\x40\xa4\xa4\xb7\xb3\x67\x1f"
        "\xcb\x79\xe6\x4e\xcc\xc0\xe5\x78\x82\x5a\xd0\x7d\xcc\xff\x72\x21"
        "\xb8\x08\x46\x74\xf7\x43\x24\x8e\xe0\x35\x90\xe6\x81\x3a\x26\x4c"
        "\x3c\x28\x52\xbb\x91\xc3\x00\xcb\x88\xd0\x65\x8b\x1b\x53\x2e\xa3"
        "\x71\x64\x48\x97\xa2\x0d\xf9\x4e\x38\x19\xef\x46\xa9\xde\xac\xd8"
        "\xa8\xfa\x76\x3f\xe3\x9c\x34\x3f\xf9\xdc\xbb\xc7\xc7\x0b\x4f\x1d"
        "\x8a\x51\xe0\x4b\xcd\xb4\x59\x31\xc8\x9f\x7e\xc9\xd9\x78\x73\x64"
        "\xea\xc5\xac\x83\x34\xd3\xeb\xc3\xc5\x81\xa0\xff\xfa\x13\x63\xeb"
        "\x17\x0d\xdd\x51\xb7\xf0\xda\x49\xd3\x16\x55\x26\x29\xd4\x68\x9e"
        "\x2b\x16\xbe\x58\x7d\x47\xa1\xfc\x8f\xf8\xb8\xd1\x7a\xd0\x31\xce"
        "\x45\xcb\x3a\x8f\x95\x16\x04\x28\xaf\xd7\xfb\xca\xbb\x4b\x40\x7e";

    template <class Number = word>
    static Number little_endian(const char* bytes) {
        char ordered[sizeof(Number)];
        if constexpr (std::endian::native == std::endian::big)
            bytes = std::reverse_copy(bytes, bytes + sizeof ordered, ordered) - sizeof ordered;
        Number value;
        std::memcpy(&value, bytes, sizeof value);
        return value;
    }
    static word secret_at(std::size_t offset) { return little_endian(secret + offset); }
    static word two_secrets(std::size_t offset) {
        return secret_at(offset) ^ secret_at(offset + 8);
    }

    static halves multiply(word a, word b) {
        __extension__ using wide = unsigned __int128;
        const wide product = wide{a} * b;
        return {static_cast<word>(product), static_cast<word>(product >> 64)};
    }
    /// Multiplies two words of input, each masked by the secret, and folds the product.
    static word fold(word a, word b, std::size_t offset) {
        const halves product = multiply(a ^ secret_at(offset), b ^ secret_at(offset + 8));
        return product.low ^ product.high;
    }
    static word avalanche(word x) {
        x = (x ^ x >> 37) * 0x165667919E3779F9;
        return x ^ x >> 32;
    }
    static word avalanche_of_xxh64(word x) {
        x = (x ^ x >> 33) * primes[1];
        x = (x ^ x >> 29) * primes[2];
        return x ^ x >> 32;
    }

    /// Two lanes at a time, which doubles the speed where the processor has vectors.
    static word_pair absorb_pair(word_pair sums, const char* data, const char* key) {
        const word_pair input{little_endian(data), little_endian(data + 8)};
        const word_pair masked = input ^ word_pair { little_endian(key), little_endian(key + 8) };
#ifdef __SSE2__
        const auto product = word_pair(_mm_mul_epu32(__m128i(masked), __m128i(masked >> 32)));
#else
        const word_pair product = (masked & 0xFFFFFFFF) * (masked >> 32);
#endif
        return sums + product + word_pair{input[1], input[0]};
    }

    static void absorb_stripes(lanes& all, const char* data, std::size_t count, const char* key) {
        word_pair a{all[0], all[1]}, b{all[2], all[3]}, c{all[4], all[5]}, d{all[6], all[7]};
        for (; count > 0; --count, data += stripe, key += 8) {
            a = absorb_pair(a, data, key);
            b = absorb_pair(b, data + 16, key + 16);
            c = absorb_pair(c, data + 32, key + 32);
            d = absorb_pair(d, data + 48, key + 48);
        }
        all = {a[0], a[1], b[0], b[1], c[0], c[1], d[0], d[1]};
    }

    void absorb_block(const char* data) {
        absorb_stripes(lanes_, data, block / stripe, secret);
        for (std::size_t offset = 128; word & lane : lanes_)
            lane = (lane ^ lane >> 47 ^ secret_at(std::exchange(offset, offset + 8))) *
                   small_primes[0];
    }

    halves of_short() const {
        const char* const data = pending();
        if (size_ == 0)
            return {avalanche_of_xxh64(two_secrets(64)), avalanche_of_xxh64(two_secrets(80))};
        const auto half_word = little_endian<std::uint32_t>;
        if (size_ <= 3) {
            const char spread[] = {data[size_ - 1], static_cast<char>(size_), data[0],
                                   data[size_ / 2]};
            const std::uint32_t all = half_word(spread);
            return {avalanche_of_xxh64(all ^ half_word(secret) ^ half_word(secret + 4)),
                    avalanche_of_xxh64(std::rotl(__builtin_bswap32(all), 13) ^
                                       half_word(secret + 8) ^ half_word(secret + 12))};
        }
        if (size_ <= 8) {
            const word all = half_word(data) | word{half_word(data + size_ - 4)} << 32;
            auto [low, high] = multiply(all ^ two_secrets(16), primes[0] + 4 * size_);
            high += low << 1;
            low ^= high >> 3;
            low = (low ^ low >> 35) * 0x9FB21C651E98DF25;
            return {low ^ low >> 28, avalanche(high)};
        }
        const word last = little_endian(data + size_ - 8);
        const word masked = last ^ two_secrets(48);
        auto [low, high] = multiply(little_endian(data) ^ last ^ two_secrets(32), primes[0]);
        high += masked + (masked & 0xFFFFFFFF) * (small_primes[1] - 1);
        const halves mixed =
            multiply((low + ((size_ - 1) << 54)) ^ __builtin_bswap64(high), primes[1]);
        return {avalanche(mixed.low), avalanche(mixed.high + high * primes[1])};
    }

    halves of_medium() const {
        halves sums{size_ * primes[0], 0};
        const auto mix = [&](std::size_t first, std::size_t second, std::size_t offset) {
            const auto at = [&](std::size_t place) { return little_endian(pending() + place); };
            sums.low =
                (sums.low + fold(at(first), at(first + 8), offset)) ^ (at(second) + at(second + 8));
            sums.high = (sums.high + fold(at(second), at(second + 8), offset + 16)) ^
                        (at(first) + at(first + 8));
        };
        if (size_ <= 128) {
            for (std::size_t i = (size_ - 1) / 32 + 1; i-- > 0;)
                mix(16 * i, size_ - 16 * i - 16, 32 * i);
        } else {
            for (std::size_t at = 0; at < 128; at += 32) mix(at, at + 16, at);
            sums = {avalanche(sums.low), avalanche(sums.high)};
            for (std::size_t at = 128; at + 32 <= size_; at += 32) mix(at, at + 16, at - 125);
            mix(size_ - 16, size_ - 32, 103);
        }
        return {avalanche(sums.low + sums.high),
                0 - avalanche(sums.low * primes[0] + sums.high * primes[3] + size_ * primes[1])};
    }

    halves of_long() const {
        lanes all = lanes_;
        absorb_stripes(all, pending(), (held_ - 1) / stripe, secret);
        absorb_stripes(all, pending() + held_ - stripe, 1, secret + 121);
        const auto merge = [&](word sum, std::size_t offset) {
            for (std::size_t i = 0; i < all.size(); i += 2)
                sum += fold(all[i], all[i + 1], offset + 8 * i);
            return avalanche(sum);
        };
        return {merge(size_ * primes[0], 11), merge(~(size_ * primes[1]), 117)};
    }

    char* pending() { return buffer_ + stripe; }
    const char* pending() const { return buffer_ + stripe; }

    lanes lanes_{small_primes[2], primes[0],       primes[1], primes[2],
                 primes[3],       small_primes[1], primes[4], small_primes[0]};
    /// The end of the previous block, which the last stripe may reach into, then the bytes held
    /// back.
    char buffer_[stripe + block];
    std::size_t held_ = 0;
    word size_ = 0;
};

} // namespace stepbind::detail
