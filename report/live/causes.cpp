// Each cause of a wait, in a user's words.
#include <fmt/core.h>

#include <algorithm>

#include "model/duration.h"
#include "model/job_size.h"
#include "model/limit_units.h"
#include "report/job_explanation.h"
#include "report/live/words.h"
#include "report/show_words.h"

namespace sverify {
namespace {

using Kind = Hindrance::Kind;

class CauseWords {
 public:
  CauseWords(const Cluster& cluster, const JobAnswer& answer, const Hindrance& hindrance)
      : site_(cluster.site), state_(cluster.state), job_(state_.jobs[answer.job]), it_(hindrance) {}

  std::string text() const {
    switch (it_.kind) {
      case Kind::Refused:
        return (job_.label.empty() ? "sbatch would refuse it: "
                                   : "it can never run, and today sbatch would refuse it: ") +
               it_.name;
      case Kind::Barred:
        return barred();
      case Kind::TooLarge:
        return too_large();
      case Kind::NeverSatisfied:
        return fmt::format("it can never run: its dependency {} can no longer be met", it_.name);
      case Kind::Held:
        return held();
      case Kind::Dependency:
        return fmt::format("it depends on {} ({})",
                           it_.blockers.empty() ? "another job" : blockers(), it_.name);
      case Kind::BeginTime:
        return fmt::format("it may not begin before {}{}", time_of(state_, it_.until),
                           job_.restarts > 0 ? ", as it was requeued" : "");
      case Kind::ArrayThrottle:
        return fmt::format("its array already runs {}, which is all that its throttle allows",
                           plural(it_.used, "task"));
      case Kind::BeforeReservation:
        return fmt::format("its reservation {} begins only at {}", it_.name,
                           time_of(state_, it_.until));
      case Kind::Unexplained:
        return fmt::format(
            "Slurm holds it for {}, and the snapshot does not show what is behind that",
            it_.name.empty() ? "no stated reason" : it_.name);
      case Kind::Limit:
        return limit();
      case Kind::Licenses:
        return licenses();
      case Kind::NodesDown:
        return nodes_down();
      case Kind::Reservation:
        return reservation();
      case Kind::Owner:
        return owner();
      case Kind::ExemptTime:
        return fmt::format("it may preempt {}, but not within the exempt time", blockers());
      case Kind::Stranded:
        return stranded();
      case Kind::Busy:
        return busy();
      case Kind::Behind:
        return behind();
      case Kind::Planned:
        return fmt::format(
            "there is room for it on {}, but backfill has planned {} for {} from {}, and with its "
            "time "
            "limit it would not end by then",
            nodes(), it_.nodes.size() == 1 ? "that node" : "those nodes", blockers(),
            time_of(state_, it_.until));
      case Kind::Unreached:
        return unreached();
      case Kind::PassedOver:
        break;
    }
    const std::string words = it_.rule.empty() ? "" : obstacle_words(Wait{.rule = it_.rule});
    return "there is room for it, but no scheduling pass starts it" +
           (words.empty() ? "" : ": " + words);
  }

 private:
  static std::string are(Count count) {
    return fmt::format("{} {}", count, count == 1 ? "is" : "are");
  }
  std::string nodes() const { return some_nodes(site_, it_.nodes); }
  std::string blockers() const {
    if (it_.blockers.empty()) return "jobs that the snapshot does not list";
    return some_jobs(state_, it_.blockers) +
           (it_.unseen_blockers ? " and by jobs that are not listed" : "");
  }

  std::string barred() const {
    if (it_.rule == "SUB-1") return "it cannot run while its partition is down";
    if (it_.rule == "DEM-10")
      return "it can never run: it asks for more shards or MPS shares than one GPU has";
    if (!it_.reservations.empty())
      return "it can never run: it needs more cores than reservation " + it_.reservations.front() +
             " has";
    std::string words = obstacle_words(Wait{.reason = it_.name, .rule = it_.rule});
    if (it_.name == "PartitionTimeLimit") words = "its time limit is above its partition's MaxTime";
    if (it_.name == "PartitionNodeLimit")
      words = "its node count is outside what its partition allows";
    return "it can never run: " + words;
  }

  std::string held() const {
    if (job_.label.empty()) return "it would be held, by --hold";
    if (job_.reason == "JobHeldUser")
      return "it is held by its user; `scontrol release` lets it go";
    if (job_.reason == "JobHeldAdmin")
      return "it is held by an administrator, who has to release it";
    return fmt::format("it is held{}; `scontrol release` lets it go",
                       it_.name.empty() ? "" : " (" + it_.name + ")");
  }

  // "4 nodes", "600 CPU-minutes"
  std::string amount(Count count) const {
    const EffectiveLimit& limit = *it_.limit;
    if (limit.tres == kNone)
      return counts_minutes(limit.kind) ? spoken_time(std::min(count, kYear) * kMinute)
                                        : plural(count, "job");
    std::string noun = (*site_.tres)[limit.tres];
    if (noun == "cpu") noun = "CPU";
    if (noun == "gres/gpu") noun = "GPU";
    if (noun.starts_with("gres/gpu:")) noun = noun.substr(noun.find(':') + 1) + " GPU";
    if (counts_minutes(limit.kind))
      return plural(count, (limit.tres == kMemory ? "megabyte" : noun) + "-minute");
    if (limit.tres == kMemory) return memory_text(count) + " of memory";
    return noun == "billing" || noun.find('/') != std::string::npos
               ? fmt::format("{} {}", count, noun)
               : plural(count, noun);
  }

  std::string setting() const {
    const EffectiveLimit& limit = *it_.limit;
    const std::string name = limit_name(limit.kind, limit.qos != kNone);
    if (limit.pool.scope == Pool::Scope::Job && limit.qos != kNone)
      return fmt::format("{} of QOS {}", name, site_.accounting.qos[limit.qos].name);
    if (limit.association == kNone || limit.association == limit.pool.owner) return name;
    return fmt::format("{} of {}", name,
                       describe(site_, {Pool::Scope::Association, limit.association}));
  }

  std::string holder() const {
    Pool pool = it_.limit->pool;
    if (pool.scope == Pool::Scope::UserInQos && pool.member.empty()) pool.member = job_.user;
    return describe(site_, pool);
  }

  std::string too_large() const {
    const bool least = it_.limit->kind == LimitKind::MinTresPerJob;
    const bool timeless = it_.limit->tres == kNone && it_.needed >= kUnlimited;
    return fmt::format("it can never run: it takes {}{}, and {} {} {} ({})",
                       timeless ? "unlimited time" : amount(it_.needed),
                       it_.limit->kind == LimitKind::MaxTresPerNode ? " per node" : "", holder(),
                       least ? "must take at least" : "may have at most", amount(it_.total),
                       setting());
  }

  std::string limit() const {
    const EffectiveLimit& limit = *it_.limit;
    if (is_budget(limit.kind)) {
      return fmt::format("{} has used {} of its budget of {} ({}), and this job needs {}", holder(),
                         amount(it_.used), amount(it_.total), setting(), amount(it_.needed));
    }
    if (limit.tres == kNone) {
      return fmt::format("{} may run {} at once ({}), and already runs {}", holder(),
                         amount(it_.total), setting(), blockers());
    }
    return fmt::format("{} may hold {} at once ({}); this job needs {}, and {} held by {}",
                       holder(), amount(it_.total), setting(), amount(it_.needed),
                       limit.tres == kMemory && !counts_minutes(limit.kind)
                           ? memory_text(it_.used) + " is"
                           : are(it_.used),
                       blockers());
  }

  std::string licenses() const {
    std::vector<std::string> parts;
    if (it_.used > 0) parts.push_back(fmt::format("{} in use by {}", are(it_.used), blockers()));
    if (it_.reserved > 0)
      parts.push_back(
          fmt::format("{} kept for reservation {}", are(it_.reserved), listed(it_.reservations)));
    return fmt::format("it needs {} of the {} {} licences, and {}", it_.needed, it_.total, it_.name,
                       join(parts, " and "));
  }

  std::string nodes_down() const {
    const std::string& reason = state_.nodes[it_.nodes.front()].reason;
    return fmt::format("{}, which it could use, {} down or drained{}", nodes(),
                       it_.nodes.size() == 1 ? "is" : "are",
                       reason.empty() || it_.nodes.size() > 1 ? "" : " (" + reason + ")");
  }

  std::string reservation() const {
    if (it_.lacks == std::vector{Lack::Reserved}) {
      return it_.until <= 0
                 ? fmt::format("it needs nodes that reservation {} has: {}", it_.name, nodes())
                 : fmt::format(
                       "it cannot start in time to end before reservation {} begins on {} at {}",
                       it_.name, nodes(), time_of(state_, it_.until));
    }
    if (!it_.lacks.empty()) {
      return fmt::format("it needs cores of {} that reservation {} has{}", nodes(), it_.name,
                         it_.until > 0 ? " from " + time_of(state_, it_.until) : "");
    }
    if (it_.until <= 0)
      return fmt::format("there is room for it on {}, but only for jobs of reservation {}", nodes(),
                         it_.name);
    return fmt::format(
        "there is room for it on {}, but it would not end before reservation {} begins at {}",
        nodes(), it_.name, time_of(state_, it_.until));
  }

  std::string owner() const {
    const std::string rule = it_.needed > 0 ? "it may not share a node with another user's jobs"
                                            : "another user has the nodes exclusively";
    return fmt::format("{} (ExclusiveUser or --exclusive=user): {} {} held by {}{}", rule, nodes(),
                       it_.nodes.size() == 1 ? "is" : "are", blockers(),
                       it_.used > 0 ? ". It may preempt them, but Slurm rules out those nodes "
                                      "before it looks for jobs to preempt"
                                    : "");
  }

  std::string stranded() const {
    std::vector<std::string> short_of;
    for (const Lack lack : it_.lacks) short_of.emplace_back(lack == Lack::Cpus ? "CPUs" : "memory");
    const std::string free = it_.name.empty()    ? "CPUs"
                             : it_.name == "gpu" ? "GPUs"
                                                 : it_.name + " devices";
    return fmt::format("the {} that it needs are free on {}, but the {} there {} held by {}", free,
                       nodes(), join(short_of, " or "),
                       it_.lacks.front() == Lack::Cpus ? "are" : "is", blockers());
  }

  std::string what_lacks() const {
    if (it_.lacks.empty()) return "";
    const Lack lack = it_.lacks.front();
    if (lack == Lack::NotEmpty) return " (it takes whole nodes)";
    const bool gpus = gpu_count(job_.request.gres) > 0 || job_.request.gres.empty();
    const char* const gres = gpus ? "GPUs" : "GRES";
    return fmt::format(" (for lack of {})", lack == Lack::Gres   ? gres
                                            : lack == Lack::Cpus ? "CPUs"
                                                                 : "memory");
  }

  std::string busy() const {
    std::string room =
        fmt::format("it needs {}, and {} of the {} that suit it {} room",
                    plural(it_.needed, "node"), it_.used == 0 ? "none" : std::to_string(it_.used),
                    it_.total, it_.used > 1 ? "have" : "has");
    if (it_.total == 1) room = "the one node that suits it has no room";
    room += what_lacks();
    if (it_.used >= it_.needed) room = "the nodes that suit it have too little room between them";
    return fmt::format("{}; it waits for {}", room, blockers());
  }

  std::string behind() const {
    const bool one = it_.blockers.size() == 1;
    if (!site_.scheduler.backfills()) {
      return fmt::format("{} {} ahead of it, and without backfill no job passes another",
                         blockers(), one ? "is" : "are");
    }
    return fmt::format("{} {} ahead of it for the nodes that it needs", blockers(),
                       one ? "is" : "are");
  }

  std::string unreached() const {
    const std::string cap = it_.name.empty()
                                ? "a cycle ends before it"
                                : fmt::format("{} is {}, and {} ahead of it count against that",
                                              it_.name, it_.total, plural(it_.used, "job"));
    return fmt::format(
        "there is room for it{}, but backfill never reaches it: {}. The main pass stops at "
        "the first job that has to wait",
        it_.nodes.empty() ? "" : " on " + nodes(), cap);
  }

  const Site& site_;
  const LiveState& state_;
  const LiveJob& job_;
  const Hindrance& it_;
};

}  // namespace

const char* cause_id(const Hindrance& hindrance) {
  constexpr const char* kIds[] = {"refused",
                                  "barred",
                                  "too-large",
                                  "dependency-failed",
                                  "held",
                                  "dependency",
                                  "begin-time",
                                  "array-throttle",
                                  "before-reservation",
                                  "unexplained",
                                  "limit",
                                  "licenses",
                                  "nodes-down",
                                  "reservation",
                                  "owned-nodes",
                                  "exempt-time",
                                  "stranded",
                                  "busy",
                                  "behind",
                                  "planned",
                                  "backfill-unreached",
                                  "passed-over"};
  static_assert(std::size(kIds) == static_cast<std::size_t>(Kind::PassedOver) + 1);
  return kIds[static_cast<int>(hindrance.kind)];
}

std::string cause_text(const Cluster& cluster, const JobAnswer& answer,
                       const Hindrance& hindrance) {
  return CauseWords(cluster, answer, hindrance).text();
}

}  // namespace sverify
