#include "formats/trace_file.h"
#include "model/job_size.h"
#include "report/json_writer.h"
#include "report/live/reports.h"
#include "report/live/words.h"
#include "report/timeline.h"

namespace sverify {
namespace {

using Outlook = JobAnswer::Outlook;

// Slurm's number where the snapshot shows one.
Json id_of(const LiveJob& job) { return job.id > 0 ? Json(job.id) : Json(job.label); }

Json ids_of(const LiveState& state, const std::vector<JobId>& jobs) {
  Json ids = Json::array();
  for (const JobId job : jobs) ids.push_back(id_of(state.jobs[job]));
  return ids;
}

Json names_of(const Site& site, const std::vector<NodeId>& nodes) {
  Json names = Json::array();
  for (const NodeId node : nodes) names.push_back(site.nodes->names[node]);
  return names;
}

Json date_or_null(const LiveState& state, Seconds time) {
  return time >= kNever ? Json() : Json(date_of(state, time));
}

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json cause_json(const Cluster& cluster, const JobAnswer& answer, const Hindrance& hindrance) {
  Json cause = {{"cause", cause_id(hindrance)},
                {"message", cause_text(cluster, answer, hindrance)},
                {"rule", text_or_null(hindrance.rule)},
                {"blockers", ids_of(cluster.state, hindrance.blockers)},
                {"nodes", node_names(cluster.site, hindrance.nodes)},
                {"locations", Json::array()}};
  for (const Origin& origin : hindrance.settings) cause["locations"].push_back(to_json(*origin));
  if (const std::optional<EffectiveLimit>& limit = hindrance.limit) {
    cause["limit"] = {
        {"name", limit_name(limit->kind, limit->qos != kNone)},
        {"tres", limit->tres == kNone ? Json() : Json((*cluster.site.tres)[limit->tres])},
        {"of", describe(cluster.site, limit->pool)},
        {"reason", hindrance.name},
        {"value", hindrance.total},
        {"used", hindrance.used},
        {"needed", hindrance.needed}};
  }
  return cause;
}

Json passing_json(const Cluster& cluster, const Passing& passing) {
  constexpr const char* kVerdicts[] = {"no", "yes", "possible", "unknown"};
  Json result = {{"verdict", kVerdicts[static_cast<int>(passing.verdict)]},
                 {"message", passing_text(cluster, passing)},
                 {"causes", passing.causes},
                 {"locations", Json::array()},
                 {"assumptions", passing.assumptions}};
  for (const Location& location : passing.locations)
    result["locations"].push_back(to_json(location));
  return result;
}

// The fields that `why` and `fit` share.
void add_answer(const Cluster& cluster, const JobAnswer& answer, Json& document) {
  constexpr const char* kBases[] = {"now", "forecast", "plan", "bound", "unknown", "never"};
  const Prospects& prospects = answer.prospects;
  const Start& start = answer.start;
  const bool now = answer.outlook == Outlook::Now;
  document["cause"] =
      prospects.hindrances.empty() ? "none" : cause_id(prospects.hindrances.front());
  document["message"] = verdict_text(cluster, answer);
  document["blockers"] = ids_of(cluster.state, blockers_of(prospects));
  document["starts"] = now ? "now" : answer.outlook == Outlook::Never ? "never" : "later";
  document["earliest_start"] = date_or_null(cluster.state, start.at);
  document["start"] = {
      {"basis", kBases[static_cast<int>(answer.outlook)]},
      {"in_seconds", start.at >= kNever ? Json() : Json(start.at)},
      {"partition",
       start.partition == kNone ? Json() : Json(cluster.site.partitions[start.partition].name)},
      {"nodes", names_of(cluster.site, start.nodes)},
      {"preempts", ids_of(cluster.state, start.victims)}};
  document["queue_position"] = prospects.position > 0 ? Json(prospects.position) : Json();
  document["causes"] = document["suggestions"] = Json::array();
  for (const Hindrance& hindrance : prospects.hindrances)
    document["causes"].push_back(cause_json(cluster, answer, hindrance));
  for (const Suggestion& suggestion : answer.suggestions) {
    document["suggestions"].push_back(
        {{"change", listed(suggestion.changes)},
         {"sbatch", to_flags(suggestion.request)},
         {"nodes", names_of(cluster.site, suggestion.start.nodes)},
         {"preempts", ids_of(cluster.state, suggestion.start.victims)}});
  }
}

Json amounts_json(const Amounts& amounts, bool gpus_known = true) {
  return {{"cpus", amounts.cpus},
          {"memory_mb", amounts.memory},
          {"gpus", gpus_known ? Json(amounts.gpus) : Json()}};
}

Json node_json(const Cluster& cluster, const Room& room, NodeId id) {
  const NodeRoom& node = room.nodes[id];
  const Lack lack = room.answer ? room.answer->prospects.lacks[id] : node.lack;
  // Field by field: a list of pairs costs several times as much.
  Json entry = Json::object();
  entry["name"] = cluster.site.nodes->names[id];
  entry["state"] = cluster.state.nodes[id].state;
  entry["free"] = amounts_json(node.free, node.gpus_known);
  entry["usable"] = amounts_json(node.usable, node.gpus_known);
  entry["stranded_gpus"] = node.stranded_gpus();
  entry["fits"] = lack == Lack::None;
  entry["obstacle"] = text_or_null(lack_text(lack, node, room.answer.has_value()));
  entry["planned_for"] =
      node.planned_for == kNone ? Json() : id_of(cluster.state.jobs[node.planned_for]);
  entry["planned_from"] = date_or_null(cluster.state, node.planned_from);
  return entry;
}

Json head(const Cluster& cluster) {
  const LiveState& state = cluster.state;
  return {{"schema", 1},
          {"slurm_version", to_string(cluster.site.release)},
          {"taken", !has_moment(state) ? Json() : Json(date_of(state, 0))}};
}

}  // namespace

std::string why_json(const Cluster& cluster, JobId id, const JobAnswer* answer) {
  const LiveJob& job = cluster.state.jobs[id];
  Json document = head(cluster);
  document.update({{"job", id_of(job)},
                   {"label", job.label},
                   {"name", job.name},
                   {"user", job.user},
                   {"state", job.state},
                   {"reason", job.reason.empty() ? "None" : job.reason}});
  if (answer == nullptr) {
    document.update({{"cause", nullptr},
                     {"message", "it " + fate_text(cluster, job)},
                     {"blockers", Json::array()},
                     {"earliest_start", nullptr}});
    return dump_json(document);
  }
  add_answer(cluster, *answer, document);
  document["slurm_start"] = date_or_null(cluster.state, job.start);
  document["disagreement"] = text_or_null(disagreement_text(job, *answer));
  document["later_jobs"] = answer->passing ? passing_json(cluster, *answer->passing) : Json();
  document["not_seen"] = unknowns_of(cluster, &job);
  return dump_json(document);
}

std::string fit_json(const Cluster& cluster, const Room& room,
                     const std::vector<std::string>& assumed) {
  Json document = head(cluster);
  if (room.answer) {
    const LiveJob& job = cluster.state.jobs[room.answer->job];
    document.update({{"user", job.user}, {"sbatch", to_flags(job.request)}});
    add_answer(cluster, *room.answer, document);
  }
  Count stranded = 0;
  for (const NodeRoom& node : room.nodes) stranded += node.stranded_gpus();
  document["stranded"] = {{"gpus", stranded}, {"jobs", ids_of(cluster.state, room.stranders)}};
  Json unheld = Json::array();
  for (const NodeShare& share : room.unheld) {
    unheld.push_back({{"name", cluster.site.nodes->names[share.node]}});
    unheld.back().update(amounts_json({share.cpus, share.memory, gpu_count(share.gres)}));
  }
  document["held_by_no_job"] = std::move(unheld);
  document["assumed"] = assumed;
  document["not_seen"] = unknowns_of(cluster, nullptr);
  Json& nodes = document["nodes"] = Json::array();
  for (NodeId id = 0; id < std::ssize(room.nodes); ++id)
    nodes.push_back(node_json(cluster, room, id));
  return dump_json(document);
}

}  // namespace sverify
