// Reading one table in every way there is. Each check throws std::logic_error if two ways differ.
#pragma once

#include "../support/memory.hpp"

#include <stepbind/runtime/formats/csv/reader.hpp>
#include <stepbind/runtime/formats/json/format.hpp>
#include <stepbind/runtime/formats/rows/reading.hpp>

namespace fuzz {

namespace detail = stepbind::detail;

struct outcome {
    bool is_refusal = false;
    std::string text; ///< The message, or the value as JSON.

    bool operator==(const outcome&) const = default;
};

inline outcome outcome_of(detail::function_ref<detail::box()> read) {
    detail::box value;
    try {
        value = read();
    } catch (const stepbind::error& refusal) {
        return {true, refusal.what()};
    }
    return {false, detail::json_of_events(
                       [&](detail::events& out) { detail::to_events(out).send(value.ref()); })};
}

inline void require_same(const outcome& plain, const outcome& other) {
    if (plain != other) throw std::logic_error(plain.text + "\n  differs from\n" + other.text);
}

inline detail::box all_batches(const detail::schema& table, detail::batch_reader&& reader) {
    detail::box all(table);
    for (detail::value_ref batch = reader.next(); batch.object != nullptr; batch = reader.next())
        table.each(batch.object, [&](const void*, const void* row) {
            table.insert(all.get(), nullptr, const_cast<void*>(row));
        });
    return all;
}

/// A stream sees less of a file at once, so its advice may differ, and so may which fault of two it
/// meets first.
inline void require_same_but_for_words(const outcome& whole, const outcome& streamed) {
    if (!whole.is_refusal || !streamed.is_refusal) require_same(whole, streamed);
}

inline outcome check_csv(const detail::schema& table, std::string_view bytes,
                         const detail::read_settings& settings = {}) {
    const auto on = [&](std::size_t threads) {
        return outcome_of([&] { return detail::csv_reader(bytes, table, settings).read(threads); });
    };
    const outcome whole = on(1);
    require_same(whole, on(2 + bytes.size() % 6));
    if (!detail::is_table(table)) return whole;
    const outcome streamed = outcome_of([&] {
        return all_batches(table,
                           detail::csv_batches(table,
                                               {support::in_memory(std::string(bytes), "csv"),
                                                16 + bytes.size() % 50},
                                               settings));
    });
    require_same_but_for_words(whole, streamed);
    const auto line_of = [](std::string_view text) {
        return text.starts_with("line ") ? text.substr(0, text.find_first_of(" ,:", 5)) : "";
    };
    if (!line_of(whole.text).empty() && line_of(whole.text) != line_of(streamed.text))
        require_same(whole, streamed);
    return whole;
}

/// With `fast`, it is compared with the default parser.
inline outcome check_json(const detail::schema& type, std::string_view text, bool is_lines,
                          detail::json_parser fast = nullptr) {
    const auto with = [&](const detail::json_settings& settings) {
        return outcome_of([&] { return detail::read_json_text(type, text, is_lines, settings); });
    };
    const outcome whole = with({});
    require_same(whole, with({fast, 3, 1 + text.size() % 40}));
    // A stream takes a byte-order mark before any row.
    const bool can_stream = detail::is_table(type) &&
                            (is_lines || detail::trim(text).starts_with('[')) &&
                            !detail::contains(text, '\0') && detail::is_utf8(text) &&
                            text.find("\xEF\xBB\xBF") == text.npos;
    if (!can_stream) return whole;
    const outcome streamed = outcome_of([&] {
        detail::text_window window(support::in_memory(std::string(text), "json"), {}, false,
                                   16 + text.size() % 50);
        while (!window.is_last() && detail::trim(window.text()).empty())
            window.slide_to(window.text().data());
        return all_batches(type, detail::json_batches(type, std::move(window), is_lines, fast));
    });
    require_same_but_for_words(whole, streamed);
    return whole;
}

} // namespace fuzz
