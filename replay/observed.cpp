#include "replay/observed.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "model/hostlist.h"

namespace sverify {
namespace {

using Json = nlohmann::json;

Seconds time_of(const Json& value) { return value.is_null() ? kNever : value.get<Seconds>(); }
std::string text_of(const Json& value) { return value.is_null() ? "" : value.get<std::string>(); }

Run read_run(const Site& site, const Json& entry) {
  Run run{.start = time_of(entry.at("start")),
          .end = time_of(entry.at("end")),
          .scheduler = text_of(entry.at("scheduler")) == "backfill" ? Pass::Backfill : Pass::Main};
  for (const std::string& name : expand_hostlist(text_of(entry.at("nodes"))).names) {
    if (const NodeId node = site.find_node(name); node != kNone) run.shares.push_back({node});
  }
  std::sort(run.shares.begin(), run.shares.end(),
            [](const NodeShare& a, const NodeShare& b) { return a.node < b.node; });
  return run;
}

JobRecord read_job(const Site& site, const Json& entry, Seconds until) {
  JobRecord job{.name = text_of(entry.at("name")),
                .submit = time_of(entry.at("submit")),
                .accepted = entry.at("accepted").get<bool>(),
                .rejection = text_of(entry.at("rejection")),
                .end = time_of(entry.at("end")),
                .state = text_of(entry.at("state"))};
  for (const Json& run : entry.at("runs")) job.runs.push_back(read_run(site, run));
  for (const Json& reason : entry.at("reasons")) {
    job.waits.push_back({.at = time_of(reason.at(0)), .reason = text_of(reason.at(1))});
  }
  for (std::size_t i = 0; i < entry.at("preempted").get<std::size_t>(); ++i) {
    const Seconds at = std::min(i < job.runs.size() ? job.runs[i].end : kNever, until);
    job.preemptions.push_back({.signalled = at, .stopped = at});
  }
  return job;
}

}  // namespace

Timeline read_observed(const Site& site, const Trace& trace, std::string_view json) {
  const Json document = Json::parse(json);
  Timeline timeline{.slurm_version = text_of(document.at("slurm_version")),
                    .until = time_of(document.at("until")),
                    .step = time_of(document.at("step")),
                    .phase = time_of(document.at("phase"))};
  for (const Json& entry : document.at("jobs")) {
    timeline.jobs.push_back(read_job(site, entry, timeline.until));
  }
  for (std::size_t id = 0; id < std::min(trace.jobs.size(), timeline.jobs.size()); ++id) {
    timeline.jobs[id].user = trace.jobs[id].user;
  }
  return timeline;
}

}  // namespace sverify
