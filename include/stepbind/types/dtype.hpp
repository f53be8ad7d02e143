// The kinds of number that a value or a tensor's elements can have.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

namespace stepbind::detail {

struct dtype {
    char family = 0;      ///< NumPy's letter: b, i, u, f or c.
    std::size_t size = 0; ///< In bytes.

    friend constexpr bool operator==(dtype, dtype) = default;
    constexpr bool is_integer() const { return family == 'i' || family == 'u'; }

    /// The largest magnitude that an integer type holds on one side of zero.
    constexpr std::uint64_t largest(bool negative) const {
        const std::uint64_t all_bits = ~std::uint64_t{0} >> (64 - 8 * size);
        if (family == 'u') return negative ? 0 : all_bits;
        return all_bits / 2 + (negative ? 1 : 0);
    }
};

struct dtype_names {
    dtype type;
    std::string_view numpy;
    std::string_view cpp;
};

inline constexpr dtype_names known_dtypes[] = {
    {{'b', 1}, "bool", "bool"},
    {{'i', 1}, "int8", "int8_t"},
    {{'i', 2}, "int16", "int16_t"},
    {{'i', 4}, "int32", "int"},
    {{'i', 8}, "int64", "int64_t"},
    {{'u', 1}, "uint8", "uint8_t"},
    {{'u', 2}, "uint16", "uint16_t"},
    {{'u', 4}, "uint32", "unsigned"},
    {{'u', 8}, "uint64", "uint64_t"},
    {{'f', 2}, "float16", "float16"},
    {{'f', 4}, "float32", "float"},
    {{'f', 8}, "float64", "double"},
    {{'c', 8}, "complex64", "complex<float>"},
    {{'c', 16}, "complex128", "complex<double>"},
};

/// Both names are empty for a dtype that stepbind does not know.
constexpr dtype_names names_of(dtype type) {
    for (const dtype_names& known : known_dtypes)
        if (known.type == type) return known;
    return {};
}

/// The dtype with this NumPy name; of size 0 if there is none.
constexpr dtype dtype_named(std::string_view numpy) {
    for (const dtype_names& known : known_dtypes)
        if (known.numpy == numpy) return known.type;
    return {};
}

template <class T>
concept real_number = std::is_arithmetic_v<T> && sizeof(T) <= 8;

// Recognised by its members, since <complex> is slow to compile.
template <class T>
concept complex_number = real_number<typename T::value_type> && requires(T z) { z.imag(z.real()); };

template <class T>
concept tensor_element = real_number<T> || complex_number<T>;

template <tensor_element T>
inline constexpr dtype dtype_of{std::is_same_v<T, bool>       ? 'b'
                                : complex_number<T>           ? 'c'
                                : std::is_floating_point_v<T> ? 'f'
                                : std::is_signed_v<T>         ? 'i'
                                                              : 'u',
                                sizeof(T)};

} // namespace stepbind::detail
