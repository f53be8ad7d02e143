// What every report has around its runs: the style, and the script that sorts and plots them.
#pragma once

#include <string_view>

namespace stepbind::detail {

// The policy lets nothing be fetched. The script only ever gives users' text to `textContent`, and
// an SVG in an `img` can run nothing.
inline constexpr std::string_view report_head = R"html(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline';
               script-src 'unsafe-inline'">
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
.why, figcaption, h3 small { color: var(--faint); font-weight: normal; }
.plot { margin-top: 1.2rem; }
.plot svg { display: block; max-width: 100%; font-size: 12px; fill: currentColor; }
.plot line { stroke: var(--line); }
.plot circle { fill: #2a7fc9; fill-opacity: .8; }
.plot circle.tagged { fill: #d9731e; }
.images { display: flex; flex-wrap: wrap; gap: 1rem; margin-top: .5rem; }
figure { margin: 0; }
figure img { display: block; max-width: 22rem; max-height: 14rem; background: white;
             border: 1px solid var(--line); }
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

for (const image of document.querySelectorAll("img[data-same]"))
  image.src = document.getElementById("image-" + image.dataset.same).src;

function add(parent, tag, attributes, text = "") {
  const made = document.createElementNS(
    tag === "svg" ? "http://www.w3.org/2000/svg" : parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.textContent = text;
  return parent.appendChild(made);
}
const isNumber = text => text.trim() !== "" && Number.isFinite(Number(text));
// Gives the place of a cell's text from 0 to 1, and the ticks as pairs of a place and a label.
function axis(texts) {
  if (!texts.every(isNumber)) {
    const names = [...new Set(texts)].sort(compare);
    const at = text => (names.indexOf(text) + .5) / names.length;
    const step = Math.ceil(names.length / 8);
    const shown = names.filter((_, i) => i % step === 0);
    return [at, shown.map(name => [at(name), name.slice(0, 12)])];
  }
  const [low, high] = [Math.min(...texts), Math.max(...texts)];
  if (low === high) return [() => .5, [[.5, texts[0]]]];
  const isLog = low > 0 && high / low >= 100;
  const scale = isLog ? Math.log10 : x => x;
  const span = scale(high) - scale(low);
  const at = text => .04 + .92 * (scale(Number(text)) - scale(low)) / span;
  const unit = 10 ** Math.floor(Math.log10(span / 6));
  const step = Math.max(isLog ? 1 : 0, [1, 2, 5, 10].find(n => span / (n * unit) <= 6) * unit);
  const ticks = [];
  for (let i = 0, first = Math.ceil(scale(low) / step); i <= 6; ++i) {
    const tick = Number((isLog ? 10 ** ((first + i) * step) : (first + i) * step).toPrecision(12));
    if (tick <= high) ticks.push([at(tick), String(tick)]);
  }
  return [at, ticks];
}
for (const table of document.querySelectorAll(".runs")) {
  const rows = [...table.tBodies[0].rows];
  const columns = [...table.tHead.rows[0].cells].map((header, i) => ({
    kind: header.firstChild.textContent, name: header.lastChild.textContent,
    cells: rows.map(row => row.cells[i].textContent)}));
  const variety = column => Math.min(2, new Set(column.cells.filter(Boolean)).size);
  const among = test => columns.filter(test).sort((a, b) => variety(b) - variety(a));
  const ys = among(one => /metric|output/.test(one.kind) && one.cells.some(isNumber));
  const xs = among(one => one.kind === "parameter");
  if (xs.length === 0 || ys.length === 0) continue;
  const tags = columns.find(one => one.kind === "" && one.name === "tags")?.cells ?? [];
  const plot = add(document.body, "div", {class: "plot"});
  table.parentNode.after(plot);
  const [y, x] = [["Plot ", ys], [" against ", xs]].map(([label, choices]) => {
    const list = add(add(plot, "label", {}, label), "select", {});
    for (const one of choices) add(list, "option", {}, one.name);
    return () => choices[list.selectedIndex];
  });
  const svg = add(plot, "svg", {viewBox: "0 0 640 230", width: 640});
  plot.onchange = () => {
    svg.replaceChildren();
    const shown = [...rows.keys()].filter(i => x().cells[i] !== "" && isNumber(y().cells[i]));
    if (shown.length === 0) return;
    const [[xAt, xTicks], [yAt, yTicks]] = [x(), y()].map(one => axis(shown.map(i => one.cells[i])));
    const [across, up] = [place => 70 + 550 * place, place => 205 - 195 * place];
    for (const [place, label] of xTicks) {
      add(svg, "line", {x1: across(place), x2: across(place), y1: up(0), y2: up(1)});
      add(svg, "text", {x: across(place), y: 222, "text-anchor": "middle"}, label);
    }
    for (const [place, label] of yTicks) {
      add(svg, "line", {x1: across(0), x2: across(1), y1: up(place), y2: up(place)});
      add(svg, "text", {x: 62, y: up(place) + 4, "text-anchor": "end"}, label);
    }
    for (const i of shown) {
      const [id, left, right] = [columns[0].cells[i], x().cells[i], y().cells[i]];
      const dot = add(add(svg, "a", {href: "#run-" + id}), "circle",
        {cx: across(xAt(left)), cy: up(yAt(right)), r: 5, class: tags[i] ? "tagged" : ""});
      add(dot, "title", {}, `${tags[i] || id}: ${left}, ${right}`);
    }
  };
  plot.onchange();
}
</script>
</html>
)html";

} // namespace stepbind::detail
