// The controls that step through a run, alone or beside another run of the same trace.
/* global html, clock, Chart, legend, eventsOf, stateView */
/* exported Player */

// Where the harm shows: the victim is preempted, or overtaken, or gets its reason to wait.
function tellingTime(run) {
  const victim = run.jobs.find((job) => job.role === "victim");
  if (!victim) return 0;
  if (victim.preemptions.length) return victim.preemptions[0].stopped || victim.preemptions[0].signalled;
  const start = victim.runs.length ? victim.runs[0].start : Infinity;
  const overtaking = run.jobs.filter((job) => job.role === "culprit" && job.runs.length)
    .map((job) => job.runs[0].start).find((time) => time > victim.submit && time < start);
  const wait = victim.waits.find(({ reason }) => reason !== "None");
  return overtaking || (wait ? wait.at : victim.submit);
}

class Player {
  constructor(runs) {
    this.runs = runs;
    this.events = runs.map(eventsOf);
    this.time = tellingTime(runs[0]);
    this.slider = html("input", { type: "range", min: 0, "aria-label": "event" });
    this.clock = html("output", {});
    this.choice = html("select", { "aria-label": "run to compare with" }, runs.map((run, index) =>
      html("option", { value: index }, index ? run.label : "No comparison")));
    // A loop is best seen beside its absence, and any other harm beside its fix.
    this.choice.value = Math.min(runs[0].loop ? 1 : 2, runs.length - 1);
    this.grid = html("div", { class: "panels" });
    const controls = html("div", { class: "controls" }, this.button("back", "◀", -1),
      this.button("forward", "▶", 1), this.slider, this.clock, runs.length > 1 && this.choice);
    this.root = html("section", { class: "player", tabindex: -1 }, controls, legend(runs), this.grid);

    this.slider.addEventListener("input", () => this.go(Number(this.slider.value)));
    this.choice.addEventListener("change", () => this.draw());
    window.addEventListener("resize", () => {
      if (this.root.clientWidth && this.root.clientWidth !== this.width) this.draw();
    });
  }

  button(name, sign, steps) {
    const button = html("button", { class: name, title: `one event ${name} (arrow key)` }, sign);
    button.addEventListener("click", () => this.go(this.step + steps));
    return button;
  }

  // Needs the player to be on the page, since the charts fill its width.
  draw() {
    const shown = [...new Set([0, Number(this.choice.value)])];
    const until = Math.max(...shown.map((index) => this.runs[index].until));
    this.width = this.root.clientWidth;
    this.times = [...new Set(shown.flatMap((index) => [...this.events[index].keys()]))].sort((a, b) => a - b);
    this.slider.max = this.times.length - 1;
    const roots = shown.map((index) =>
      html("div", { class: "panel" }, this.runs.length > 1 && html("h3", {}, this.runs[index].label)));
    this.grid.replaceChildren(...roots);
    this.panels = shown.map((index, place) => {
      const chart = new Chart(this.runs[index], until, roots[place].clientWidth, (time) => this.seek(time));
      const state = html("div", { "aria-live": place ? "off" : "polite" });
      roots[place].append(chart.root, state);
      return { index, chart, state };
    });
    this.seek(this.time);
  }

  seek(time) {
    const distances = this.times.map((each) => Math.abs(each - time));
    this.go(distances.reduce((best, distance, step) => (distance < distances[best] ? step : best), 0));
  }

  go(step) {
    this.step = Math.max(0, Math.min(step, this.times.length - 1));
    this.time = this.times[this.step];
    this.slider.value = this.step;
    this.slider.setAttribute("aria-valuetext", clock(this.time, true));
    this.clock.textContent = clock(this.time, true);
    for (const { index, chart, state } of this.panels) {
      chart.show(this.time);
      state.replaceChildren(stateView(this.runs[index], this.events[index], this.time));
    }
  }

  // Gives whether the key was one of ours.
  press(key) {
    const steps = { ArrowLeft: this.step - 1, ArrowRight: this.step + 1, Home: 0, End: Infinity };
    if (key in steps) this.go(steps[key]);
    return key in steps;
  }
}
