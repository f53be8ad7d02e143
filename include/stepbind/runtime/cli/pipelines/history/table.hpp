// Runs against their parameters and figures, as the list and the report both show them.
#pragma once

#include <stepbind/runtime/formats/json/writer.hpp>
#include <stepbind/runtime/records/checkout.hpp>
#include <stepbind/runtime/records/past_run.hpp>

namespace stepbind::detail {

/// A value as a cell shows it: as JSON, but text without quotes unless it is empty.
inline std::string cell_text(const document& value) {
    return value.text().empty() ? to_json(value) : value.text();
}

inline std::string spell_start(const run_record& record) {
    return iso_8601(load_moment(ref_to(record.started)));
}

inline name_list short_commits_of(const run_record& record) {
    name_list commits = record.commits();
    for (std::string& commit : commits) commit = short_commit(commit);
    return commits;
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

    run_table(std::string name, std::vector<const past_run*> its_runs, bool with_commits)
        : pipeline(std::move(name)), runs(std::move(its_runs)) {
        for (const char* heading : {"id", "started", "seconds", "outcome"})
            columns.push_back({{}, heading});
        add_if_any("tags", [](const past_run& run) { return run.tags; });
        if (with_commits)
            add_if_any("commit", [](const past_run& run) { return short_commits_of(run.record); });
        std::array<std::vector<column>, 4> kinds;
        std::array<std::map<std::string, std::size_t>, 4> places;
        for (std::size_t row = 0; row < runs.size(); ++row) {
            const run_record& record = runs[row]->record;
            for (std::size_t i = 0;
                 const std::string& text :
                 {runs[row]->id(), spell_start(record), concat({record.seconds}), record.outcome})
                columns[i++].cells.push_back(text);
            for (std::size_t i = 0; const auto& [kind, values] : named_values_of(record)) {
                for (const document& value : values.items()) {
                    const auto [place, is_new] =
                        places[i].try_emplace(value.key(), kinds[i].size());
                    if (is_new) kinds[i].push_back({kind, value.key(), name_list(runs.size())});
                    kinds[i][place->second].cells[row] = cell_text(value);
                }
                ++i;
            }
        }
        for (std::vector<column>& some : kinds)
            std::ranges::move(some, std::back_inserter(columns));
    }

private:
    void add_if_any(const char* heading, function_ref<name_list(const past_run&)> items_of) {
        column added{{}, heading};
        for (const past_run* run : runs) {
            std::string& cell = added.cells.emplace_back();
            for (const std::string& item : items_of(*run))
                append(cell, {cell.empty() ? "" : ",", item});
        }
        if (!std::ranges::all_of(added.cells, std::ranges::empty))
            columns.push_back(std::move(added));
    }
};

/// One table for each pipeline. They borrow `runs`.
inline std::vector<run_table> tabulate(std::span<const past_run> runs, bool with_commits) {
    name_list pipelines; // In the order of their newest runs.
    std::map<std::string, std::vector<const past_run*>> by_pipeline;
    for (const past_run& run : runs) {
        if (!by_pipeline.contains(run.record.pipeline)) pipelines.push_back(run.record.pipeline);
        by_pipeline[run.record.pipeline].push_back(&run);
    }
    std::vector<run_table> tables;
    for (const std::string& name : pipelines)
        tables.emplace_back(name, std::move(by_pipeline[name]), with_commits);
    return tables;
}

} // namespace stepbind::detail
