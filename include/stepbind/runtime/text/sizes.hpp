// Numbers of bytes as people write them.
#pragma once

#include <stepbind/runtime/text/number.hpp>

#include <optional>

namespace stepbind::detail {

inline constexpr std::string_view size_units = "KMGTP";

/// `500`, `1.5G`, `10GB` or `10GiB`, all in powers of 1024.
inline std::optional<std::uint64_t> parse_size(std::string_view text) {
    const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789."));
    const std::string unit = lowered(trim(text.substr(digits.size())));
    const std::size_t power = unit.empty() ? unit.npos : lowered(size_units).find(unit[0]);
    const bool has_unit = power != unit.npos;
    const std::string_view rest = std::string_view(unit).substr(has_unit ? 1 : 0);
    double count = 0;
    if (!parse_all(digits, count) || !(is_one_of(rest, {"", "b"}) || (has_unit && rest == "ib")))
        return {};
    if (has_unit) count *= static_cast<double>(std::uint64_t{1} << 10 * (power + 1));
    if (count >= 0x1p63) return {};
    return static_cast<std::uint64_t>(count);
}

inline std::string spell_size(std::uint64_t bytes) {
    if (bytes < 1024) return concat({bytes, " bytes"});
    std::size_t power = 0;
    for (; bytes >= 1U << 20 && power + 1 < size_units.size(); bytes /= 1024) ++power;
    return concat(
        {bytes / 1024, ".", bytes % 1024 * 10 / 1024, " ", size_units.substr(power, 1), "iB"});
}

} // namespace stepbind::detail
