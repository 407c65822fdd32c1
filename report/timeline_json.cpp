#include "model/hostlist.h"
#include "report/scheduler_json.h"
#include "report/timeline.h"
#include "report/timeline_reasons.h"

namespace sverify {
namespace {

Json time_or_null(Seconds time) { return time >= kNever ? Json() : Json(time); }
Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json reasons_of(const JobRecord& job) {
  Json reasons = Json::array();
  const Wait* last = nullptr;
  for (const Wait& wait : job.waits) {
    if (!is_news(job, last, wait)) continue;
    reasons.push_back({wait.at, wait.reason});
    last = &wait;
  }
  return reasons;
}

Json job_json(const Site& site, const JobRecord& job) {
  Json runs = Json::array();
  for (const Run& run : job.runs) {
    runs.push_back({{"start", run.start},
                    {"end", time_or_null(run.end)},
                    {"nodes", node_names(site, run)},
                    {"scheduler", scheduler_name(run.scheduler)}});
  }
  const auto of_first_run = [&](const char* field) {
    return runs.empty() ? Json() : runs.front()[field];
  };
  const bool submitted = job.accepted || !job.rejection.empty();
  const auto preempted = std::count_if(job.preemptions.begin(), job.preemptions.end(),
                                       [](const Preemption& one) { return one.stopped != kNever; });
  Json result = Json::object();
  result["name"] = job.name;
  result["submit"] = submitted ? Json(job.submit) : Json();
  result["accepted"] = job.accepted;
  result["rejection"] = text_or_null(job.rejection);
  result["start"] = of_first_run("start");
  result["end"] = job.accepted ? time_or_null(job.end) : Json();
  result["state"] = job.accepted ? text_or_null(job.state) : Json();
  result["nodes"] = of_first_run("nodes");
  result["scheduler"] = of_first_run("scheduler");
  result["preempted"] = preempted;
  result["reasons"] = reasons_of(job);
  result["runs"] = std::move(runs);
  return result;
}

std::string one_line(const Json& value) {
  std::string text = dump_json(value, -1);
  text.pop_back();
  return text;
}

}  // namespace

std::string node_names(const Site& site, const std::vector<NodeId>& nodes) {
  std::vector<std::string> names;
  names.reserve(nodes.size());
  for (const NodeId node : nodes) names.push_back(site.nodes->names[node]);
  return compress_hostlist(names);
}

std::string node_names(const Site& site, const Run& run) {
  std::vector<NodeId> nodes;
  nodes.reserve(run.shares.size());
  for (const NodeShare& share : run.shares) nodes.push_back(share.node);
  return node_names(site, nodes);
}

bool is_news(const JobRecord& job, const Wait* last, const Wait& wait) {
  if (wait.reason.empty() || wait.reason == "None") return false;
  if (last == nullptr || last->reason != wait.reason) return true;
  return std::any_of(job.runs.begin(), job.runs.end(),
                     [&](const Run& run) { return last->at <= run.start && run.end <= wait.at; });
}

const char* scheduler_name(Pass pass) { return pass == Pass::Backfill ? "backfill" : "main"; }

std::string timeline_json(const Site& site, const Timeline& timeline) {
  std::string text = one_line(naming_scheduler(site, {{"slurm_version", timeline.slurm_version},
                                                      {"until", timeline.until},
                                                      {"step", timeline.step},
                                                      {"phase", timeline.phase}}));
  text.pop_back();
  text += ",\"jobs\":[";
  for (const JobRecord& job : timeline.jobs) {
    text += &job == timeline.jobs.data() ? "\n " : ",\n ";
    text += one_line(job_json(site, job));
  }
  return text + "\n]}\n";
}

}  // namespace sverify
