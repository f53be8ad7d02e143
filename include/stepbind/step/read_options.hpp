// The options of `--read`, as a declaration gives them, and the check that each makes sense.
#pragma once

#include <stepbind/core/refusal.hpp>
#include <stepbind/step/format_extras.hpp>
#include <stepbind/types/schema_queries.hpp>

namespace stepbind {
namespace detail {

struct read_option_info {
    enum class scope { delimited_text, text, any_format };

    std::string_view name;
    std::array<std::string_view, 3> words{}; ///< The values that it takes, if they are few.
    bool is_count = false;
    scope is_for = scope::delimited_text;
};

inline constexpr read_option_info read_option_table[] = {
    {.name = "column", .is_for = read_option_info::scope::any_format},
    {.name = "absent", .is_for = read_option_info::scope::any_format},
    {.name = "unpacked_limit", .is_for = read_option_info::scope::any_format},
    {"end_marker", {"required", "optional"}, false, read_option_info::scope::any_format},
    {.name = "encoding", .is_for = read_option_info::scope::text},
    {"separator", {"tab", "space"}}, // Or any one character.
    {"decimal", {".", ","}},
    {"header", {"false", "true"}},
    {"index", {"false", "true"}},
    {"quotes", {"false", "true"}},
    {"raw", {"false", "true"}},
    {"trim", {"false", "true"}},
    {"dates", {"day_first", "month_first", "year_first"}},
    {"durations", {"hours_first", "minutes_first"}},
    {"percent", {"fraction", "number"}},
    {"blank_rows", {"skip", "keep"}},
    {"repeated_headers", {"skip", "keep"}},
    {"short_rows", {"pad"}},
    {"long_rows", {"trim", "keep"}},
    {"missing"},
    {"comment"},
    {"currency"},
    {"years", {}, true},
    {"title", {}, true},
    {"skip", {}, true},
    {"footer", {}, true},
};

/// For `column.FIELD`, that of `column`. Its name is empty if there is no such option.
constexpr read_option_info find_read_option(std::string_view option) {
    for (const read_option_info& one : read_option_table)
        if (one.name == "column" ? option.starts_with("column.") : one.name == option) return one;
    return {};
}

/// Whether `name` is FIELD, or STRUCT.FIELD, for this field of `record`.
constexpr bool names_field(std::string_view name, const schema& record, const member& field) {
    if (!contains(name, '.')) return name == field.name;
    return take_until(name, '.') == unqualified(record.name) && name == field.name;
}

constexpr bool names_nested_field(const schema& type, std::string_view name,
                                  bool must_be_optional) {
    return any_nested(type, [&](const schema& nested) {
        for (const member& field : nested.members)
            if (nested.kind == kind::record && names_field(name, nested, field) &&
                (!must_be_optional || field.type->kind == kind::optional))
                return true;
        return false;
    });
}

/// What is wrong with an option, whatever it is given to; empty if nothing is.
constexpr sentence check_read_option(std::string_view option, std::string_view value) {
    const read_option_info info = find_read_option(option);
    if (info.name.empty()) return sentence() << "there is no option `" << option << "`";
    if (info.is_count && (!all_digits(value) || value.size() > 18))
        return sentence() << "`" << option << "` takes a number";
    const bool is_character =
        option == "separator" && value.size() == 1 && !contains("\"\r", value[0]);
    if (!info.words[0].empty() && !is_character &&
        (value.empty() || !is_one_of(value, info.words))) {
        sentence why = sentence() << "`" << option << "` takes " << info.words[0];
        for (const std::string_view word : std::span(info.words).subspan(1))
            if (!word.empty()) why << " or " << word;
        return why << (option == "separator" ? " or one character" : "");
    }
    if (contains(value, '\n')) return sentence() << "`" << option << "` takes one line";
    // With a suffix such as //IGNORE, iconv would drop what it cannot convert.
    if (option == "encoding" && (value.empty() || contains(value, '/')))
        return sentence() << "`encoding` takes a name such as cp1252";
    return {};
}

/// The same for a port of this type, whose fields an option may name.
constexpr sentence check_read_option(std::string_view option, std::string_view value,
                                     const schema& type) {
    if (option.starts_with("column.") && !names_nested_field(type, option.substr(7), false))
        return sentence() << "its type has no field `" << option.substr(7) << "`";
    for (std::string_view fields = option == "absent" ? value : ""; !fields.empty();)
        if (const std::string_view field = take_until(fields, ',');
            !names_nested_field(type, field, true))
            return sentence() << "its type has no optional field `" << field << "`";
    return check_read_option(option, value);
}

} // namespace detail

/// Options of `--read`, each as "OPTION=VALUE", for `sb::load`, a step's `.with` or `run_cli`. A
/// port takes them as `.read<...>()`.
template <fixed_string... Options>
struct read_options : detail::opt_in_format {
    template <fixed_string... More>
    using followed_by = read_options<Options..., More...>;

    static detail::format_extras extras() {
        detail::format_extras made;
        (detail::append(made.reading.options, {Options.view(), "\n"}), ...);
        return made;
    }
};

namespace detail {

template <fixed_string... Options>
constexpr sentence check_read_options(read_options<Options...>, const schema& type) {
    for (std::string_view value : std::initializer_list<std::string_view>{Options.view()...}) {
        if (!contains(value, '=')) return sentence() << "`" << value << "` lacks its =VALUE";
        const std::string_view option = take_until(value, '=');
        if (const sentence why = check_read_option(option, value, type); !why.empty()) return why;
    }
    return {};
}

} // namespace detail
} // namespace stepbind
