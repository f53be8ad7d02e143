// A toy format: an int as that many tally marks.
#pragma once

#include <stepbind/runtime/formats/file_format.hpp>
#include <stepbind/runtime/formats/from_events.hpp>

namespace stepbind::detail {

inline constexpr std::string_view tally_magic = "tally ";

constexpr bool is_int(const schema& type) {
    return type.kind == kind::number && type.number == dtype_of<int>;
}

inline std::uint64_t count_marks(stored_value& value) {
    return value.bytes().view.size() - tally_magic.size();
}

inline constexpr file_format tally_format{
    .outline = {extension_list<"tally">, is_int, is_int},
    .read =
        [](const format_input& in) {
            return build(in.type,
                         [&](events& out) { out.on_number(number::of(count_marks(in.value))); });
        },
    .write =
        [](const format_output& to) {
            to.out.write(
                concat({tally_magic,
                        std::string(static_cast<std::size_t>(as<int>(to.value.object)), '|')}));
        },
    .sniff = [](std::string_view bytes) -> std::string_view {
        return bytes.starts_with(tally_magic) ? "tally" : "";
    },
    .summarise = [](stored_value& value) { return concat({count_marks(value), " marks"}); },
};

} // namespace stepbind::detail
