// The words of a command line, and the options among them.
#pragma once

#include <stepbind/runtime/run/serve.hpp>
#include <stepbind/runtime/text/suggest.hpp>

namespace stepbind::detail {

[[noreturn]] inline void bad_usage(pieces message) { fail(exit_code::usage, message); }

using word_list = std::span<const std::string>;

/// An option of a command.
struct option {
    enum class count { once, for_each_key };

    std::string_view name;
    std::string_view value{}; ///< What `--help` calls its value; empty for a switch.
    std::string_view meaning{};
    count given = count::once; ///< With `for_each_key`, its value is KEY=VALUE.
    bool is_listed = true;     ///< False for one that only other programs give.
};

class arguments {
public:
    /// `known` lists the options that the command has.
    arguments(word_list words, std::span<const option> known)
        : all_(words), words_(words), known_(known) {}

    /// Reads options up to the next plain word, and returns that; empty at the end.
    std::string next_word() {
        while (!words_.empty()) {
            // Such as a shell's unset variable. It would pass for the end, and hide the rest.
            if (words_.front().empty()) bad_usage({"an argument is empty; leave it out"});
            if (!is_flag(words_.front())) return take();
            take_option(take_flag(), {});
        }
        return {};
    }

    /// The words that have not been read.
    word_list rest() const { return words_; }

    void expect_end() {
        if (const std::string extra = next_word(); !extra.empty())
            bad_usage({"unexpected ", cite(extra)});
    }

    bool has(std::string_view name) const { return static_cast<bool>(options_[name]); }
    std::string value(std::string_view name, std::string_view fallback = {}) const {
        return has(name) ? options_[name].text() : std::string(fallback);
    }
    /// The KEY=VALUE pairs of a repeatable option, as an object.
    const document& pairs(std::string_view name) const {
        return has(name) ? options_[name] : no_pairs_;
    }

    std::size_t count(std::string_view name, std::size_t fallback) const {
        if (has(name) && (!parse_all(value(name), fallback) || fallback == 0))
            bad_usage({"--", name, " takes a number from 1 up, found ", cite(value(name))});
        return fallback;
    }

    /// The words that were read, but for these options and their values.
    std::vector<std::string> without(std::initializer_list<std::string_view> names) const {
        std::vector<std::string> kept;
        for (std::size_t i = 0; i < all_.size(); ++i)
            if (!is_one_of(option_at_[i], names)) kept.push_back(all_[i]);
        return kept;
    }

    // The rest is for commands that also take flags for ports.

    struct flag {
        std::string name;
        std::optional<std::string> value;
    };

    /// Whether a flag of this name gave a port, or a field of one, its value.
    bool has_flag(std::string_view name) const {
        return std::ranges::any_of(port_flags_,
                                   [&](const std::string& one) { return same_name(one, name); });
    }
    void note_port_flag(const flag& given) { port_flags_.push_back(given.name); }

    bool at_end() const { return words_.empty(); }

    flag take_flag() {
        if (!is_flag(words_.front()))
            bad_usage({"unexpected ", cite(words_.front()),
                       "; give a value as --PORT VALUE, and put a pattern in quotes"});
        flag_start_ = all_.size() - words_.size();
        const std::string word = take();
        const std::size_t equals = word.find('=');
        if (word == "-h") return {"help", {}};
        if (equals == word.npos) return {word.substr(2), {}};
        return {word.substr(2, equals - 2), word.substr(equals + 1)};
    }

    /// Whether `given` has a value after `=`, or is followed by a word that is not a flag.
    bool has_value(const flag& given) const {
        return given.value || (!words_.empty() && !is_flag(words_.front()));
    }

    std::string value_of(const flag& given) {
        if (given.value) return *given.value;
        if (words_.empty()) bad_usage({"--", printable(given.name), " needs a value"});
        return take();
    }

    /// `other_flags` are further names to suggest if the option is misspelt.
    void take_option(flag given, name_list other_flags) {
        std::replace(given.name.begin(), given.name.end(), '_', '-');
        const std::string& name = given.name;
        const option* known = nullptr;
        for (const option& one : known_) {
            other_flags.emplace_back(one.name);
            if (one.name == name) known = &one;
        }
        if (known == nullptr)
            bad_usage({"unknown flag --", printable(name.substr(0, 80)),
                       suggest(name, other_flags, "--")});
        if (known->value.empty()) {
            if (given.value) bad_usage({"--", name, " takes no value"});
            if (!has(name)) options_.add(name, true);
        } else if (known->given == option::count::for_each_key) {
            const std::string pair = value_of(given);
            std::string_view rest = pair;
            const std::string_view key = take_until(rest, '=');
            if (!contains(pair, '=') || key.empty())
                bad_usage({"--", name, " takes ", known->value, ", found ", cite(pair)});
            if (name == "label" && !is_utf8(pair))
                bad_usage({"--label ", cite(pair), " is not UTF-8"});
            if (options_[name][key]) bad_usage({"--", name, " has ", cite(key), " twice"});
            options_.at(name).add(key, rest);
        } else {
            if (has(name)) bad_usage({"--", name, " is given twice"});
            options_.add(name, value_of(given));
        }
        for (std::size_t i = flag_start_; i < all_.size() - words_.size(); ++i)
            option_at_[i] = known->name;
    }

private:
    static bool is_flag(std::string_view word) { return word.starts_with("--") || word == "-h"; }

    std::string take() { return std::exchange(words_, words_.subspan(1)).front(); }

    word_list all_;
    word_list words_; ///< Those that are left.
    std::span<const option> known_;
    std::vector<std::string_view> option_at_ =
        std::vector<std::string_view>(all_.size()); ///< Which option each word belongs to.
    std::size_t flag_start_ = 0;
    name_list port_flags_;
    document options_;
    document no_pairs_{document::form::object};
};

} // namespace stepbind::detail
