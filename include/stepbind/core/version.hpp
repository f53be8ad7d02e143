// The library's version. meson.build states it too, and a test holds the two together.
#pragma once

#include <string_view>

namespace stepbind {

inline constexpr std::string_view version = "0.3.0";

} // namespace stepbind
