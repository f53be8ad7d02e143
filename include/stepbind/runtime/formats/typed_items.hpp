// Going through a document beside the type that it is to become.
#pragma once

#include <stepbind/runtime/formats/document.hpp>
#include <stepbind/runtime/formats/variants.hpp>

namespace stepbind::detail {

/// Null if `parent` has no place for the item.
inline const schema* type_of_item(const schema& parent, const document& data,
                                  std::size_t position) {
    const std::string& key = data.items()[position].key();
    if (parent.kind == kind::list || parent.kind == kind::map) return parent.element;
    if (parent.kind == kind::variant) {
        const member* tagged = find_tagged(parent, key);
        return tagged != nullptr ? tagged->type : nullptr;
    }
    for (std::size_t i = 0; i < parent.members.size(); ++i)
        if (data.is(document::form::list) ? i == position : parent.members[i].name == key)
            return parent.members[i].type;
    return nullptr;
}

/// A copy of `data`, with `change` applied to each item for which `type` has a place.
inline document with_items_changed(const document& data, const schema& type,
                                   function_ref<document(const schema&, const document&)> change) {
    if (data.items().empty()) return data;
    document copy;
    for (const document& item : data.items()) {
        const schema* its = type_of_item(without_optional(type), data, copy.items().size());
        document changed = its != nullptr ? change(*its, item) : item;
        data.is(document::form::list) ? copy.push(std::move(changed))
                                      : copy.add(item.key(), std::move(changed));
    }
    return copy;
}

} // namespace stepbind::detail
