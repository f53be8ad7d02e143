// What the elements of a cross are called: by their values, as in `cost=10`.
#pragma once

#include <stepbind/runtime/engine/planning/elements.hpp>
#include <stepbind/runtime/run/redactor.hpp>

namespace stepbind::detail {

/// Empty for a value that is long, or that no title may show.
inline std::string short_value_of(std::string_view argument, const value_address& at,
                                  const redactor& hidden) {
    constexpr std::size_t longest = 40;
    if (!at.is_inline()) return at.label;
    if (at.where.size() > longest) return {};
    const document value = parse_document(at.where);
    const document named = document::object({{argument, value}});
    if (value.is(document::form::list) || value.is(document::form::object) ||
        to_json(hidden.hide_in(named)) != to_json(named))
        return {};
    if (value.is(document::form::text)) return printable(value.text(), "");
    return at.where.substr(0, at.where.size() - (at.where.ends_with(".0") ? 2 : 0));
}

/// An element that has no short value of its own goes by its position, as in `model#2`.
inline name_list titles_of(std::string_view argument, const schema& type,
                           const element_list& elements, const redactor& hidden) {
    name_list titles;
    std::set<std::string> used;
    const bool is_secret = holds_secret(type);
    for (std::size_t i = 0; i < elements.size(); ++i) {
        std::string value =
            is_secret ? "" : short_value_of(argument, elements.at(i).address, hidden);
        if (!is_utf8(value)) value.clear();
        const bool is_new = !value.empty() && used.insert(value).second;
        titles.push_back(
            concat({argument, value.empty() ? "" : "=", value, is_new ? "" : concat({"#", i})}));
    }
    return titles;
}

} // namespace stepbind::detail
