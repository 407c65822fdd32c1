// Nodes against time, with the waits above and the usage below.
/* global html, svg, clock, duration, lastAt, planAt, plural */
/* exported Chart, legend */

const LETTER = 6.2; // pixels that a letter of a label takes
const BOLD_LETTER = 7;
const LANE = 20;
const MOST_WAITS = 8;
const MOST_PLANS = 4; // more would hide the jobs beneath them
let patterns = 0;

function hatching() {
  patterns += 1;
  const id = `hatch${patterns}`;
  const pattern = svg("pattern",
    { id, width: 7, height: 7, patternUnits: "userSpaceOnUse", patternTransform: "rotate(45)" },
    svg("line", { class: "hatch", x1: 1, x2: 1, y1: 0, y2: 7 }));
  return { defs: svg("defs", {}, pattern), fill: `url(#${id})` };
}

function cross(x, y) {
  return svg("path", { class: "mark", d: `M${x - 4},${y - 4}l8,8m0,-8l-8,8` });
}

// The first of the texts that fits.
function fitting(texts, width, letter = LETTER) {
  return texts.find((text) => text.length * letter <= width) || "";
}

// Keeps the end of a name, where jobs of a series differ.
function abridged(name, width) {
  const room = Math.floor(width / LETTER);
  if (name.length <= room) return name;
  return room < 3 ? "" : `…${name.slice(1 - room)}`;
}

function tickSpacing(until, most) {
  const round = [1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720].map((minutes) => minutes * 60);
  return round.find((spacing) => until <= spacing * most) || Math.ceil(until / most / 86400) * 86400;
}

// The stretches in which a job is pending: before its first run and after each requeue.
function pendingStretches(job, until) {
  if (job.refusal !== null) return [];
  const starts = [job.submit, ...job.runs.map((run) => run.end)];
  const last = job.end === null ? until : job.end;
  return starts.map((from, index) => [from, index < job.runs.length ? job.runs[index].start : last])
    .filter(([from, to]) => from !== null && to - from > Math.min(60, until / 50));
}

// The reason that a job has for longest in that time.
function mainReason(job, from, to) {
  const lengths = new Map();
  job.waits.forEach(({ at, reason }, index) => {
    const end = Math.min(to, index + 1 < job.waits.length ? job.waits[index + 1].at : to);
    if (end > Math.max(from, at)) lengths.set(reason, (lengths.get(reason) || 0) + end - Math.max(from, at));
  });
  return [...lengths.keys()].sort((first, second) => lengths.get(second) - lengths.get(first))[0];
}

// What becomes of a job that has no wait to draw.
function fateOf(job) {
  if (job.refusal !== null) return "is refused";
  if (!job.runs.length) return "does not start";
  const [preemption] = job.preemptions;
  if (!preemption) return job.runs[0].start - job.submit < 5 ? "starts at once" : "starts within a minute";
  const ran = (preemption.stopped || preemption.signalled) - job.runs[0].start;
  return `is ${preemption.fate} after ${duration(ran)}`;
}

class Chart {
  // `view` is the time to draw, {from, to}.
  constructor(run, view, width, seek) {
    this.run = run;
    this.view = view;
    this.width = width;
    this.users = [...new Set(run.jobs.map((job) => job.user))];
    const waiting = this.chooseWaiting();
    const labels = [...run.bands, ...waiting].map((each) => each.name.length);
    this.left = Math.min(width / 4, Math.max(8, ...labels) * LETTER + 10);
    this.hatch = hatching();
    // The cursor and the plans go over the shapes, and under the words.
    [this.shapes, this.now, this.words] = [svg("g", {}), svg("g", {}), svg("g", {})];
    this.root = svg("svg", { width, role: "img", "aria-label": `${run.label}: nodes against time` },
      this.hatch.defs, this.shapes, this.now, this.words);
    this.y = 0;
    this.drawAxis();
    waiting.forEach((job) => this.drawWait(job));
    this.y += 4;
    this.drawBands();
    this.drawGauge();
    this.root.setAttribute("height", this.y);
    this.root.addEventListener("click", (event) => {
      const x = event.clientX - this.root.getBoundingClientRect().left - this.left;
      seek(view.from + (x / (this.x(view.to) - this.left)) * (view.to - view.from));
    });
  }

  inView(from, to) {
    return from < this.view.to && to >= this.view.from;
  }

  stretchesOf(job) {
    return pendingStretches(job, this.run.until).filter(([from, to]) => this.inView(from, to));
  }

  // The victim, with a culprit that does its harm by waiting; or else the longest waits.
  chooseWaiting() {
    const { jobs } = this.run;
    const length = (job) => this.stretchesOf(job).reduce((sum, [from, to]) => sum + to - from, 0);
    const victim = jobs.find((job) => job.role === "victim");
    if (victim) {
      const ahead = (job) => job.role === "culprit" && !job.runs.length && job.submit <= victim.submit;
      return [...jobs.filter((job) => ahead(job) && length(job)).slice(0, 1), victim];
    }
    const lengths = new Map(jobs.map((job) => [job, length(job)]));
    return jobs.filter((job) => lengths.get(job) || (job.refusal !== null && this.inView(job.submit, job.submit)))
      .sort((first, second) => lengths.get(second) - lengths.get(first)).slice(0, MOST_WAITS)
      .sort((first, second) => first.submit - second.submit);
  }

  x(time) {
    const { from, to } = this.view;
    const share = (Math.max(from, Math.min(time, to)) - from) / (to - from);
    return this.left + share * (this.width - this.left - 6);
  }

  box(from, to, y, height, attributes) {
    const width = Math.max(1.5, this.x(to) - this.x(from));
    return svg("rect", { x: this.x(from), y, width, height, ...attributes });
  }

  text(x, y, text, attributes) {
    if (text) this.words.append(svg("text", { x, y, ...attributes }, text));
  }

  label(y, texts, name) {
    const text = fitting(texts, this.left - 6) || abridged(texts[0], this.left - 6);
    this.text(this.left - 6, y + 4, text, { "text-anchor": "end", class: name || "faint" });
  }

  // The fullest of the texts that fits in the time, after it or before it.
  caption(from, to, y, texts, ink, fill) {
    const [start, end] = [this.x(from), this.x(to)];
    const places = [
      [end - start - 6, start + 4, { class: `${ink} ${fill}` }],
      [this.width - end - 6, end + 5, { class: ink }],
      [start - this.left - 6, start - 5, { class: ink, "text-anchor": "end" }]];
    for (const text of texts) {
      const place = places.find(([room]) => fitting([text], room, ink === "harm" ? BOLD_LETTER : LETTER));
      if (!place) continue;
      this.text(place[1], y, text, place[2]);
      return;
    }
  }

  drawAxis() {
    const { from, to } = this.view;
    const { loop } = this.run;
    if (loop && this.inView(loop.start, loop.start + loop.period)) {
      const end = loop.start + loop.period;
      const every = `every ${duration(loop.period)}`;
      this.shapes.append(svg("path", { class: "mark", d: `M${this.x(loop.start)},18v-4H${this.x(end)}v4` }));
      const text = fitting([`repeats ${every}, for ever`, `repeats ${every}`], this.width, BOLD_LETTER);
      this.text(Math.min(this.x(loop.start), this.width - text.length * BOLD_LETTER), 10, text, { class: "harm" });
    }
    this.label(26, ["h:mm"]);
    const spacing = tickSpacing(to - from, (this.width - this.left) / 70);
    for (let time = Math.ceil(from / spacing) * spacing; this.x(time) + 45 < this.width; time += spacing) {
      this.shapes.append(svg("line", { class: "grid", x1: this.x(time), x2: this.x(time), y1: 20, y2: 34 }));
      this.text(this.x(time) + 3, 30, clock(time), { class: "faint" });
    }
    this.y = 36;
  }

  drawWait(job) {
    const ink = job.role === "victim" ? "harm" : "faint";
    const fill = job.role === "victim" ? "victim" : "";
    const stretches = this.stretchesOf(job);
    this.label(this.y + LANE / 2, [job.name], ink);
    stretches.forEach(([from, to]) => {
      const reason = mainReason(job, from, to);
      const waits = to >= this.run.until ? "waits, and does not start" : `waits ${duration(to - from)}`;
      const texts = [reason ? `${waits} (${reason})` : waits, waits, "waits"];
      this.shapes.append(this.box(from, to, this.y + 1, LANE - 3, { class: `wait ${fill}` }));
      const inside = texts.filter((text) => fitting([text], this.x(to) - this.x(from) - 6, BOLD_LETTER));
      this.caption(from, to, this.y + 13, stretches.length > 1 ? inside : texts, ink, fill);
    });
    if (!pendingStretches(job, this.run.until).length) {
      this.caption(job.submit, job.submit, this.y + 13, [fateOf(job)], ink, "");
    }
    this.y += LANE;
  }

  // Bands are as high as their share of the busy nodes, but none is too thin to see.
  bandHeights() {
    const used = this.run.bands.filter((band) => band.blocks.length);
    const nodes = used.reduce((sum, band) => sum + band.count, 0);
    const shared = used.some((band) => band.blocks.some((block) => block.height < 1));
    const least = Math.min(shared && used.length <= 4 ? 96 : 24, 340 / used.length);
    const room = Math.min(200, 60 * used.length);
    return this.run.bands.map((band) =>
      (band.blocks.length ? Math.max(least, (room * band.count) / nodes) : 24));
  }

  drawBands() {
    const heights = this.bandHeights();
    const boxes = [];
    const above = new Map(); // a bar that spans neighbouring bands is one box
    const top = this.y;
    this.shapes.append(this.box(0, this.run.until, top, heights.reduce((sum, each) => sum + each, 0),
      { class: "idle" }));
    this.rows = this.run.bands.map((band, index) => {
      const row = { y: this.y, height: heights[index] };
      if (row.height >= 11) {
        this.shapes.append(this.box(0, this.run.until, row.y, row.height, { class: "idle" }));
        this.label(row.y + row.height / 2, [band.name, plural(band.count, "node")]);
      }
      if (!band.blocks.length) {
        this.text(this.left + 6, row.y + 16, `${plural(band.count, "node")}, idle throughout`, { class: "faint well" });
      }
      for (const block of band.blocks) {
        const y = row.y + block.top * row.height;
        const box = { bar: this.run.bars[block.bar], y, height: block.height * row.height };
        const upper = above.get(block.bar);
        if (upper && Math.abs(upper.y + upper.height - box.y) < 0.01) {
          upper.height += box.height;
        } else if (this.inView(box.bar.start, box.bar.end)) {
          above.set(block.bar, box);
          boxes.push(box);
        }
      }
      this.y += row.height;
      return row;
    });
    if (this.rows.length && this.rows.every((row, index) => row.height < 11 || !this.run.bands[index].blocks.length)) {
      const busy = this.run.bands.reduce((sum, band) => sum + (band.blocks.length ? band.count : 0), 0);
      if (busy) this.label(top + 8, [plural(busy, "node")]);
    }
    boxes.forEach((box) => this.drawBar(box));
    for (const { bar, y, height } of boxes) {
      if (bar.preempted && bar.end <= this.view.to) this.words.append(cross(this.x(bar.end), y + height / 2));
    }
  }

  drawBar({ bar, y, height }) {
    const job = this.run.jobs[bar.job];
    const fill = `${job.role} user${this.users.indexOf(job.user) % 4}`;
    const box = this.box(bar.start, bar.end, y, height, { class: `bar ${fill}` });
    box.append(svg("title", {},
      `${bar.name}: ${job.owner}, ${job.command}\n${clock(bar.start, true)} to ${clock(bar.end, true)}`));
    this.shapes.append(box);
    if (job.role === "culprit") {
      this.shapes.append(this.box(bar.start, bar.end, y, height, { fill: this.hatch.fill, "pointer-events": "none" }));
    }
    const [x, room] = [this.x(bar.start) + 4, this.x(bar.end) - this.x(bar.start) - 6];
    const middle = y + height / 2;
    const name = this.run.bars.length > 50 ? fitting([bar.name], room) : abridged(bar.name, room);
    const detail = fitting([`${job.owner}: ${bar.size}`, bar.size], room);
    if (height >= 30 && name && detail) {
      this.text(x, middle - 2, name, { class: `name ${fill}` });
      this.text(x, middle + 11, detail, { class: fill });
    } else if (height >= 11) {
      this.text(x, middle + 4, fitting([`${bar.name} (${job.owner}: ${bar.size})`], room) || name,
        { class: `name ${fill}` });
    }
  }

  drawGauge() {
    const { cap, points, limit } = this.run.gauge;
    const [top, height] = [this.y + 22, 44];
    this.gaugeTop = top;
    const most = points.reduce((high, point) => Math.max(high, point.value), Math.max(1, cap));
    const y = (value) => top + height - (value ? Math.max(2, (value / most) * height) : 0);
    const steps = points.map((point) => `H${this.x(point.at)}V${y(point.value)}`).join("");
    this.shapes.append(
      svg("path", { class: "usage", d: `M${this.left},${y(0)}${steps}H${this.x(this.run.until)}V${y(0)}Z` }),
      svg("line", { class: limit ? "cap" : "grid", x1: this.left, x2: this.x(this.view.to), y1: y(cap), y2: y(cap) }));
    this.label(y(cap), [limit ? "limit" : "all"], limit ? "harm" : "faint");
    this.reading = svg("text", { x: this.left + 4, y: top - 6 });
    this.words.append(this.reading);
    this.y = top + height + 4;
  }

  // A plan for later than the chart shows is a stub at its edge.
  plannedBoxes(job, plan) {
    const spans = [];
    for (const [band, nodes] of plan.bands) {
      const { y, height } = this.rows[band];
      const part = (height * nodes) / this.run.bands[band].count;
      const upper = spans[spans.length - 1];
      if (upper && y - upper.y - upper.height < 3) upper.height = y + part - upper.y;
      else spans.push({ y, height: part });
    }
    const x = Math.min(this.x(plan.start), this.x(this.view.to) - 8);
    const width = Math.max(8, this.x(plan.start + job.limit) - x);
    return spans.map(({ y, height }) =>
      svg("rect", { class: "plan", x, y: y + 1, width, height: Math.max(2, height - 2) },
        svg("title", {}, `planned for ${job.name}`)));
  }

  // Moves the cursor, and shows the first of backfill's plans at that time, and the victim's.
  show(time) {
    const queue = lastAt(this.run.queues, time);
    const plans = (queue ? queue.jobs : []).map((id) => [this.run.jobs[id], planAt(this.run.jobs[id], time)])
      .filter(([, plan]) => plan && plan.nodes)
      .filter(([job], place) => place < MOST_PLANS || job.role === "victim");
    this.now.replaceChildren(...plans.flatMap(([job, plan]) => this.plannedBoxes(job, plan)),
      svg("path", { class: "cursor", d: `M${this.x(time)},32V${this.gaugeTop - 20}m0,18V${this.y}` }));
    const { heading, points, empty } = this.run.gauge;
    const point = lastAt(points, time);
    const reading = `${heading}: ${point ? point.text : empty}`;
    this.reading.textContent = reading;
    this.reading.setAttribute("x", Math.max(0, Math.min(this.left + 4, this.width - reading.length * LETTER)));
  }
}

function legend(runs) {
  const jobs = runs.flatMap((run) => run.jobs);
  const hatch = hatching();
  const swatch = (attributes) => svg("rect", { x: 2, y: 2, width: 22, height: 11, ...attributes });
  const entries = [
    ["runs", swatch({ class: "bar user0" }), true],
    ["culprit", [hatch.defs, swatch({ class: "bar culprit" }), swatch({ fill: hatch.fill })],
      jobs.some((job) => job.role === "culprit")],
    [runs[0].jobs.every((job) => job.role !== "culprit") ? "the job in question" : "victim",
      swatch({ class: "bar victim" }), jobs.some((job) => job.role === "victim")],
    ["waits", swatch({ class: "wait" }), true],
    ["idle", swatch({ class: "idle" }), true],
    ["planned by backfill", swatch({ class: "plan" }),
      jobs.some((job) => job.plans.some((plan) => plan.nodes))],
    ["preempted", cross(13, 7), jobs.some((job) => job.preemptions.length)],
  ];
  return html("p", { class: "legend faint" }, entries.filter((entry) => entry[2]).map(([text, shapes]) =>
    html("span", {}, svg("svg", { width: 26, height: 15, "aria-hidden": "true" }, shapes), text)));
}
