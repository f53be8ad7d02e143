// The warning for a type that has both fields and a `to_json`, and has not said which to use.
#pragma once

// Compilers keep quiet about a system header, which is what CMake and /usr/include make of this
// one. The line marker makes it an ordinary header again, and the pragma hides that it is an
// extension.
// clang-format off
#pragma GCC system_header
# 10 __FILE__
// clang-format on

namespace stepbind::detail {

template <class T>
[[deprecated("stepbind: this type is saved by its fields or names, and its own to_json and "
             "from_json are ignored; choose with `template <> struct sb::codec<T> : "
             "sb::nlohmann_json {};` or `: sb::json {};`")]]
constexpr void has_unused_json() {}

template <class T>
constexpr void warn_of_unused_json() {
    has_unused_json<T>(); // NOLINT(clang-diagnostic-deprecated-declarations)
}

} // namespace stepbind::detail
