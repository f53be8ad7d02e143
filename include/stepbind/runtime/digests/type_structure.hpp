// The digest of what a type's name does not say: the fields and the enumerators in it.
#pragma once

#include <stepbind/runtime/digests/digest.hpp>
#include <stepbind/runtime/formats/member_names.hpp>
#include <stepbind/types/schema_of.hpp>
#include <stepbind/values/file.hpp>

#include <set>

namespace stepbind::detail {

inline void add_structure(std::string& text, const schema& type, std::set<const schema*>& seen) {
    if (!seen.insert(&type).second || is_passed_path(type)) return;
    // Of a type whose fields are private, the size is all that shows.
    if (type.kind == kind::record || type.kind == kind::opaque || type.has_own_json) {
        append(text, {type.name, " ", type.size, "\n"});
        for (const member& field : type.members)
            append(text, {field.name, " ", field.type->name, "\n"});
    }
    for (const enumerator& one : type.enumerators) append(text, {one.name, "=", one.value, "\n"});
    for (const member& child : type.members) add_structure(text, *child.type, seen);
    for (const schema* inner : {type.key, type.element, type.by_fields})
        if (inner != nullptr) add_structure(text, *inner, seen);
}

/// Empty if the name says all.
inline std::string digest_of_structure(const schema& type) {
    std::string text;
    std::set<const schema*> seen;
    add_structure(text, type, seen);
    return text.empty() ? text : xxh3().add(text).text();
}

} // namespace stepbind::detail
