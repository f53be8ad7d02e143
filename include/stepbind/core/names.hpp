// Names of steps, ports and tasks: how they are carried, which are valid, and which collide.
#pragma once

#include <stepbind/core/fixed_string.hpp>
#include <stepbind/core/text.hpp>

#include <cstdint>

namespace stepbind::detail {

inline constexpr std::string_view name_rule =
    "use up to 63 letters, digits, _ and -, starting with a letter";

/// A valid name is safe as a file name, a flag, a YAML key and a graph node.
constexpr bool is_valid_name(std::string_view name) {
    for (const char c : name)
        if (!is_alphanumeric(c) && c != '_' && c != '-') return false;
    return !name.empty() && name.size() <= 63 && is_letter(name.front());
}

inline constexpr std::uint64_t empty_hash = 0xCBF29CE484222325;

/// One round of FNV-1a.
constexpr std::uint64_t hash_next(std::uint64_t hash, char c) {
    return (hash ^ static_cast<unsigned char>(c)) * 0x100000001B3;
}

/// Equal for names that Kubeflow would merge: it ignores case, and reads any run of `-` and `_`
/// as one dash. Passing one hash as the next one's `prefix` joins two names with a dash.
constexpr std::uint64_t folded_hash(std::string_view name, std::uint64_t prefix = empty_hash) {
    bool after_dash = true;
    for (const char c : name) {
        const bool dash = c == '-' || c == '_';
        if (!dash) prefix = hash_next(after_dash ? hash_next(prefix, '-') : prefix, to_lower(c));
        after_dash = dash;
    }
    return prefix;
}

} // namespace stepbind::detail
