// The `{port}` placeholders in a command's arguments, and the mistakes that can be made with them.
#pragma once

#include <stepbind/step/binding.hpp>
#include <stepbind/step/checked_port.hpp>

#include <algorithm>

namespace stepbind::detail {

/// The start of a word: `text`, and then the placeholder for `port` unless that is empty.
struct word_piece {
    std::string_view text{};
    std::string_view port{};
};

/// Only a name in braces is a placeholder, and `{{name}}` is the text `{name}`. Other braces are
/// themselves, so that JSON and awk need no escapes.
constexpr word_piece take_piece(std::string_view& word) {
    const auto name_at = [&](std::size_t open) {
        std::size_t close = open + 1;
        while (close < word.size() && word[close] != '}') ++close;
        const bool is_name = close < word.size() && word[open] == '{' &&
                             is_valid_name(word.substr(open + 1, close - open - 1));
        return is_name ? word.substr(open + 1, close - open - 1) : std::string_view();
    };
    const auto is_escape = [&](std::size_t open) {
        const std::size_t size = word[open] == '{' ? name_at(open + 1).size() : 0;
        return size > 0 && word.substr(open + size + 2).starts_with("}}");
    };
    std::size_t end = 0;
    while (end < word.size() && !is_escape(end) && name_at(end).empty()) ++end;
    word_piece piece{word.substr(0, end)};
    if (end < word.size() && !is_escape(end)) {
        piece.port = name_at(end);
        end += piece.port.size() + 2;
    } else if (end == 0 && !word.empty()) {
        piece.text = word.substr(1, name_at(1).size() + 2);
        end = piece.text.size() + 2;
    }
    word.remove_prefix(end);
    return piece;
}

/// "rows" for "rows.csv".
constexpr std::string_view port_of_stream(std::string_view name) { return take_until(name, '.'); }

/// The words are values rather than types, so the compiler needs a sentence ready for each fault
/// that they might have: one for each word, one for each port, and one for each stream.
struct command_faults {
    std::string_view step;
    std::span<const checked_port> ports;
    std::size_t words;

    constexpr std::size_t count() const { return words + ports.size() + 2; }

    constexpr bool is_secret(std::string_view name) const {
        const std::size_t port = find_port(ports, name, false);
        return port < ports.size() && ports[port].is_secret;
    }

    /// The first that these words have; `count()` if none.
    constexpr std::size_t find(std::span<const std::string_view> given, std::string_view stdin_name,
                               std::string_view stdout_name) const {
        const std::size_t none = ports.size();
        const std::size_t captured = find_port(ports, port_of_stream(stdout_name), true);
        std::vector<std::size_t> written;
        written.push_back(captured);
        for (std::size_t i = 0; i < words; ++i)
            for (std::string_view rest = given[i]; !rest.empty();) {
                const std::string_view name = take_piece(rest).port;
                if (is_secret(name)) return words + find_port(ports, name, false);
                if (name.empty() || (i > 0 && find_port(ports, name, false) != none)) continue;
                if (i == 0 || find_port(ports, name, true) == none) return i;
                if (find_port(ports, name, true) == captured) return count() - 1;
                written.push_back(find_port(ports, name, true));
            }
        if (is_secret(stdin_name)) return words + find_port(ports, stdin_name, false);
        if (!stdin_name.empty() && find_port(ports, stdin_name, false) == none) return count() - 2;
        if (!stdout_name.empty() && captured == none) return count() - 1;
        for (std::size_t i = 0; i < ports.size(); ++i)
            if (is_output(ports[i].role) && std::count(written.begin(), written.end(), i) == 0)
                return words + i;
        return count();
    }

    constexpr sentence explain(std::size_t fault) const {
        sentence why = about("step", step);
        if (fault == 0)
            return why << "the command's program cannot be a placeholder, since its file is part "
                          "of the step's identity";
        if (fault < words) {
            why << "argument " << fault << " of the command has a {placeholder} that names no "
                << "port; the inputs are ";
            return list_ports(list_ports(why, ports, false) << " and the outputs ", ports, true)
                   << ", and {{name}} gives plain braces";
        }
        if (fault == count() - 2)
            return list_ports(why << "stdin_from names no input; it has ", ports, false);
        if (fault == count() - 1)
            return list_ports(
                why << "stdout_to must name an output that has no placeholder; it has ", ports,
                true);
        const checked_port& port = ports[fault - words];
        if (port.is_secret)
            return about_port(step, port) << "is a secret, which others could read in a command's "
                                             "arguments or input; the command gets it as the "
                                             "environment variable of that name, in capitals";
        if (find_port(ports, port.name, false) != ports.size())
            return about_port(step, port) << "has no placeholder, since an input has its name; "
                                             "rename one";
        return about_port(step, port)
               << "has no placeholder; add {" << port.name
               << "} to the command, or use .stdout_to(\"" << port.name << "\")";
    }
};

template <class... Bound>
constexpr std::array<checked_port, sizeof...(Bound)>
command_ports(const hana::basic_tuple<Bound...>&) {
    return {checked_port{.role = Bound::role,
                         .name = Bound::port::name,
                         .is_secret = is_secret_type<typename Bound::value_type>}...};
}

template <fixed_string Name, class Function, std::size_t Words, class... Ports>
struct command_check {
    static constexpr auto ports = command_ports(binding<Function, type_list<>, Ports...>::ports);
    static constexpr command_faults faults{Name.view(), ports, Words};
    template <std::size_t Fault>
    static constexpr sentence verdict = faults.explain(Fault);

    /// Stops constant evaluation, with the fault's sentence, if `command` has one.
    template <std::size_t... Fault>
    static constexpr void enforce(const auto& command, std::index_sequence<Fault...>) {
        const std::size_t found =
            faults.find(command.words, command.stdin_name, command.stdout_name);
        ((found == Fault ? refuse_value<verdict<Fault>>() : void()), ...);
    }
};

} // namespace stepbind::detail
