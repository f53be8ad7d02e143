// One spelling of a type's name, whichever compiler and standard library spelled it.
//
// The name of a variant's alternative is stored with it, so these rules are part of the store's
// format.
#pragma once

#include <stepbind/core/limits.hpp>
#include <stepbind/types/schema_queries.hpp>

namespace stepbind::detail {

/// Removes and returns what precedes the first `separator` that no bracket encloses, or all of
/// `text`.
constexpr std::string_view take_outside_brackets(std::string_view& text,
                                                 std::string_view separator) {
    std::size_t end = 0;
    for (int depth = 0;
         end < text.size() && (depth != 0 || !text.substr(end).starts_with(separator)); ++end)
        depth += contains("<([{", text[end]) ? 1 : contains(">)]}", text[end]) ? -1 : 0;
    const std::string_view head = text.substr(0, end);
    text.remove_prefix(end < text.size() ? end + separator.size() : end);
    return trim(head);
}

/// Unnamed and inline namespaces, which compilers spell differently or not at all.
constexpr bool is_hidden_scope(std::string_view scope) {
    return is_one_of(scope,
                     {"{anonymous}", "(anonymous namespace)", "__cxx11", "__1", "__fs", "_V2"}) ||
           scope.starts_with("json_abi_");
}

/// The template arguments that the standard library's templates have by default.
constexpr bool is_default_argument(std::string_view argument) {
    for (const std::string_view start : {"std::allocator<", "std::char_traits<", "std::less<",
                                         "std::hash<", "std::equal_to<", "std::default_delete<"})
        if (argument.starts_with(start))
            return !argument.ends_with("<void>") && !argument.ends_with("<>");
    return false;
}

/// A name without template arguments, or a number.
inline std::string portable_word(std::string_view word) {
    constexpr std::pair<std::string_view, std::string_view> integers[] = {
        {"short int", "short"},         {"short unsigned int", "unsigned short"},
        {"long int", "long"},           {"long unsigned int", "unsigned long"},
        {"long long int", "long long"}, {"long long unsigned int", "unsigned long long"},
    };
    // clang writes a small integer with a cast, as in (short)1.
    if (word.starts_with('(') && is_digit(word.back())) word.remove_prefix(word.rfind(')') + 1);
    if (!word.empty() && (is_digit(word.front()) || word.front() == '-'))
        while (contains("UL", word.back())) word.remove_suffix(1);
    std::string text;
    for (const auto& [verbose, plain] : integers)
        if (text.empty() && word.starts_with(verbose)) {
            text = plain;
            word.remove_prefix(verbose.size());
        }
    for (; !word.empty(); word.remove_prefix(1))
        if (!word.starts_with(" *") && !word.starts_with(" &") && !word.starts_with(" ["))
            text += word.front();
    return text;
}

inline std::string portable_name(std::string_view name, std::size_t depth = 0) {
    if (depth > limits::nesting) return std::string(name);
    if (name.starts_with("const ")) return "const " + portable_name(name.substr(6), depth + 1);
    std::string text;
    while (!name.empty()) {
        const std::string_view scope = take_outside_brackets(name, "::");
        const bool is_last = name.empty();
        const std::size_t open = scope.find('<');
        const std::size_t close = scope.rfind('>');
        if (!is_last && is_hidden_scope(scope)) continue;
        if (!is_last && (scope.starts_with("<lambda") ||
                         scope.find(')', close == scope.npos ? 0 : close) != scope.npos)) {
            text.clear(); // Only g++ names the function around a local type.
            continue;
        }
        if (open == scope.npos || close == scope.npos || close < open) {
            text += portable_word(scope);
        } else {
            std::string arguments;
            for (std::string_view rest = scope.substr(open + 1, close - open - 1); !rest.empty();) {
                const std::string argument =
                    portable_name(take_outside_brackets(rest, ","), depth + 1);
                if (text != "std::" || arguments.empty() || !is_default_argument(argument))
                    append_item(arguments, {argument});
            }
            const std::string whole = concat({scope.substr(0, open), "<", arguments, ">"});
            append(text, {text == "std::" && whole == "basic_string<char>" ? "string" : whole,
                          portable_word(scope.substr(close + 1))});
        }
        if (!is_last) text += "::";
    }
    return text;
}

/// Whether `full` becomes `brief` when some inner scopes are left out. g++ names a library's inline
/// namespace and clang does not, and nothing in a name says which scopes are inline.
inline bool abbreviates(std::string_view brief, std::string_view full) {
    for (bool inner = false; !full.empty(); inner = true) {
        const std::size_t colons = full.find("::");
        const std::string_view part = full.substr(0, colons == full.npos ? colons : colons + 2);
        if (brief.starts_with(part))
            brief.remove_prefix(part.size());
        else if (!inner || part.find_first_of("<>,:") != colons || colons == full.npos)
            return false;
        full.remove_prefix(part.size());
    }
    return brief.empty();
}

/// The short name of a type in messages, descriptions and tags.
inline std::string name_of(const schema& type) {
    struct collector {
        std::string text;
        collector& operator<<(const piece& more) {
            text += more.view();
            return *this;
        }
    } name;
    spell(name, type);
    return contains(name.text, '<') ? portable_name(name.text) : name.text;
}

} // namespace stepbind::detail
