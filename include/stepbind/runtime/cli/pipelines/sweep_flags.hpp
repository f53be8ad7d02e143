// `--sweep PORT=[A,B]`.
#pragma once

#include <stepbind/runtime/cli/port_flags.hpp>
#include <stepbind/runtime/engine/planning/combinations.hpp>

namespace stepbind::detail {

/// Cuts `text` at the commas that are outside quotes and brackets.
inline name_list split_values(std::string_view text) {
    name_list values(1);
    int depth = 0;
    bool is_quoted = false;
    for (std::size_t i = 0; i < text.size(); ++i) {
        if (!is_quoted && depth == 0 && text[i] == ',') {
            values.emplace_back();
            continue;
        }
        if (!is_quoted) depth += contains("[{", text[i]) ? 1 : contains("]}", text[i]) ? -1 : 0;
        if (depth < 0) break;
        if (text[i] == '"') is_quoted = !is_quoted;
        if (is_quoted && text[i] == '\\' && i + 1 < text.size()) values.back() += text[i++];
        values.back() += text[i];
    }
    if (depth != 0 || is_quoted) fail({"its brackets or quotes do not match"});
    return values;
}

/// A value in quotes, or `null`, is JSON. Any other is read as its flag would be.
inline std::vector<value_address> swept_list(std::string_view text) {
    text = trim(text);
    if (!text.starts_with('[') || !text.ends_with(']'))
        fail({"expected a list in brackets, such as [1,2], found ", cite(text)});
    std::vector<value_address> values;
    for (const std::string& spaced : split_values(text.substr(1, text.size() - 2))) {
        const std::string_view value = trim(spaced);
        if (value.empty()) fail({"a value is missing from ", cite(text)});
        if (value.starts_with('\'')) fail({"put ", printable(value), " in double quotes"});
        values.push_back({value.starts_with('"') || value == "null" ? value_address::form::json
                                                                    : value_address::form::text,
                          std::string(value)});
    }
    return values;
}

inline std::vector<swept_values> read_sweep_flags(const pipeline_description& pipeline,
                                                  const arguments& given) {
    std::vector<swept_values> axes;
    for (const document& flag : given.pairs("sweep").items()) {
        try {
            const std::string name = flag.key().substr(0, flag.key().find('.'));
            const std::size_t port = pipeline.find(name, false);
            if (port == pipeline.ports.size())
                fail({"there is no parameter ", cite(name),
                      suggest(name, port_names(pipeline, false))});
            if (pipeline.ports[port].role != port_role::parameter)
                fail({"it is an input, and only a parameter can be swept; run g.map over a list of "
                      "them"});
            const auto is_it = [&](const swept_values& one) {
                return same_name(one.name, flag.key());
            };
            if (given.has_flag(flag.key()) || std::ranges::any_of(axes, is_it))
                fail({"it is given twice; leave one out"});
            axes.push_back({flag.key(), port, swept_list(flag.text())});
        } catch (...) {
            rethrow_at(exit_code::usage, {pipeline.name, ": --sweep ", printable(flag.key())});
        }
    }
    return axes;
}

} // namespace stepbind::detail
