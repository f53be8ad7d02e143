// A run's outputs, as the command prints them.
#pragma once

#include <stepbind/runtime/cli/program.hpp>
#include <stepbind/runtime/run/serve.hpp>

namespace stepbind::detail {

/// An output's `value` if that is brief, else `where` it went.
inline void append_result(std::string& text, std::string_view name, std::string_view where,
                          const document& value) {
    if (value.is(document::form::object))
        for (const document& figure : value.items())
            append(text, {figure.key(), ": ", figure.text(), "\n"});
    else if (!is_printed(value))
        append(text, {name, ": ", where, "\n"});
    else
        append(text, {name, contains(value.text(), '\n') ? ":\n" : ": ", value.text(),
                      value.text().ends_with('\n') ? "" : "\n"});
}

inline void print_results(const interface& owner, const std::vector<saved_output>& saved) {
    std::string text;
    for (std::size_t i = 0; i < saved.size(); ++i) {
        if (saved[i].where == "/dev/stdout") return;
        if (!saved[i].where.empty())
            append_result(text, owner.ports[i].name, saved[i].where, saved[i].value);
    }
    print(printable(text), true);
}

} // namespace stepbind::detail
