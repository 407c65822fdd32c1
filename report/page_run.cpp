#include "report/page_run.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "model/hostlist.h"
#include "report/job_explanation.h"
#include "report/layout.h"
#include "report/printable.h"
#include "report/story.h"
#include "report/vocabulary.h"
#include "report/wording.h"

namespace sverify {
namespace {

// What one page can show of a long queue, or of the jobs in a job's way.
constexpr std::size_t kMostQueued = 20;
constexpr std::size_t kMostBlockers = 4;

Json time_json(Seconds time) { return time >= kNever ? Json() : Json(time); }

const char* pass_name(Pass pass) {
  if (pass == Pass::Submission) return "at submission";
  return pass == Pass::Main ? "by the main scheduler" : "by backfill";
}

std::string node_list(const Site& site, const Run& run) {
  std::vector<std::string> names;
  names.reserve(run.shares.size());
  for (const NodeShare& share : run.shares) names.push_back(site.nodes->names[share.node]);
  return shorten(printable(compress_hostlist(names)), 40);
}

class Writer {
 public:
  Writer(const Finding& finding, const Timeline& timeline)
      : finding_(finding),
        site_(*finding.site),
        timeline_(timeline),
        layout_(lay_out(site_, timeline, finding.trace.victim)),
        culprits_(finding.trace.culprits.begin(), finding.trace.culprits.end()),
        band_of_(site_.node_count(), kNone),
        victim_(timeline.find(finding.trace.victim)),
        listed_from_(timeline.jobs.size(), kNever) {
    for (const TraceJob& job : finding.trace.jobs) requests_[job.name] = &job.request;
    for (std::size_t band = 0; band < layout_.bands.size(); ++band) {
      for (NodeId node : layout_.bands[band].nodes) band_of_[node] = static_cast<int>(band);
    }
  }

  Json write() {
    Json queues = queues_json();
    Json jobs = Json::array();
    for (std::size_t id = 0; id < timeline_.jobs.size(); ++id)
      jobs.push_back(job_json(timeline_.jobs[id], listed_from_[id]));
    Json spikes = Json::array();
    for (const SpikeText& spike : spike_texts(finding_.trace))
      spikes.push_back({{"at", spike.at}, {"text", spike.text}});
    return {{"until", std::max<Seconds>(1, timeline_.until)},
            {"jobs", std::move(jobs)},
            {"queues", std::move(queues)},
            {"spikes", std::move(spikes)},
            {"bars", bars_json()},
            {"bands", bands_json()},
            {"rest", layout_.rest},
            {"gauge", gauge_json()},
            {"texts", texts_}};
  }

 private:
  // The same sentences recur for job after job, so the page gets each once.
  std::size_t text_id(const std::string& text) {
    const auto [found, fresh] = text_ids_.try_emplace(text, texts_.size());
    if (fresh) texts_.push_back(printable(text));
    return found->second;
  }

  // Which scheduler last looked at a job, and what stopped it.
  std::string obstacle(const Wait& wait) const {
    if (wait.rule.empty()) return {};
    std::string text =
        fmt::format("Stopped {}: {}.", pass_name(wait.scheduler), obstacle_words(wait));
    if (wait.limit)
      text += fmt::format(" Set by {} at {}.", wait.limit->setting, place_of(*wait.limit));
    std::vector<std::string> names;
    names.reserve(wait.blockers.size());
    for (JobId job : wait.blockers) names.push_back(timeline_.jobs[job].name);
    if (names.empty()) return text;
    return fmt::format("{} In its way: {} {}.", text, names.size() == 1 ? "job" : "jobs",
                       listed(names, kMostBlockers));
  }

  Json plan_json(const Plan& plan) {
    Json json{{"at", plan.at}, {"start", time_json(plan.start)}, {"nodes", plan.nodes.size()}};
    if (!plan.rule.empty()) json["why"] = text_id("No reservation: " + obstacle_words(plan) + ".");
    std::map<int, Count> bands;  // how many nodes of each are reserved
    for (NodeId node : plan.nodes) {
      if (band_of_[node] != kNone) ++bands[band_of_[node]];
    }
    json["bands"] = bands;
    return json;
  }

  // Whether an entry is still in force when the page first lists its job.
  template <class Entry>
  static bool lasts_to(const std::vector<Entry>& entries, std::size_t index, Seconds listed_from) {
    return listed_from < kNever &&
           (index + 1 == entries.size() || entries[index + 1].at > listed_from);
  }

  void add_waiting(const JobRecord& job, Seconds listed_from, Json& json) {
    for (std::size_t index = 0; index < job.waits.size(); ++index) {
      const Wait& wait = job.waits[index];
      if (index > 0 && job.waits[index - 1].reason == wait.reason &&
          !lasts_to(job.waits, index, listed_from)) {
        continue;
      }
      json["waits"].push_back(
          {{"at", wait.at}, {"reason", printable(wait.reason)}, {"why", text_id(obstacle(wait))}});
    }
    for (std::size_t index = 0; index < job.plans.size(); ++index) {
      if (lasts_to(job.plans, index, listed_from))
        json["plans"].push_back(plan_json(job.plans[index]));
    }
    // Under priority/basic the numbers only count down from 4294901759.
    for (std::size_t index = 0; *site_.priority.multifactor && index < job.priorities.size();
         ++index) {
      if (lasts_to(job.priorities, index, listed_from))
        json["priorities"].push_back({job.priorities[index].at, job.priorities[index].priority});
    }
  }

  Json job_json(const JobRecord& job, Seconds listed_from) {
    const auto request = requests_.find(job.name);
    Json json{{"name", printable(job.name)},
              {"user", printable(job.user)},
              {"qos", printable(job.qos)},
              {"command", request == requests_.end() ? "" : command_line(*request->second)},
              {"role", job.name == finding_.trace.victim ? "victim"
                       : culprits_.contains(job.name)    ? "culprit"
                                                         : "other"},
              {"submit", job.submit},
              {"limit", std::min(job.time_limit * kMinute, kYear)},
              {"refusal", job.accepted ? Json() : Json(rejection_of(job))},
              {"end", time_json(job.end)}};
    for (const char* list : {"runs", "preemptions", "waits", "plans", "priorities"})
      json[list] = Json::array();
    for (const Run& run : job.runs) {
      json["runs"].push_back({{"start", run.start},
                              {"end", time_json(run.end)},
                              {"scheduler", pass_name(run.scheduler)},
                              {"nodes", node_list(site_, run)}});
    }
    for (const Preemption& each : job.preemptions) {
      json["preemptions"].push_back({{"by", each.by},
                                     {"fate", past_tense(each.mode)},
                                     {"signalled", each.signalled},
                                     {"stopped", time_json(each.stopped)},
                                     {"resumed", time_json(each.resumed)}});
    }
    add_waiting(job, listed_from, json);
    return json;
  }

  // The head of each queue, and the victim wherever it stands.
  Json queues_json() {
    Json queues = Json::array();
    for (const QueueOrder& queue : timeline_.queues) {
      std::vector<JobId> shown;
      std::size_t last_place = 0;
      for (std::size_t place = 0; place < queue.jobs.size(); ++place) {
        const JobId job = queue.jobs[place];
        if (place >= kMostQueued && job != victim_) continue;
        shown.push_back(job);
        last_place = place + 1;
        listed_from_[job] = std::min(listed_from_[job], queue.at);
      }
      queues.push_back(
          {{"at", queue.at}, {"jobs", shown}, {"last", last_place}, {"length", queue.jobs.size()}});
    }
    return queues;
  }

  Json bars_json() const {
    Json bars = Json::array();
    for (const Bar& bar : layout_.bars) {
      bars.push_back({{"name", bar_name(bar, timeline_)},
                      {"job", bar.jobs.front()},
                      {"size", holdings_of(site_, *bar.run)},
                      {"start", bar.start},
                      {"end", bar.end},
                      {"preempted", bar.preempted}});
    }
    return bars;
  }

  Json bands_json() const {
    Json bands = Json::array();
    for (const Band& band : layout_.bands) {
      Json blocks = Json::array();
      for (const Block& block : band.blocks) {
        blocks.push_back({{"bar", block.bar},
                          {"top", block.top},
                          {"height", block.height},
                          {"cpus", block.cpus},
                          {"memory", block.memory},
                          {"gpus", block.gpus}});
      }
      const NodeClass& node = site_.class_of(band.nodes.front());
      bands.push_back({{"name", band.name},
                       {"count", band.nodes.size()},
                       {"cpus", node.usable_cpus()},
                       {"memory", node.usable_memory()},
                       {"gpus", node.gres_count("gpu")},
                       {"blocks", blocks}});
    }
    return bands;
  }

  // One reading for each time at which a bar begins or ends, or the victim is looked at.
  Json gauge_json() const {
    std::map<Seconds, std::vector<std::pair<const Bar*, bool>>> changes;
    for (const Bar& bar : layout_.bars) {
      if (bar.end <= bar.start) continue;
      changes[bar.start].emplace_back(&bar, true);
      if (bar.end < timeline_.until) changes[bar.end].emplace_back(&bar, false);
    }
    if (victim_ != kNone) {
      for (const Wait& wait : timeline_.jobs[victim_].waits) changes.try_emplace(wait.at);
    }
    const Gauge gauge(finding_, timeline_);
    Json points = Json::array();
    Running running;
    for (auto& [time, bars] : changes) {
      std::ranges::stable_sort(bars, {}, &std::pair<const Bar*, bool>::second);
      for (const auto& [bar, begins] : bars) {
        for (JobId job : bar->jobs) {
          if (begins) {
            running[job] = run_before(timeline_.jobs[job], bar->end);
          } else {
            running.erase(job);
          }
        }
      }
      const Count usage = gauge.read(running, time);
      points.push_back({{"at", time},
                        {"value", usage},
                        {"text", gauge.reading(usage)},
                        {"lack", gauge.shortfall(running, time)}});
    }
    return {{"heading", gauge.heading()},
            {"cap", gauge.cap()},
            {"limit", gauge.is_limit()},
            {"empty", gauge.reading(0)},
            {"points", points}};
  }

  static const Run* run_before(const JobRecord& job, Seconds time) {
    const Run* last = job.runs.data();
    for (const Run& run : job.runs) last = run.start < time ? &run : last;
    return last;
  }

  const Finding& finding_;
  const Site& site_;
  const Timeline& timeline_;
  Layout layout_;
  std::set<std::string> culprits_;
  std::vector<int> band_of_;
  JobId victim_;
  std::vector<Seconds> listed_from_;  // by job: when the page's queue first shows it
  std::map<std::string, const Request*> requests_;
  std::vector<std::string> texts_;
  std::map<std::string, std::size_t> text_ids_;
};

}  // namespace

Json page_run(const Finding& finding, const Timeline& timeline) {
  return Writer(finding, timeline).write();
}

}  // namespace sverify
