// Runs against their parameters and figures, as the list and the report both show them.
#pragma once

#include <stepbind/runtime/cache/history.hpp>
#include <stepbind/runtime/formats/json/writer.hpp>

namespace stepbind::detail {

/// A value as a cell shows it: as JSON, but text without quotes unless it is empty.
inline std::string cell_text(const document& value) {
    return value.text().empty() ? to_json(value) : value.text();
}

inline std::string spell_start(const run_record& record) {
    return iso_8601(load_moment(ref_to(record.started)));
}

inline document labels_of(const run_record& record) {
    document labels(document::form::object);
    for (const auto& [key, text] : record.labels) labels.add(key, text);
    return labels;
}

/// The outputs that are short enough to show, except `sb::metrics`, which get columns of their own.
inline document plain_outputs_of(const run_record& record) {
    document plain(document::form::object);
    if (record.trace)
        for (const document& output : record.trace->outputs.items())
            if (!output.is(document::form::object)) plain.add(output.key(), output);
    return plain;
}

/// The kinds of named values that a run has, in the order in which they are shown.
inline std::array<std::pair<std::string_view, document>, 4>
named_values_of(const run_record& record) {
    return {{{"label", labels_of(record)},
             {"parameter", record.parameters},
             {"metric", record.trace ? record.trace->metrics : document()},
             {"output", plain_outputs_of(record)}}};
}

/// The runs of one pipeline, with a column for each name that any of them has.
struct run_table {
    struct column {
        std::string_view kind; ///< Empty for those that every run has.
        std::string name;
        std::vector<std::string> cells{};
    };

    std::string pipeline;
    std::vector<const past_run*> runs{};
    std::vector<column> columns{};

    explicit run_table(std::string name) : pipeline(std::move(name)) {
        for (const char* heading : {"id", "started", "seconds", "outcome"})
            columns.push_back({{}, heading});
    }

    void add(const past_run& run) {
        const run_record& record = run.record;
        runs.push_back(&run);
        for (column& one : columns) one.cells.emplace_back();
        for (std::size_t i = 0;
             const std::string& text :
             {run.id(), spell_start(record), concat({record.seconds}), record.outcome})
            columns[i++].cells.back() = text;
        auto end_of_kind = columns.begin() + 4;
        for (const auto& [kind, values] : named_values_of(record)) {
            const auto first = end_of_kind - columns.begin();
            while (end_of_kind != columns.end() && end_of_kind->kind == kind) ++end_of_kind;
            for (const document& value : values.items()) {
                auto found =
                    std::find_if(columns.begin() + first, end_of_kind,
                                 [&](const column& one) { return one.name == value.key(); });
                if (found == end_of_kind) {
                    found = columns.insert(
                        found, {kind, value.key(), std::vector<std::string>(runs.size())});
                    end_of_kind = found + 1;
                }
                found->cells.back() = cell_text(value);
            }
        }
    }
};

/// One table for each pipeline. They borrow `runs`.
inline std::vector<run_table> tabulate(std::span<const past_run> runs) {
    std::vector<run_table> tables;
    for (const past_run& run : runs) {
        const auto is_its = [&](const run_table& table) {
            return table.pipeline == run.record.pipeline;
        };
        const auto found = std::find_if(tables.begin(), tables.end(), is_its);
        (found != tables.end() ? *found : tables.emplace_back(run.record.pipeline)).add(run);
    }
    return tables;
}

} // namespace stepbind::detail
