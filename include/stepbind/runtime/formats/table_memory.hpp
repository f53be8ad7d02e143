// Making room for a table's rows, and whether several threads may fill it.
#pragma once

#include <stepbind/runtime/text/scalars.hpp>
#include <stepbind/values/raw_tensor.hpp>

namespace stepbind::detail {

/// A user's own `from_json` may not expect threads.
constexpr bool allows_threads(const schema& table) {
    return !any_nested(table, [](const schema& nested) { return nested.has_own_json; });
}

/// Makes room in a vector for `count` rows in all.
inline void reserve_rows(slot table, std::size_t count) {
    constexpr std::size_t huge_page = std::size_t{2} << 20;
    table.type->reserve(table.object, count);
    void* start = table.type->data(table.object);
    std::size_t bytes = count * table.type->element->size;
    if (std::align(huge_page, huge_page, start, bytes) != nullptr)
        prefer_huge_pages(start, bytes / huge_page * huge_page);
}

} // namespace stepbind::detail
