// Builds the page from its data.
/* global html, table, plural, prose, Player */

let active = null; // the player that the keys go to

function addPlayer(parent, runs) {
  const player = new Player(runs);
  parent.append(player.root);
  player.draw();
  player.root.addEventListener("focusin", () => { active = player; });
  return player;
}

function field(label, text) {
  return text && html("p", {}, html("b", {}, `${label}: `), typeof text === "string" ? prose(text) : text);
}

function linesView(lines) {
  return lines.map(({ place, text, absent }) =>
    html("p", { class: "line" }, html("code", {}, html("b", {}, place), text), absent && ` (${absent})`));
}

function storyView({ headings, rows }) {
  return rows.length > 0 && table("story", headings, rows.map((row) =>
    ({ cells: row.cells, class: `${row.loop ? "loop" : ""} ${row.victim ? "victim" : ""}` })));
}

function fixView({ text, patch }, index, fixes) {
  return [field(fixes.length > 1 ? `Fix ${index + 1}` : "Fix", text),
    patch && html("details", {}, html("summary", { class: "faint" }, "patch"), html("pre", {}, patch))];
}

// A finding's charts are drawn when it is first opened.
function addFinding(parent, finding) {
  const stage = html("div", {});
  const view = html("details", { class: "finding", id: finding.id },
    html("summary", {}, html("span", { class: `badge ${finding.severity}` }, finding.severity),
      prose(finding.message), html("code", {}, finding.id)),
    linesView(finding.lines), field("Why", finding.why), field("If", finding.condition),
    field("Accepted", finding.accepted), stage,
    finding.story.rows.length > 0 && html("h3", {}, "In order"), storyView(finding.story),
    finding.fixes.map(fixView), field("See", html("code", {}, finding.explain)));
  parent.append(view);
  let player = null;
  const opened = () => {
    if (!view.open || !finding.runs.length) return;
    if (player) player.draw(); else player = addPlayer(stage, finding.runs);
    active = player;
  };
  view.addEventListener("toggle", opened);
  const wanted = location.hash.slice(1); // an id needs no escaping
  view.open = wanted ? wanted === finding.id : parent.querySelector(".finding") === view;
  opened();
}

function addReport(main, { verdicts, sections, caveats }) {
  main.append(html("p", {}, verdicts.map(({ verdict, text }) => html("span", { class: `badge ${verdict}` }, text))));
  for (const { heading, findings, remarks } of sections) {
    if (heading) main.append(html("h2", {}, heading));
    if (!findings.length && !remarks.length) main.append(html("p", {}, heading ? "None." : "No findings."));
    findings.forEach((finding) => addFinding(main, finding));
    remarks.forEach(({ message, lines }) => main.append(html("p", {}, prose(message)), ...linesView(lines)));
  }
  if (caveats.length) main.append(html("h2", {}, "What the verdicts rest on"));
  const view = ({ label, text, commands }) => html("div", { class: "faint" }, field(label, text),
    commands.length > 0 && html("pre", {}, commands.join("\n")));
  const assumed = caveats.filter(({ label }) => label === "assumed");
  main.append(...caveats.filter((caveat) => !assumed.includes(caveat)).map(view));
  if (assumed.length) {
    main.append(html("details", {}, html("summary", { class: "faint" }, plural(assumed.length, "assumption")),
      assumed.map(view)));
  }
}

function start() {
  const data = JSON.parse(document.getElementById("data").textContent);
  const main = document.querySelector("main");
  document.title = data.title;
  main.append(html("h1", {}, data.title), html("p", { class: "faint" }, data.about.join(" · ")));
  if (!data.runs) addReport(main, data);
  else if (data.runs.length) active = addPlayer(main, data.runs);
  else main.append(html("p", {}, "The trace has no jobs."));

  document.addEventListener("keydown", (event) => {
    const plain = !event.altKey && !event.ctrlKey && !event.metaKey && event.target.tagName !== "SELECT";
    if (plain && active && active.press(event.key)) event.preventDefault();
  });
}

start();
