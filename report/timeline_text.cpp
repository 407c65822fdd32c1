#include <fmt/core.h>

#include <algorithm>

#include "formats/strings.h"
#include "formats/trace_file.h"
#include "report/timeline.h"
#include "report/timeline_reasons.h"
#include "report/vocabulary.h"

namespace sverify {
namespace {

constexpr std::size_t kWidestName = 24;

// Within a second, in the order in which one leads to the next.
enum class Step { Spike, End, Submit, Preempt, Start, Wait, Later };

struct Event {
  Seconds at;
  Step step;
  JobId job;  // none for a spike
  std::string text;
  std::optional<Ink> ink;
};

const char* fate_of(const std::string& state) {
  if (state == "TIMEOUT") return "ends at its time limit";
  return state == "CANCELLED" ? "is cancelled" : "ends";
}

class Chronicle {
 public:
  Chronicle(const Site& site, const Trace& trace, const Timeline& timeline)
      : site_(site), trace_(trace), timeline_(timeline) {}

  std::vector<Event> events() && {
    for (JobId id = 0; id < static_cast<JobId>(timeline_.jobs.size()); ++id) {
      const JobRecord& job = timeline_.jobs[id];
      if (!job.accepted && job.rejection.empty()) continue;
      add_submission(id, job);
      add_runs(id, job);
      add_waits(id, job);
      add_preemptions(id, job);
    }
    for (SpikeText& spike : spike_texts(trace_)) {
      if (spike.at <= timeline_.until)
        events_.push_back({spike.at, Step::Spike, kNone, std::move(spike.text), Ink::Cyan});
    }
    std::stable_sort(events_.begin(), events_.end(), [](const Event& a, const Event& b) {
      return std::pair(a.at, a.step) < std::pair(b.at, b.step);
    });
    return std::move(events_);
  }

 private:
  void add_submission(JobId id, const JobRecord& job) {
    if (id >= static_cast<JobId>(trace_.jobs.size())) return;  // an array's task
    const Request& request = trace_.jobs[id].request;
    const std::string typed = fmt::format("{} {}", to_string(request.command), to_flags(request));
    events_.push_back({job.submit, Step::Submit, id, std::string(trim(typed))});
    if (!job.accepted)
      events_.push_back({job.submit, Step::Submit, id, "refused: " + job.rejection, Ink::Red});
  }

  void add_runs(JobId id, const JobRecord& job) {
    for (const Run& run : job.runs) {
      const bool again = &run != job.runs.data();
      std::string text =
          fmt::format("{} on {}", again ? "restarts" : "starts", node_names(site_, run));
      if (run.scheduler == Pass::Backfill) text += " by backfill";
      if (!again && run.start > job.submit)
        text += " after a wait of " + clock_time(run.start - job.submit, true);
      events_.push_back({run.start, Step::Start, id, text, Ink::Green});
    }
    const bool preempted = !job.preemptions.empty() && job.preemptions.back().stopped == job.end;
    if (!job.accepted || job.end == kNever || preempted) return;
    const bool at_once =
        job.end == job.submit || (!job.runs.empty() && job.runs.back().start == job.end);
    events_.push_back(
        {job.end, at_once ? Step::Later : Step::End, id, fate_of(job.state), Ink::Dim});
  }

  void add_waits(JobId id, const JobRecord& job) {
    const Wait* shown = nullptr;
    for (const Wait& wait : job.waits) {
      const bool starts = std::any_of(job.runs.begin(), job.runs.end(),
                                      [&](const Run& run) { return run.start == wait.at; });
      const bool overwritten = &wait != &job.waits.back() && (&wait + 1)->at == wait.at;
      if (starts || overwritten || !is_news(job, shown, wait)) continue;
      shown = &wait;
      events_.push_back(
          {wait.at, Step::Wait, id, fmt::format("pends ({})", wait.reason), Ink::Yellow});
    }
  }

  void add_preemptions(JobId id, const JobRecord& job) {
    for (const Preemption& one : job.preemptions) {
      const std::string by = one.by == kNone ? "" : " for " + timeline_.jobs[one.by].name;
      const char* verb = one.mode == PreemptMode::Requeue ? "is requeued" : "is killed";
      if (one.mode == PreemptMode::Suspend) verb = "is suspended";
      if (one.signalled < one.stopped)
        events_.push_back({one.signalled, Step::Preempt, id, "is told to stop" + by, Ink::Red});
      if (one.stopped != kNever)
        events_.push_back({one.stopped, Step::Preempt, id, verb + by, Ink::Red});
      if (one.resumed != kNever)
        events_.push_back({one.resumed, Step::Start, id, "resumes", Ink::Green});
    }
  }

  const Site& site_;
  const Trace& trace_;
  const Timeline& timeline_;
  std::vector<Event> events_;
};

}  // namespace

std::string timeline_text(const Site& site, const Trace& trace, const Timeline& timeline,
                          Style style) {
  const std::vector<Event> events = Chronicle(site, trace, timeline).events();
  if (events.empty()) return {};
  const auto cell = [](const std::string& name) { return shorten(printable(name), kWidestName); };
  const std::size_t time_width = clock_time(events.back().at, true).size();
  std::size_t job_width = 3;
  std::size_t user_width = 4;
  for (const JobRecord& job : timeline.jobs) {
    job_width = std::max(job_width, width_of(cell(job.name)));
    user_width = std::max(user_width, width_of(cell(job.user)));
  }
  const auto row = [&](const std::string& time, const std::string& job, const std::string& user,
                       const std::string& event) {
    return fmt::format("  {}  {}  {}  {}", pad_left(time, time_width), pad(job, job_width),
                       pad(user, user_width), event);
  };

  std::string text = style.paint(Ink::Bold, row("time", "job", "user", "event")) + "\n";
  std::optional<Seconds> last;
  const JobRecord nobody;
  for (const Event& event : events) {
    const JobRecord& job = event.job == kNone ? nobody : timeline.jobs[event.job];
    const std::string words = printable(event.text);
    text += row(event.at == last ? "" : clock_time(event.at, true), cell(job.name), cell(job.user),
                event.ink ? style.paint(*event.ink, words) : words);
    text += '\n';
    last = event.at;
  }
  return text;
}

}  // namespace sverify
