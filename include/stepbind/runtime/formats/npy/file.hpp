// NumPy's .npy files.
#pragma once

#include <stepbind/runtime/formats/arrays.hpp>
#include <stepbind/runtime/formats/value_writer.hpp>
#include <stepbind/runtime/text/little_endian.hpp>

namespace stepbind::detail {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

/// The header is a Python dict with three fixed keys. Returns the text that starts at one's value.
inline std::string_view npy_field(std::string_view header, std::string_view key) {
    const std::size_t start = header.find(key);
    const std::size_t colon = header.find(':', start);
    if (start == header.npos || colon == header.npos) fail({"the .npy header has no ", key});
    return trim(header.substr(colon + 1));
}

/// Removes the header from `bytes`, and returns its dict.
inline std::string_view take_npy_fields(std::string_view& bytes) {
    if (bytes.starts_with("PK")) fail({"it is an .npz archive; give it that extension"});
    if (bytes.size() < 12 || !bytes.starts_with(npy_magic)) fail({"it is not an .npy file"});
    if (bytes[6] < 1 || bytes[6] > 3)
        fail({"the .npy version is ", int{bytes[6]}, "; 1 to 3 can be read"});
    const std::size_t start = bytes[6] == 1 ? 10 : 12;
    const std::uint64_t length = little_endian(bytes.substr(8, start - 8));
    if (length > limits::npy_header_bytes)
        fail({"the .npy header is over the limit of ", limits::npy_header_bytes, " bytes"});
    if (length > bytes.size() - start) fail({"the .npy header is cut short"});
    const std::string_view fields = bytes.substr(start, length);
    bytes.remove_prefix(start + length);
    return fields;
}

/// All but the type.
inline array_header npy_layout(std::string_view fields) {
    array_header header;
    const std::string_view order = npy_field(fields, "fortran_order");
    header.column_major = order.starts_with("True");
    std::string_view shape = npy_field(fields, "shape");
    if ((!header.column_major && !order.starts_with("False")) || !shape.starts_with('(') ||
        !contains(shape, ')'))
        fail({"the .npy header is malformed"});
    for (shape = trim(shape.substr(1, shape.find(')') - 1)); !shape.empty(); shape = trim(shape)) {
        std::string_view size = trim(take_until(shape, ','));
        if (size.ends_with('L')) size.remove_suffix(1); // Python 2
        if (!parse_all(size, header.shape.emplace_back()))
            fail({"the .npy shape has the size ", cite(size)});
    }
    return header;
}

/// Removes the header from `bytes`.
inline array_header take_npy_header(std::string_view& bytes) {
    const std::string_view fields = take_npy_fields(bytes);
    std::string_view type = npy_field(fields, "descr");
    if (!type.starts_with('\'') && !type.starts_with('"'))
        fail({"the array has named fields; declare a vector of structs"});
    const char quote = type.front();
    type.remove_prefix(1);
    array_header header = npy_layout(fields);
    header.set_type(take_until(type, quote));
    return header;
}

inline std::string npy_header(dtype type, const extents& shape) {
    if (shape.size() > limits::rank)
        fail({"the tensor has more than NumPy's limit of ", limits::rank, " axes"});
    const std::string sizes =
        shape.size() == 1 ? concat({"(", shape[0], ",)"}) : spell_extents(shape);
    std::string fields = concat(
        {"{'descr': '", type_string(type), "', 'fortran_order': False, 'shape': ", sizes, ", }"});
    // The data starts at a multiple of 64 bytes.
    fields.append(63 - (10 + fields.size()) % 64, ' ') += '\n';
    return concat({npy_magic, little_endian(1, 2), little_endian(fields.size(), 2), fields});
}

inline raw_tensor read_npy(stored_value& value) {
    if (std::optional<raw_tensor> native = value.native_tensor()) return std::move(*native);
    owned_bytes bytes = value.bytes();
    const array_header header = take_npy_header(bytes.view);
    return view_array(header, bytes.view, std::move(bytes.owner));
}

inline void write_npy(const raw_tensor& array, value_writer& out) {
    out.format = "npy";
    if (out.put_native_tensor(array)) return;
    out.write(npy_header(array.type, array.shape));
    out.write(array.bytes());
}

/// One of NumPy's strings, without the zeros that pad it.
inline std::string text_of_utf32(std::string_view bytes, bool swapped) {
    std::string text;
    for (; !bytes.empty(); bytes.remove_prefix(4)) {
        const auto unit = read_as<std::uint32_t>(bytes.data());
        const char32_t code = swapped ? __builtin_bswap32(unit) : unit;
        if (!boost::nowide::utf::is_valid_codepoint(code))
            fail({"NumPy saved text that is not Unicode"});
        append_code_point(text, code);
    }
    return text.erase(text.find_last_not_of('\0') + 1);
}

} // namespace stepbind::detail
