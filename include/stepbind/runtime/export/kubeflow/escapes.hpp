// Text that must pass through Kubeflow unchanged.
//
// Every value and every spec travels in the arguments of containers. Kubernetes halves `$$` and
// expands `$(NAME)` in those, and Argo and Kubeflow take `{{` for their own. So such text travels
// as `stepbind:"TEXT"`, in which TEXT is a JSON string that spells those characters by their
// numbers.
#pragma once

#include <stepbind/runtime/formats/document.hpp>
#include <stepbind/runtime/run/parameters.hpp>

namespace stepbind::detail {

inline constexpr std::string_view escape_start = "stepbind:\"";

inline bool survives_kubeflow(std::string_view text) {
    return !text.starts_with(escape_start) &&
           std::ranges::none_of(std::array{"$$", "$(", "{{"}, [&](std::string_view mark) {
               return text.find(mark) != text.npos;
           });
}

/// Changes each string and each key.
inline document with_texts_changed(const document& value,
                                   function_ref<std::string(const std::string&)> change) {
    if (value.is(document::form::text)) return change(value.text());
    if (value.items().empty()) return value;
    document changed;
    for (const document& item : value.items())
        value.is(document::form::list)
            ? changed.push(with_texts_changed(item, change))
            : changed.add(change(item.key()), with_texts_changed(item, change));
    return changed;
}

/// A run's parameter must have no `$` at all, and so its default is escaped with `every_dollar`.
inline document escaped(const document& value, bool every_dollar = false) {
    return with_texts_changed(value, [&](const std::string& text) {
        if (survives_kubeflow(text) && !(every_dollar && contains(text, '$'))) return text;
        std::string spelled = "stepbind:";
        for (const char c : to_json(text))
            spelled += c == '$' ? "\\u0024" : c == '{' ? "\\u007b" : std::string(1, c);
        return spelled;
    });
}

inline document unescaped(const document& value) {
    return with_texts_changed(value, [](const std::string& text) {
        return text.starts_with(escape_start)
                   ? parse_document(text.substr(escape_start.size() - 1)).text()
                   : text;
    });
}

/// For a value that stepbind did not write. What was given can no longer be told from what came.
inline void refuse_dollars(const document& value) {
    with_texts_changed(value, [](const std::string& text) {
        refuse_placeholder(text);
        if (contains(text, '$'))
            fail({"Kubernetes changes some text that has a $, so this may not be what was given; "
                  R"(write it as stepbind:"TEXT", which is a JSON string with \u0024 for each $)"});
        return text;
    });
}

/// For a word of the spec that Kubeflow itself reads, or that the program reads as a flag.
inline std::string surviving(std::string word, std::string_view way_out) {
    if (!survives_kubeflow(word))
        fail(exit_code::usage,
             {"Kubeflow would change the $$, $( or {{ in ", cite(word), "; ", way_out});
    return word;
}

/// For text that only people read.
inline std::string spaced_out(std::string_view text) {
    std::string spaced;
    for (const char c : text) {
        if (!spaced.empty() && !survives_kubeflow(std::string{spaced.back(), c})) spaced += ' ';
        spaced += c;
    }
    return spaced;
}

} // namespace stepbind::detail
