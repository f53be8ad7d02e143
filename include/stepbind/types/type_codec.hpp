// The codec that a type carries with it. step/codec.hpp says what a codec is.
#pragma once

#include <string_view>
#include <type_traits>

namespace stepbind {

/// Specialise this as the codec of `T` in every step.
template <class T>
struct codec {};

namespace detail {

template <class Codec>
concept has_format = requires {
    std::string_view(Codec::format);
    typename std::bool_constant<std::string_view(Codec::format).empty()>;
};

/// A base for codecs that take nearly any type. They apply to a whole value and to parts, but do
/// not turn each of a struct's fields into a file.
struct general_codec {};

/// The base of `sb::nlohmann_json`.
struct own_json_choice {};

} // namespace detail
} // namespace stepbind
