// Hiding secrets in messages, logs and records. That covers each `sb::secret`, and text that is
// called like one, such as `api_token`.
#pragma once

#include <stepbind/runtime/os/links.hpp>
#include <stepbind/runtime/run/url_credentials.hpp>

#include <set>

namespace stepbind::detail {

/// Where the secret that `port` is given is kept; empty if it is given none, or none that is valid.
inline std::string source_of_secret(const port_description& port, const port_argument& given) try {
    const box value = port.is_secret ? parse_unchecked(port, given) : box();
    const value_ref held = value.get() != nullptr ? value.ref().unwrapped() : value_ref();
    return held.object != nullptr ? std::string(held.type->get_text(held.object)) : "";
} catch (const error&) {
    return {};
}

class redactor {
public:
    /// Takes note of what `port` is given, if that is to be hidden.
    void add(const port_description& port, const port_argument& given) {
        if (std::string source = source_of_secret(port, given); !source.empty()) {
            if (std::count(sources_.begin(), sources_.end(), source) == 0)
                sources_.push_back(std::move(source));
            return;
        }
        const schema& type = without_optional(*port.type);
        const bool is_hidden = is_named_like_a_secret(port.name);
        if (is_scalar(type) && !(is_hidden && type.kind == kind::text)) return;
        try {
            if (given.is_inline())
                add_texts(given_json(*port.type, given.addresses[0]), is_hidden);
            else if (port.has_default)
                add_texts(*port.fallback, is_hidden);
        } catch (const error&) {
            return; // Checking the parameter will say what is wrong with it.
        }
    }

    /// Reads the secrets as they are now. One that cannot be read cannot be shown either.
    void read_secrets() {
        for (const std::string& source : sources_) {
            try {
                // A pipe can be read only once.
                if (!is_pipe_source(source)) add_text(secret(source).reveal());
            } catch (const error&) {
                continue;
            }
        }
    }

    void add_text(std::string_view text) {
        if (text.empty()) return;
        const std::string shown = printable(text, "");
        for (const std::string& form : {std::string(text), shown, cite(text), to_json(shown)})
            hidden_.insert(form);
        // A key may be printed line by line. Its braces give nothing away.
        for (std::string_view rest = contains(text, '\n') ? text : ""; !rest.empty();)
            if (const std::string_view line = trim(take_until(rest, '\n')); line.size() >= 8)
                hidden_.emplace(line);
    }

    /// Text of under four bytes is hidden only where it is the whole of `text`.
    std::string hide(std::string_view text) const {
        if (!hidden_.empty() && hidden_.contains(std::string(text))) return std::string(redacted);
        std::string rest(text);
        return take_hidden(rest, true);
    }

    /// For text that comes in pieces. Takes all of `pending` but for an end that may be the start
    /// of a secret, unless it `is_whole`.
    std::string take_hidden(std::string& pending, bool is_whole) const {
        if (hidden_.empty()) return std::exchange(pending, {});
        std::string shown;
        std::string_view rest = pending;
        while (!rest.empty()) {
            std::size_t found = 0;
            bool may_go_on = false;
            const std::string start(rest.substr(0, shortest));
            for (auto one = hidden_.lower_bound(start);
                 one != hidden_.end() && one->starts_with(start); ++one) {
                if (one->size() >= shortest && rest.starts_with(*one)) found = one->size();
                may_go_on = may_go_on || (one->size() > rest.size() && one->starts_with(rest));
            }
            if (may_go_on && !is_whole) break;
            shown += found > 0 ? redacted : rest.substr(0, 1);
            rest.remove_prefix(std::max<std::size_t>(found, 1));
        }
        pending.erase(0, pending.size() - rest.size());
        return shown;
    }

    /// `tree` without its hidden texts, and without any text that is called like a secret.
    document hide_in(const document& tree, bool is_hidden = false) const {
        if (tree.is(document::form::text))
            return is_hidden && !tree.text().empty() ? std::string(redacted)
                                                     : hide_url_credentials(hide(tree.text()));
        if (tree.items().empty()) return tree;
        document copy;
        for (const document& item : tree.items()) {
            document shown = hide_in(item, is_hidden || is_named_like_a_secret(item.key()));
            tree.is(document::form::list) ? copy.push(std::move(shown))
                                          : copy.add(item.key(), std::move(shown));
        }
        return copy;
    }

    /// The words of a command line, fit to be printed.
    name_list hide_in_command(std::span<const std::string> words) const {
        name_list shown;
        for (const std::string& word : words) {
            const std::size_t start = word.starts_with("--") ? word.find('=') + 1 : 0;
            shown.push_back(
                start == 0 && word.starts_with("--")
                    ? printable(word)
                    : printable(word.substr(0, start) + hide_in_value(word.substr(start))));
        }
        return shown;
    }

    /// A command from a record or a message must not run with its stars for the secret.
    static void refuse_stars(const port_description& port, const port_argument& given) {
        if (given.is_inline() && given.addresses[0].where.find(redacted) != std::string::npos &&
            has_stars(given_json(*port.type, given.addresses[0]),
                      is_named_like_a_secret(port.name)))
            fail({"it has a secret that was hidden; give the real one in place of ", redacted});
    }

    /// From a handler: like `rethrow_at`, with the secrets hidden.
    [[noreturn]] void rethrow_at(exit_code code, pieces place) const {
        const error cause = current_error();
        restate(code_or(cause, code), {concat(place), ": ", hide(cause.what())});
    }

    static bool is_pipe_source(std::string_view source) {
        const std::string file(file_of_secret(source));
        const std::optional<file_status> status = status_of(file);
        return own_descriptor(file) >= 0 || (status && !S_ISREG(status->st_mode));
    }

private:
    static constexpr std::size_t shortest = 4;

    /// A flag's value may be JSON, or KEY=VALUE.
    std::string hide_in_value(const std::string& value) const {
        try {
            const document tree =
                value.find_first_of("[{\"") != value.npos ? parse_document(value) : document();
            if (std::string shown = to_json(hide_in(tree)); shown != to_json(tree)) return shown;
        } catch (const error&) { // NOLINT(bugprone-empty-catch): it is plain text.
        }
        std::string shown = hide_url_credentials(hide(value));
        const std::size_t equals = value.find('=');
        if (shown == redacted || equals == value.npos || value.find_first_of(":[{\" ") < equals)
            return shown;
        const std::string key = value.substr(0, equals);
        if (hide(key) != key || !shown.starts_with(key + "=")) return shown;
        const std::string rest = value.substr(equals + 1);
        return concat(
            {key, "=", is_named_like_a_secret(key) ? std::string(redacted) : hide_in_value(rest)});
    }

    static bool has_stars(const document& tree, bool is_hidden) {
        std::string text = tree.text();
        if (const std::size_t at = text.find(redacted); at != text.npos)
            return is_hidden ? text == redacted
                             : hide_url_credentials(text.replace(at, redacted.size(), "x")) ==
                                   tree.text();
        return std::ranges::any_of(tree.items(), [&](const document& item) {
            return has_stars(item, is_hidden || is_named_like_a_secret(item.key()));
        });
    }

    void add_texts(const document& tree, bool is_hidden) {
        if (is_hidden && tree.is(document::form::text)) add_text(tree.text());
        for (const document& item : tree.items())
            add_texts(item, is_hidden || is_named_like_a_secret(item.key()));
    }

    std::vector<std::string> sources_;
    std::set<std::string> hidden_;
};

} // namespace stepbind::detail
