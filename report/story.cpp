#include "report/story.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <set>
#include <utility>

#include "formats/trace_file.h"
#include "model/duration.h"
#include "model/hostlist.h"
#include "report/moments.h"
#include "report/printable.h"
#include "report/vocabulary.h"

namespace sverify {
namespace {

using Kind = Moment::Kind;

// Both schedulers have had their say by this long after an event.
constexpr Seconds kSettled = 90;

template <class Entry>
const Entry* entry_at(const std::vector<Entry>& entries, Seconds time) {
  const auto after = std::ranges::upper_bound(entries, time, {}, &Entry::at);
  return after == entries.begin() ? nullptr : &*std::prev(after);
}

// The reason at that time, or else the first that the job gets.
std::string reason_at(const JobRecord& job, Seconds time) {
  std::string reason;
  for (const Wait& wait : job.waits) {
    if (wait.at > time && !reason.empty()) break;
    if (wait.reason != "None") reason = wait.reason;
  }
  // Some reasons are sentences.
  const std::size_t clause = reason.find_first_of(",(");
  return printable(clause == std::string::npos ? reason : reason.substr(0, clause) + "...");
}

std::string pends(const std::string& reason) {
  return reason.empty() ? "pends" : "pends (" + reason + ")";
}

// Some short traces turn on seconds.
bool needs_seconds(const Finding& finding) {
  return finding.trace.until < 20 * kMinute &&
         std::ranges::any_of(finding.trace.jobs,
                             [](const TraceJob& job) { return job.at % kMinute >= 5; });
}

std::vector<std::string> users_of(const Timeline& timeline, const std::vector<JobId>& jobs) {
  std::set<std::string> users;
  for (JobId job : jobs) users.insert(printable(timeline.jobs[job].user));
  return {users.begin(), users.end()};
}

std::vector<JobId> ids_of(const Timeline& timeline, const std::vector<std::string>& names) {
  const std::set<std::string> wanted(names.begin(), names.end());
  std::vector<JobId> ids;
  for (JobId id = 0; id < static_cast<JobId>(timeline.jobs.size()); ++id) {
    if (wanted.contains(timeline.jobs[id].name)) ids.push_back(id);
  }
  return ids;
}

class Narrator {
 public:
  explicit Narrator(const Finding& finding)
      : finding_(finding),
        timeline_(finding.timeline),
        victim_(timeline_.find(finding.trace.victim)),
        gauge_(finding, timeline_) {
    for (JobId job : ids_of(timeline_, finding.trace.culprits)) culprits_.insert(job);
    if (finding.trace.loop) {
      for (JobId job : ids_of(timeline_, finding.trace.loop->jobs)) loop_jobs_.insert(job);
    }
  }

  Story tell(std::size_t max_rows) {
    std::vector<Moment> moments = moments_of(*finding_.site, finding_.trace, timeline_);
    cut(moments);
    if (moments.size() > max_rows) {
      moments = fold_series(*finding_.site, finding_.trace, timeline_, moments);
    }
    const std::size_t loop_start = start_of_loop(moments);
    const std::vector<bool> shown = choose(moments, max_rows);

    // The job that gets past a limit suffers nothing.
    Story story{gauge_.heading(), finding_.property == "limits" ? "offender" : "victim", {}};
    Running running;
    Count skipped = 0;
    std::deque<Aside> asides = asides_of();
    for (std::size_t index = 0; index < moments.size(); ++index) {
      advance_to(moments[index], running);
      if (!shown[index]) {
        skipped += static_cast<Count>(moments[index].jobs.size());
        continue;
      }
      if (skipped > 0) {
        story.rows.push_back(
            {.event = "... " + plural(skipped, "more event"), .in_loop = index > loop_start});
      }
      skipped = 0;
      add_asides(asides, moments[index], index > loop_start, story);
      story.rows.push_back(row(moments, index, running));
      story.rows.back().in_loop = index >= loop_start;
    }
    // What is told of a loop ends with its first turn.
    if (!story.rows.empty() && !story.rows.back().in_loop)
      add_asides(asides, {.at = timeline_.until}, false, story);
    conclude(story);
    return story;
  }

 private:
  // What happens to no job's run: a spike of load, and the deferral that it brings.
  struct Aside {
    Seconds at = 0;
    StoryRow row;
  };

  std::deque<Aside> asides_of() const {
    std::deque<Aside> asides;
    for (const SpikeText& spike : spike_texts(finding_.trace))
      asides.push_back({spike.at, {.time = clock(spike.at), .event = spike.text}});
    if (asides.empty() || victim_ == kNone) return asides;
    const JobRecord& job = timeline_.jobs[victim_];
    std::string_view last;
    for (const Wait& wait : job.waits) {
      const bool is_news = std::exchange(last, wait.reason) != wait.reason;
      if (!is_news || (wait.reason != "Deferred" && wait.reason != "BatchHold")) continue;
      asides.push_back({wait.at,
                        {.time = clock(wait.at),
                         .user = printable(job.user),
                         .event = "the victim's start fails",
                         .victim = pends(wait.reason) + ", and loses its reservation",
                         .by_victim = true}});
    }
    std::ranges::stable_sort(asides, {}, &Aside::at);
    return asides;
  }

  // Those that come before the moment. Within a second, jobs end before a start can fail.
  void add_asides(std::deque<Aside>& asides, const Moment& moment, bool in_loop, Story& story) {
    constexpr std::size_t kMostInARow = 4;
    for (std::size_t count = 0; !asides.empty(); ++count, asides.pop_front()) {
      Aside& next = asides.front();
      const bool follows = next.row.by_victim && moment.kind == Kind::End;
      if (next.at > moment.at || (next.at == moment.at && follows)) return;
      if (next.row.by_victim) reason_ = reason_at(timeline_.jobs[victim_], next.at);
      next.row.in_loop = in_loop;
      if (count < kMostInARow) story.rows.push_back(std::move(next.row));
    }
  }

  bool is_victims(const Moment& moment) const { return moment.jobs.front() == victim_; }

  static bool involves(const Moment& moment, const std::set<JobId>& jobs) {
    return std::ranges::any_of(moment.jobs, [&](JobId job) { return jobs.contains(job); });
  }

  // Drops what comes after the loop's first turn, or after the last thing that bears on the harm.
  void cut(std::vector<Moment>& moments) const {
    // What follows a preemption shows whether it was of any use.
    const bool settled = victim_ != kNone && !timeline_.jobs[victim_].runs.empty() &&
                         timeline_.jobs[victim_].preemptions.empty();
    std::size_t end = 0;
    for (std::size_t index = 0; index < moments.size(); ++index) {
      const Moment& moment = moments[index];
      bool matters = moment.kind != Kind::End;
      if (!is_victims(moment) && !loop_jobs_.empty()) {
        matters = !moment.taken.empty() && involves(moment, loop_jobs_);
      } else if (!is_victims(moment) && settled) {
        matters = false;
      }
      if (matters) end = index + 1;
    }
    moments.resize(end);
  }

  // The loop's rows are one period that ends with its last start.
  std::size_t start_of_loop(const std::vector<Moment>& moments) const {
    std::size_t start = moments.size();
    if (loop_jobs_.empty() || moments.empty()) return start;
    const Seconds from = moments.back().last - finding_.trace.loop->period;
    for (; start > 0; --start) {
      const Moment& moment = moments[start - 1];
      const bool of_loop = involves(moment, loop_jobs_);
      const bool earlier_turn = moment.last <= from || !moment.taken.empty();
      if (is_victims(moment) || (earlier_turn && !of_loop) || moment.last < from) break;
    }
    return start;
  }

  // The victim's moments, then the first and the last ones.
  std::vector<bool> choose(const std::vector<Moment>& moments, std::size_t max_rows) const {
    std::vector<bool> shown(moments.size(), moments.size() <= max_rows + 1);
    const std::size_t part = max_rows / 3;
    std::size_t victims = 0;
    for (std::size_t index = 0; index < moments.size(); ++index) {
      if (index < part || index + part >= moments.size()) shown[index] = true;
      if (!is_victims(moments[index]) || victims++ > 2) continue;
      const std::size_t end = std::min(moments.size(), index + (victims == 1 ? part : 1));
      for (std::size_t next = index; next < end; ++next) shown[next] = true;
    }
    for (std::size_t index = 1; index + 1 < moments.size(); ++index) {
      if (shown[index - 1] && shown[index + 1]) shown[index] = true;
    }
    return shown;
  }

  std::string clock(Seconds time) const { return clock_time(time, needs_seconds(finding_)); }

  StoryRow row(const std::vector<Moment>& moments, std::size_t index, const Running& running) {
    const Moment& moment = moments[index];
    const std::vector<std::string> users = users_of(timeline_, moment.jobs);
    const Seconds next = index + 1 < moments.size() ? moments[index + 1].at : kNever;
    const Seconds settled = std::max(moment.last, std::min(next - 1, moment.last + kSettled));
    std::string event = describe(moment, index > 0 ? &moments[index - 1] : nullptr);
    if (moment.last - moment.at > kSettled) event += ", one by one until " + clock(moment.last);
    return {.time = clock(moment.at),
            .user = users.size() == 1 ? users.front()
                                      : plural(static_cast<Count>(users.size()), "user"),
            .event = event,
            .usage = gauge_.reading(gauge_.read(running, moment.last)),
            .victim = is_victims(moment) ? own_fate(moment, running, settled)
                                         : consequence(moment, running, settled),
            .by_victim = is_victims(moment)};
  }

  std::string submission(const Moment& moment) const {
    const JobId id = moment.jobs.front();
    std::string text = command_line(finding_.trace.jobs[id].request);
    if (moment.jobs.size() > 1) text = fmt::format("{} x {}", moment.jobs.size(), text);
    if (id == victim_) return text;
    if (!timeline_.jobs[id].accepted) return text + " (refused)";
    if (moment.run == nullptr) return text + (moment.jobs.size() > 1 ? " (wait)" : " (waits)");
    return text + (moment.jobs.size() > 1 ? " (run)" : " (runs)");
  }

  // "a 30-node job", "12 x 1-GPU jobs"
  std::string subject(const Moment& moment) const {
    if (is_victims(moment)) return "the victim";
    const std::string size = size_of(*finding_.site, *moment.run);
    if (moment.jobs.size() > 1) return fmt::format("{} x {} jobs", moment.jobs.size(), size);
    const bool vowel = size.starts_with('8') || size.starts_with("11-") || size.starts_with("18-");
    return fmt::format("{} {} job", vowel ? "an" : "a", size);
  }

  // Backfill plans with time limits, so an end at another time is worth a word.
  std::string punctuality(const Moment& moment) const {
    const Minutes limit = timeline_.jobs[moment.jobs.front()].time_limit;
    const Seconds over = moment.run->end - moment.run->start - limit * kMinute;
    if (limit >= kUnlimited || std::abs(over) <= kMinute) return {};
    return over < 0 ? " early" : " late";
  }

  std::string describe(const Moment& moment, const Moment* before) const {
    if (moment.kind == Kind::Submit) return submission(moment);
    const bool one = moment.jobs.size() == 1;
    const std::string who = subject(moment);
    switch (moment.kind) {
      case Kind::End:
        return who + (one ? " ends" : " end") + punctuality(moment);
      case Kind::Signal:
        return who + (one ? " is" : " are") + " told to stop";
      case Kind::Preempt:
        return who + (one ? " is " : " are ") + past_tense(moment.preemption->mode);
      case Kind::Resume:
        return who + (one ? " resumes" : " resume");
      default:
        break;
    }
    const bool replaces = before != nullptr && before->kind == Kind::End &&
                          subject(*before) == who &&
                          users_of(timeline_, before->jobs) == users_of(timeline_, moment.jobs);
    const std::string next = !replaces ? who
                             : one     ? "the next one"
                                       : fmt::format("the next {}", moment.jobs.size());
    if (moment.run->scheduler == Pass::Backfill) return "backfill starts " + next;
    return next + (one ? " starts" : " start");
  }

  // What backfill has planned for the victim, if that is news.
  std::string plan_news(Seconds time) {
    const Plan* plan = entry_at(timeline_.jobs[victim_].plans, time);
    if (plan == nullptr || plan->nodes.empty() || plan->start >= kNever) return {};
    const bool first = planned_ == kNever;
    if (!first && plan->start <= planned_ + kMinute) return {};
    planned_ = plan->start;
    return (first ? "planned for " : "its planned start slips to ") + clock(planned_);
  }

  std::string own_fate(const Moment& moment, const Running& running, Seconds settled) {
    const JobRecord& job = timeline_.jobs[victim_];
    waiting_ = false;
    if (!job.accepted) return "refused: " + rejection_of(job);
    if (moment.kind == Kind::Start) return "waited " + spoken_wait(moment.at - job.submit);
    if (moment.kind == Kind::Preempt && moment.at - moment.preemption->signalled > kMinute) {
      return "after running for " + spoken_wait(moment.at - moment.run->start);
    }
    if (moment.kind == Kind::Signal || moment.kind == Kind::Preempt) {
      const JobId by = moment.preemption->by;
      return fmt::format("preempted{} after {}",
                         by == kNone ? "" : " for " + printable(timeline_.jobs[by].user) + "'s job",
                         spoken_wait(moment.at - moment.run->start));
    }
    if (moment.kind != Kind::Submit) return {};
    if (moment.run != nullptr) {
      const bool over = gauge_.is_limit() && gauge_.read(running, moment.last) > gauge_.cap();
      return over ? "starts, over the limit" : "starts";
    }
    if (job.start() - job.submit <= kSettled) return {};

    waiting_ = true;
    reason_ = reason_at(job, settled);
    std::vector<std::string> parts{pends(reason_)};
    const QueueOrder* queue = entry_at(timeline_.queues, settled);
    const std::string lack =
        gauge_.shortfall(running, moment.last, /*or_room=*/reason_ != "Resources");
    if (loop_jobs_.empty() && !lack.empty()) {
      parts.push_back(lack);
    } else if (queue != nullptr && !queue->jobs.empty() && queue->jobs.front() == victim_) {
      parts.emplace_back("first in the queue");
    }
    if (std::string plan = plan_news(settled); !plan.empty()) parts.push_back(std::move(plan));
    return join(parts, lack.empty() || !loop_jobs_.empty() ? ", " : "; ");
  }

  std::string consequence(const Moment& moment, const Running& running, Seconds settled) {
    if (!waiting_) return {};
    std::vector<std::string> parts;
    if (moment.kind == Kind::End || moment.kind == Kind::Preempt) {
      parts.push_back(gauge_.shortfall(running, moment.last));
    } else {
      if (!moment.taken.empty() && involves(moment, culprits_)) parts.emplace_back("overtaken");
      const std::string reason = reason_at(timeline_.jobs[victim_], settled);
      if (std::exchange(reason_, reason) != reason) parts.push_back("now " + pends(reason));
    }
    parts.push_back(plan_news(settled));
    std::erase(parts, "");
    return join(parts, "; ");
  }

  static std::string spoken_wait(Seconds time) {
    return spoken_time(time < 5 * kMinute ? time : time / kMinute * kMinute);
  }

  void conclude(Story& story) const {
    if (story.rows.empty()) return;
    if (story.rows.back().in_loop) {
      std::string& note = story.rows.back().victim;
      note += fmt::format("{}repeats every {}", note.empty() ? "" : "; ",
                          spoken_time(finding_.trace.loop->period));
    } else if (waiting_) {
      story.rows.push_back(
          {.time = clock(timeline_.until),
           .event = "the trace ends",
           .victim = "still " + pends(reason_at(timeline_.jobs[victim_], timeline_.until))});
    }
  }

  const Finding& finding_;
  const Timeline& timeline_;
  JobId victim_;
  Gauge gauge_;
  std::set<JobId> culprits_;
  std::set<JobId> loop_jobs_;
  // What the rows so far have said of the victim.
  bool waiting_ = false;
  std::string reason_;
  Seconds planned_ = kNever;
};

std::string short_nodelist(const std::vector<std::string>& names) {
  constexpr std::size_t kLongest = 24;
  const std::string list = compress_hostlist(names);
  if (list.size() <= kLongest || names.size() == 1) return list;
  return fmt::format("{},...[{}-nodes]", names.front(), names.size());
}

// "qsub -l nodes=n1:ppn=8+...[4-nodes]"
std::string qsub_line(const Request& request) {
  std::string flags = to_flags(request);
  if (request.nodelist.size() > 2) {
    const std::size_t second = flags.find('+', flags.find("nodes=")) + 1;
    flags.replace(
        second, flags.find_first_of(", ", second) - second,
        fmt::format("...[{}-nodes]", request.min_nodes.value_or(request.nodelist.size())));
  }
  return printable(flags.empty() ? "qsub" : "qsub " + flags);
}

}  // namespace

Story tell(const Finding& finding, std::size_t max_rows) {
  if (!finding.site || finding.timeline.jobs.empty()) return {};
  return Narrator(finding).tell(max_rows);
}

std::string rejection_of(const JobRecord& job) {
  constexpr std::string_view kPreamble = "Batch job submission failed: ";
  return printable(
      job.rejection.substr(job.rejection.starts_with(kPreamble) ? kPreamble.size() : 0));
}

std::string past_tense(PreemptMode mode) {
  if (mode == PreemptMode::Suspend) return "suspended";
  return mode == PreemptMode::Requeue ? "requeued" : "cancelled";
}

std::string command_line(const Request& request) {
  if (request.command == Command::Qsub) return qsub_line(request);
  Request rest = request;
  rest.nodelist.clear();
  rest.exclude.clear();
  std::string flags = to_flags(rest);
  constexpr std::string_view kWholeDays = "-00:00:00";
  if (const std::size_t at = flags.find(kWholeDays); at != std::string::npos)
    flags.replace(at, kWholeDays.size(), "-0");
  std::vector<std::string> words{std::string(to_string(request.command)), flags};
  if (!request.nodelist.empty()) words.push_back("-w " + short_nodelist(request.nodelist));
  if (!request.exclude.empty()) words.push_back("-x " + short_nodelist(request.exclude));
  std::erase(words, "");
  return printable(join(words, " "));
}

std::string synopsis(const Finding& finding) {
  const Timeline& timeline = finding.timeline;
  const JobId id = timeline.find(finding.trace.victim);
  if (id == kNone || id >= static_cast<JobId>(finding.trace.jobs.size())) return {};
  const JobRecord& job = timeline.jobs[id];
  std::string fate = pends(reason_at(job, std::min(job.start() - 1, job.submit + kSettled)));
  if (job.start() - job.submit <= kSettled) fate = "starts";
  if (!job.preemptions.empty()) fate = "is " + past_tense(job.preemptions.front().mode);
  if (!job.accepted) fate = "is refused";
  std::string text = fmt::format("{}'s `{}` {}", printable(job.user),
                                 command_line(finding.trace.jobs[id].request), fate);
  if (const std::vector<SpikeText> spikes = spike_texts(finding.trace); !spikes.empty())
    text = fmt::format("{}; {}", spikes.front().text, text);
  const std::vector<JobId> culprits = ids_of(timeline, finding.trace.culprits);
  if (culprits.empty() || culprits.back() >= static_cast<JobId>(finding.trace.jobs.size()))
    return text;
  return fmt::format("{} {} {} {} `{}`", text, job.preemptions.empty() ? "while" : "when",
                     printable(timeline.jobs[culprits.back()].user),
                     finding.trace.loop ? "keeps submitting" : "runs",
                     command_line(finding.trace.jobs[culprits.back()].request));
}

std::string counterfactual(const Finding& finding) {
  const JobId harmed = finding.timeline.find(finding.trace.victim);
  const JobId spared = finding.without_culprits.find(finding.trace.victim);
  const std::vector<JobId> culprits = ids_of(finding.timeline, finding.trace.culprits);
  if (harmed == kNone || spared == kNone || culprits.empty()) return {};
  const JobRecord& with = finding.timeline.jobs[harmed];
  const JobRecord& without = finding.without_culprits.jobs[spared];

  std::string fate;
  if (without.preemptions.size() < with.preemptions.size()) {
    fate = "is not preempted";
  } else if (without.start() >= with.start()) {
    return {};
  } else if (without.start() - without.submit <= kMinute) {
    fate = "starts at once";
  } else {
    fate = "starts at " + clock_time(without.start(), needs_seconds(finding));
  }
  const std::vector<std::string> users = users_of(finding.timeline, culprits);
  return fmt::format("Without {} {}job{} it {}.", users.size() == 1 ? users.front() + "'s" : "the",
                     culprits.front() > harmed ? "later "
                     : users.size() == 1       ? ""
                                               : "other users' ",
                     culprits.size() == 1 ? "" : "s", fate);
}

}  // namespace sverify
