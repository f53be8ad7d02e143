// Runs as one HTML page that needs nothing else.
#pragma once

#include <stepbind/runtime/cli/pipelines/history/table.hpp>

#include <cmath>

namespace stepbind::detail {

// The script is the same on every page, and the policy lets nothing be fetched.
inline constexpr std::string_view report_head = R"html(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>Runs</title>
<style>
:root { color-scheme: light dark; --line: #8884; --faint: #888; }
body { font: 14px/1.45 system-ui, sans-serif; margin: 2rem; }
.wide { overflow-x: auto; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .3rem .7rem; text-align: left; vertical-align: top; }
.runs th, .runs td { border-bottom: 1px solid var(--line); }
.runs th { vertical-align: bottom; }
.runs td { font-family: ui-monospace, monospace; white-space: pre; max-width: 24rem; overflow: auto; }
th button { all: unset; cursor: pointer; white-space: pre; }
th button:focus-visible { outline: auto; }
th small { display: block; font-weight: normal; color: var(--faint); }
th[aria-sort=ascending] button::after { content: " \25B2"; }
th[aria-sort=descending] button::after { content: " \25BC"; }
h3 { margin: 1.6rem 0 .3rem; font-size: 1rem; }
.timeline th { font-weight: normal; min-width: 8rem; }
.timeline th, .timeline td { padding-block: .1rem; }
.track { width: 26rem; min-width: 26rem; border-left: 1px solid var(--line); padding-inline: 0; }
.bar { height: 1rem; min-width: 3px; margin-top: .15rem; border-radius: 2px; background: #999; }
.bar.done { background: #2a7fc9; }
.bar.failed { background: #d1453b; }
.bar.stopped { background: #d99a1e; }
.why { color: var(--faint); }
</style>
<h1>Runs</h1>
)html";

inline constexpr std::string_view report_tail = R"html(<script>
function compare(a, b) {
  const [x, y] = [Number(a), Number(b)];
  if (Number.isNaN(x) || Number.isNaN(y)) return a.localeCompare(b);
  return x < y ? -1 : x > y ? 1 : 0;
}
// Numbers, then text, then empty cells, whichever way a column is sorted.
const rank = text => text === "" ? 2 : Number.isNaN(Number(text)) ? 1 : 0;
for (const header of document.querySelectorAll(".runs th")) {
  header.addEventListener("click", () => {
    const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of header.parentNode.cells) other.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const body = header.closest("table").tBodies[0];
    const text = row => row.cells[header.cellIndex].textContent;
    const order = (a, b) => rank(text(a)) - rank(text(b)) || sign * compare(text(a), text(b));
    for (const row of [...body.rows].sort(order)) body.append(row);
  });
}
</script>
</html>
)html";

inline std::string as_html(std::string_view text) {
    std::string safe;
    for (const char c : printable(text))
        if (contains("&<>\"'", c))
            append(safe, {"&#", int{c}, ";"});
        else
            safe += c;
    return safe;
}

inline std::string table_as_html(const run_table& table) {
    std::string html = "<div class=wide><table class=runs><thead><tr>";
    for (const auto& column : table.columns)
        append(html,
               {"<th><small>", column.kind, "</small><button>", as_html(column.name), "</button>"});
    html += "<tbody>\n";
    for (std::size_t row = 0; row < table.runs.size(); ++row) {
        const std::string id = table.runs[row]->id();
        append(html, {"<tr><td><a href=\"#run-", id, "\">", id, "</a></td>"});
        for (const auto& column : std::span(table.columns).subspan(1))
            append(html, {"<td>", as_html(column.cells[row]), "</td>"});
        html += "</tr>\n";
    }
    return html + "</table></div>\n";
}

inline std::string timeline_as_html(const past_run& run) {
    const run_record& record = run.record;
    const auto percent = [&](double seconds) {
        return record.seconds > 0
                   ? std::round(std::clamp(seconds / record.seconds, 0.0, 1.0) * 1000) / 10
                   : 0;
    };
    std::string html =
        concat({"<h3 id=\"run-", run.id(), "\">", run.id(), ": ", as_html(record.outcome), ", ",
                record.seconds, " s</h3>\n<div class=wide><table class=timeline>\n"});
    for (const task_record& task : record.tasks) {
        append(html, {"<tr><th>", as_html(task.name), "<td class=track>"});
        if (task.trace)
            append(html, {"<div class=\"bar ",
                          task.outcome == "gaps"                                   ? "stopped"
                          : is_one_of(task.outcome, {"done", "failed", "stopped"}) ? task.outcome
                                                                                   : "",
                          "\" style=\"margin-left: ", percent(task.trace->start),
                          "%; width: ", percent(task.seconds), "%\"></div>"});
        append(html, {"<td>", as_html(task.outcome), "<td>",
                      task.attempts > 0 ? concat({task.seconds, "&nbsp;s"}) : "", "<td class=why>",
                      as_html(task.failure.value_or(task.trace ? task.trace->reason : "")), "\n"});
    }
    return html + "</table></div>\n";
}

inline std::string report_as_html(std::span<const past_run> runs) {
    std::string html(report_head);
    if (runs.empty()) html += "<p>No runs are recorded.\n";
    for (const run_table& table : tabulate(runs)) {
        append(html, {"<h2>", as_html(table.pipeline), "</h2>\n", table_as_html(table)});
        for (const past_run* run : table.runs) html += timeline_as_html(*run);
    }
    return html.append(report_tail);
}

} // namespace stepbind::detail
