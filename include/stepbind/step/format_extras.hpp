// The parts of reading and writing that a program compiles only if it asks for them.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

namespace stepbind::detail {

class events;
struct compression;
class row_streaming;
struct schema;

/// Sends the events of a JSON list or object, or throws. `scratch` is its own to keep between
/// calls.
using json_parser = void (*)(std::string_view text, events& out, std::shared_ptr<void>& scratch);

/// Options that say how to read a value.
struct read_flags {
    std::string port{};    ///< What `--read` calls the value; empty if that cannot reach it.
    std::string options{}; ///< A line of OPTION=VALUE for each. A later one wins.
};

/// Each is null or empty unless it was asked for.
struct format_extras {
    const compression* gzip = nullptr;
    json_parser fast_json = nullptr;
    const row_streaming* rows = nullptr;
    read_flags reading{};
    bool writes_raw = false; ///< The reader is a program, which needs no guard against formulas.
    const schema* stored_again_as = nullptr; ///< Set if the value is stored again, as this struct.

    /// Its own options for reading win over those of `more`.
    void add(const format_extras& more) {
        if (more.gzip != nullptr) gzip = more.gzip;
        if (more.fast_json != nullptr) fast_json = more.fast_json;
        if (more.rows != nullptr) rows = more.rows;
        reading.options.insert(0, more.reading.options);
    }
};

/// The base of `sb::gzip`, `sb::fast_json` and `sb::read_options`, which have a static `extras()`.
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
