// Runs as text and as JSON: a list of them, or one in full.
#pragma once

#include <stepbind/runtime/cli/pipelines/history/table.hpp>
#include <stepbind/runtime/text/shell.hpp>

namespace stepbind::detail {

inline std::size_t width_of(std::string_view text) {
    std::size_t width = 0;
    for (; !text.empty(); ++width) take_code_point(text);
    return width;
}

/// On one line, and cut short if it is long.
inline std::string as_cell(std::string_view text) {
    constexpr std::size_t widest = 40;
    std::string line = printable(text, "");
    std::string_view rest = line;
    if (width_of(line) <= widest) return line;
    for (std::size_t i = 3; i < widest; ++i) take_code_point(rest);
    return line.substr(0, line.size() - rest.size()) + "...";
}

inline std::string tables_as_text(std::span<const run_table> tables) {
    std::string text;
    for (const run_table& table : tables) {
        std::vector<std::string> lines(table.runs.size() + 1);
        std::map<std::string_view, std::size_t> uses;
        for (const auto& column : table.columns) ++uses[column.name];
        for (const auto& column : table.columns) {
            const bool needs_kind = !column.kind.empty() && uses[column.name] > 1;
            std::vector<std::string> cells{
                as_cell(needs_kind ? concat({column.kind, ":", column.name}) : column.name)};
            for (const std::string& cell : column.cells)
                cells.push_back(cell.empty() ? "-" : as_cell(cell));
            std::size_t width = 0;
            for (const std::string& cell : cells) width = std::max(width, width_of(cell));
            for (std::size_t i = 0; i < lines.size(); ++i)
                append(lines[i], {cells[i], std::string(width + 2 - width_of(cells[i]), ' ')});
        }
        append(text, {text.empty() ? "" : "\n", printable(table.pipeline, ""), "\n"});
        for (const std::string& line : lines) append(text, {trim(line), "\n"});
    }
    return text;
}

/// What was swept, against the figures that came of it.
inline std::string sweep_as_text(std::span<const past_run> runs) {
    std::vector<run_table> tables = tabulate(runs, false);
    for (run_table& table : tables) {
        std::erase_if(table.columns, [](const run_table::column& one) {
            return one.kind.empty() ? one.name == "started"
                                    : is_one_of(one.kind, {"label", "parameter"});
        });
        auto place =
            std::ranges::find_if_not(table.columns, std::ranges::empty, &run_table::column::kind);
        for (const document& swept : runs[0].record.sweep.value().values.items()) {
            place = table.columns.insert(place, {"parameter", swept.key()});
            for (const past_run& run : runs)
                place->cells.push_back(cell_text(run.record.sweep.value().values[swept.key()]));
            ++place;
        }
    }
    return tables_as_text(tables);
}

/// A key has a value's digest as the step sees it, perhaps with its name or its reading options.
/// This gives the value's own, which is the one that its maker shows.
inline digests_by_name digests_read(const run_record& record, const task_record& task) {
    digests_by_name read = task.trace.value().read;
    for (auto& [port, seen] : read)
        if (const name_list sources = task.sources_of(port); sources.size() == 1)
            if (std::string own = record.digest_of_source(sources[0]); !own.empty())
                seen = std::move(own);
    return read;
}

inline document run_as_json(const past_run& run) {
    const run_record& record = run.record;
    const run_trace trace = record.trace.value_or(run_trace());
    document inputs(document::form::object);
    for (const auto& [name, where] : record.inputs)
        inputs.add(name, document::object({{"where", where},
                                           {"digest", trace.inputs.contains(name)
                                                          ? document(trace.inputs.at(name))
                                                          : document()}}));
    document tasks(document::form::list);
    for (const task_record& task : record.tasks) {
        const document whole = to_document(ref_to(task));
        document& entry = tasks.push(document::form::object);
        for (const document* part : {&whole, &whole["trace"]})
            for (const document& field : part->items())
                if (!is_one_of(field.key(), {"trace", "lineage"})) entry.add(field.key(), field);
        if (!task.trace) continue;
        const digests_by_name read = digests_read(record, task);
        entry.at("read").assign(to_document(ref_to(read)));
        entry.add("from", whole["trace"]["lineage"]["from"]);
    }
    const name_list commits = record.commits();
    return document::object(
        {{"id", run.id()},
         {"pipeline", record.pipeline},
         {"started", spell_start(record)},
         {"seconds", record.seconds},
         {"outcome", record.outcome},
         {"tags", to_document(ref_to(run.tags))},
         {"commits", to_document(ref_to(commits))},
         {"launch", to_document(ref_to(record.launch))},
         {"sweep", record.sweep ? document::object(
                                      {{"id", record.sweep->id}, {"values", record.sweep->values}})
                                : document()},
         {"labels", labels_of(record)},
         {"parameters", record.parameters},
         {"inputs", inputs},
         {"outputs", trace.outputs},
         {"metrics", trace.metrics},
         {"tasks", tasks}});
}

/// Pairs of a description and a value.
using run_facts = std::vector<std::pair<std::string, std::string>>;

inline std::string_view short_digest(std::string_view whole) { return whole.substr(0, 12); }

inline run_facts values_of(const run_record& record) {
    run_facts facts;
    for (const auto& [kind, values] : named_values_of(record))
        for (const document& value : values.items())
            facts.emplace_back(concat({kind, " ", value.key()}), to_json(value));
    return facts;
}

inline run_facts facts_of(const launch_record& launch) {
    std::string command;
    for (const std::string& word : launch.command)
        append(command, {command.empty() ? "" : " ", shell_word(word)});
    run_facts facts{
        {"folder", concat({launch.folder, " on ", launch.host})},
        {"program", concat({launch.program, " (", short_digest(launch.program_digest), ")"})}};
    if (!command.empty()) facts.emplace(facts.begin(), "command", command);
    return facts;
}

inline run_facts facts_of(const run_record& record) {
    run_facts facts = record.launch ? facts_of(*record.launch) : run_facts();
    for (const std::string& commit : record.commits()) facts.emplace_back("commit", commit);
    std::ranges::move(values_of(record), std::back_inserter(facts));
    for (const auto& [name, where] : record.inputs) {
        const bool has_digest = record.trace && record.trace->inputs.contains(name);
        facts.emplace_back(
            "input " + name,
            has_digest ? concat({where, " (", short_digest(record.trace->inputs.at(name)), ")"})
                       : where);
    }
    return facts;
}

/// For a task that was planned.
inline run_facts facts_of(const run_record& record, const task_record& task) {
    const task_trace& trace = task.trace.value();
    run_facts facts{{"code", std::string(short_digest(trace.code))}};
    for (const auto& [port, read] : digests_read(record, task)) {
        const name_list sources = task.sources_of(port);
        std::string from;
        for (const std::string& source : sources)
            if (!source.starts_with('=')) append_item(from, {source});
        facts.emplace_back("read " + port,
                           concat({short_digest(read), from.empty() ? "" : " from ", from}));
    }
    for (const auto& [port, made] : trace.made)
        facts.emplace_back("made " + port, short_digest(made));
    for (const maker_record& maker : task.makers())
        if (!maker.is_this_run && !maker.commit.empty())
            facts.emplace_back("reused from commit", maker.commit);
    facts.erase(std::unique(facts.begin(), facts.end()), facts.end());
    return facts;
}

inline std::string run_as_text(const past_run& run) {
    const run_record& record = run.record;
    std::string text;
    const auto add_line = [&](pieces line) { append(text, {printable(concat(line), ""), "\n"}); };
    add_line({"run ", run.id(), " of ", record.pipeline, ": ", record.outcome, ", started ",
              spell_start(record), ", took ", record.seconds, " s"});
    for (const std::string& tag : run.tags) add_line({"  tag: ", tag});
    if (record.sweep) add_line({"  one of the sweep ", record.sweep->id});
    for (const auto& [what, value] : facts_of(record)) add_line({"  ", what, ": ", value});
    for (const task_record& task : record.tasks) {
        text += '\n';
        add_line(
            {"task ", task.name, ": ", task.outcome,
             task.attempts > 0 ? concat({" in ", task.seconds, " s"}) : "",
             task.jobs > 1 ? concat({" (ran ", task.jobs_run, " of ", task.jobs, " parts)"}) : ""});
        if (task.trace && !task.trace->reason.empty()) add_line({"  ran, as ", task.trace->reason});
        if (task.failure) add_line({"  ", *task.failure});
        if (task.failed_elements)
            for (const auto& [element, what] : *task.failed_elements)
                add_line({"  ", element, ": ", what});
        if (task.trace)
            for (const auto& [what, value] : facts_of(record, task))
                add_line({"  ", what, ": ", value});
    }
    return text;
}

} // namespace stepbind::detail
