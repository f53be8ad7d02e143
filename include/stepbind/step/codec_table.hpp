// Finding, at compile time, the codecs for a type and for every type inside it.
#pragma once

#include <stepbind/step/codec.hpp>
#include <stepbind/step/format_extras.hpp>
#include <stepbind/step/row_format.hpp>
#include <stepbind/types/schema_of.hpp>
#include <stepbind/values/rows.hpp>

#include <vector>

namespace stepbind::detail {

/// One codec for one type, as plain data.
struct codec_entry {
    const schema* type = nullptr;
    std::size_t position = 0; ///< Which of the port's codec objects it uses.
    std::string_view format{};
    std::span<const std::string_view> also_loads{};
    bool general = false;
    bool saves = false;
    bool loads = false;
    bool wants_own_json = false; ///< It is `sb::nlohmann_json`.
    void (*save)(const void* codec, const void* value, sink&) = nullptr;
    void* (*load)(const void* codec, source&) = nullptr;
    row_format (*by_rows)(const void* codec) = nullptr; ///< Null if it takes only whole tables.

    constexpr bool lists(std::string_view wanted) const {
        return format.empty() || format == wanted || is_one_of(wanted, also_loads);
    }
};

using codec_entries = std::span<const codec_entry>;

/// The codecs that a port's type and the types inside it have, in order of precedence. Types that
/// have none here get the built-in formats.
struct codec_set {
    codec_entries entries{};
    std::vector<const void*> objects{};
    format_extras extras{};

    const void* object_of(const codec_entry& entry) const {
        return entry.position < objects.size() ? objects[entry.position] : nullptr;
    }
};

template <class Codec>
inline constexpr auto other_formats = [] {
    if constexpr (requires { Codec::also_loads; })
        return std::apply(
            [](auto... names) { return std::array<std::string_view, sizeof...(names)>{names...}; },
            Codec::also_loads);
    else
        return std::array<std::string_view, 0>();
}();

/// The codec object at `erased`, or for a specialisation of `sb::codec`, a new one.
template <class Codec>
Codec codec_at(const void* erased) {
    if constexpr (is_instance<Codec, codec>) {
        if (erased == nullptr) return Codec();
    }
    return as<Codec>(erased);
}

template <class T, class Codec>
constexpr void add_entry(std::vector<codec_entry>& table, [[maybe_unused]] std::size_t position) {
    // A specialisation that can do neither is listed too, so that the refusal can say so.
    if constexpr (codec_for<Codec, T> || (std::is_same_v<Codec, codec<T>> && has_format<Codec>)) {
        codec_entry entry{&schema_of<T>,
                          position,
                          Codec::format,
                          other_formats<Codec>,
                          std::is_base_of_v<general_codec, Codec>,
                          codec_saves<Codec, T>,
                          codec_loads<Codec, T>,
                          std::is_base_of_v<own_json_choice, Codec>};
        if constexpr (codec_saves<Codec, T>)
            entry.save = [](const void* codec, const void* value, sink& out) {
                codec_at<Codec>(codec).save(as<T>(value), out);
            };
        if constexpr (codec_loads<Codec, T>)
            entry.load = [](const void* codec, source& in) -> void* {
                if constexpr (loads_one_type<Codec, T>)
                    return new T(codec_at<Codec>(codec).load(in));
                else
                    return new T(codec_at<Codec>(codec).template load<T>(in));
            };
        if constexpr (requires { &row_format_traits<Codec>::of; })
            entry.by_rows = [](const void* codec) {
                return row_format_traits<Codec>::of(as<Codec>(codec));
            };
        table.push_back(entry);
    }
}

template <bool Whole, class Codec>
using codec_at_level =
    std::conditional_t<Whole || !std::is_base_of_v<general_codec, Codec>, Codec, void>;

/// `Whole` is whether `T` is stored by itself rather than inside another value's data.
template <class T, bool Whole, class... Codecs, class... Above, class... Nested>
constexpr void add_entries(std::vector<codec_entry>& table,
                           [[maybe_unused]] type_list<Codecs...> codecs, type_list<Above...>,
                           type_list<Nested...>) {
    if constexpr (!(std::is_same_v<T, Above> || ...)) {
        std::size_t position = 0;
        (add_entry<T, codec_at_level<Whole, Codecs>>(table, position++), ...);
        add_entry<T, codec<T>>(table, position);
        [[maybe_unused]] constexpr bool whole =
            Whole && (is_instance<T, std::optional> || is_instance<T, rows> ||
                      requires { typename T::part_type; });
        (add_entries<Nested, whole>(table, codecs, type_list<T, Above...>(),
                                    typename traits_of<Nested>::nested()),
         ...);
    }
}

template <class T, class... Codecs>
constexpr std::vector<codec_entry> collect_entries() {
    std::vector<codec_entry> table;
    add_entries<T, true>(table, type_list<Codecs...>(), type_list<>(),
                         typename traits_of<T>::nested());
    return table;
}

/// The entries for `T` given `Codecs`, to which the entries' positions refer.
template <class T, class... Codecs>
inline constexpr auto codec_table = [] {
    std::array<codec_entry, collect_entries<T, Codecs...>().size()> table{};
    for (std::size_t i = 0; const codec_entry& entry : collect_entries<T, Codecs...>())
        table[i++] = entry;
    return table;
}();

/// The type that stands for `T` on a wire. A codec's `stored_as` lets a matrix feed a view of one.
template <class T>
struct stand_in_of {
    using type = T;
};
template <class T>
    requires requires { typename codec<T>::stored_as; }
struct stand_in_of<T> {
    using type = typename codec<T>::stored_as;
};
template <class T>
struct stand_in_of<rows<T>> {
    using type = std::vector<T>;
};
template <class T>
struct stand_in_of<std::optional<T>> {
    using type = std::optional<typename stand_in_of<T>::type>;
};

} // namespace stepbind::detail
