// Times the hash of 512 MiB in memory: ours, or with an argument, the reference implementation's.
#include "stopwatch.hpp"

#include <stepbind/runtime/digests/xxh3.hpp>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <numeric>

int main(int argc, char**) {
    std::string bytes(std::size_t{1} << 29, '\0');
    std::iota(bytes.begin(), bytes.end(), '\0');
    report_time([&] {
        if (argc == 1) return std::puts(stepbind::detail::xxh3().add(bytes).text().c_str());
        const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
        using stepbind::detail::zero_padded;
        return std::puts(
            (zero_padded(hash.high64, 16, 16) + zero_padded(hash.low64, 16, 16)).c_str());
    });
}
