#include "report/moments.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "formats/trace_file.h"

namespace sverify {
namespace {

using Kind = Moment::Kind;

// A scheduling cycle: a job that starts within it of its submission starts "at once".
constexpr Seconds kCycle = kMinute;

Moment moment(Kind kind, Seconds at, JobId job, const Run* run) {
  Moment result{.kind = kind, .at = at, .last = at, .jobs = {job}, .run = run};
  if (run != nullptr && (kind == Kind::Submit || kind >= Kind::Start)) result.taken[job] = run;
  return result;
}

// Gives whether a preemption ended the run.
bool add_preemptions(JobId id, const JobRecord& job, const Run& run, std::vector<Moment>& events) {
  bool ended = false;
  for (const Preemption& preemption : job.preemptions) {
    if (preemption.signalled < run.start || preemption.signalled > run.end) continue;
    const auto add = [&](Kind kind, Seconds at) {
      if (at >= kNever) return;
      events.push_back(moment(kind, at, id, &run));
      events.back().preemption = &preemption;
    };
    if (preemption.stopped - preemption.signalled > kCycle) add(Kind::Signal, preemption.signalled);
    add(Kind::Preempt, preemption.stopped);
    add(Kind::Resume, preemption.resumed);
    ended = ended || (preemption.mode != PreemptMode::Suspend && preemption.stopped < kNever);
  }
  return ended;
}

std::vector<Moment> events_of(const Trace& trace, const Timeline& timeline) {
  std::set<Seconds> releases;
  std::set<JobId> preemptors;
  for (const JobRecord& job : timeline.jobs) {
    for (const Run& run : job.runs) releases.insert(run.end);
    for (const Preemption& preemption : job.preemptions) preemptors.insert(preemption.by);
  }
  std::vector<Moment> events;
  for (JobId id = 0; id < static_cast<JobId>(timeline.jobs.size()); ++id) {
    const JobRecord& job = timeline.jobs[id];
    const bool submitted = id < static_cast<JobId>(trace.jobs.size());  // not an array's task
    const bool at_once = submitted && job.start() - job.submit <= kCycle &&
                         !preemptors.contains(id) &&
                         releases.upper_bound(job.submit) == releases.upper_bound(job.start());
    if (submitted) {
      events.push_back(moment(Kind::Submit, job.submit, id, at_once ? job.runs.data() : nullptr));
    }
    for (const Run& run : job.runs) {
      if (!at_once || &run != job.runs.data()) {
        events.push_back(moment(Kind::Start, run.start, id, &run));
      }
      if (!add_preemptions(id, job, run, events) && run.end <= timeline.until) {
        events.push_back(moment(Kind::End, run.end, id, &run));
      }
    }
  }
  std::ranges::stable_sort(events, {},
                           [](const Moment& event) { return std::pair(event.at, event.kind); });
  return events;
}

// Moments with the same likeness read the same but for their users and node lists.
std::string likeness(const Site& site, const Trace& trace, const Timeline& timeline,
                     const Moment& event) {
  const JobId id = event.jobs.front();
  const JobRecord& job = timeline.jobs[id];
  std::string shape;
  if (event.kind == Kind::Submit) {
    Request request = trace.jobs[id].request;
    request.nodelist.clear();
    shape = fmt::format("{} {} {}", to_flags(request), job.accepted, event.run != nullptr);
  } else {
    shape = size_of(site, *event.run);
  }
  return fmt::format("{} {} {} {}", static_cast<int>(event.kind), job.name == trace.victim,
                     job.partition, shape);
}

void merge(Moment& into, const Moment& more) {
  into.last = more.last;
  into.jobs.insert(into.jobs.end(), more.jobs.begin(), more.jobs.end());
  into.taken.insert(more.taken.begin(), more.taken.end());
}

}  // namespace

std::vector<Moment> moments_of(const Site& site, const Trace& trace, const Timeline& timeline) {
  const Seconds slack = trace.loop ? std::min(kCycle, trace.loop->period / 3) : kCycle;
  const JobId victim = timeline.find(trace.victim);
  std::vector<Moment> moments;
  std::map<std::string, std::size_t> open;
  std::map<JobId, std::size_t> latest;  // a job's moments keep their order
  bool freed = false;
  for (const Moment& event : events_of(trace, timeline)) {
    const JobId job = event.jobs.front();
    if (job == victim) open.clear();
    // In a loop, ends that starts keep apart would together show room that the victim never had.
    if (trace.loop && (event.kind == Kind::End || !event.taken.empty())) {
      if (freed != (event.kind == Kind::End)) open.clear();
      freed = event.kind == Kind::End;
    }
    const auto [found, fresh] = open.try_emplace(likeness(site, trace, timeline, event));
    if (!fresh && event.at - moments[found->second].at <= slack && latest[job] <= found->second) {
      merge(moments[found->second], event);
    } else {
      found->second = moments.size();
      moments.push_back(event);
    }
    latest[job] = found->second;
  }
  return moments;
}

std::vector<Moment> fold_series(const Site& site, const Trace& trace, const Timeline& timeline,
                                const std::vector<Moment>& moments) {
  std::vector<Moment> folded;
  std::string previous;
  for (const Moment& next : moments) {
    const std::string current = likeness(site, trace, timeline, next);
    if (current == previous) {
      merge(folded.back(), next);
    } else {
      folded.push_back(next);
    }
    previous = current;
  }
  return folded;
}

void advance_to(const Moment& moment, Running& running) {
  if (moment.kind == Kind::End || moment.kind == Kind::Preempt) {
    for (JobId job : moment.jobs) running.erase(job);
  }
  running.insert(moment.taken.begin(), moment.taken.end());
}

}  // namespace sverify
