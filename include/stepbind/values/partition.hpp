// A set of parts whose type is known only at run time, and the check that they form a whole.
#pragma once

#include <stepbind/core/limits.hpp>
#include <stepbind/types/schema.hpp>
#include <stepbind/values/raw_tensor.hpp>

#include <algorithm>
#include <functional>

namespace stepbind::detail {

class stored_value;

/// Opens a stored value afresh each time, so that a thousand parts hold no descriptors.
using opener = std::function<std::shared_ptr<stored_value>()>;

/// How several values make one.
enum class collection { none, list, parts };

struct part {
    extents index{};
    extents shape{};        ///< For a table, its row count; empty until known.
    std::string location{}; ///< Where it lives, in the store's terms; empty if anywhere.
    std::string file{};     ///< Its name in its folder.
    opener open{};
    std::string staged_as{};           ///< Its format, if this step has just written it.
    std::shared_ptr<const box> held{}; ///< The part itself, if it was never stored.

    std::string label() const {
        return concat({"part ", spell_extents(index), file.empty() ? "" : " in ", file});
    }
};

struct partition {
    detail::collection collection = collection::parts;
    std::vector<part> parts{};
    dtype number{};  ///< Of a tensor's parts; of size 0 for tables, and until known.
    extents shape{}; ///< Of a tensor's whole, if that was recorded.
    std::function<box(const part&)> load{};
    std::function<part(value_ref, const extents& index)> stage{};
};

/// A tensor's shape, a list's length, or nothing.
inline extents shape_of(value_ref value) {
    if (value.type->kind == kind::tensor)
        return static_cast<const raw_tensor*>(value.data())->shape;
    return value.type->kind == kind::list ? extents{value.count()} : extents{};
}

inline void check_part_count(std::size_t count) {
    if (count > limits::parts)
        fail({"more than the limit of ", limits::parts, " parts; use larger ones"});
}

/// Gives every index `rank` coordinates, and sorts the parts by index.
inline void sort_parts(std::vector<part>& parts, std::size_t rank) {
    for (part& one : parts) {
        while (one.index.size() > rank && one.index.back() == 0) one.index.pop_back();
        if (one.index.size() > rank)
            fail({one.label(), " has more coordinates than its ", rank, " axes"});
        one.index.resize(rank);
    }
    std::sort(parts.begin(), parts.end(),
              [](const part& a, const part& b) { return a.index < b.index; });
}

/// Sorts the parts, checks that they tile a grid, and returns their sizes along each axis.
/// Parts with no shape count as tables of unknown length.
inline std::vector<extents> arrange(std::vector<part>& parts, bool are_tensors) {
    check_part_count(parts.size());
    if (parts.empty()) return {extents{}};
    const std::size_t rank = are_tensors ? parts.front().shape.size() : 1;
    sort_parts(parts, rank);

    extents grid(rank);
    for (std::size_t i = 0; i < parts.size(); ++i) {
        if (i > 0 && parts[i].index == parts[i - 1].index)
            fail({parts[i].label(), " is there twice"});
        if (are_tensors && parts[i].shape.size() != rank)
            fail({parts[i].label(), " has ", parts[i].shape.size(), " axes, where others have ",
                  rank});
        for (std::size_t axis = 0; axis < rank; ++axis)
            grid[axis] = std::max(grid[axis], std::min(parts[i].index[axis], limits::parts) + 1);
    }

    std::vector<extents> sizes(rank);
    extents position(rank);
    std::size_t next = 0;
    do {
        if (next == parts.size() || parts[next].index != position)
            fail({"part ", spell_extents(position), " is missing"});
        const part& one = parts[next++];
        for (std::size_t axis = 0; axis < rank; ++axis) {
            const std::size_t size = axis < one.shape.size() ? one.shape[axis] : 0;
            if (position[axis] == sizes[axis].size())
                sizes[axis].push_back(size);
            else if (sizes[axis][position[axis]] != size)
                fail({one.label(), " has the shape ", spell_extents(one.shape),
                      ", but the parts beside it measure ", sizes[axis][position[axis]],
                      " on axis ", axis});
        }
    } while (advance_position(position, grid));
    return sizes;
}

inline extents whole_shape(const std::vector<extents>& sizes) {
    extents shape;
    for (const extents& axis : sizes) {
        std::size_t& total = shape.emplace_back();
        for (const std::size_t size : axis)
            if (__builtin_add_overflow(total, size, &total)) fail({"the parts' sizes overflow"});
    }
    return shape;
}

/// Parts that are missing at the far end of an axis leave no gap, and show only in the total.
inline void check_whole_shape(const std::vector<extents>& sizes, const extents& recorded) {
    const extents found = whole_shape(sizes);
    if (recorded.empty() || found == recorded) return;
    extents first_missing(found.size());
    for (std::size_t axis = 0; axis < found.size() && axis < recorded.size(); ++axis) {
        if (found[axis] >= recorded[axis]) continue;
        first_missing[axis] = sizes[axis].size();
        fail({"part ", spell_extents(first_missing), " is missing: the whole has the shape ",
              spell_extents(recorded)});
    }
    fail({"the parts make the shape ", spell_extents(found), ", where ", spell_extents(recorded),
          " is recorded"});
}

} // namespace stepbind::detail
