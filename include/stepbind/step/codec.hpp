// Codecs: how a type is saved and loaded.
//
// A codec is a constexpr value with these members, of which it may leave out `save` or `load`:
//
//     static constexpr std::string_view format = "png";   // the extension that it writes
//     static constexpr std::array also_loads{"jpg"};       // optional
//     void save(const Image& value, sb::sink& out) const;
//     Image load(sb::source& in) const;                    // or template <class T> T load(...)
#pragma once

#include <stepbind/types/type_codec.hpp>

#include <concepts>
#include <string_view>
#include <type_traits>

namespace stepbind {

class source;
class sink;

namespace detail {

template <class T, class Result, class Value>
std::is_same<std::remove_cvref_t<Value>, T> saves_exactly(Result (*)(Value, sink&));
template <class T, class Result, class Codec, class Value>
std::is_same<std::remove_cvref_t<Value>, T> saves_exactly(Result (Codec::*)(Value, sink&) const);

/// A lone `save` must name the very type: one for `double` is not to claim every `int`.
template <class Codec, class T>
concept codec_saves = has_format<Codec> && requires(const Codec& codec, const T& value, sink& out) {
    codec.save(value, out);
} && (!requires { &Codec::save; } || decltype(saves_exactly<T>(&Codec::save))::value);

template <class Codec, class T>
concept loads_one_type = requires(const Codec& codec, source& in) {
    { codec.load(in) } -> std::same_as<T>;
};

template <class Codec, class T>
concept codec_loads =
    has_format<Codec> && (loads_one_type<Codec, T> || requires(const Codec& codec, source& in) {
        { codec.template load<T>(in) } -> std::same_as<T>;
    });

struct unrelated_type {};

/// Whether `Codec` was written for `T`, rather than being a template that takes any type.
template <class Codec, class T>
concept codec_names =
    !std::is_base_of_v<general_codec, Codec> && (codec_saves<Codec, T> || codec_loads<Codec, T>) &&
    !codec_saves<Codec, unrelated_type*> && !codec_loads<Codec, unrelated_type*>;

template <class T, class... Codecs>
concept has_named_codec = codec_names<codec<T>, T> || (codec_names<Codecs, T> || ...);

} // namespace detail

/// A codec that saves a `T`, loads one, or does both.
template <class Codec, class T>
concept codec_for = detail::codec_saves<Codec, T> || detail::codec_loads<Codec, T>;

} // namespace stepbind
