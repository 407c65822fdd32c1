#include "report/page_run.h"

#include <algorithm>
#include <set>

#include "model/hostlist.h"
#include "report/glossary.h"
#include "report/job_explanation.h"
#include "report/layout.h"
#include "report/printable.h"
#include "report/story.h"
#include "report/wording.h"

namespace sverify {
namespace {

// What one page can show of a long queue, or of the jobs in a job's way.
constexpr std::size_t kMostQueued = 40;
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
        band_of_(site_.node_count(), kNone) {
    for (const TraceJob& job : finding.trace.jobs) requests_[job.name] = &job.request;
    for (std::size_t band = 0; band < layout_.bands.size(); ++band) {
      for (NodeId node : layout_.bands[band].nodes) band_of_[node] = static_cast<int>(band);
    }
  }

  Json write() {
    Json jobs = Json::array();
    for (const JobRecord& job : timeline_.jobs) jobs.push_back(job_json(job));
    Json rules = Json::object();
    for (const std::string& id : rules_) {
      const Entry* entry = find_entry(id);
      const std::string words = obstacle_words(id);
      rules[id] = words.empty() && entry != nullptr ? entry->title : words;
    }
    return {{"until", std::max<Seconds>(1, timeline_.until)},
            {"jobs", std::move(jobs)},
            {"queues", queues_json()},
            {"bars", bars_json()},
            {"bands", bands_json()},
            {"gauge", gauge_json()},
            {"rules", rules}};
  }

 private:
  Json wait_json(const Wait& wait) {
    rules_.insert(wait.rule);
    std::vector<std::string> blockers;
    blockers.reserve(wait.blockers.size());
    for (JobId job : wait.blockers) blockers.push_back(timeline_.jobs[job].name);
    return {{"at", wait.at},
            {"reason", printable(wait.reason)},
            {"scheduler", pass_name(wait.scheduler)},
            {"rule", wait.rule},
            {"blockers", printable(listed(blockers, kMostBlockers))},
            {"setting",
             wait.limit ? printable(wait.limit->setting) + " at " + place_of(*wait.limit) : ""}};
  }

  Json plan_json(const Plan& plan) {
    rules_.insert(plan.rule);
    std::map<int, Count> bands;  // how many nodes of each are reserved
    for (NodeId node : plan.nodes) {
      if (band_of_[node] != kNone) ++bands[band_of_[node]];
    }
    return {{"at", plan.at},
            {"start", time_json(plan.start)},
            {"nodes", plan.nodes.size()},
            {"bands", bands},
            {"rule", plan.rule}};
  }

  Json job_json(const JobRecord& job) {
    const auto request = requests_.find(job.name);
    Json json{{"name", printable(job.name)},
              {"user", printable(job.user)},
              {"command", request == requests_.end() ? "" : command_line(*request->second)},
              {"role", job.name == finding_.trace.victim ? "victim"
                       : culprits_.contains(job.name)    ? "culprit"
                                                         : "other"},
              {"submit", job.submit},
              {"limit", std::min(job.time_limit * kMinute, kYear)},
              {"refusal", job.accepted ? Json() : Json(printable(job.rejection))},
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
    for (const Wait& wait : job.waits) json["waits"].push_back(wait_json(wait));
    for (const Plan& plan : job.plans) json["plans"].push_back(plan_json(plan));
    for (const PriorityChange& change : job.priorities)
      json["priorities"].push_back({change.at, change.priority});
    return json;
  }

  Json queues_json() const {
    Json queues = Json::array();
    for (const QueueOrder& queue : timeline_.queues) {
      std::vector<JobId> head = queue.jobs;
      head.resize(std::min(head.size(), kMostQueued));
      queues.push_back({{"at", queue.at}, {"jobs", head}, {"length", queue.jobs.size()}});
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

  // One reading for each time at which a bar begins or ends.
  Json gauge_json() const {
    std::map<Seconds, std::vector<std::pair<const Bar*, bool>>> changes;
    for (const Bar& bar : layout_.bars) {
      if (bar.end <= bar.start) continue;
      changes[bar.start].emplace_back(&bar, true);
      if (bar.end < timeline_.until) changes[bar.end].emplace_back(&bar, false);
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
      points.push_back({{"at", time}, {"value", usage}, {"text", gauge.reading(usage)}});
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
  std::map<std::string, const Request*> requests_;
  std::set<std::string> rules_;
};

}  // namespace

Json page_run(const Finding& finding, const Timeline& timeline) {
  return Writer(finding, timeline).write();
}

}  // namespace sverify
