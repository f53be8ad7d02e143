// The names of an enum's values: those in its declaration, or those that its own `to_json` gives.
#pragma once

#include <stepbind/core/error.hpp>
#include <stepbind/runtime/text/type_names.hpp>

#include <optional>
#include <vector>

namespace stepbind::detail {

/// A name with case, spaces and punctuation removed, for matching what people type.
inline std::string loosely(std::string_view name) {
    std::string folded;
    for (const char c : name)
        if (is_alphanumeric(c) || !is_ascii(c)) folded += to_lower(c);
    return folded;
}

/// Whether `text` is how people might type `name`. A sign can mean something: A+ and A- are not A.
inline bool is_spelling_of(std::string_view text, std::string_view name) {
    text = trim(text);
    const bool has_sign =
        text.find_first_of("+#<>=!?*~%$^") != text.npos ||
        (!text.empty() && (contains("-/([", text[0]) || contains("-/", text.back())));
    return text == name || (!has_sign && loosely(text) == loosely(name));
}

constexpr std::string_view unfound_enumerators(const schema& type) {
    return type.may_have_more && !type.has_own_json
               ? "; only enumerators from -16 to 255 are found by themselves, so list any others "
                 "in sb::enumerators or BOOST_DESCRIBE_ENUM"
               : "";
}

inline std::optional<std::int64_t> find_enumerator(const schema& type, std::string_view name) {
    if (type.has_own_json) {
        try {
            const auto fill = [&](void* tree) {
                type.json.set(tree, {.is = json_node::form::text, .text = name});
            };
            return type.get_count(type.json.from_tree(nullptr, {}, fill).get());
        } catch (const error&) {
            return {};
        }
    }
    for (const enumerator& one : type.enumerators)
        if (one.name == name) return one.value;
    std::optional<std::int64_t> loose_match;
    for (const enumerator& one : type.enumerators) {
        if (!is_spelling_of(name, one.name)) continue;
        if (loose_match) return {};
        loose_match = one.value;
    }
    return loose_match;
}

/// Nothing if no text loads as that value.
inline std::optional<std::string> find_enumerator_name(const schema& type, std::int64_t count) {
    std::optional<std::string> name;
    if (!type.has_own_json) {
        for (const enumerator& one : type.enumerators)
            if (one.value == count) return std::string(one.name);
        return name;
    }
    const box value(type);
    type.set_count(value.get(), count);
    type.json.to_tree(value.get(), [&](const void* tree) {
        if (const json_node node = type.json.get(tree); node.is == json_node::form::text)
            name = node.text;
    });
    // nlohmann_json gives the first name to a value that it does not know.
    return name && find_enumerator(type, *name) == count ? name : std::nullopt;
}

inline std::string enumerator_name(value_ref value) {
    const schema& type = *value.type;
    const std::int64_t count = type.get_count(value.object);
    if (std::optional<std::string> name = find_enumerator_name(type, count))
        return std::move(*name);
    fail({name_of(type), " has no name for ", count,
          type.has_own_json ? " in its to_json" : unfound_enumerators(type)});
}

inline std::vector<std::string> enumerator_names(const schema& type) {
    std::vector<std::string> names;
    for (const enumerator& one : type.enumerators)
        if (const std::optional<std::string> name = find_enumerator_name(type, one.value))
            names.push_back(*name);
    return names;
}

inline std::string one_of_names(const schema& type) {
    std::string names;
    for (const std::string& name : enumerator_names(type)) append_item(names, {name});
    return names.empty() ? "a name of " + name_of(type) : "one of " + names;
}

} // namespace stepbind::detail
