// One moment of a run in words: what just happened, the queue, and what the nodes hold.
/* global html, table, clock, lastAt, plural */
/* exported eventsOf, stateView */

const MOST_EVENTS = 5;
const MOST_BANDS = 6;

function addJobEvents(run, job, add) {
  const refusal = job.refusal === null ? "" : `, and is refused: ${job.refusal}`;
  add(job.submit, 1, `${job.user} submits ${job.name}: ${job.command}${refusal}`);
  for (const each of job.runs) {
    add(each.start, 3, `${job.name} is started on ${each.nodes} ${each.scheduler}`);
    if (!job.preemptions.some(({ stopped }) => stopped === each.end)) add(each.end, 0, `${job.name} ends`);
  }
  if (!job.runs.length && job.refusal === null) add(job.end, 0, `${job.name} leaves the queue`);
  for (const each of job.preemptions) {
    const by = each.by < 0 ? "" : ` for ${run.jobs[each.by].name}`;
    if (each.signalled !== each.stopped) add(each.signalled, 2, `${job.name} is told to stop${by}`);
    add(each.stopped, 2, `${job.name} is ${each.fate}${by}`);
    add(each.resumed, 3, `${job.name} resumes`);
  }
  job.waits.forEach(({ at, reason }, index) => {
    const news = index === 0 || reason !== job.waits[index - 1].reason;
    if (news && reason !== "None" && !job.runs.some(({ start }) => start === at)) {
      add(at, 4, `${job.name} pends (${reason})`);
    }
  });
  job.plans.forEach(({ at, start, nodes }, index) => {
    const news = index === 0 || start !== job.plans[index - 1].start;
    if (news && nodes) add(at, 5, `backfill plans ${job.name} for ${clock(start)}`);
  });
}

// A map from each time at which something happens to what does, in order.
function eventsOf(run) {
  const events = new Map([[0, []]]);
  const add = (time, order, text) => {
    if (time === null || time > run.until) return;
    if (!events.has(time)) events.set(time, []);
    if (text) events.get(time).push({ order, text });
  };
  run.jobs.forEach((job) => addJobEvents(run, job, add));
  run.queues.forEach((queue) => add(queue.at));
  for (const list of events.values()) list.sort((first, second) => first.order - second.order);
  return events;
}

function ruleText(run, id) {
  return run.rules[id] ? `${run.rules[id]} (${id})` : id;
}

// Which scheduler last looked at a job, and what stopped it.
function obstacle(run, wait, plan) {
  if (!wait || !wait.rule) return "No scheduler has looked at it yet.";
  const sentences = [`Stopped ${wait.scheduler}: ${ruleText(run, wait.rule)}`,
    wait.setting && `Set by ${wait.setting}`, wait.blockers && `In its way: ${wait.blockers}`,
    plan && !plan.nodes && plan.rule && `No reservation: ${ruleText(run, plan.rule)}`];
  return sentences.filter(Boolean).map((sentence) => `${sentence}. `);
}

function queueView(run, time) {
  const queue = lastAt(run.queues, time);
  if (!queue || !queue.length) return html("p", { class: "faint" }, "The queue is empty.");
  const rows = queue.jobs.map((id) => {
    const job = run.jobs[id];
    const wait = lastAt(job.waits, time);
    const plan = lastAt(job.plans, time);
    const priority = job.priorities.filter(([at]) => at <= time).pop();
    return {
      class: job.role,
      cells: [html("span", { class: "name", title: job.command }, job.name), job.user,
        priority && String(priority[1]), wait && wait.reason,
        plan && plan.nodes ? `${plural(plan.nodes, "node")} at ${clock(plan.start)}` : "none"],
      note: obstacle(run, wait, plan),
    };
  });
  const more = queue.length - queue.jobs.length;
  return [table("queue", ["queue", "user", "priority", "reason", "reservation"], rows),
    more > 0 && html("p", { class: "faint" }, `and ${plural(more, "more job")}`)];
}

// Only where jobs share nodes: the chart shows one share for each job.
function nodesView(run, time) {
  const bands = run.bands.filter((band) => band.blocks.some((block) => block.cpus < band.cpus || band.gpus));
  if (!bands.length) return null;
  const rows = bands.slice(0, MOST_BANDS).map((band) => {
    const blocks = band.blocks.filter(({ bar }) => run.bars[bar].start <= time && time < run.bars[bar].end);
    const held = (key) => blocks.reduce((sum, block) => sum + block[key], 0);
    const share = (key, unit) => (band[key] ? `${held(key)} of ${band[key]}${unit}` : "");
    const tracked = band.blocks.some((block) => block.memory);
    const memory = tracked ? share("memory", " MB") : "not tracked";
    return { cells: [band.name, share("cpus", ""), memory, share("gpus", "")] };
  });
  const gpus = bands.some((band) => band.gpus) && "GPUs held";
  return table("nodes", ["each node of", "CPUs held", "memory held", gpus], rows);
}

function stateView(run, events, time) {
  const texts = (events.get(time) || []).map((event) => event.text);
  const more = texts.length - MOST_EVENTS;
  if (more > 1) texts.splice(MOST_EVENTS, more, `and ${more} more`);
  return html("div", {}, html("ul", { class: "events" }, texts.map((text) => html("li", {}, text))),
    queueView(run, time), nodesView(run, time));
}
