#include "../../support/checks.hpp"

#include <stepbind/runtime/digests/xxh3.hpp>

// The reference implementation, as a header, so that this test also runs where it is
// cross-compiled.
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <random>

namespace {

std::string by_the_reference(std::string_view bytes) {
    const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
    return sb::detail::zero_padded(hash.high64, 16, 16) +
           sb::detail::zero_padded(hash.low64, 16, 16);
}

std::string random_bytes(std::mt19937& random, std::size_t size) {
    std::string bytes(size, '\0');
    for (char& c : bytes) c = static_cast<char>(random());
    return bytes;
}

} // namespace

TEST_CASE("the hash is the reference's XXH3-128 at every length up to three blocks") {
    std::mt19937 random(1);
    const std::string bytes = random_bytes(random, 3200);
    for (std::size_t size = 0; size <= bytes.size(); ++size) {
        const std::string_view part = std::string_view(bytes).substr(bytes.size() - size);
        REQUIRE_MESSAGE(sb::detail::xxh3().add(part).text() == by_the_reference(part), size);
    }
}

TEST_CASE("the hash does not depend on how the bytes are cut") {
    std::mt19937 random(2);
    constexpr std::size_t cuts[] = {0, 1, 7, 63, 64, 65, 960, 1023, 1024, 1025, 2048, 5000};
    for (int round = 0; round < 300; ++round) {
        std::string whole;
        sb::detail::xxh3 hash;
        for (int i = 0; i < 6; ++i) {
            const std::string piece = random_bytes(random, cuts[random() % std::size(cuts)]);
            REQUIRE(hash.add(piece).text() == by_the_reference(whole += piece));
        }
    }
}
