// Runs as text and as JSON: a list of them, one in full, and what differs between two.
#pragma once

#include <stepbind/runtime/cli/pipelines/history/table.hpp>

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

inline std::string list_as_text(std::span<const past_run> runs) {
    return tables_as_text(tabulate(runs));
}

/// What was swept, against the figures that came of it.
inline std::string sweep_as_text(std::span<const past_run> runs) {
    std::vector<run_table> tables = tabulate(runs);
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
                if (field.key() != "trace") entry.add(field.key(), field);
    }
    return document::object(
        {{"id", run.id()},
         {"pipeline", record.pipeline},
         {"started", spell_start(record)},
         {"seconds", record.seconds},
         {"outcome", record.outcome},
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

/// A run as pairs of a description and a value. `runs show` prints them, and `runs diff` compares
/// them.
using run_facts = std::vector<std::pair<std::string, std::string>>;

inline std::string_view short_digest(std::string_view whole) { return whole.substr(0, 12); }

inline run_facts facts_of(const run_record& record) {
    run_facts facts;
    for (const auto& [kind, values] : named_values_of(record))
        for (const document& value : values.items())
            facts.emplace_back(concat({kind, " ", value.key()}), to_json(value));
    for (const auto& [name, where] : record.inputs) {
        const bool has_digest = record.trace && record.trace->inputs.contains(name);
        facts.emplace_back(
            "input " + name,
            has_digest ? concat({where, " (", short_digest(record.trace->inputs.at(name)), ")"})
                       : where);
    }
    return facts;
}

inline run_facts facts_of(const task_trace& task) {
    run_facts facts{{"code", std::string(short_digest(task.code))}};
    for (const auto& [port, read] : task.read)
        facts.emplace_back("read " + port, short_digest(read));
    for (const auto& [port, made] : task.made)
        facts.emplace_back("made " + port, short_digest(made));
    return facts;
}

inline std::string run_as_text(const past_run& run) {
    const run_record& record = run.record;
    std::string text;
    const auto add_line = [&](pieces line) { append(text, {printable(concat(line), ""), "\n"}); };
    add_line({"run ", run.id(), " of ", record.pipeline, ": ", record.outcome, ", started ",
              spell_start(record), ", took ", record.seconds, " s"});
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
            for (const auto& [what, value] : facts_of(*task.trace))
                add_line({"  ", what, ": ", value});
    }
    return text;
}

inline std::string differences_as_text(const past_run& first, const past_run& second) {
    std::vector<std::string> order;
    std::map<std::string, std::array<std::string, 2>> sides;
    for (std::size_t side = 0; const run_record* record : {&first.record, &second.record}) {
        const auto add = [&](const std::string& what, const std::string& value) {
            const auto [entry, is_new] =
                sides.try_emplace(what, std::array<std::string, 2>{"none", "none"});
            if (is_new) order.push_back(what);
            entry->second[side] = value;
        };
        add("pipeline", record->pipeline);
        add("outcome", record->outcome);
        for (const auto& [what, value] : facts_of(*record)) add(what, value);
        for (const task_record& task : record->tasks)
            if (task.trace)
                for (const auto& [what, value] : facts_of(*task.trace))
                    add(concat({"task ", task.name, " ", what}), value);
        ++side;
    }
    std::string text;
    for (const std::string& what : order)
        if (const auto& [before, after] = sides.at(what); before != after)
            append(text, {printable(concat({what, ": ", before, " -> ", after}), ""), "\n"});
    if (!first.record.trace || !second.record.trace)
        return text + "release 0.1.0 recorded no digests, so content and code may differ too\n";
    return text.empty() ? "nothing differs\n" : text;
}

} // namespace stepbind::detail
