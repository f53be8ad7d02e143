// The named values of an enum.
#pragma once

#include <stepbind/types/spelling.hpp>

#include <boost/describe/enumerators.hpp>

#include <array>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace stepbind {

/// Enumerators from -16 to 255 are found unaided. For an enum with others, use BOOST_DESCRIBE_ENUM
/// or specialise this with `static constexpr std::array values{Enum::a, Enum::b}`.
template <class Enum>
struct enumerators {};

namespace detail {

struct enumerator {
    std::string_view name;
    std::int64_t value = 0;
};

// The search casts numbers that an unscoped enum may have no bits for. Compilers that merely warn
// are told not to; with the others, `can_hold` narrows the search.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wconversion"
#if defined(__clang__) && __clang_major__ < 20
#pragma clang diagnostic ignored "-Wenum-constexpr-conversion"
#endif

template <class Enum, int Value>
concept can_hold =
    requires { typename std::integral_constant<Enum, static_cast<Enum>(Value)>; } &&
    static_cast<long long>(static_cast<std::underlying_type_t<Enum>>(Value)) == Value &&
    (Value >= 0 || std::is_signed_v<std::underlying_type_t<Enum>>);

template <class Enum, int Limit>
constexpr int highest_bound() {
    if constexpr (can_hold<Enum, Limit>)
        return Limit;
    else
        return highest_bound<Enum, Limit / 2>();
}

template <class Enum, int Limit>
constexpr int lowest_bound() {
    if constexpr (can_hold<Enum, -Limit>)
        return Limit;
    else
        return lowest_bound<Enum, Limit / 2>();
}

template <class Enum>
inline constexpr auto described_values = [] {
    if constexpr (boost::describe::has_describe_enumerators<Enum>::value)
        return []<template <class...> class List, class... Listed>(List<Listed...>) {
            return std::array<Enum, sizeof...(Listed)>{Listed::value...};
        }(boost::describe::describe_enumerators<Enum>());
    else
        return std::array<Enum, 0>();
}();

/// Whether it may have enumerators that were not found.
template <class Enum>
concept searched_in_part = !requires {
    enumerators<Enum>::values;
} && described_values<Enum>.empty() && (can_hold<Enum, 256> || can_hold<Enum, -17>);

template <class Enum>
constexpr auto candidate_values() {
    if constexpr (requires { enumerators<Enum>::values; }) {
        return enumerators<Enum>::values;
    } else {
        constexpr int first = -lowest_bound<Enum, 16>();
        constexpr int last = highest_bound<Enum, 255>();
        constexpr auto searched =
            static_cast<std::size_t>(last) + static_cast<std::size_t>(-first) + 1;
        std::array<Enum, searched + described_values<Enum>.size()> values{};
        for (std::size_t i = 0; i < values.size(); ++i)
            values[i] = i < searched ? static_cast<Enum>(first + static_cast<int>(i))
                                     : described_values<Enum>[i - searched];
        return values;
    }
}

template <class Enum>
inline constexpr auto candidates = candidate_values<Enum>();

template <class Enum, std::size_t... I>
constexpr auto find_enumerators(std::index_sequence<I...>) {
    std::pair<std::array<enumerator, sizeof...(I)>, std::size_t> found{};
    for_each_enumerator(spell_values<candidates<Enum>[I]...>(),
                        [&](std::size_t i, std::string_view name) {
                            const auto value = static_cast<std::int64_t>(candidates<Enum>[i]);
                            if constexpr (!described_values<Enum>.empty())
                                for (std::size_t earlier = 0; earlier < found.second; ++earlier)
                                    if (found.first[earlier].value == value) return;
                            found.first[found.second++] = {name, value};
                        });
    return found;
}

#pragma GCC diagnostic pop

template <class Enum>
inline constexpr auto enumerators_of = [] {
    constexpr auto found =
        find_enumerators<Enum>(std::make_index_sequence<candidates<Enum>.size()>());
    std::array<enumerator, found.second> named{};
    for (std::size_t i = 0; i < named.size(); ++i) named[i] = found.first[i];
    return named;
}();

} // namespace detail
} // namespace stepbind
