// Bringing stored arrays into the order and the element type that a step wants.
#pragma once

#include <stepbind/runtime/formats/events.hpp>

#include <algorithm>

namespace stepbind::detail {

/// An array as NumPy describes it.
struct array_header {
    dtype type{};
    bool swapped = false;
    bool column_major = false;
    extents shape{};
    /// If set, the axes from the slowest in the stored bytes to the fastest.
    extents axis_order{};

    /// Reads a type string such as "<f8".
    void set_type(std::string_view description) {
        std::string_view rest = description;
        const char foreign = std::endian::native == std::endian::little ? '>' : '<';
        swapped = rest.starts_with(foreign);
        if (!rest.empty() && contains("<>|=", rest.front())) rest.remove_prefix(1);
        if (rest.starts_with('O'))
            fail({"the array holds Python objects; save numbers with np.save(path, "
                  "array.astype(float)), or other values as JSON"});
        type.family = rest.empty() ? '?' : rest.front();
        if (rest.empty() || !parse_all(rest.substr(1), type.size) || names_of(type).numpy.empty())
            fail({"the dtype ", cite(description),
                  " is not bool, integer, float or complex; save such data as a table"});
    }
};

inline std::string type_string(dtype type) {
    const char* order = type.size == 1                               ? "|"
                        : std::endian::native == std::endian::little ? "<"
                                                                     : ">";
    return concat({order, std::string_view(&type.family, 1), type.size});
}

constexpr dtype component_of(dtype type) {
    return type.family == 'c' ? dtype{'f', type.size / 2} : type;
}

inline void transpose_into(const raw_tensor& rows, const char* columns, const extents& axis_order) {
    const std::size_t rank = rows.shape.size();
    extents strides(rank);
    for (std::size_t i = 0, stride = rows.type.size; i < rank; ++i) {
        const std::size_t axis = axis_order.empty() ? i : axis_order[rank - 1 - i];
        strides[axis] = std::exchange(stride, stride * rows.shape[axis]);
    }
    extents outer(rows.shape.size() - 1);
    char* out = rows.element(0);
    do {
        const char* in = columns;
        for (std::size_t axis = 0; axis < outer.size(); ++axis) in += outer[axis] * strides[axis];
        for (std::size_t i = 0; i < rows.shape.back(); ++i, out += rows.type.size)
            std::memcpy(out, in + i * strides.back(), rows.type.size);
    } while (advance_position(outer, rows.shape));
}

/// The array in `bytes`: a view of them where their order is already ours, else a copy.
inline raw_tensor view_array(const array_header& header, std::string_view bytes,
                             std::shared_ptr<void> owner) {
    if (header.shape.size() > limits::rank)
        fail({"the array has more than the limit of ", limits::rank, " axes"});
    const std::size_t needed = volume(header.shape, header.type.size);
    if (bytes.size() != needed)
        fail({"the data is ", bytes.size() < needed ? "cut short" : "too long", ": the shape ",
              spell_extents(header.shape), " takes ", needed, " bytes, and there are ",
              bytes.size()});
    const std::size_t word = component_of(header.type).size;
    const bool transposed =
        (header.column_major || !header.axis_order.empty()) && header.shape.size() > 1;
    // NumPy reads any byte but 0 as true. In C++, a bool other than 0 or 1 is undefined behaviour.
    const bool odd_booleans =
        header.type.family == 'b' &&
        std::any_of(bytes.begin(), bytes.end(), [](char c) { return (c & ~1) != 0; });
    const bool aligned = reinterpret_cast<std::uintptr_t>(bytes.data()) % word == 0;
    if (owner != nullptr && aligned && !transposed && !header.swapped && !odd_booleans)
        return {header.type, header.shape, const_cast<char*>(bytes.data()), std::move(owner)};

    raw_tensor copy = raw_tensor::zeros(header.type, header.shape);
    char* const data = copy.element(0);
    if (transposed && needed > 0)
        transpose_into(copy, bytes.data(), header.axis_order);
    else
        bytes.copy(data, needed);
    if (header.swapped)
        for (std::size_t i = 0; i < needed; i += word) std::reverse(data + i, data + i + word);
    if (odd_booleans)
        for (std::size_t i = 0; i < needed; ++i) data[i] = data[i] != 0 ? 1 : 0;
    return copy;
}

/// `array` with elements of type `wanted`, if every one survives.
inline raw_tensor convert_array(raw_tensor array, dtype wanted) {
    if (array.type == wanted) return array;
    raw_tensor converted = raw_tensor::zeros(wanted, array.shape);
    const dtype from = component_of(array.type);
    const dtype to = component_of(wanted);
    for (std::size_t i = 0, count = array.count(); i < count; ++i) {
        const number value = load_number(from, array.element(i));
        bool survives = try_store_number(value, to, converted.element(i), exactness::bitwise);
        if (survives && array.type.family == 'c') {
            const number imaginary = load_number(from, array.element(i) + from.size);
            survives = wanted.family == 'c'
                           ? try_store_number(imaginary, to, converted.element(i) + to.size,
                                              exactness::bitwise)
                           : imaginary.real == 0;
        }
        if (!survives)
            fail({"it holds ", names_of(array.type).numpy, ", and ", names_of(wanted).numpy,
                  " is wanted, but element ", i, " (", spell_number(value), ") would not survive"});
    }
    return converted;
}

/// A view of a tensor or a vector of numbers.
inline raw_tensor array_in(value_ref value) {
    if (value.type->kind == kind::tensor) return *static_cast<const raw_tensor*>(value.data());
    return {array_dtype(*value.type), {value.count()}, const_cast<void*>(value.data())};
}

/// Fills a tensor or a vector of numbers.
inline void store_array(raw_tensor array, const schema& type, void* target) {
    if (type.kind != kind::tensor && array.shape.size() != 1)
        fail({"expected one axis, found the shape ", spell_extents(array.shape),
              "; declare an sb::tensor"});
    array = convert_array(std::move(array), array_dtype(type));
    if (type.kind == kind::tensor) {
        *static_cast<raw_tensor*>(type.data(target)) = std::move(array);
    } else {
        type.resize(target, array.count());
        if (array.count() > 0) std::memcpy(type.data(target), array.data, array.bytes().size());
    }
}

} // namespace stepbind::detail
