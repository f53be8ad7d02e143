// Python's pickles, as an entry in the table of formats.
#pragma once

#include <stepbind/runtime/formats/file_format.hpp>
#include <stepbind/runtime/formats/from_events.hpp>
#include <stepbind/runtime/formats/json/writer.hpp>
#include <stepbind/runtime/formats/pickle/reader.hpp>
#include <stepbind/runtime/formats/pickle/writer.hpp>

namespace stepbind::detail {

inline void send_pickle(stored_value& value, events& out) {
    pickle_reader(value.bytes().view).send(out);
}

/// Protocols 2 to 5 start with their number.
inline std::string_view sniff_pickle(std::string_view bytes) {
    const bool framed = bytes.size() > 2 && bytes[0] == '\x80' && bytes[1] >= 2 && bytes[1] <= 5;
    return framed && bytes.back() == '.' ? "pkl" : "";
}

inline bool is_pickled_none(std::string_view bytes) {
    return bytes == "N." || (bytes.size() == 4 && bytes[0] == '\x80' && bytes.ends_with("N."));
}

inline std::string show_pickle(stored_value& value) {
    if (value.is_folder()) return {};
    return json_of_events([&](events& out) { send_pickle(value, out); }) + '\n';
}

inline constexpr file_format pickle_format{
    .outline = pickle_outline,
    .read =
        [](const format_input& in) {
            return build(
                in.type, [&](events& out) { send_pickle(in.value, out); },
                from_events(in.settings));
        },
    .write = [](const format_output& to) { write_pickle(to.value, to.out); },
    .sniff = sniff_pickle,
    .is_null = is_pickled_none,
    .show = show_pickle,
};

} // namespace stepbind::detail
