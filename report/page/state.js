// One moment of a run in words: what just happened, the queue, and what the nodes hold.
/* global html, table, clock, lastAt, planAt, plural */
/* exported eventsOf, stateView */

const MOST_EVENTS = 5;
const MOST_BANDS = 6;

// A job may be called "waiting" or "low", so its name is set apart from the words around it.
function named(part) {
  return typeof part === "string" ? part : html("b", {}, part.name);
}

// An event is a list of words and jobs.
function addJobEvents(run, job, add) {
  const refusal = job.refusal === null ? "" : `, and is refused: ${job.refusal}`;
  add(job.submit, 1, `${job.owner} submits `, job, `${job.command && ": "}${job.command}${refusal}`);
  for (const each of job.runs) {
    add(each.start, 3, job, ` is started on ${each.nodes} ${each.scheduler}`);
    if (!job.preemptions.some(({ stopped }) => stopped === each.end)) add(each.end, 0, job, " ends");
  }
  if (!job.runs.length && job.refusal === null) add(job.end, 0, job, " leaves the queue");
  for (const each of job.preemptions) {
    const by = each.by < 0 ? [] : [" for ", run.jobs[each.by]];
    if (each.signalled !== each.stopped) add(each.signalled, 2, job, " is told to stop", ...by);
    add(each.stopped, 2, job, ` is ${each.fate}`, ...by);
    add(each.resumed, 3, job, " resumes");
  }
  job.waits.forEach(({ at, reason }, index) => {
    const news = index === 0 || reason !== job.waits[index - 1].reason;
    if (news && reason !== "None" && !job.runs.some(({ start }) => start === at)) {
      add(at, 4, job, ` pends (${reason})`);
    }
  });
  job.plans.forEach(({ at, start, nodes }, index) => {
    const news = index === 0 || start !== job.plans[index - 1].start;
    if (news && nodes) add(at, 5, "backfill plans to start ", job, ` at ${clock(start, true)}`);
  });
}

// A map from each time at which something happens to what does, in order.
function eventsOf(run) {
  const events = new Map([[0, []]]);
  const add = (time, order, ...parts) => {
    if (time === null || time > run.until) return;
    if (!events.has(time)) events.set(time, []);
    if (parts.length) events.get(time).push({ order, parts });
  };
  run.jobs.forEach((job) => addJobEvents(run, job, add));
  run.spikes.forEach(({ at, text }) => add(at, -1, text));
  run.queues.forEach((queue) => add(queue.at));
  for (const list of events.values()) list.sort((first, second) => first.order - second.order);
  return events;
}

// What the victim lacks, which scheduler last looked at a job, and what stopped it.
function obstacle(run, job, time) {
  const [wait, plan, point] = [lastAt(job.waits, time), planAt(job, time), lastAt(run.gauge.points, time)];
  const lack = job.role === "victim" && point && point.lack;
  const stopped = (wait && run.texts[wait.why]) || "No scheduler has looked at it yet.";
  return [lack && `${lack.startsWith("needs") ? "It" : "Node"} ${lack}.`, stopped, plan && run.texts[plan.why]]
    .filter(Boolean).join(" ");
}

function queueView(run, time) {
  const queue = lastAt(run.queues, time);
  if (!queue || !queue.length) return html("p", { class: "faint" }, "The queue is empty.");
  const notes = queue.jobs.map((id) => obstacle(run, run.jobs[id], time));
  const rows = queue.jobs.map((id, place) => {
    const job = run.jobs[id];
    const wait = lastAt(job.waits, time);
    const plan = planAt(job, time);
    const priority = job.priorities.filter(([at]) => at <= time).pop();
    const far = place + 1 === queue.jobs.length && queue.last > queue.jobs.length;
    const repeats = notes[place] === notes[place - 1] && job.role !== "victim";
    return {
      class: job.role,
      cells: [[html("span", { class: "name", title: job.command }, job.name), far && `, number ${queue.last}`],
        job.owner, priority && String(priority[1]), [wait && wait.reason, repeats && ", as above"],
        plan && plan.nodes ? `${plural(plan.nodes, "node")} at ${clock(plan.start, true)}` : "none"],
      note: !repeats && notes[place],
    };
  });
  const more = queue.length - queue.jobs.length;
  const priorities = rows.some((row) => row.cells[2]) ? "priority" : "";
  return [table("queue", ["queue", "user", priorities, "reason", "reservation"], rows),
    more > 0 && html("p", { class: "faint" }, `and ${plural(more, "more job")}`)];
}

// Only where jobs share a few nodes: the chart shows one share for each job.
function nodesView(run, time) {
  const bands = run.bands.filter((band) => band.blocks.some((block) => block.cpus < band.cpus || band.gpus));
  if (!bands.length || bands.length > MOST_BANDS) return null;
  const rows = bands.map((band) => {
    const blocks = band.blocks.filter(({ bar }) => run.bars[bar].start <= time && time < run.bars[bar].end);
    const held = (key) => blocks.reduce((sum, block) => sum + block[key], 0);
    const share = (key, unit) => (band[key] ? `${held(key)} of ${band[key]}${unit}` : "");
    const tracked = band.blocks.some((block) => block.memory);
    const memory = tracked ? share("memory", " MB") : "not tracked";
    return { cells: [band.name, share("cpus", ""), memory, share("gpus", "")] };
  });
  const gpus = bands.some((band) => band.gpus) ? "GPUs held" : "";
  return table("nodes", ["each node of", "CPUs held", "memory held", gpus], rows);
}

function stateView(run, events, time) {
  const texts = (events.get(time) || []).map((event) => event.parts.map(named));
  const more = texts.length - MOST_EVENTS;
  if (more > 1) texts.splice(MOST_EVENTS, more, `and ${more} more`);
  return html("div", {}, html("ul", { class: "events" }, texts.map((text) => html("li", {}, text))),
    queueView(run, time), nodesView(run, time));
}
