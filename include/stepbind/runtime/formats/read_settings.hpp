// How to read one file: what its codec says, over that what its port says, and over that `--read`.
#pragma once

#include <stepbind/runtime/formats/stored_value.hpp>
#include <stepbind/runtime/text/encoding.hpp>
#include <stepbind/runtime/text/scalars.hpp>
#include <stepbind/runtime/text/shell.hpp>
#include <stepbind/runtime/text/sizes.hpp>
#include <stepbind/runtime/text/suggest.hpp>
#include <stepbind/step/format_outlines.hpp>
#include <stepbind/step/read_options.hpp>

#include <map>

namespace stepbind::detail {

inline void
for_each_read_option(std::string_view lines,
                     function_ref<void(std::string_view option, std::string_view value)> visit) {
    while (!lines.empty()) {
        std::string_view value = take_until(lines, '\n');
        const std::string_view option = take_until(value, '=');
        visit(option, value);
    }
}

/// A port's options for text are about other people's files, and it may get one of ours as well.
inline std::string options_for_own_file(std::string_view lines) {
    std::string kept;
    for_each_read_option(lines, [&](std::string_view option, std::string_view value) {
        if (find_read_option(option).is_for == read_option_info::scope::any_format)
            append(kept, {option, "=", value, "\n"});
    });
    return kept;
}

/// An option that is not set leaves it to the file.
struct read_settings {
    enum class percent_sign { refused, fraction, number };

    std::map<std::string, std::string> columns{}; ///< By their fields.
    std::string absent{};                         ///< Fields, with commas between them.
    std::string encoding{};
    std::optional<std::size_t> unpacked_limit{};
    bool needs_end_marker = true;
    const schema* stored_again_as = nullptr; ///< Set if the value is stored again, as this struct.

    // For delimited text.
    char separator = 0;
    char decimal = 0;
    std::optional<bool> header{};
    std::optional<bool>
        index{}; ///< Whether each row starts with a name that is no column of the header.
    std::optional<bool> quotes{};
    std::optional<bool> raw{};
    std::optional<bool> keeps_blank_rows{};
    std::optional<bool> keeps_repeated_headers{};
    std::optional<bool> trims_long_rows{};
    time_rules times{};
    bool trims = false;
    bool pads_short_rows = false;
    std::optional<std::string> missing{}; ///< The marks, with commas between them.
    std::optional<std::string> comment{};
    std::string currency{};
    percent_sign percent = percent_sign::refused;
    std::size_t title = 0;  ///< Lines at the top.
    std::size_t skip = 0;   ///< Rows below the header.
    std::size_t footer = 0; ///< Rows at the end.

    /// For a part: the names of Hive's folders around it, and their text for each field of its
    /// rows.
    name_list folder_names{};
    std::map<const member*, std::string> folder_cells{};
    name_list outer_folders{}; ///< Those in its path that are outside the input, as in `year=2024`.

    std::string port{}; ///< What `--read` calls the value; empty if that cannot reach it.
    std::function<bool()> is_own = [] { return false; }; ///< As the value has it.

    read_settings() = default;
    explicit read_settings(const format_options& codec)
        : separator(codec.separator), decimal(codec.decimal), times{codec.dates} {
        if (!codec.header) header = false;
        if (codec.raw) raw = true;
    }

    /// Fails for an option or a value that there is not.
    void set(std::string_view option, std::string_view value) {
        if (find_read_option(option).name.empty()) {
            name_list known;
            for (const read_option_info& one : read_option_table)
                known.push_back(concat({one.name, one.name == "column" ? ".FIELD" : ""}));
            fail({"there is no option ", cite(option), suggest(option, known)});
        }
        if (const sentence why = check_read_option(option, value); !why.empty())
            fail({why.view(), ", found ", cite(value)});
        std::size_t count = 0;
        parse_all(value, count);
        if (option.starts_with("column.")) columns[std::string(option.substr(7))] = value;
        if (option == "absent") absent = value;
        if (option == "encoding") encoding = value;
        if (option == "end_marker") needs_end_marker = value == "required";
        if (option == "unpacked_limit" && !(unpacked_limit = parse_size(value)))
            fail({"`unpacked_limit` takes a size such as 8G, found ", cite(value)});
        if (option == "separator")
            separator = value == "tab" ? '\t' : value == "space" ? ' ' : value[0];
        if (option == "decimal") decimal = value[0];
        if (option == "header") header = value == "true";
        if (option == "index") index = value == "true";
        if (option == "quotes") quotes = value == "true";
        if (option == "raw") raw = value == "true";
        if (option == "trim") trims = value == "true";
        if (option == "dates")
            times.order = value == "day_first"     ? date_order::day_first
                          : value == "month_first" ? date_order::month_first
                                                   : date_order::year_first;
        if (option == "years")
            times.first_year = static_cast<int>(std::clamp<std::size_t>(count, 1, 9900));
        if (option == "durations")
            times.durations = value == "hours_first" ? duration_order::hours_first
                                                     : duration_order::minutes_first;
        if (option == "blank_rows") keeps_blank_rows = value == "keep";
        if (option == "repeated_headers") keeps_repeated_headers = value == "keep";
        if (option == "short_rows") pads_short_rows = true;
        if (option == "long_rows") trims_long_rows = value == "trim";
        if (option == "missing") missing = value;
        if (option == "comment") comment = value;
        if (option == "currency") currency = value;
        if (option == "percent")
            percent = value == "fraction" ? percent_sign::fraction : percent_sign::number;
        if (option == "title") title = count;
        if (option == "skip") skip = count;
        if (option == "footer") footer = count;
    }

    /// The column or key that `column.FIELD=` gives a field; null if it gives none.
    const std::string* name_given(const schema& record, const member& field) const {
        const std::string* found = nullptr;
        for (const auto& [name, column] : columns)
            if (names_field(name, record, field) && (found == nullptr || contains(name, '.')))
                found = &column;
        return found;
    }

    bool lists_as_absent(const schema& record, const member& field) const {
        for (std::string_view names = absent; !names.empty();)
            if (names_field(take_until(names, ','), record, field)) return true;
        return false;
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

    bool refuses_unknown() const { return stored_again_as != nullptr; }

    /// Call it for a column or a key that is passed over.
    void allow_dropping(pieces what) const {
        if (refuses_unknown())
            fail({concat(what), " has no field, and would be lost when the value is stored again; "
                                "add the field to its type, or add .drop_unknown() to the port"});
    }

    text_encoding text() const {
        return {encoding, concat({"add ", flag("encoding", "NAME"),
                                  " with its encoding, such as cp1252, cp1251, cp932 or "
                                  "utf-16le, or save it as UTF-8"})};
    }

    /// What sets an option: a flag as a shell takes it, or where no flag reaches, the code.
    std::string flag(std::string_view option, std::string_view value) const {
        if (port.empty())
            return concat({".read<", cite(concat({option, "=", value})), ">() on the port"});
        return "--read " + printable(shell_word(concat({port, ".", option, "=", value})), "");
    }
    /// For a question with two answers.
    std::string either_flag(std::string_view option, std::string_view one,
                            std::string_view other) const {
        return concat({"add ", flag(option, one), " or ", flag(option, other)});
    }
};

} // namespace stepbind::detail
