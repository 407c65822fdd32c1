#include "report/check_json.h"

#include <cmath>

#include "formats/trace_file.h"
#include "report/check_report.h"
#include "report/scheduler_json.h"
#include "report/wording.h"

namespace sverify {
namespace {

double milliseconds(double seconds) { return std::round(seconds * 1000) / 1000; }

template <class Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

Json start_of(const Timeline& timeline, const std::string& name) {
  const JobId id = timeline.find(name);
  return id == kNone || timeline.jobs[id].runs.empty() ? Json() : Json(timeline.jobs[id].start());
}

Json victim_json(const Finding& finding) {
  const JobId id = finding.timeline.find(finding.trace.victim);
  if (id == kNone) return {};
  const JobRecord& job = finding.timeline.jobs[id];
  const bool placed = finding.site && job.partition != kNone;
  return {{"name", job.name},
          {"user", job.user},
          {"account", job.account},
          {"qos", job.qos},
          {"partition", placed ? finding.site->partitions[job.partition].name : ""},
          {"reason", job.waits.empty() ? Json() : Json(job.waits.back().reason)},
          {"start", start_of(finding.timeline, job.name)},
          {"start_without_culprits", start_of(finding.without_culprits, job.name)}};
}

Json trace_json(const Trace& trace) {
  Json jobs = Json::array();
  for (const TraceJob& job : trace.jobs) jobs.push_back(to_json(job));
  Json loop;
  if (trace.loop) {
    loop = {
        {"start", trace.loop->start}, {"period", trace.loop->period}, {"jobs", trace.loop->jobs}};
  }
  Json json{{"until", trace.until},
            {"victim", trace.victim},
            {"culprits", trace.culprits},
            {"jobs", jobs},
            {"loop", loop}};
  for (const LoadSpike& spike : trace.spikes)
    json["spikes"].push_back(
        {{"node", spike.node}, {"at", spike.at}, {"duration", spike.duration}});
  return json;
}

Json fix_json(const Fix& fix, const Site& site) {
  const PropertyResult claim{.verdict = fix.verdict, .assumptions = fix.assumptions};
  return {{"summary", fix.summary},
          {"cost", fix.cost},
          {"verdict", to_string(fix.verdict)},
          {"assumptions", assumptions_of(site, claim)},
          {"patch", fix.patch},
          {"commands", fix.commands}};
}

}  // namespace

Json to_json(const TraceJob& job) {
  Json json{{"name", job.name}, {"at", job.at}, {"user", job.user}};
  if (job.runtime) json["runtime"] = *job.runtime;
  if (job.cancel) json["cancel"] = *job.cancel;
  json[std::string(to_string(job.request.command))] = to_flags(job.request);
  return json;
}

Json to_json(const std::vector<Location>& locations) {
  Json json = Json::array();
  for (const Location& location : locations) json.push_back(to_json(location));
  return json;
}

Json to_json(const Finding& finding, const Site& site) {
  Json fixes = Json::array();
  for (const Fix& fix : finding.fixes) fixes.push_back(fix_json(fix, site));
  return {{"id", finding.id},
          {"property", finding.property},
          {"cause", finding.cause},
          {"severity", to_string(finding.severity)},
          {"message", finding.message},
          {"why", why_text(finding)},
          {"condition", finding.condition},
          {"rules", finding.rules},
          {"explain", explain_command(finding)},
          {"partitions", finding.partitions},
          {"accepted", or_null(finding.accepted)},
          {"replayed", or_null(finding.replayed)},
          {"locations", to_json(finding.locations)},
          {"victim", victim_json(finding)},
          {"trace", trace_json(finding.trace)},
          {"fixes", fixes}};
}

Json results_json(const CheckResult& result) {
  Json results = Json::array();
  for (const PropertyResult& each : result.results) {
    results.push_back({{"property", each.property},
                       {"verdict", to_string(each.verdict)},
                       {"detail", each.detail},
                       {"assumptions", assumptions_of(*result.site, each)},
                       {"out_of_budget", each.out_of_budget},
                       {"seconds", milliseconds(each.seconds)}});
    if (each.best_bound) results.back()["best_bound"] = *each.best_bound;
  }
  return results;
}

std::string json_report(const CheckResult& result) {
  const Site& site = *result.site;
  Json findings = Json::array();
  for (const Finding& finding : result.findings) findings.push_back(to_json(finding, site));
  Json not_modelled = Json::array();
  for (const NotModelled& setting : site.not_modelled) {
    not_modelled.push_back(to_json(setting.at));
    not_modelled.back()["effect"] = setting.effect;
  }
  Json refused = Json::array();
  for (const Diagnostic& refusal : refusals(site)) {
    refused.push_back(
        {{"file", refusal.file}, {"line", refusal.line}, {"message", refusal.problem}});
  }
  return dump_json(naming_scheduler(
      site, {{"schema", 1},
             {"slurm_version", to_string(site.release)},
             {"slurm_version_reason", site.release_reason},
             {"folder", site.folder},
             {"files", site.files},
             {"policy", result.policy_file.empty() ? Json() : Json(result.policy_file)},
             {"interrupted", result.interrupted},
             {"results", results_json(result)},
             {"findings", findings},
             {"stops_slurmctld", refused},
             {"not_modelled", not_modelled}}));
}

}  // namespace sverify
