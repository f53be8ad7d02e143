// How to read a delimited file: what its codec says, and over that what `--read` says.
#pragma once

#include <stepbind/runtime/formats/stored_value.hpp>
#include <stepbind/runtime/formats/warning_log.hpp>
#include <stepbind/runtime/os/posix.hpp>
#include <stepbind/runtime/text/scalars.hpp>
#include <stepbind/runtime/text/shell.hpp>
#include <stepbind/runtime/text/suggest.hpp>
#include <stepbind/step/format_outlines.hpp>

namespace stepbind::detail {

struct read_settings {
    enum class percent_sign { refused, fraction, number };

    char separator = 0; ///< Zero leaves it to the file, as it does `decimal`.
    char decimal = 0;
    std::optional<bool> header{};
    std::optional<bool> quotes{};
    time_rules dates{};
    bool raw = false;
    bool trims = false;
    bool keeps_blank_rows = false;
    bool keeps_repeated_headers = false;
    std::optional<std::string> missing{}; ///< The marks, with commas between them.
    std::string comment{};
    std::string currency{};
    percent_sign percent = percent_sign::refused;
    std::size_t skip = 0;   ///< Rows below the header.
    std::size_t footer = 0; ///< Rows at the end.

    std::string port{}; ///< What `--read` calls the value; empty if that cannot reach it.
    warning_sink warnings{};

    read_settings() = default;
    read_settings(const format_options& declared, const read_flags& flags, warning_sink sink = {})
        : separator(declared.separator), decimal(declared.decimal), dates{declared.dates},
          raw(declared.raw), port(flags.port), warnings(std::move(sink)) {
        if (!declared.header) header = false;
        for (std::string_view lines = flags.options; !lines.empty();) {
            std::string_view value = take_until(lines, '\n');
            const std::string_view option = take_until(value, '=');
            set(option, value);
        }
    }

    /// Fails for an option or a value that there is not.
    void set(std::string_view option, std::string_view value) {
        const auto choose = [&](std::initializer_list<std::string_view> words) {
            const auto found = std::find(words.begin(), words.end(), value);
            if (found == words.end())
                fail({"`", option, "` cannot be ", cite(value),
                      suggest(value, name_list(words.begin(), words.end()))});
            return found - words.begin();
        };
        const auto count = [&] {
            std::size_t number = 0;
            if (!parse_all(value, number))
                fail({"`", option, "` takes a number, found ", cite(value)});
            return number;
        };
        if (option == "separator")
            separator = value.size() == 1 && !contains("\"\r", value[0])
                            ? value[0]
                            : "\t "[choose({"tab", "space"})];
        else if (option == "decimal")
            decimal = ".,"[choose({".", ","})];
        else if (option == "header")
            header = choose({"false", "true"}) == 1;
        else if (option == "quotes")
            quotes = choose({"false", "true"}) == 1;
        else if (option == "dates")
            dates.order = choose({"day_first", "month_first"}) == 0 ? date_order::day_first
                                                                    : date_order::month_first;
        else if (option == "years")
            dates.first_year = static_cast<int>(std::clamp<std::size_t>(count(), 1, 9900));
        else if (option == "raw")
            raw = choose({"false", "true"}) == 1;
        else if (option == "trim")
            trims = choose({"false", "true"}) == 1;
        else if (option == "blank_rows")
            keeps_blank_rows = choose({"skip", "keep"}) == 1;
        else if (option == "repeated_headers")
            keeps_repeated_headers = choose({"skip", "keep"}) == 1;
        else if (option == "missing")
            missing = value;
        else if (option == "comment")
            comment = value;
        else if (option == "currency")
            currency = value;
        else if (option == "percent")
            percent =
                choose({"fraction", "number"}) == 0 ? percent_sign::fraction : percent_sign::number;
        else if (option == "skip")
            skip = count();
        else if (option == "footer")
            footer = count();
        else
            fail({"there is no option ", cite(option),
                  suggest(option, {"separator", "decimal", "header", "quotes", "dates", "years",
                                   "raw", "trim", "blank_rows", "repeated_headers", "missing",
                                   "comment", "currency", "percent", "skip", "footer"})});
    }

    /// Among numbers, the mark -999 also stands for -999.0 and -9.99e2.
    bool lists_as_missing(std::string_view text, bool is_number = false) const {
        if (!missing) return false;
        double value = 0;
        is_number = is_number && text.find_first_of(".eE") != text.npos && parse_all(text, value);
        for (std::string_view marks = *missing; !marks.empty();) {
            const std::string_view mark = take_until(marks, ',');
            if (double its = 0; mark == text || (is_number && parse_all(mark, its) && its == value))
                return true;
        }
        return false;
    }

    /// The flag that sets an option, as a shell takes it.
    std::string flag(std::string_view option, std::string_view value) const {
        return "--read " +
               printable(
                   shell_word(concat({port.empty() ? "PORT" : port, ".", option, "=", value})), "");
    }
};

} // namespace stepbind::detail
