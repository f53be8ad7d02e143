// Runs as one HTML page that needs nothing else.
#pragma once

#include <stepbind/runtime/cli/pipelines/history/images.hpp>
#include <stepbind/runtime/cli/pipelines/history/page.hpp>
#include <stepbind/runtime/cli/pipelines/history/table.hpp>

#include <cmath>

namespace stepbind::detail {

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
    std::string notes;
    for (const std::string& tag : run.tags) append_item(notes, {tag});
    for (const std::string& commit : short_commits_of(record))
        append_item(notes, {"commit ", commit});
    std::string html =
        concat({"<h3 id=\"run-", run.id(), "\">", run.id(), ": ", as_html(record.outcome), ", ",
                record.seconds, " s <small>", as_html(notes),
                "</small></h3>\n<div class=wide><table class=timeline>\n"});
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

inline std::string images_as_html(std::span<const run_image> images) {
    std::string html;
    for (const run_image& image : images) {
        html += "<figure>";
        if (image.why_absent.empty())
            append(html,
                   {"<img alt=\"\" ", image.url.empty() ? "data-same=" : "id=image-", image.number,
                    image.url.empty() ? "" : " src=\"" + image.url + "\"", ">"});
        append(html, {"<figcaption>", as_html(image.caption), image.why_absent.empty() ? "" : ": ",
                      image.why_absent, "</figcaption></figure>\n"});
    }
    return html.empty() ? html : "<div class=images>" + html + "</div>\n";
}

inline std::string report_as_html(const history& all, std::span<const past_run> runs) {
    image_gallery gallery(all);
    std::string html(report_head);
    if (runs.empty()) html += "<p>No runs are recorded.\n";
    for (const run_table& table : tabulate(runs, true)) {
        append(html, {"<h2>", as_html(table.pipeline), "</h2>\n", table_as_html(table)});
        for (const past_run* run : table.runs)
            html += timeline_as_html(*run) + images_as_html(gallery.images_of(*run));
    }
    return html.append(report_tail);
}

} // namespace stepbind::detail
