// From a program's arguments to one of its commands, and from a failure to an exit code.
#pragma once

#include <stepbind/runtime/cli/table.hpp>

namespace stepbind::detail {

[[noreturn]] inline void refuse_command(const program& self, std::string_view name) {
    name_list names;
    for (const command& one : self.commands)
        if (one.usage != nullptr && (names.empty() || names.back() != one.name))
            names.emplace_back(one.name);
    for (const entry_point& one : self.entries)
        if (one.name == name)
            bad_usage({"unknown command ", cite(name), "; did you mean run ", name, "?"});
    bad_usage({"unknown command ", cite(name), suggest(name, names)});
}

/// A command of two words wins over one that has only the first.
inline const command& find_command(const program& self, word_list words) {
    const std::string verb = words.size() > 1 ? words[1] : "";
    const command* found = nullptr;
    for (const command& one : self.commands)
        if (one.name == words[0] && (one.verb == verb || (one.verb.empty() && found == nullptr)))
            found = &one;
    if (found == nullptr) refuse_command(self, words[0]);
    return *found;
}

inline void dispatch(const program& self, word_list words) {
    if (words.empty()) bad_usage({"name a command\n", trim(program_help(self))});
    const auto is_help = [](std::string_view word) { return is_one_of(word, {"--help", "-h"}); };
    bool asks_for_help = words[0] == "help" || is_help(words[0]) || is_help(words.back());
    for (const command& one : self.commands)
        if (one.name == words[0] && one.runs_steps) asks_for_help = false;
    if (asks_for_help) return print(program_help(self));
    if (words[0] == "--version") return print(concat({self.name(), " (stepbind ", version, ")\n"}));

    const command& chosen = find_command(self, words);
    const word_list rest = words.subspan(chosen.verb.empty() ? 1 : 2);
    if (!chosen.runs_steps) return chosen.execute(self, rest);
    const program_signals handlers;
    chosen.execute(self, rest);
}

inline auto commands_of(const program_items& items) {
    auto known = std::to_array(commands);
    for (command& one : known)
        for (const command& other :
             items.engine != nullptr ? items.engine->commands : std::span<const command>())
            if (other.name == one.name && other.verb == one.verb) one = other;
    return known;
}

inline int execute_program(const program_items& items, int count, const char* const* given) {
    occupy_closed_streams();
    try {
        const auto known = commands_of(items);
        dispatch({items, known, count > 0 ? given[0] : ""},
                 std::vector<std::string>(given + std::min(count, 1), given + count));
        return 0;
    } catch (...) {
        const error cause = current_error();
        std::fflush(stdout);
        report({printable(cause.what()), "\n"});
        return static_cast<int>(cause.code());
    }
}

} // namespace stepbind::detail
