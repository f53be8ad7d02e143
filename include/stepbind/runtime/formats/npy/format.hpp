// NumPy's .npy, as an entry in the table of formats.
#pragma once

#include <stepbind/runtime/formats/file_format.hpp>
#include <stepbind/runtime/formats/from_events.hpp>
#include <stepbind/runtime/formats/json/writer.hpp>
#include <stepbind/runtime/formats/npy/records.hpp>

namespace stepbind::detail {

/// A file's array, or for structs, text and times, its elements.
inline void send_npy(stored_value& value, events& out) {
    if (const std::optional<raw_tensor> native = value.native_tensor())
        return out.on_tensor(*native);
    owned_bytes bytes = value.bytes();
    if (npy_records::is_needed(bytes.view)) return npy_records(bytes.view).send(out);
    const array_header header = take_npy_header(bytes.view);
    out.on_tensor(view_array(header, bytes.view, std::move(bytes.owner)));
}

inline box load_npy(const format_input& in) {
    return build(
        in.type,
        [&](events& out) {
            is_array(in.type) ? out.on_tensor(read_npy(in.value)) : send_npy(in.value, out);
        },
        from_events(in.settings, named_by::columns));
}

inline raw_tensor measure_npy(stored_value& value) {
    if (std::optional<raw_tensor> native = value.native_tensor()) return std::move(*native);
    owned_bytes bytes = value.bytes();
    const array_header header = take_npy_header(bytes.view);
    return {header.type, header.shape};
}

inline std::string summary_of(const raw_tensor& array) {
    return concat({"tensor of ", names_of(array.type).numpy, " ", spell_extents(array.shape)});
}

inline bool holds_tensor(stored_value& value) {
    return !value.is_folder() &&
           (value.native_tensor() || !npy_records::is_needed(value.bytes().view));
}

inline std::string summarise_npy(stored_value& value) {
    return holds_tensor(value) ? summary_of(read_npy(value)) : std::string();
}

inline std::string show_npy(stored_value& value) {
    constexpr std::size_t most_shown = 1000;
    if (!holds_tensor(value)) return {};
    const raw_tensor array = read_npy(value);
    if (array.count() > most_shown || array.count() == 0) return summary_of(array) + '\n';
    return concat({summary_of(array), "\n",
                   json_of_events([&](events& out) { out.on_tensor(array); }), "\n"});
}

inline constexpr file_format npy_format{
    .outline = npy_outline,
    .read = load_npy,
    .write = [](const format_output& to) { write_npy(array_in(to.value), to.out); },
    .sniff = [](std::string_view bytes) -> std::string_view {
        return bytes.starts_with(npy_magic) ? "npy" : "";
    },
    .summarise = summarise_npy,
    .show = show_npy,
    .measure = measure_npy,
};

} // namespace stepbind::detail
