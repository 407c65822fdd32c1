#include "report/live/words.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <unordered_set>

#include "formats/conf/case_files.h"
#include "model/duration.h"
#include "model/gres.h"
#include "report/timeline.h"
#include "scheduler/live/plan_depth.h"

namespace sverify {
namespace {

using Kind = Hindrance::Kind;
using Outlook = JobAnswer::Outlook;

constexpr std::size_t kLongestList = 48;
constexpr std::size_t kMostNamed = 3;

std::string from_now(const LiveState& state, Seconds time) {
  const Seconds unit = time < kMinute ? 1 : time < kDay ? kMinute : kHour;
  return fmt::format("{} (in {})", time_of(state, time), spoken_time(time - time % unit));
}

bool accounts_for(const Hindrance& hindrance, const std::string& reason) {
  const auto is = [&](std::string_view word) { return reason.starts_with(word); };
  switch (hindrance.kind) {
    case Kind::Held:
    case Kind::Unexplained:
      return true;
    case Kind::Dependency:
    case Kind::NeverSatisfied:
      return is("Dependency");
    case Kind::BeginTime:
      return is("BeginTime");
    case Kind::ArrayThrottle:
      return is("JobArrayTaskLimit");
    case Kind::BeforeReservation:
      return is("Reservation");
    case Kind::Licenses:
      return is("Licenses");
    case Kind::Refused:
      return !is("Priority") && !is("Resources");
    case Kind::Barred:
      return hindrance.name.starts_with(reason);
    case Kind::TooLarge:
    case Kind::Limit:
      return hindrance.name == reason;
    default:
      return is("Priority") || is("Resources") || is("Node") || is("ReqNode") || is("Reservation");
  }
}

}  // namespace

bool has_moment(const LiveState& state) {
  using enum Unseen::Topic;
  return !state.lacks(Moment) && !(state.lacks(Jobs) && state.lacks(Configuration));
}

std::string date_of(const LiveState& state, Seconds time) {
  return conf::moment_text(state.taken + time);
}

std::string time_of(const LiveState& state, Seconds time) {
  const std::string date = date_of(state, time);
  const std::size_t mark = date.find('T');
  const std::string clock = date.substr(mark + 1, std::string_view("08:11").size());
  return date_of(state, 0).starts_with(date.substr(0, mark)) ? clock
                                                             : date.substr(0, mark) + " " + clock;
}

std::string some_nodes(const Site& site, const std::vector<NodeId>& nodes) {
  std::string names = node_names(site, nodes);
  if (names.size() <= kLongestList || nodes.size() <= kMostNamed) return names;
  return fmt::format("{} nodes ({},...)", nodes.size(),
                     node_names(site, std::vector(nodes.begin(), nodes.begin() + kMostNamed)));
}

std::string some_jobs(const LiveState& state, const std::vector<JobId>& jobs) {
  std::set<std::string> users;
  for (const JobId id : jobs) users.insert(state.jobs[id].user);
  if (jobs.size() > kMostNamed)
    return fmt::format("{} jobs of {}", jobs.size(),
                       listed({users.begin(), users.end()}, kMostNamed));
  std::vector<std::string> names;
  for (const JobId id : jobs) {
    const LiveJob& job = state.jobs[id];
    names.push_back(users.size() > 1 || id == jobs.back()
                        ? fmt::format("{} ({})", job.label, job.user)
                        : job.label);
  }
  return (jobs.size() == 1 ? "job " : "jobs ") + listed(names);
}

std::string rough_memory(Megabytes amount) {
  constexpr Megabytes kGiga = 1024;
  if (amount >= 10 * kGiga * kGiga) return fmt::format("{}T", amount / kGiga / kGiga);
  const bool in_giga = amount >= 10 * kGiga || (amount > 0 && amount % kGiga == 0);
  return in_giga ? fmt::format("{}G", amount / kGiga) : fmt::format("{}M", amount);
}

std::string amounts_text(Count cpus, Megabytes memory, const std::vector<GresRequest>& gres) {
  std::vector<std::string> parts;
  if (cpus > 0) parts.push_back(plural(cpus, "CPU"));
  if (memory > 0) parts.push_back(rough_memory(memory));
  for (const GresRequest& entry : gres) {
    parts.push_back(entry.name == "gpu" ? plural(entry.count, "GPU")
                                        : fmt::format("{} {}", entry.count, entry.name));
  }
  return listed(parts);
}

std::string verdict_text(const Cluster& cluster, const JobAnswer& answer) {
  const std::vector<Hindrance>& hindrances = answer.prospects.hindrances;
  if (!hindrances.empty()) return cause_text(cluster, answer, hindrances.front());
  const std::optional<Start>& start = answer.prospects.start;
  if (start && !start->victims.empty())
    return "it may preempt " + some_jobs(cluster.state, start->victims) +
           ", and starts once they have left";
  return "nothing holds it back: the next scheduling cycle starts it";
}

std::vector<JobId> blockers_of(const Prospects& prospects) {
  const std::vector<Hindrance>& hindrances = prospects.hindrances;
  if (hindrances.empty()) return prospects.start ? prospects.start->victims : std::vector<JobId>();
  std::vector<JobId> jobs;
  std::unordered_set<JobId> seen;
  for (const Hindrance& hindrance : hindrances) {
    for (const JobId job : hindrance.blockers) {
      if (seen.insert(job).second) jobs.push_back(job);
    }
    if (!hindrance.is_about_nodes()) break;
  }
  return jobs;
}

std::string disagreement_text(const LiveJob& job, const JobAnswer& answer) {
  const std::vector<Hindrance>& hindrances = answer.prospects.hindrances;
  if (job.reason.empty() || (!hindrances.empty() && accounts_for(hindrances.front(), job.reason)))
    return {};
  if (std::any_of(hindrances.begin(), hindrances.end(),
                  [&](const Hindrance& one) { return accounts_for(one, job.reason); })) {
    return "that is true, but it is not all that holds the job";
  }
  if (hindrances.empty() && answer.prospects.start && !answer.prospects.start->victims.empty())
    return {};
  return "the snapshot does not bear that out. Slurm keeps a reason until it next tries the job, "
         "so it may be out of date; if it stays, something that sverify does not see is at work";
}

std::string start_text(const Cluster& cluster, const JobAnswer& answer) {
  const LiveState& state = cluster.state;
  const Start& start = answer.start;
  std::string where;
  if (!start.nodes.empty()) {
    where = fmt::format(" on {} in partition {}", some_nodes(cluster.site, start.nodes),
                        cluster.site.partitions[start.partition].name);
  }
  if (!start.victims.empty()) where += ", by preempting " + some_jobs(state, start.victims);
  if (!start.after.empty()) where += ", after " + some_jobs(state, start.after);
  switch (answer.outlook) {
    case Outlook::Now:
      return "now" + where +
             (std::ranges::any_of(start.nodes,
                                  [&](NodeId id) { return state.nodes[id].is("COMPLETING"); })
                  ? ", once the job that is completing there has left"
                  : "");
    case Outlook::Forecast:
      return fmt::format(
          "at {}{}, if every job takes its whole time limit and no new job gets ahead",
          from_now(state, start.at), where);
    case Outlook::Planned:
      return fmt::format("at {}{}, by backfill's plan", from_now(state, start.at), where);
    case Outlook::NotBefore:
      return fmt::format(
          "not before {}, unless running jobs end early; the queue is too long to run to its start",
          from_now(state, start.at));
    case Outlook::Never:
      return "never, as it stands";
    case Outlook::Unknown:
      break;
  }
  const std::vector<Hindrance>& hindrances = answer.prospects.hindrances;
  const Kind first = hindrances.empty() ? Kind::Busy : hindrances.front().kind;
  if (!answer.returning.empty())
    return fmt::format("not known: reservation {} would be in its way again", answer.returning);
  if (answer.misses_deadline) {
    return fmt::format(
        "too late to end by its deadline, {}: unless jobs end early, Slurm cancels it",
        time_of(state, state.jobs[answer.job].deadline));
  }
  if (first == Kind::Held) return "not until it is released";
  if (first == Kind::NodesDown) return "not until those nodes are back";
  return "not known: the snapshot shows no time at which that ends";
}

std::string passing_text(const Cluster& cluster, const Passing& passing) {
  const std::string rules = passing.causes.empty() ? "" : " (" + join(passing.causes, ", ") + ")";
  NameList assumed;
  for (const std::string& text : passing.assumptions)
    assumed.push_back(text.substr(0, text.find(':')));
  switch (passing.verdict) {
    case Passing::Verdict::No:
      return fmt::format(
          "jobs that rank below it cannot keep it waiting once it is first in line (proved; "
          "assumes {}); jobs of higher priority still go first{}",
          join(assumed, ", "),
          passing.own_limit
              ? fmt::format(", and its user's own can hold it back by filling {}",
                            limit_name(passing.own_limit->kind, passing.own_limit->qos != kNone))
              : "");
    case Passing::Verdict::Yes:
      return fmt::format(
          "can keep passing it{}: if more jobs like {} are queued, they go on starting although "
          "they "
          "rank below it, and it still pends at {}",
          rules, some_jobs(cluster.state, passing.like),
          time_of(cluster.state, passing.still_pending));
    case Passing::Verdict::Possible:
      return fmt::format(
          "may be able to keep passing it: the rules leave that open{}, but no run "
          "from this state has shown it",
          rules);
    case Passing::Verdict::Unknown:
      break;
  }
  return "whether they can keep passing it is undecided: " + passing.doubt;
}

std::string fate_text(const Cluster& cluster, const LiveJob& job) {
  const LiveState& state = cluster.state;
  std::vector<NodeId> nodes;
  nodes.reserve(job.shares.size());
  for (const NodeShare& share : job.shares) nodes.push_back(share.node);
  const std::string where = nodes.empty() ? "" : " on " + some_nodes(cluster.site, nodes);
  const auto at = [&](const char* words, Seconds time) {
    return time == kNever ? "" : words + time_of(state, time);
  };
  switch (job.phase) {
    case JobPhase::Running:
      return "is running" + where + at(", since ", job.start) +
             (job.request.time.value_or(0) >= kUnlimited ? "" : at(", until at most ", job.end));
    case JobPhase::Suspended:
      return "is suspended" + where + at("; it started at ", job.start);
    case JobPhase::Completing:
      return "has ended, and is leaving its nodes";
    default:
      return fmt::format("has ended ({}){}", job.state, at(", at ", job.end));
  }
}

std::vector<std::string> unknowns_of(const Cluster& cluster, const LiveJob* job) {
  std::vector<std::string> unknowns;
  for (const Unseen& unseen : cluster.state.unseen)
    unknowns.push_back(unseen.why.empty() ? unseen.what : unseen.what + ": " + unseen.why);
  if (const Count depth = plan_depth(cluster); depth != kUnlimited) {
    unknowns.push_back(
        fmt::format("backfill's plans for the jobs after its first {}: too many to work out on a "
                    "cluster of this size",
                    depth));
  }
  for (const LiveReservation& reservation : cluster.state.reservations) {
    if (reservation.parts_unknown)
      unknowns.push_back(fmt::format(
          "the cores of reservation {}: it counts as taking its nodes whole", reservation.name));
  }
  const auto shares_unnamed_gpus = [](const LiveNode& node) {
    return node.shared_gpus.empty() && std::ranges::any_of(node.gres, [](const GresRequest& one) {
             return shares_a_gpu(one.name);
           });
  };
  if (std::ranges::any_of(cluster.state.nodes, shares_unnamed_gpus)) {
    unknowns.emplace_back(
        "which GPUs serve shard or MPS jobs: without `scontrol -d show node`, as few as possible "
        "count as taken");
  }
  if (job != nullptr && !job->unmodelled.empty())
    unknowns.push_back("the job's " + listed(job->unmodelled) + ": not modelled");
  if (job != nullptr && job->het_id != 0)
    unknowns.emplace_back("the other parts of the heterogeneous job, which must start with it");
  std::vector<std::string> settings;
  for (const NotModelled& entry : cluster.site.not_modelled) {
    const bool is_setting = entry.effect.find("not saved") == std::string::npos;
    if (is_setting && std::count(settings.begin(), settings.end(), entry.at.setting) == 0)
      settings.push_back(entry.at.setting);
  }
  if (!settings.empty())
    unknowns.push_back(listed(settings, 6) + ": not modelled in full, see `sverify show`");
  return unknowns;
}

}  // namespace sverify
