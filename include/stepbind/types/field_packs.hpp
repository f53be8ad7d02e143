// Counting an aggregate's fields, and pointing to each.
//
// C++20 has no pack of structured bindings and no pack of empty braces, so each length is written
// out. Boost.Preprocessor would add a quarter to the time that a step takes to compile.
#pragma once

#include <boost/hana/basic_tuple.hpp>

#include <memory>
#include <type_traits>

namespace stepbind::detail {

inline constexpr std::size_t most_fields = 100;

template <class... Fields>
constexpr boost::hana::basic_tuple<Fields*...> addresses_of(Fields&... fields) {
    return boost::hana::basic_tuple<Fields*...>(std::addressof(fields)...);
}

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses, bugprone-branch-clone)
#define STEPBIND_POINT(n, ...)                                                                     \
    template <class T>                                                                             \
    constexpr auto point_to_fields(T& object, std::integral_constant<std::size_t, n>) {            \
        auto& [__VA_ARGS__] = object;                                                              \
        if constexpr (requires { addresses_of(__VA_ARGS__); }) return addresses_of(__VA_ARGS__);   \
    }
#define STEPBIND_NAMES(f) f##0, f##1, f##2, f##3, f##4, f##5, f##6, f##7, f##8, f##9,
#define STEPBIND_POINT_TEN(n, f, ...)                                                              \
    STEPBIND_POINT(n + 1, __VA_ARGS__ f##0)                                                        \
    STEPBIND_POINT(n + 2, __VA_ARGS__ f##0, f##1)                                                  \
    STEPBIND_POINT(n + 3, __VA_ARGS__ f##0, f##1, f##2)                                            \
    STEPBIND_POINT(n + 4, __VA_ARGS__ f##0, f##1, f##2, f##3)                                      \
    STEPBIND_POINT(n + 5, __VA_ARGS__ f##0, f##1, f##2, f##3, f##4)                                \
    STEPBIND_POINT(n + 6, __VA_ARGS__ f##0, f##1, f##2, f##3, f##4, f##5)                          \
    STEPBIND_POINT(n + 7, __VA_ARGS__ f##0, f##1, f##2, f##3, f##4, f##5, f##6)                    \
    STEPBIND_POINT(n + 8, __VA_ARGS__ f##0, f##1, f##2, f##3, f##4, f##5, f##6, f##7)              \
    STEPBIND_POINT(n + 9, __VA_ARGS__ f##0, f##1, f##2, f##3, f##4, f##5, f##6, f##7, f##8)        \
    STEPBIND_POINT(n + 10, __VA_ARGS__ f##0, f##1, f##2, f##3, f##4, f##5, f##6, f##7, f##8, f##9)
#define STEPBIND_THIRTY(f) STEPBIND_NAMES(f##a) STEPBIND_NAMES(f##b) STEPBIND_NAMES(f##c)
#define STEPBIND_POINT_THIRTY(n, f, ...)                                                           \
    STEPBIND_POINT_TEN(n, f##a, __VA_ARGS__)                                                       \
    STEPBIND_POINT_TEN(n + 10, f##b, __VA_ARGS__ STEPBIND_NAMES(f##a))                             \
    STEPBIND_POINT_TEN(n + 20, f##c, __VA_ARGS__ STEPBIND_NAMES(f##a) STEPBIND_NAMES(f##b))

// `point_to_fields(object, count)` is a tuple of pointers to the fields. It is void if one has no
// address, as a bit-field has none.
STEPBIND_POINT_THIRTY(0, a, )
STEPBIND_POINT_THIRTY(30, b, STEPBIND_THIRTY(a))
STEPBIND_POINT_THIRTY(60, c, STEPBIND_THIRTY(a) STEPBIND_THIRTY(b))
STEPBIND_POINT_TEN(90, d, STEPBIND_THIRTY(a) STEPBIND_THIRTY(b) STEPBIND_THIRTY(c))

#define STEPBIND_COUNT(n, ...)                                                                     \
    if constexpr (requires { T{__VA_ARGS__ awkward}; }) return 0;                                  \
    else if constexpr (!requires { T{__VA_ARGS__ {}}; }) return n;                                 \
    else
#define STEPBIND_COUNT_FOUR(n, ...)                                                                \
    STEPBIND_COUNT(n, __VA_ARGS__)                                                                 \
    STEPBIND_COUNT(n + 1, __VA_ARGS__ {},)                                                         \
    STEPBIND_COUNT(n + 2, __VA_ARGS__ {}, {},)                                                     \
    STEPBIND_COUNT(n + 3, __VA_ARGS__ {}, {}, {},)
#define STEPBIND_TWELVE {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {},
#define STEPBIND_COUNT_TWELVE(n, ...)                                                              \
    STEPBIND_COUNT_FOUR(n, __VA_ARGS__)                                                            \
    STEPBIND_COUNT_FOUR(n + 4, __VA_ARGS__ {}, {}, {}, {},)                                        \
    STEPBIND_COUNT_FOUR(n + 8, __VA_ARGS__ {}, {}, {}, {}, {}, {}, {}, {},)

/// How many pairs of empty braces initialise a `T`, up to 48. It is 0 if a field takes `awkward`.
template <class T>
constexpr std::size_t count_braces([[maybe_unused]] auto awkward) {
    STEPBIND_COUNT_TWELVE(0, )
    STEPBIND_COUNT_TWELVE(12, STEPBIND_TWELVE)
    STEPBIND_COUNT_TWELVE(24, STEPBIND_TWELVE STEPBIND_TWELVE)
    STEPBIND_COUNT_TWELVE(36, STEPBIND_TWELVE STEPBIND_TWELVE STEPBIND_TWELVE)
    STEPBIND_COUNT(48, STEPBIND_TWELVE STEPBIND_TWELVE STEPBIND_TWELVE STEPBIND_TWELVE)
    return 0;
}
// NOLINTEND(bugprone-macro-parentheses, bugprone-branch-clone)
// clang-format on

#undef STEPBIND_POINT
#undef STEPBIND_NAMES
#undef STEPBIND_POINT_TEN
#undef STEPBIND_THIRTY
#undef STEPBIND_POINT_THIRTY
#undef STEPBIND_COUNT
#undef STEPBIND_COUNT_FOUR
#undef STEPBIND_TWELVE
#undef STEPBIND_COUNT_TWELVE

} // namespace stepbind::detail
