// The names of types, fields and enumerators, read from how the compiler spells a template's
// arguments. All that depends on those spellings is here.
#pragma once

#include <stepbind/core/text.hpp>

namespace stepbind::detail {

template <class T>
constexpr auto spell_type() {
    return std::string_view(__PRETTY_FUNCTION__, sizeof __PRETTY_FUNCTION__ - 1);
}

template <auto... Values>
constexpr auto spell_values() {
    return std::string_view(__PRETTY_FUNCTION__, sizeof __PRETTY_FUNCTION__ - 1);
}

/// What stands between "= " and the closing bracket.
constexpr std::string_view template_arguments(std::string_view function) {
    const std::size_t start = function.find("= ") + 2;
    return function.substr(start, function.size() - start - 1);
}

template <class T>
inline constexpr std::string_view qualified_name = template_arguments(spell_type<T>());

constexpr bool in_identifier(char c) { return is_alphanumeric(c) || c == '_' || !is_ascii(c); }

constexpr std::string_view last_identifier(std::string_view text) {
    while (!text.empty() && !in_identifier(text.back())) text.remove_suffix(1);
    std::size_t start = text.size();
    while (start > 0 && in_identifier(text[start - 1])) --start;
    return text.substr(start);
}

/// `name` without the scopes before it: "Box<a::B>" for "a::Box<a::B>".
constexpr std::string_view unqualified(std::string_view name) {
    int depth = 0;
    for (std::size_t i = name.size(); i-- > 0;) {
        depth += name[i] == '>' || name[i] == ')' ? 1 : name[i] == '<' || name[i] == '(' ? -1 : 0;
        if (depth == 0 && name[i] == ':') return name.substr(i + 1);
    }
    return name;
}

/// Calls `visit(position, name)` for each of the spelled enum values that has a name. One that has
/// none is spelled as a cast of a number.
constexpr void for_each_enumerator(std::string_view spelled, const auto& visit) {
    const std::string_view pack = template_arguments(spelled);
    // Pointers, because a compiler interprets this loop over tens of kilobytes.
    const char* const end = pack.data() + pack.size() - 1;
    std::size_t position = 0;
    int depth = 0;
    for (const char* c = pack.data() + 1; c <= end; ++c) {
        if (*c >= 'A' && c != end) continue;
        if (c == end || (*c == ',' && depth == 0)) {
            const char* start = c;
            while (in_identifier(start[-1])) --start;
            if (!is_digit(*start)) visit(position, std::string_view(start, c));
            ++position;
        } else if (*c == '<' || *c == '(')
            ++depth;
        else if (*c == '>' || *c == ')')
            --depth;
    }
}

} // namespace stepbind::detail
