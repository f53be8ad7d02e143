// Which part of what a function returns goes to its outputs.
#pragma once

#include <stepbind/core/type_list.hpp>
#include <stepbind/step/codec.hpp>
#include <stepbind/step/port.hpp>
#include <stepbind/types/fields.hpp>

namespace stepbind::detail {

/// A value or an error, as `std::expected` is. A plain struct with such members is saved whole.
template <class T>
concept fallible = requires(const T result) {
    typename T::value_type;
    static_cast<bool>(result.has_value());
    result.error();
} && !has_fields<T>;

template <class Returned, class Codecs, class... Ports>
struct outcome {
    using type = Returned;
    static constexpr bool may_fail = false;
};

/// One that has a codec of its own, and one output, is saved whole too.
template <fallible Returned, class... Codecs, class... Ports>
    requires(!has_named_codec<Returned, Codecs..., typename Ports::codec_type...> ||
             ((Ports::role == port_role::output ? 1 : 0) + ... + 0) != 1)
struct outcome<Returned, type_list<Codecs...>, Ports...> {
    using type = std::remove_cvref_t<typename Returned::value_type>;
    static constexpr bool may_fail = true;
};

/// How many outputs a result fills.
template <class Result>
inline constexpr std::size_t result_count = std::is_void_v<Result> ? 0 : 1;
template <tuple_or_pair Result>
inline constexpr std::size_t result_count<Result> = std::tuple_size_v<Result>;

} // namespace stepbind::detail
