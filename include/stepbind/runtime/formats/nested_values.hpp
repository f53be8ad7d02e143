// Visiting what is directly inside a value.
#pragma once

#include <stepbind/types/schema.hpp>

namespace stepbind::detail {

/// `field` is empty for anything but a struct's.
inline void for_each_nested(value_ref value,
                            function_ref<void(value_ref nested, std::string_view field)> visit) {
    const schema& type = *value.type;
    if (type.kind == kind::variant) return visit(value.held(), {});
    if (type.each != nullptr)
        type.each(value.object,
                  [&](const void*, const void* element) { visit({type.element, element}, {}); });
    for (const member& child : type.members) visit(value.at(child), child.name);
}

} // namespace stepbind::detail
