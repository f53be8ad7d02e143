// Loading and saving through memory, so that formats can be tested without a store.
#pragma once

#include <stepbind/step.hpp>

namespace support {

namespace detail = stepbind::detail;

/// A folder in memory, with its files by name.
using files = std::map<std::string, std::string>;

std::shared_ptr<detail::stored_value> in_memory(std::string bytes, std::string format,
                                                files inside = {});
detail::box load(const detail::schema& type, detail::stored_value& value,
                 const detail::codec_set& codecs);
std::string save_erased(detail::value_ref value, const detail::codec_set& codecs);

template <class T, class... Codecs>
T load(detail::stored_value& value, const Codecs&... codecs) {
    return detail::unbox<T>(
        load(detail::schema_of<T>, value,
             {detail::codec_table<T, Codecs...>, {&codecs...}, detail::extras_of<Codecs...>()}));
}

template <class T, class... Codecs>
T load(std::string bytes, std::string format, const Codecs&... codecs) {
    return load<T>(*in_memory(std::move(bytes), std::move(format)), codecs...);
}

template <class T, class... Codecs>
std::string save(const T& value, const Codecs&... codecs) {
    return save_erased(detail::ref_to(value), {detail::codec_table<T, Codecs...>, {&codecs...}});
}

} // namespace support
