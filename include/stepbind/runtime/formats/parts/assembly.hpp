// Checking the parts of a value against its type, and joining them into one tensor.
#pragma once

#include <stepbind/runtime/formats/npy/file.hpp>

namespace stepbind::detail {

/// Learns the dtype, and any shapes that no manifest gave, from the parts' headers.
inline void measure_tensor_parts(partition& whole) {
    for (part& one : whole.parts) {
        if (!one.shape.empty() && whole.number.size > 0) continue;
        try {
            const raw_tensor array = read_npy(*one.open());
            if (one.shape.empty()) one.shape = array.shape;
            if (whole.number.size == 0) whole.number = array.type;
        } catch (...) {
            rethrow_at({one.label()});
        }
    }
}

/// A part's file may have changed since its manifest was written.
inline void check_part(const part& one, const extents& found) {
    if (!one.shape.empty() && found != one.shape)
        fail({"its shape is ", spell_extents(found), ", where ", spell_extents(one.shape),
              " is recorded"});
}

inline void check_array_part(const part& one, stored_value& value, dtype recorded) {
    const raw_tensor found = read_npy(value);
    check_part(one, found.shape);
    if (recorded.size > 0 && found.type != recorded)
        fail({"it holds ", names_of(found.type).numpy, ", where the others hold ",
              names_of(recorded).numpy});
}

/// Copies `piece` into `whole` with its first element at `corner`.
inline void paste(const raw_tensor& piece, const raw_tensor& whole, const extents& corner) {
    if (piece.count() == 0) return;
    const std::size_t rank = piece.shape.size();
    const std::size_t row = (rank > 0 ? piece.shape.back() : 1) * piece.type.size;
    extents position(rank > 0 ? rank - 1 : 0);
    const char* next = piece.element(0);
    do {
        std::size_t offset = 0;
        for (std::size_t axis = 0; axis < rank; ++axis)
            offset = offset * whole.shape[axis] + corner[axis] +
                     (axis < position.size() ? position[axis] : 0);
        std::memcpy(whole.element(offset), std::exchange(next, next + row), row);
    } while (advance_position(position, piece.shape));
}

/// Joins arranged parts, holding one at a time beside the result.
inline raw_tensor assemble(const partition& parts, std::vector<extents> sizes, dtype type,
                           function_ref<raw_tensor(const part&)> load) {
    // The sizes come from a manifest; nothing is allocated until the files have backed them.
    for (const part& one : parts.parts) {
        try {
            const std::shared_ptr<stored_value> value = one.open();
            if (value->format == "npy")
                check_array_part(one, *value, parts.number);
            else
                load(one);
        } catch (...) {
            rethrow_at({one.label()});
        }
    }
    raw_tensor whole = raw_tensor::zeros(type, whole_shape(sizes));
    for (extents& axis : sizes)
        for (std::size_t start = 0; std::size_t& size : axis) start += std::exchange(size, start);
    for (const part& one : parts.parts) {
        extents corner;
        for (std::size_t axis = 0; axis < one.index.size(); ++axis)
            corner.push_back(sizes[axis][one.index[axis]]);
        paste(load(one), whole, corner);
    }
    return whole;
}

} // namespace stepbind::detail
