// The digest of a sequence of pieces.
#pragma once

#include <stepbind/runtime/digests/xxh3.hpp>

namespace stepbind::detail {

/// Pieces are delimited: adding "ab" and "c" differs from adding "a" and "bc".
class digest {
public:
    digest() = default;
    digest(pieces all) { add(all); }

    digest& add(pieces all) {
        for (const piece& one : all)
            hash_.add(piece(one.view().size()).view()).add(":").add(one.view());
        return *this;
    }
    std::string text() const { return hash_.text(); }

private:
    xxh3 hash_;
};

inline constexpr std::size_t digest_size = 32;

constexpr bool is_digest(std::string_view text) {
    return text.size() == digest_size && text.find_first_not_of("0123456789abcdef") == text.npos;
}

} // namespace stepbind::detail
