// The parts of reading and writing that a program compiles only if it asks for them.
#pragma once

#include <memory>
#include <string_view>
#include <type_traits>

namespace stepbind::detail {

class events;
struct compression;
class row_streaming;

/// Sends the events of a JSON list or object, or throws. `scratch` is its own to keep between
/// calls.
using json_parser = void (*)(std::string_view text, events& out, std::shared_ptr<void>& scratch);

/// Each is null unless it was asked for.
struct format_extras {
    const compression* gzip = nullptr;
    json_parser fast_json = nullptr;
    const row_streaming* rows = nullptr;

    void add(const format_extras& more) {
        if (more.gzip != nullptr) gzip = more.gzip;
        if (more.fast_json != nullptr) fast_json = more.fast_json;
        if (more.rows != nullptr) rows = more.rows;
    }
};

/// The base of `sb::gzip` and `sb::fast_json`, each of which has a static `extras()`.
struct opt_in_format {};

template <class Item>
concept is_opt_in_format = std::is_base_of_v<opt_in_format, Item>;

/// What the opt-in formats among `Items` bring.
template <class... Items>
format_extras extras_of() {
    format_extras all;
    (
        [&] {
            if constexpr (is_opt_in_format<Items>) all.add(Items::extras());
        }(),
        ...);
    return all;
}

} // namespace stepbind::detail
