// Giving the fields that a parameter's JSON leaves out their values from its default.
#pragma once

#include <stepbind/runtime/formats/from_events.hpp>
#include <stepbind/runtime/formats/json/writer.hpp>
#include <stepbind/runtime/formats/typed_items.hpp>

namespace stepbind::detail {

/// `T{}` as JSON; null if that cannot be made or written.
inline document blank_json(const schema& type) try {
    return type.creatable ? to_document(box(type).ref()) : document();
} catch (...) {
    return {};
}

/// Adds each key of `fallback` that `wanted` has too, down to `depth` levels.
inline void add_keys(document& given, const document& fallback, const document& wanted,
                     std::size_t depth = limits::nesting) {
    if (depth == 0 || !given.is(document::form::object) || !fallback.is(document::form::object))
        return;
    for (const document& item : fallback.items()) {
        if (given.has(item.key()))
            add_keys(given.at(item.key()), item, wanted[item.key()], depth - 1);
        else if (wanted.has(item.key()))
            given.add(item.key(), item);
    }
}

/// The nearest key above the first place where two values differ.
inline std::string key_that_differs(const document& one, const document& other) {
    for (std::size_t i = 0; const document& item : one.items()) {
        const bool is_listed = one.is(document::form::list) && i < other.items().size();
        const document& its = is_listed ? other.items()[i++] : other[item.key()];
        if (to_json(item) == to_json(its)) continue;
        const std::string inner = key_that_differs(item, its);
        return inner.empty() ? item.key() : inner;
    }
    return {};
}

/// What `to_json` writes for `given`, less the keys that `given` sets under another name.
inline document open_keys(const schema& type, const document& given) {
    const auto written = [&](const document& tree) {
        return to_document(read_own_json(type, nullptr, tree, field_rules::stored).ref());
    };
    document all = written(given);
    document plain(document::form::object);
    for (const document& item : given.items())
        if (all.has(item.key())) plain.add(item.key(), item);
    if (!given.is(document::form::object) || plain.items().size() == given.items().size())
        return all;
    try {
        const document without_others = written(plain);
        document open(document::form::object);
        for (const document& item : all.items())
            if (given.has(item.key()) || to_json(item) == to_json(without_others[item.key()]))
                open.add(item.key(), item);
        return open;
    } catch (...) {
        return all; // If a key then hides another, that one is refused as unknown.
    }
}

/// A type's own JSON may have other keys for other values, so what `to_json` writes for the given
/// value shows which are missing. If `from_json` needs more first, it gets one level at a time.
inline document completed_own_json(const schema& type, document given, const document& fallback) {
    constexpr std::size_t deepest = 8;
    for (std::size_t depth = 1; depth <= deepest; ++depth) {
        try {
            add_keys(given, fallback, open_keys(type, given));
            break;
        } catch (...) {
            add_keys(given, fallback, fallback, depth);
        }
    }
    return given;
}

inline document completed(const schema& declared, const document& given, const document& fallback);

/// An element with no counterpart among `defaults` starts from `T{}`, unless they suggest more.
inline void require_no_other_default(const schema& type, const document& item,
                                     const document& defaults) {
    const document plain = completed(type, item, blank_json(type));
    for (const document& other : defaults.items())
        if (const document its = completed(type, item, other); to_json(its) != to_json(plain))
            fail({"an element leaves out `", key_that_differs(its, plain),
                  "`, whose value could come from ", name_of(type),
                  "{} or from the declared default; give every field of it"});
}

/// `given`, with what it leaves out taken from the same place in `fallback`. A list or a map has
/// only the elements that are given.
inline document completed(const schema& declared, const document& given, const document& fallback) {
    const schema& type = without_optional(declared);
    const bool is_object = given.is(document::form::object);
    if (!(is_object || given.is(document::form::list)) || fallback.items().empty() ||
        is_object != fallback.is(document::form::object) || !has_nested_fields(type))
        return given;
    if (type.has_own_json) return completed_own_json(type, given, fallback);
    if (type.kind == kind::variant && !needs_tag(type))
        return completed(*choose_untagged(type, is_object ? look::object : look::list).type, given,
                         fallback);
    std::size_t position = 0;
    document whole = with_items_changed(given, type, [&](const schema& its, const document& item) {
        const std::size_t i = position++;
        if (is_object && fallback.has(item.key()))
            return completed(its, item, fallback[item.key()]);
        if ((type.is_fixed || type.kind == kind::tuple) && i < fallback.items().size())
            return completed(its, item, fallback.items()[i]);
        if (has_element(type)) require_no_other_default(its, item, fallback);
        return item;
    });
    if (type.kind == kind::record) add_keys(whole, fallback, fallback, 1);
    return whole;
}

} // namespace stepbind::detail
