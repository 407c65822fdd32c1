// Nodes against time, with the waits above and the usage below.
/* global html, svg, clock, duration, lastAt, plural */
/* exported Chart, legend */

const LETTER = 6.2; // pixels that a letter of a label takes
const LANE = 20;
const MOST_WAITS = 8;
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
function fitting(texts, width) {
  return texts.find((text) => text.length * LETTER <= width) || "";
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

class Chart {
  constructor(run, until, width, seek) {
    this.run = run;
    this.until = until;
    this.width = width;
    this.users = [...new Set(run.jobs.map((job) => job.user))];
    this.waiting = this.chooseWaiting();
    const labels = [...run.bands, ...this.waiting].map((each) => each.name.length);
    this.left = Math.min(width / 4, Math.max(8, ...labels) * LETTER + 10);
    this.hatch = hatching();
    this.root = svg("svg", { width, role: "img", "aria-label": `${run.label}: nodes against time` },
      this.hatch.defs);
    this.y = 0;
    this.drawAxis();
    this.waiting.forEach((job) => this.drawWait(job));
    this.y += 4;
    this.drawBands();
    this.drawGauge();
    this.now = svg("g", {});
    this.root.append(this.now);
    this.root.setAttribute("height", this.y);
    this.root.addEventListener("click", (event) => {
      const x = event.clientX - this.root.getBoundingClientRect().left - this.left;
      seek((x / (this.x(until) - this.left)) * until);
    });
  }

  chooseWaiting() {
    const victims = this.run.jobs.filter((job) => job.role === "victim");
    if (victims.length) return victims;
    const waits = (job) => pendingStretches(job, this.run.until).length > 0;
    return this.run.jobs.filter(waits).slice(0, MOST_WAITS);
  }

  x(time) {
    const share = Math.max(0, Math.min(time, this.until)) / this.until;
    return this.left + share * (this.width - this.left - 6);
  }

  box(from, to, y, height, attributes) {
    const width = Math.max(1.5, this.x(to) - this.x(from));
    return svg("rect", { x: this.x(from), y, width, height, ...attributes });
  }

  text(x, y, text, attributes) {
    if (text) this.root.append(svg("text", { x, y, ...attributes }, text));
  }

  label(y, texts, name) {
    const room = Math.floor((this.left - 6) / LETTER);
    const text = fitting(texts, this.left - 6) || `${texts[0].slice(0, room - 1)}…`;
    this.text(this.left - 6, y + 4, text, { "text-anchor": "end", class: name || "faint" });
  }

  drawAxis() {
    if (this.run.loop) {
      const { start, period } = this.run.loop;
      const [from, to] = [this.x(start), this.x(start + period)];
      const text = `repeats every ${duration(period)}, for ever`;
      this.root.append(svg("path", { class: "mark", d: `M${from},14v-6H${to}v6` }));
      const after = to + 6 + text.length * LETTER < this.width;
      this.text(after ? to + 6 : from - 6, 13, text, { class: "harm", "text-anchor": after ? "start" : "end" });
    }
    const spacing = tickSpacing(this.until, (this.width - this.left) / 70);
    for (let time = 0; this.x(time) + 45 < this.width && time < this.until; time += spacing) {
      this.root.append(svg("line", { class: "grid", x1: this.x(time), x2: this.x(time), y1: 20, y2: 34 }));
      this.text(this.x(time) + 3, 30, clock(time), { class: "faint" });
    }
    this.y = 36;
  }

  drawWait(job) {
    const ink = job.role === "victim" ? "harm" : "faint";
    const stretches = pendingStretches(job, this.run.until);
    this.label(this.y + LANE / 2, [job.name], ink);
    for (const [from, to] of stretches) {
      const wait = lastAt(job.waits, to - 1);
      const waits = to >= this.run.until ? "waits, and does not start" : `waits ${duration(to - from)}`;
      const texts = [wait ? `${waits} (${wait.reason})` : waits, waits, "waits"];
      this.root.append(this.box(from, to, this.y + 1, LANE - 3, { class: `wait ${job.role}` }));
      this.text(this.x(from) + 4, this.y + 13, fitting(texts, this.x(to) - this.x(from) - 6), { class: ink });
    }
    if (!stretches.length) {
      const fate = job.refusal === null ? "starts at once" : "is refused";
      this.text(Math.min(this.x(job.submit), this.width - 100), this.y + 13, fate, { class: ink });
    }
    this.y += LANE;
  }

  // Bands are as high as their share of the busy nodes, but none is too thin to see.
  bandHeights() {
    const used = this.run.bands.filter((band) => band.blocks.length);
    const nodes = used.reduce((sum, band) => sum + band.count, 0);
    const shared = used.some((band) => band.blocks.some((block) => block.height < 1));
    const least = Math.max(1.5, Math.min(shared ? 96 : 24, 340 / used.length));
    const room = Math.min(200, 60 * used.length);
    return this.run.bands.map((band) =>
      (band.blocks.length ? Math.max(least, (room * band.count) / nodes) : 24));
  }

  drawBands() {
    const heights = this.bandHeights();
    const boxes = [];
    const above = new Map(); // a bar that spans neighbouring bands is one box
    this.rows = this.run.bands.map((band, index) => {
      const row = { y: this.y, height: heights[index] };
      this.root.append(this.box(0, this.run.until, row.y, row.height, { class: "idle" }));
      if (row.height >= 11) this.label(row.y + row.height / 2, [band.name, plural(band.count, "node")]);
      if (!band.blocks.length) {
        this.text(this.left + 6, row.y + 16, `${plural(band.count, "node")}, idle throughout`, { class: "faint" });
      }
      for (const block of band.blocks) {
        const y = row.y + block.top * row.height;
        const box = { bar: this.run.bars[block.bar], y, height: block.height * row.height };
        const upper = above.get(block.bar);
        if (upper && Math.abs(upper.y + upper.height - box.y) < 0.01) {
          upper.height += box.height;
        } else {
          above.set(block.bar, box);
          boxes.push(box);
        }
      }
      this.y += row.height;
      return row;
    });
    boxes.forEach((box) => this.drawBar(box));
    for (const { bar, y, height } of boxes) {
      if (bar.preempted) this.root.append(cross(this.x(bar.end), y + height / 2));
    }
  }

  drawBar({ bar, y, height }) {
    const job = this.run.jobs[bar.job];
    const box = this.box(bar.start, bar.end, y, height,
      { class: `bar ${job.role} user${this.users.indexOf(job.user) % 4}` });
    box.append(svg("title", {},
      `${bar.name}: ${job.user}, ${job.command}\n${clock(bar.start, true)} to ${clock(bar.end, true)}`));
    this.root.append(box);
    if (job.role === "culprit") {
      this.root.append(this.box(bar.start, bar.end, y, height, { fill: this.hatch.fill, "pointer-events": "none" }));
    }
    const [x, room] = [this.x(bar.start) + 4, this.x(bar.end) - this.x(bar.start) - 6];
    const middle = y + height / 2;
    if (height >= 30 && fitting([bar.name], room)) {
      this.text(x, middle - 2, bar.name);
      this.text(x, middle + 11, fitting([`${job.user}: ${bar.size}`, bar.size, job.user], room));
    } else if (height >= 11) {
      this.text(x, middle + 4, fitting([`${bar.name} (${job.user}: ${bar.size})`, bar.name, job.user], room));
    }
  }

  drawGauge() {
    const { cap, points, limit } = this.run.gauge;
    const [top, height] = [this.y + 22, 44];
    const most = points.reduce((high, point) => Math.max(high, point.value), Math.max(1, cap));
    const y = (value) => top + height - (value / most) * height;
    const steps = points.map((point) => `H${this.x(point.at)}V${y(point.value)}`).join("");
    this.root.append(
      svg("path", { class: "usage", d: `M${this.left},${y(0)}${steps}H${this.x(this.run.until)}V${y(0)}Z` }),
      svg("line", { class: limit ? "cap" : "grid", x1: this.left, x2: this.x(this.until), y1: y(cap), y2: y(cap) }));
    this.label(y(cap), [limit ? "limit" : "all"], limit ? "harm" : "faint");
    this.reading = svg("text", { x: this.left, y: top - 6 });
    this.root.append(this.reading);
    this.y = top + height + 4;
  }

  plannedBoxes(job, time) {
    const plan = lastAt(job.plans, time);
    if (!plan || plan.start === null || plan.start >= this.until) return [];
    return plan.bands.map(([band, nodes]) => {
      const { y, height } = this.rows[band];
      const part = Math.max(4, (height * nodes) / this.run.bands[band].count);
      const box = this.box(plan.start, plan.start + job.limit, y + 1, part - 2, { class: "plan" });
      box.append(svg("title", {}, `planned for ${job.name}`));
      return box;
    });
  }

  // Moves the cursor, and shows what backfill has planned at that time.
  show(time) {
    const queue = lastAt(this.run.queues, time);
    const plans = (queue ? queue.jobs : []).flatMap((id) => this.plannedBoxes(this.run.jobs[id], time));
    this.now.replaceChildren(...plans,
      svg("line", { class: "cursor", x1: this.x(time), x2: this.x(time), y1: 32, y2: this.y }));
    const { heading, points, empty } = this.run.gauge;
    const point = lastAt(points, time);
    this.reading.textContent = `${heading}: ${point ? point.text : empty}`;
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
    ["victim", swatch({ class: "bar victim" }), jobs.some((job) => job.role === "victim")],
    ["waits", swatch({ class: "wait" }), true],
    ["idle", swatch({ class: "idle" }), true],
    ["planned by backfill", swatch({ class: "plan" }),
      jobs.some((job) => job.plans.some((plan) => plan.nodes))],
    ["preempted", cross(13, 7), jobs.some((job) => job.preemptions.length)],
  ];
  return html("p", { class: "legend faint" }, entries.filter((entry) => entry[2]).map(([text, shapes]) =>
    html("span", {}, svg("svg", { width: 26, height: 15, "aria-hidden": "true" }, shapes), text)));
}
