// Small helpers. Strings become text nodes or attribute values, never markup.
/* exported html, svg, table, clock, duration, lastAt, planAt, plural, prose */

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat(Infinity)) {
    if (child) node.append(child);
  }
  return node;
}

function html(tag, attributes, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

// Each row is {cells, class}, and perhaps a `note` to go under its cells.
function table(name, headings, rows) {
  const head = html("tr", {}, headings.map((heading) => html("th", {}, heading)));
  const body = rows.map((row) => [
    html("tr", { class: row.class || "" },
      row.cells.map((cell, column) => html("td", { "data-heading": headings[column] }, cell))),
    row.note && html("tr", { class: `under ${row.class}` }, html("td", { colspan: headings.length }, row.note))]);
  return html("div", { class: "scroll" },
    html("table", { class: name }, html("thead", {}, head), html("tbody", {}, body)));
}

function clock(time, withSeconds) {
  if (time < 0) return `-${clock(-time, withSeconds)}`;
  const two = (number) => String(Math.floor(number)).padStart(2, "0");
  const days = Math.floor(time / 86400);
  const hours = Math.floor((time % 86400) / 3600);
  const text = `${days ? `${days}d ${two(hours)}` : hours}:${two((time % 3600) / 60)}`;
  return withSeconds ? `${text}:${two(time % 60)}` : text;
}

function plural(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

function duration(time) {
  const units = [[86400, "day"], [3600, "hour"], [60, "minute"]];
  const [size, unit] = units.find(([each]) => time === each || time >= 2 * each) || [1, "second"];
  return plural(Math.round((time / size) * 10) / 10, unit);
}

// The entry that is in force at a time.
function lastAt(entries, time) {
  let last = null;
  for (const entry of entries) {
    if (entry.at > time) break;
    last = entry;
  }
  return last;
}

// What backfill last made of a job. A plan from before a requeue has been used up.
function planAt(job, time) {
  const plan = lastAt(job.plans, time);
  return plan && !job.runs.some(({ start }) => plan.at <= start && start <= time) ? plan : null;
}

// A sentence, with what stands between backquotes set as code.
function prose(text) {
  const parts = text.split("`");
  return parts.length % 2 ? parts.map((part, index) => (index % 2 ? html("code", {}, part) : part)) : text;
}
