// Finding the output that overwrites an input's file. The columns and keys that the output's type
// lacks would be lost.
#pragma once

#include <stepbind/runtime/os/links.hpp>
#include <stepbind/runtime/run/request.hpp>

namespace stepbind::detail {

/// A table's row, or else the value itself.
inline const schema& innermost_element(const schema& type) {
    return has_element(type) ? innermost_element(*type.element) : type;
}

/// Whether `made` looks like a later state of `read`, and not like something else of that name.
inline bool carries_on(const schema& read, const schema& made) {
    const schema& before = innermost_element(read);
    const schema& after = innermost_element(made);
    const auto is_kept = [&](const member& field) { return has_field(after, field.name); };
    return has_nested_fields(before) &&
           (same_type(before, after) ||
            (before.kind == kind::record &&
             std::all_of(before.members.begin(), before.members.end(), is_kept)));
}

/// The struct that input `i` is stored again as; null if its file stays.
inline const schema* stored_again_as(const interface& owner, const request& asked, std::size_t i,
                                     const store_backend& values) {
    const port_description& port = owner.ports[i];
    const std::size_t output = owner.find(port.name, true);
    if (output == owner.ports.size()) return nullptr;
    const schema& made = *owner.ports[output].type;
    if (port.is_stored_again) return &innermost_element(made);
    const value_address& to = asked.ports[output].addresses.at(0);
    if (asked.hooks != nullptr || !carries_on(*port.type, made) || to.is_inline() ||
        asked.ports[i].collection != collection::none)
        return nullptr;
    const value_address& from = asked.ports[i].addresses.at(0);
    bool is_replaced = from.is == to.is && from.where == to.where;
    for (const std::string& path : to.is == value_address::form::stored
                                       ? values.files_in_the_way(to.where, false)
                                       : name_list{to.where})
        is_replaced = is_replaced || real_path(path) == real_path(from.where);
    return is_replaced ? &innermost_element(made) : nullptr;
}

} // namespace stepbind::detail
