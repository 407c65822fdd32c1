#include <fmt/core.h>

#include <algorithm>

#include "formats/strings.h"
#include "formats/trace_file.h"
#include "model/submission.h"
#include "report/job_explanation.h"
#include "report/timeline.h"

namespace sverify {
namespace {

constexpr std::size_t kMostBlockers = 8;
constexpr std::size_t kLabelWidth = 11;
constexpr std::size_t kTextWidth = 86;

struct Advice {
  std::string_view rule;  // an id, or the start of several
  std::string_view cause;
  std::string_view remedy;
};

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
    {"ORD-6", "it is held, depends on another job or has a later begin time",
     "its release, the end of the jobs that it depends on, or its begin time"},
    {"MAIN-5", "a job ahead of it waits for the same nodes",
     "the start of the job ahead, or a time limit short enough to end before that start"},
    {"MAIN-6", "too few of its partition's nodes are up and not held back for jobs ahead",
     "the return of those nodes, or the start of the jobs ahead"},
    {"SEL-4", "the resources that it needs are in use",
     "the end of enough running jobs, or a smaller request"},
    {"MAIN-3", "it is past partition_job_depth", "a larger depth, or a start by backfill"},
    {"MAIN-7", "it lacks licences, or no nodes meet its request",
     "enough free licences at one time, or a request that some nodes meet"},
    {"MAIN-11", "under bf_licenses a job that lacks licences ends the pass",
     "enough free licences at one time"},
    {"SUB-12", "a pending job has a higher priority", "the next main pass"},
    {"BF-17", "the partition does not admit it", "another partition, account or QOS"},
    {"MAIN-8", "assoc_limit_stop holds the partition for a job ahead that is over a limit",
     "the start of the job ahead, or dropping assoc_limit_stop"},
    {"BF-4", "it would not end before a reservation for a job ahead begins",
     "a shorter time limit, or the start of the job ahead"},
    {"BF-7", "its start lies beyond bf_window", "a bf_window that covers the longest time limit"},
    {"BF-8", "the cycle ends before it is reached", "a larger bf_max_job_test, or a shorter queue"},
    {"BF-9", "the jobs ahead use up a bf_max_job_* count",
     "a larger count, or the start of those jobs"},
    {"BF-10", "a threshold or a count allows it no reservation",
     "a lower threshold or a larger count"},
    {"BF-11", "its QOS has NoReserve", "a QOS without that flag"},
    {"BF-12", "it is over a limit at present usage",
     "enough room under the limit at one time, or a higher limit"},
    {"BF-14", "it lacks licences", "enough free licences at one time"},
    {"LIM-", "starting it would exceed a limit",
     "enough room under the limit at one time, a smaller request, or a higher limit"},
    {"PRE-", "the jobs that it preempts have not yet left", "the end of their grace time"},
};

const Advice* advice_for(std::string_view rule) {
  for (const Advice& advice : kAdvice) {
    if (rule == advice.rule || (advice.rule.ends_with('-') && rule.starts_with(advice.rule)))
      return &advice;
  }
  return nullptr;
}

std::string cited(const std::string& rule) {
  const Advice* const advice = advice_for(rule);
  return advice == nullptr ? "see rule " + rule : fmt::format("{} ({})", advice->cause, rule);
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

  std::string headline() const {
    if (!job_.rejection.empty())
      return fmt::format("{} is refused at {}", job_.name, when(job_.submit));
    std::string state = "runs";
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
    const char* by = wait.scheduler == Pass::Main ? "the main pass" : "backfill";
    if (wait.scheduler == Pass::Submission) by = "the test at submission";
    add("stopped by", fmt::format("{}, at {}{}", by, when(wait.at),
                                  wait.rule.empty() ? "" : ": " + cited(wait.rule)));
    add_setting(wait.limit);
    for (std::size_t index = 0; index < std::min(wait.blockers.size(), kMostBlockers); ++index) {
      add(index == 0 ? "blockers" : "", blocker(timeline_.jobs[wait.blockers[index]]));
    }
    if (wait.blockers.size() > kMostBlockers)
      add("", fmt::format("and {} more", wait.blockers.size() - kMostBlockers));
    if (why_.plan != nullptr) add("backfill", planned(*why_.plan));
    if (const Advice* const advice = advice_for(wait.rule))
      add("would help", std::string(advice->remedy));
    if (const auto& start = why_.start_without_blockers) {
      add("what if",
          *start == kNever
              ? "without the blockers it still does not start: something else stops it too"
              : "without the blockers it starts at " + when(*start));
    }
  }

  std::string blocker(const JobRecord& other) const {
    const std::string who = fmt::format("{} ({})", other.name, other.user);
    for (const Run& run : other.runs) {
      if (run.start > why_.at || run.end <= why_.at) continue;
      const std::string limit =
          other.time_limit >= kUnlimited
              ? "with no time limit"
              : "until " + when(run.start + other.time_limit * kMinute) + " at the latest";
      return fmt::format("{} runs on {}, {}", who, node_names(site_, run), limit);
    }
    return who + (other.end <= why_.at ? " has ended" : " pends");
  }

  std::string planned(const Plan& plan) const {
    if (!plan.nodes.empty())
      return fmt::format("reserves {} from {}", node_names(site_, plan.nodes), when(plan.start));
    const std::string estimate =
        plan.start == kNever ? "" : fmt::format("expects a start at {} but ", when(plan.start));
    return estimate + "reserves nothing" + (plan.rule.empty() ? "" : ": " + cited(plan.rule));
  }

  std::string outcome() const {
    if (job_.runs.empty()) {
      return job_.end == kNever
                 ? "it still pends when the trace ends at " + when(timeline_.until)
                 : fmt::format("it leaves the queue at {} ({})", when(job_.end), job_.state);
    }
    const Run& run = job_.runs.front();
    return fmt::format(
        "it starts at {} on {}{}", when(run.start), node_names(site_, run),
        job_.preemptions.empty()
            ? ""
            : ", and is preempted " + plural(static_cast<Count>(job_.preemptions.size()), "time"));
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

std::string obstacle_words(const std::string& rule) {
  const Advice* const advice = advice_for(rule);
  return advice == nullptr ? "" : std::string(advice->cause);
}

std::string explanation_text(const Site& site, const Trace& trace, const Timeline& timeline,
                             const JobExplanation& explanation, Style style) {
  return Page(site, trace, timeline, explanation, style).text();
}

}  // namespace sverify
