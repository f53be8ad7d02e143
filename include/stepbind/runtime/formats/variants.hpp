// How a variant is told apart in data that has no types.
//
// If its alternatives all look different, as in variant<int, string>, it is just its value.
// Otherwise it is an object with one key that names the alternative: {"Circle": {...}}.
#pragma once

#include <stepbind/runtime/text/scalars.hpp>

#include <algorithm>
#include <vector>

namespace stepbind::detail {

enum class look { null, boolean, integer, real, text, list, object, several };

constexpr look look_of(const schema& type) {
    switch (type.kind) {
    case kind::nothing: return look::null;
    case kind::boolean: return look::boolean;
    case kind::number: return type.number.is_integer() ? look::integer : look::real;
    case kind::list:
    case kind::tuple: return look::list;
    case kind::map:
    case kind::record: return look::object;
    default: return is_scalar(type) ? look::text : look::several;
    }
}

inline const member* alternative_that_looks(const schema& variant, look wanted) {
    for (const member& alternative : variant.members)
        if (look_of(*alternative.type) == wanted) return &alternative;
    return nullptr;
}

/// The alternative for a value with no tag that looks like this, or the nearest thing to it.
inline const member& choose_untagged(const schema& variant, look seen) {
    const look fallback = seen == look::real                            ? look::integer
                          : seen == look::integer || seen == look::text ? look::real
                                                                        : seen;
    for (const look wanted : {seen, fallback})
        if (const member* found = alternative_that_looks(variant, wanted)) return *found;
    mismatch(variant, {"another kind of value"});
}

/// A whole number is a real one if the variant's integer cannot hold it.
inline look look_of_number(const number& value, const schema& variant) {
    const member* const whole = alternative_that_looks(variant, look::integer);
    std::uint64_t scratch = 0;
    return whole != nullptr && value.is_whole_in_form() &&
                   try_store_number(value, whole->type->number, &scratch, exactness::bitwise)
               ? look::integer
               : look::real;
}

inline bool needs_tag(const schema& variant) {
    for (const member& alternative : variant.members) {
        const look its = look_of(*alternative.type);
        if (its == look::several || alternative_that_looks(variant, its) != &alternative)
            return true;
    }
    return false;
}

/// Each alternative's type name, or its position if two share that name.
inline std::vector<std::string> tags_of(const schema& variant) {
    std::vector<std::string> names;
    for (const member& alternative : variant.members) names.push_back(name_of(*alternative.type));
    std::vector<std::string> tags;
    for (const std::string& name : names)
        tags.push_back(std::count(names.begin(), names.end(), name) > 1 ? concat({tags.size()})
                                                                        : name);
    return tags;
}

/// The alternative that `tag` names, or null. Stores also hold tags in one compiler's own spelling.
inline const member* find_tagged(const schema& variant, std::string_view tag) {
    const std::vector<std::string> tags = tags_of(variant);
    for (std::size_t i = 0; i < tags.size(); ++i)
        if (tags[i] == tag) return &variant.members[i];
    const std::string respelled = portable_name(tag);
    for (std::size_t i = 0; i < tags.size(); ++i)
        if (tags[i] == respelled) return &variant.members[i];
    const member* found = nullptr;
    for (std::size_t i = 0; i < tags.size(); ++i) {
        if (!abbreviates(tags[i], respelled) && !abbreviates(respelled, tags[i]) &&
            spelled(*variant.members[i].type).view() != tag)
            continue;
        if (found != nullptr) return nullptr;
        found = &variant.members[i];
    }
    return found;
}

} // namespace stepbind::detail
