#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>

#include "formats/strings.h"
#include "formats/trace_file.h"
#include "model/submission.h"
#include "report/gauge.h"
#include "report/glossary.h"
#include "report/job_explanation.h"
#include "report/timeline.h"
#include "report/vocabulary.h"

namespace sverify {
namespace {

constexpr std::size_t kMostBlockers = 8;
constexpr std::size_t kLabelWidth = 11;
constexpr std::size_t kTextWidth = 86;

struct Advice {
  std::string_view rule;  // an id, or the start of several
  std::string_view cause;
  std::string_view remedy;
  const char* reason = "*";  // the pending reasons for which it holds
};

constexpr Advice kTooLarge{
    "LIM-9", "its request alone breaks a limit",
    "a smaller or shorter request, or a higher limit; waiting will not help"};
constexpr std::string_view kBudgetCause = "too little is left of its group's budget";
constexpr std::string_view kBudgetRemedy = "a larger budget, or the decay or reset of past usage";

// The first that matches applies.
constexpr Advice kAdvice[] = {
    {"SUB-1", "its partition is down", "setting the partition UP, or another partition"},
    {"SUB-6", "the partition does not admit its account, QOS or group",
     "another partition, account or QOS; waiting will not help"},
    {"SUB-7", "it exceeds a limit of the partition",
     "a smaller or shorter request, or another partition; waiting will not help"},
    {"SUB-9", "no nodes of the partition could ever hold it",
     "a smaller request, or another partition; waiting will not help"},
    {"DEM-6", "its memory exceeds the partition's cap",
     "asking for less memory; waiting will not help"},
    {"ORD-6", "it is held", "`scontrol release`", "JobHeld*"},
    {"ORD-6", "it may not start yet, after --begin or a requeue", "waiting for its begin time",
     "BeginTime"},
    {"ORD-6", "it depends on another job", "the start or end of that job", "Dependency"},
    {"ORD-6", "a job that it depends on has ended the wrong way",
     "clearing the dependency; waiting will not help", "DependencyNeverSatisfied"},
    {"ORD-6", "its array runs as many tasks as its throttle allows",
     "the end of a task, or a larger throttle", "JobArrayTaskLimit"},
    {"ORD-6", "its advance reservation is not open", "a reservation that is open", "Reservation"},
    {"MAIN-5", "a job ahead of it waits for the same nodes", "the start of the job ahead"},
    {"MAIN-6", "too few of its partition's nodes are up and not held back for jobs ahead",
     "the return of those nodes, or the start of the jobs ahead"},
    {"SEL-4", "nodes that it needs are down, reserved or held back for a job ahead",
     "the return of those nodes, or a request that does without them", "ReqNodeNotAvail*"},
    {"SEL-4", "the resources that it needs are in use",
     "the end of enough running jobs, or a smaller request"},
    {"MAIN-3", "it is past partition_job_depth", "a larger depth, or a start by backfill"},
    {"MAIN-7", "no nodes meet its request", "a request that some nodes meet; waiting will not help",
     "BadConstraints"},
    {"MAIN-7", "too few of its licences are free", "enough free licences at one time"},
    {"MAIN-11", "under bf_licenses a job that lacks licences ends the pass",
     "enough free licences at one time"},
    {"SUB-12", "a pending job has a higher priority", "the next main pass"},
    {"BF-17", "the partition does not admit it", "another partition, account or QOS"},
    {"MAIN-8", "assoc_limit_stop holds the partition for a job ahead that is over a limit",
     "the start of the job ahead, or dropping assoc_limit_stop"},
    {"BF-4", "it would not end before a reservation for a job ahead begins",
     "a shorter time limit, or the start of the job ahead"},
    {"BF-7", "its start lies beyond bf_window", "a bf_window that covers the longest time limit"},
    {"BF-8", "backfill's cycle ends before it is reached",
     "a larger bf_max_job_test, or a shorter queue"},
    {"BF-9", "the jobs ahead use up a bf_max_job_* count",
     "a larger count, or the start of those jobs"},
    {"BF-10", "a threshold or a count allows it no reservation",
     "a lower threshold or a larger count"},
    {"BF-11", "its QOS has NoReserve", "a QOS without that flag"},
    {"BF-12", "backfill skips a job that a limit holds",
     "enough room under the limit at one time, or a higher limit"},
    {"BF-14", "backfill skips a job that lacks licences", "enough free licences at one time"},
    kTooLarge,
    {"LIM-", kTooLarge.cause, kTooLarge.remedy, "*PerJob*"},
    {"LIM-", kTooLarge.cause, kTooLarge.remedy, "*PerNode*"},
    {"LIM-", "it asks for less than its QOS demands",
     "a larger request, or another QOS; waiting will not help", "QOSMin*"},
    {"LIM-", "its time limit does not fit beside the time that running jobs still hold",
     "a shorter time limit, the ageing of those jobs, or a higher limit", "*RunMin*"},
    {"LIM-", kBudgetCause, kBudgetRemedy, "*Grp*Minutes*"},
    {"LIM-", kBudgetCause, kBudgetRemedy, "*GrpWall*"},
    {"LIM-", "starting it would exceed a limit",
     "enough room under the limit at one time, a smaller request, or a higher limit"},
    {"MOAB-1", "its queue is not started", "starting the queue, or another class"},
    {"MOAB-5", "the processors that it needs are in use, or reserved for a job ahead",
     "the end of enough running jobs, or a walltime that ends before the reservation"},
    {"MOAB-6", "the reservation policy or depth allows it no reservation",
     "a larger RESERVATIONDEPTH, or the start of the jobs ahead"},
    {"MOAB-7", "there is no backfill, and so no reservation", "BACKFILLPOLICY FIRSTFIT"},
    {"MOAB-8", "starting it would exceed a throttling limit",
     "enough room under the limit at one time, a smaller request, or a higher limit"},
    {"MOAB-9", "it is over a soft limit, so only backfill can start it",
     "idle processors that no other job can use, or room under the limit"},
    {"MOAB-10", "it is held", "`qrls`", "UserHold"},
    {"MOAB-10", "it has just been requeued", "the next iteration", "Requeued"},
    {"MOAB-10", "an idle limit or a negative priority makes it ineligible",
     "the start of the earlier jobs under that limit, or a higher priority"},
    {"MOAB-13", "its start failed, so it is deferred or held",
     "the end of DEFERTIME, or for a batch hold its release by an administrator"},
    {"PRE-", "the jobs that it preempts have not yet left", "the end of their grace time"},
};

const Advice* advice_for(std::string_view rule, const std::string& reason = {}) {
  for (const Advice& advice : kAdvice) {
    const bool covers =
        rule == advice.rule || (advice.rule.ends_with('-') && rule.starts_with(advice.rule));
    if (covers && fnmatch(advice.reason, reason.c_str(), 0) == 0) return &advice;
  }
  return nullptr;
}

const Advice* advice_for(const Wait& wait) {
  const Advice* const advice = advice_for(wait.rule, wait.reason);
  // With no job to count against the limit, none can end and make room.
  const bool alone = advice != nullptr && advice->rule == "LIM-" && wait.blockers.empty() &&
                     advice->cause != kBudgetCause && !wait.reason.starts_with("QOSMin");
  return alone ? &kTooLarge : advice;
}

std::string cited(const std::string& rule, const Advice* advice) {
  if (advice != nullptr) return fmt::format("{} ({})", advice->cause, rule);
  const Entry* const entry = find_entry(rule);
  return entry == nullptr ? rule : fmt::format("{} ({})", entry->title, rule);
}

std::string when(Seconds time) { return clock_time(time, true); }

class Page {
 public:
  Page(const Site& site, const Trace& trace, const Timeline& timeline, const JobExplanation& why,
       Style style)
      : site_(site),
        trace_(trace),
        timeline_(timeline),
        why_(why),
        job_(timeline.jobs[why.job]),
        style_(style) {}

  std::string text() && {
    text_ = style_.paint(Ink::Bold, printable(headline())) + "\n\n";
    if (const TraceJob* const source = submitted()) {
      add("request", fmt::format("{} {}, by {} at {}", to_string(source->request.command),
                                 trim(to_flags(source->request)), job_.user, when(job_.submit)));
      if (!job_.rejection.empty()) add_refusal(*source);
    }
    if (why_.pending) add_wait();
    if (job_.accepted) add("in the end", outcome());
    if (const std::string guessed = guesses_text(site_); !guessed.empty()) add("assumed", guessed);
    if (const std::string judge = confirmation_text(site_); !judge.empty()) add("note", judge);
    if (why_.wait != nullptr && !why_.wait->rule.empty()) {
      text_ +=
          "\n" +
          style_.paint(Ink::Dim,
                       "`sverify explain RULE` states a rule; --at TIME picks another moment.") +
          "\n";
    }
    return std::move(text_);
  }

 private:
  const TraceJob* submitted() const {
    return why_.job < static_cast<JobId>(trace_.jobs.size()) ? &trace_.jobs[why_.job] : nullptr;
  }

  void add(std::string_view label, const std::string& words) {
    for (const std::string& line : wrap(printable(words), kTextWidth)) {
      text_ += fmt::format("  {} {}\n", style_.paint(Ink::Cyan, pad(label, kLabelWidth)), line);
      label = "";
    }
  }

  void add_setting(const Origin& origin) {
    if (origin) add("setting", fmt::format("{}:{}  {}", origin->file, origin->line, origin->text));
  }

  bool is_suspended(const JobRecord& job) const {
    return std::ranges::any_of(job.preemptions, [&](const Preemption& each) {
      return each.mode == PreemptMode::Suspend && each.stopped <= why_.at && why_.at < each.resumed;
    });
  }

  std::string headline() const {
    if (!job_.rejection.empty())
      return fmt::format("{} is refused at {}", job_.name, when(job_.submit));
    std::string state = is_suspended(job_) ? "is suspended" : "runs";
    if (why_.at >= job_.end) state = "has ended";
    if (why_.pending)
      state = why_.wait == nullptr ? "pends" : fmt::format("pends ({})", why_.wait->reason);
    if (!job_.accepted || why_.at < job_.submit) state = "is not yet submitted";
    return fmt::format("at {}, {} {}", when(why_.at), job_.name, state);
  }

  void add_refusal(const TraceJob& source) {
    add("message", job_.rejection);
    if (const auto refusal = submit(site_, source.user, source.request).refusal) {
      add("rule", refusal->rule);
      for (const Origin& origin : refusal->settings) add_setting(origin);
    }
  }

  void add_wait() {
    if (why_.queue_position > 0) {
      const std::string priority = why_.priority && *site_.priority.multifactor
                                       ? fmt::format(", with priority {}", *why_.priority)
                                       : "";
      add("queue",
          fmt::format("number {} of {}{}", why_.queue_position, why_.queue_length, priority));
    }
    if (why_.wait == nullptr) return add("verdict", "no scheduler has looked at it yet");
    const Wait& wait = *why_.wait;
    const char* by = wait.scheduler == Pass::Main ? "the main scheduler" : "backfill";
    if (wait.scheduler == Pass::Submission) by = "the test at submission";
    add("stopped by", fmt::format("{}, at {}{}", by, when(wait.at),
                                  wait.rule.empty() ? "" : ": " + obstacle_words(wait)));
    add_setting(wait.limit);
    for (std::size_t index = 0; index < std::min(wait.blockers.size(), kMostBlockers); ++index) {
      add(index == 0 ? "blockers" : "", blocker(timeline_.jobs[wait.blockers[index]]));
    }
    if (wait.blockers.size() > kMostBlockers)
      add("", fmt::format("and {} more", wait.blockers.size() - kMostBlockers));
    if (why_.plan != nullptr) add("backfill", planned(*why_.plan));
    add_remedies(wait);
    if (const auto& start = why_.start_without_blockers) {
      add("what if",
          *start == kNever
              ? "without the blockers it still does not start: something else stops it too"
              : "without the blockers it starts at " + when(*start));
    }
  }

  void add_remedies(const Wait& wait) {
    const Advice* const advice = advice_for(wait);
    if (advice == nullptr) return;
    add("would help", std::string(advice->remedy));
    if (wait.rule != "MAIN-5" && wait.rule != "SEL-4") return;
    // A job that only waits its turn may owe its wait to backfill, or to the lack of it.
    const Advice* const more = why_.plan == nullptr ? nullptr : advice_for(why_.plan->rule);
    if (more != nullptr && why_.plan->rule != "BF-4") add("", "or " + std::string(more->remedy));
    if (wait.rule == "MAIN-5" && !*site_.scheduler.backfill)
      add("", "or SchedulerType=sched/backfill, if it fits before that start");
  }

  std::string blocker(const JobRecord& other) const {
    const std::string who = fmt::format("{} ({})", other.name, other.user);
    for (const Run& run : other.runs) {
      if (run.start > why_.at || run.end <= why_.at) continue;
      const std::string limit =
          other.time_limit >= kUnlimited
              ? "with no time limit"
              : "until " + when(run.start + other.time_limit * kMinute) + " at the latest";
      const std::string holdings = holdings_of(site_, run);
      const bool whole = holdings == plural(static_cast<Count>(run.shares.size()), "node");
      return fmt::format("{} {} on {}{}, {}", who, is_suspended(other) ? "is suspended" : "runs",
                         node_names(site_, run), whole ? "" : " with " + holdings, limit);
    }
    return who + (other.end <= why_.at ? " has ended" : " pends");
  }

  std::string planned(const Plan& plan) const {
    if (!plan.nodes.empty())
      return fmt::format("reserves {} from {}", node_names(site_, plan.nodes), when(plan.start));
    const std::string estimate =
        plan.start == kNever ? "" : fmt::format("expects a start at {} but ", when(plan.start));
    return estimate + "reserves nothing" + (plan.rule.empty() ? "" : ": " + obstacle_words(plan));
  }

  std::string outcome() const {
    // The run that this wait ends in, or else the one that the moment lies in or after.
    const auto next = std::ranges::upper_bound(job_.runs, why_.at, {}, &Run::start);
    if (job_.runs.empty() || (why_.pending && next == job_.runs.end())) {
      return job_.end == kNever
                 ? "it still pends when the trace ends at " + when(timeline_.until)
                 : fmt::format("it leaves the queue at {} ({})", when(job_.end), job_.state);
    }
    const Run& run = why_.pending || next == job_.runs.begin() ? *next : *std::prev(next);
    return fmt::format(
        "{} {}at {} on {}{}", run.scheduler == Pass::Backfill ? "backfill starts it" : "it starts",
        &run == job_.runs.data() ? "" : "again ", when(run.start), node_names(site_, run),
        job_.preemptions.empty() ? ""
                                 : "; in all it is preempted " +
                                       plural(static_cast<Count>(job_.preemptions.size()), "time"));
  }

  const Site& site_;
  const Trace& trace_;
  const Timeline& timeline_;
  const JobExplanation& why_;
  const JobRecord& job_;
  Style style_;
  std::string text_;
};

}  // namespace

std::string obstacle_words(const Wait& wait) { return cited(wait.rule, advice_for(wait)); }

std::string obstacle_words(const Plan& plan) {
  // Here the rule is that the search found no place, not that a reservation is in the way.
  if (plan.rule == "BF-4") return "backfill finds no nodes for it in its plan (BF-4)";
  return cited(plan.rule, advice_for(plan.rule));
}

std::string explanation_text(const Site& site, const Trace& trace, const Timeline& timeline,
                             const JobExplanation& explanation, Style style) {
  return Page(site, trace, timeline, explanation, style).text();
}

}  // namespace sverify
