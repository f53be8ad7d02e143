// `completion`: a script for bash or zsh. At each Tab the script asks the program, so it is right
// after a rebuild too.
#pragma once

#include <stepbind/runtime/cli/program.hpp>
#include <stepbind/runtime/text/shell.hpp>

namespace stepbind::detail {

inline constexpr std::string_view bash_completion = R"(_stepbind_complete() {
    local rest word
    COMPREPLY=()
    while IFS=: read -r rest _; do
        [[ -z $rest ]] || printf -v rest %q "$rest"
        COMPREPLY+=("$2$rest")
    done < <("${1/#\~\//$HOME/}" completion answer <<<"${COMP_LINE:0:COMP_POINT}" 2>/dev/null)
    [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace
}
complete -o default -F _stepbind_complete )";

inline constexpr std::string_view zsh_completion = R"zsh(_stepbind_complete() {
    local line="$words[1,CURRENT-1] $PREFIX" answer
    local -a found
    compset -P '*='
    for answer in ${(f)"$(${(Q)words[1]/#\~\//$HOME/} completion answer <<<$line 2>/dev/null)"}; do
        found+=("${(Q)PREFIX}${answer%:}")
    done
    if (( ! $#found )); then
        _files
    elif [[ $found[1] == *= ]]; then
        compadd -S '' -a found
    else
        _describe choice found
    fi
}
compdef _stepbind_complete )zsh";

/// The last is the word that is being typed, and may be empty.
inline name_list words_of_line(std::string_view line) {
    name_list words(1);
    char quote = 0;
    bool is_begun = false;
    for (std::size_t i = 0; i < line.size(); ++i) {
        const char c = line[i];
        const bool is_break = quote == 0 && contains(" \t\n", c);
        if (is_break && is_begun) words.emplace_back();
        is_begun = !is_break;
        if (c == quote || (quote == 0 && (c == '"' || c == '\'')))
            quote = c == quote ? '\0' : c;
        else if (!is_break)
            words.back() += c == '\\' && quote != '\'' && i + 1 < line.size() ? line[++i] : c;
    }
    return words;
}

inline choices choices_after(const program& self, word_list operands) {
    choices all{{"--help", "print the usage"}, {"--version", "print stepbind's version"}};
    for (const command& one : self.commands) {
        if (one.usage != nullptr) all.push_back({std::string(one.name)});
        if (!operands.empty() && one.name == operands[0] && one.choices_after != nullptr)
            return one.choices_after(self, operands.subspan(1));
    }
    return operands.empty() ? all : choices();
}

/// A line for each way to finish the last word: what it lacks, a colon, and what it then means.
/// With no lines, the shell offers paths.
inline std::string ways_to_finish(const program& self, word_list words) {
    name_list operands;
    choices open = choices_after(self, operands);
    const auto find_flag = [&](std::string_view word) {
        const auto found = std::ranges::find_if(
            open, [&](const choice& one) { return one.takes_value && same_name(one.word, word); });
        return found != open.end() ? &*found : nullptr;
    };
    const choice* waiting = nullptr; // The flag whose value comes next.
    for (const std::string& word : words.first(words.size() - 1)) {
        const bool is_operand = waiting == nullptr && !word.starts_with("--");
        waiting = find_flag(word);
        if (!is_operand) continue;
        operands.push_back(word);
        open = choices_after(self, operands);
    }

    std::string_view typed = words.back();
    const bool is_flag = typed.starts_with("--") || (waiting == nullptr && typed == "-");
    const bool is_value = is_flag ? contains(typed, '=') : waiting != nullptr;
    if (is_flag && is_value) waiting = find_flag(take_until(typed, '='));
    std::string lines;
    const auto offer = [&](std::string_view word, std::string_view meaning) {
        const std::string_view start = word.substr(0, typed.size());
        // A colon would end the word, and bash breaks words at one anyway.
        if (!word.empty() && !contains(word, ':') &&
            (word.starts_with("--") ? same_name(start, typed) : start == typed))
            append(lines, {printable(concat({word.substr(typed.size()), ":", meaning}), ""), "\n"});
    };
    if (is_value) {
        for (const std::string& value : waiting != nullptr ? waiting->values : name_list())
            offer(value, {});
        return lines;
    }
    const auto is_plain = [](const choice& one) { return !one.word.starts_with("--"); };
    const bool wants_plain = !is_flag && std::ranges::any_of(open, is_plain);
    for (const choice& one : open)
        if (is_plain(one) == wants_plain)
            offer(one.word, one.meaning.substr(0, one.meaning.find('\n')));
    return lines;
}

inline void completion_command(const program& self, word_list rest) {
    arguments given(rest, {});
    const std::string shell = given.next_word();
    given.expect_end();
    if (shell == "answer") {
        const std::string line = read_to_end(STDIN_FILENO, "standard input");
        const name_list words = words_of_line(line.substr(0, line.size() - line.ends_with('\n')));
        return print(words.size() > 1 ? ways_to_finish(self, word_list(words).subspan(1)) : "");
    }
    if (!is_one_of(shell, {"bash", "zsh"}))
        bad_usage({"completion takes bash or zsh, found ", cite(shell)});
    print(concat({shell == "bash" ? bash_completion : zsh_completion,
                  shell_word(file_name_of(self.called_as)), "\n"}));
}

inline std::string completion_usage() { return "completion bash|zsh"; }

inline choices completion_choices(const program&, word_list operands) {
    if (!operands.empty()) return {};
    return {{"bash"}, {"zsh"}};
}

} // namespace stepbind::detail
