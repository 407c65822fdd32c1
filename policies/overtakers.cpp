#include "policies/overtakers.h"

#include <algorithm>
#include <set>

#include "encoder/preemption.h"
#include "model/preemption.h"
#include "model/stop.h"
#include "policies/gap_causes.h"
#include "policies/uneven_charges.h"
#include "policies/venues.h"

namespace sverify {
namespace {

// Further limits could only add findings that the ladder would not pursue.
constexpr std::size_t kMostLimits = 24;

bool is_used_up_by_running_jobs(LimitKind kind) {
  return kind == LimitKind::GrpJobs || kind == LimitKind::GrpTres ||
         kind == LimitKind::GrpTresRunMins || kind == LimitKind::MaxJobsPerAccount ||
         kind == LimitKind::MaxTresPerAccount || kind == LimitKind::MaxTresRunMinsPerAccount;
}

class Prover {
 public:
  Prover(const Inquiry& inquiry, Solver& solver, Horizon horizon)
      : inquiry_(inquiry),
        site_(inquiry.site),
        horizon_(horizon),
        lanes_(lanes_of(inquiry)),
        obligations_(inquiry.site, inquiry.workload, solver, horizon) {
    for (const Submitter& who : inquiry.population.submitters) {
      for (const Pool& pool : who.pools) {
        if (pool.scope != Pool::Scope::UserInQos) members_[pool].push_back(&who);
      }
    }
  }

  void on_limits(const Submitter& victim) {
    stop_point();
    for (const EffectiveLimit& limit : victim.limits) {
      // MAIN-7: with no nodes to go by, Slurm multiplies the memory per CPU out, tracked or not.
      if (limit.tres == kMemory && limit.kind != LimitKind::MinTresPerJob &&
          !demand_of(site_, victim.credentials, {}).tracks_memory)
        proof.gap =
            "a memory limit can hold a waiting job that would pass it on starting, since memory is "
            "not tracked";
      if (!is_used_up_by_running_jobs(limit.kind) || !is_shared(site_, limit)) continue;
      const auto key = std::make_pair(limit.origin.get(), limit.tres);
      if (!tried_.contains(key) && tried_.size() == kMostLimits && !proof.suspects.empty())
        continue;
      if (limit.value == 0 || !obligations_.on_headroom(victim, &limit, limit.value)) continue;
      if (++tried_[key] > 2 * inquiry_.depth) continue;
      const Submitter& colleague = colleague_of(victim, limit.pool);
      add(Gap::Limit,
          {&victim, &colleague, &stranger_to(victim, colleague, limit.pool),
           common_class(site_, victim, victim)},
          &limit);
    }
  }

  void on_licenses(const Submitter& victim) {
    const auto by_count = [](const License& first, const License& second) {
      return first.count < second.count;
    };
    const auto license = std::max_element(site_.licenses.begin(), site_.licenses.end(), by_count);
    if (license == site_.licenses.end() || license->count == 0) return;
    const NodeClassId own = common_class(site_, victim, victim);
    if (obligations_.on_headroom(victim, nullptr, license->count))
      return add(Gap::License, {&victim, &victim, &victim, own}, nullptr);
    // Within its partition, the main pass leaves nodes open only to a victim that names its own.
    const Submitter* rival = rival_elsewhere(victim);
    if (rival == nullptr && horizon_ == Horizon::Once &&
        site_.node_count(victim.credentials.partition) > 1)
      rival = &victim;
    if (rival != nullptr && obligations_.on_free_licenses(victim, license->count))
      add(Gap::LicenseTaken, {&victim, rival, &victim, own}, nullptr);
  }

  void on_nodes(const Submitter& victim) {
    const bool licenses_planned = *site_.scheduler.bf_licenses && !site_.licenses.empty();
    std::vector<std::pair<const Submitter*, NodeClassId>> rivals;
    for (const Submitter* lane : lanes_) {
      NodeClassId shared = common_class(site_, victim, *lane);
      if (shared == kNone && licenses_planned) shared = common_class(site_, victim, victim);
      const bool is_own = lane->credentials.partition == victim.credentials.partition &&
                          lane->credentials.qos == victim.credentials.qos;
      if (shared != kNone) rivals.insert(is_own ? rivals.begin() : rivals.end(), {lane, shared});
    }
    const std::vector<const Submitter*> holders = worst_holders(victim, rivals);
    for (const auto& [rival, node_class] : rivals) {
      // Only jobs that go on starting can keep the victim waiting for ever, so they hold too.
      const std::vector<const Submitter*> own = {rival};
      for (const Submitter* holder : horizon_ == Horizon::ForEver ? own : holders) {
        const Rivalry rivalry{&victim, rival, holder, node_class};
        const Openings& openings = obligations_.on_nodes(rivalry);
        if (openings.unexplained) proof.gap = "a lower job may pass by a rule that has no name";
        for (const Gap gap : openings.gaps) add(gap, rivalry, nullptr);
      }
    }
  }

  const std::vector<const Submitter*>& lanes() const { return lanes_; }

  Proof proof;

 private:
  // May rank below the victim, and has nodes outside its partition; the lowest of those.
  const Submitter* rival_elsewhere(const Submitter& victim) const {
    const auto is_outside = [&](NodeClassId id) {
      return *site_.node_classes[id].available &&
             !site_.in_partition(id, victim.credentials.partition);
    };
    const Submitter* lowest = nullptr;
    for (const Submitter* lane : lanes_) {
      if (fixed_rank(site_, victim, *lane) >= 0 &&
          std::ranges::any_of(*site_.partitions[lane->credentials.partition].classes, is_outside) &&
          (lowest == nullptr || lane->fixed_priority < lowest->fixed_priority))
        lowest = lane;
    }
    return lowest;
  }

  // Of those that hold a node alike, the one with the longest time limit covers the others.
  std::vector<const Submitter*> worst_holders(
      const Submitter& victim,
      const std::vector<std::pair<const Submitter*, NodeClassId>>& rivals) const {
    std::map<std::vector<Count>, const Submitter*> worst;
    for (const auto& rival : rivals) {
      const Submitter& who = *rival.first;
      const bool yields = preempts(site_, victim, who);
      const Submitter*& known =
          worst[{yields, yields && *exempt_time(site_, who.credentials) > 0, overrun(site_, who),
                 *site_.partitions[who.credentials.partition].exclusive_user}];
      if (known == nullptr || *who.longest > *known->longest) known = &who;
    }
    std::vector<const Submitter*> holders;
    for (const auto& entry : worst) holders.push_back(entry.second);
    return holders;
  }

  // Another user under the same limit, who does not outrank the victim; a real one if there is one.
  const Submitter& colleague_of(const Submitter& victim, const Pool& pool) {
    const Submitter* best = &victim;
    int best_score = -1;
    for (const Submitter* who : members_[pool]) {
      if (who->user == victim.user || fixed_rank(site_, victim, *who) < 0) continue;
      const int score = 8 * (who->fixed_priority <= victim.fixed_priority) + 4 * !who->invented +
                        2 * (who->credentials.partition == victim.credentials.partition) +
                        (who->credentials.qos == victim.credentials.qos);
      if (score > best_score) best = who;
      best_score = std::max(best_score, score);
      if (score == 15) break;
    }
    return *best;
  }

  // Someone who wants the same nodes and is not under the limit; the colleague if there is nobody.
  const Submitter& stranger_to(const Submitter& victim, const Submitter& colleague,
                               const Pool& pool) const {
    for (const Submitter& who : inquiry_.population.submitters) {
      if (!who.charged_to(pool) && who.user != victim.user &&
          who.fixed_priority <= victim.fixed_priority &&
          site_.overlap(who.credentials.partition, victim.credentials.partition) &&
          fixed_rank(site_, victim, who) >= 0)
        return who;
    }
    return colleague;
  }

  // A member of the same kind who is not the victim's user.
  const Submitter* apart_from(const Submitter& victim, const Submitter* who) const {
    return who->user != victim.user ? who : inquiry_.population.other_than(*who, {victim.user});
  }

  void add(Gap gap, Rivalry rivalry, const EffectiveLimit* limit) {
    rivalry.rival = apart_from(*rivalry.victim, rivalry.rival);
    rivalry.holder = apart_from(*rivalry.victim, rivalry.holder);
    // A few suspects for each partition are all that the ladder can use.
    if (limit == nullptr &&
        ++seen_[{gap, rivalry.victim->credentials.partition, rivalry.victim->credentials.qos}] > 2)
      return;
    proof.suspects.push_back({.cause = cause_of(site_, gap, rivalry, limit),
                              .severity = severity_of(inquiry_, gap, rivalry, horizon_),
                              .parties = {rivalry.victim, rivalry.rival, rivalry.holder},
                              .node_class = rivalry.node_class,
                              .variant = static_cast<int>(gap)});
  }

  const Inquiry& inquiry_;
  const Site& site_;
  const Horizon horizon_;
  const std::vector<const Submitter*> lanes_;
  OvertakingProof obligations_;
  std::map<Pool, std::vector<const Submitter*>> members_;
  std::map<std::pair<const Location*, TresId>, int> tried_;
  std::map<std::tuple<Gap, PartitionId, QosId>, int> seen_;
};

bool has_limit(const Site& site, LimitKind kind) {
  const auto sets = [&](const auto& owner) {
    return std::any_of(owner.limits.begin(), owner.limits.end(),
                       [&](const Limit& limit) { return limit.kind == kind; });
  };
  return std::any_of(site.accounting.qos.begin(), site.accounting.qos.end(), sets) ||
         std::any_of(site.accounting.associations.begin(), site.accounting.associations.end(),
                     sets);
}

std::vector<std::string> assumptions_of(const Inquiry& inquiry, Horizon horizon) {
  const Site& site = inquiry.site;
  std::vector<std::string> assumptions = {
      horizon == Horizon::ForEver ? "stays-first: from some age on the victim is first, and "
                                    "untied, among the jobs that it competes with for "
                                    "nodes, limits or backfill's counts"
                                  : "stays-first: the victim is first among the jobs that it "
                                    "competes with for nodes and limits",
      "steady-cluster: no node fails, scheduling takes no time, and a job ends when Slurm ends it"};
  if (*site.enforce.limits)
    assumptions.emplace_back("own-jobs: the victim's own user does not use up its limits");
  if (*site.enforce.limits &&
      (has_limit(site, LimitKind::GrpTresMins) || has_limit(site, LimitKind::GrpWall)))
    assumptions.emplace_back("budgets-last: no GrpTRESMins or GrpWall budget runs out");
  if (horizon == Horizon::ForEver && licenses_end_pass(site) && !site.licenses.empty())
    assumptions.emplace_back(
        "licenses-anywhere: a job that needs licences does not name its nodes");
  if (!inquiry.given.reservations.empty())
    assumptions.emplace_back("no-reservations: no advance reservation takes the victim's nodes");
  if (site.scheduler.backfills() && *site.select.type != SelectType::Linear &&
      inquiry.workload.exact_estimates)
    assumptions.emplace_back(
        "exact-estimates: backfill estimates a start from batches of job ends, so well-timed jobs "
        "can push a wide job "
        "back, before 25.05 for ever; bf_window_linear narrows the gap, and --strict searches it");
  if (inquiry.workload.no_owner_flags)
    assumptions.emplace_back(
        "no-owner-flags: nobody submits with --exclusive=user or --exclusive=mcs");
  return assumptions;
}

std::string missing_data(const Site& given) {
  const Accounting& accounting = given.accounting;
  const auto undefined = std::ranges::find(accounting.qos, false, &Qos::defined);
  const bool lacks_one = accounting.qos_known && undefined != accounting.qos.end();
  const bool all_defined = accounting.qos_known && !lacks_one;
  if (*given.enforce.limits && !(all_defined && accounting_is_complete(given)))
    return "limits are enforced, and the accounting data that holds them was not supplied in full" +
           (lacks_one ? ": it does not define QOS " + undefined->name : "");
  if (*given.preempt.type == PreemptType::Qos && !all_defined)
    return "QOS preemption is on, and the QOS definitions were not supplied";
  return {};
}

// SUB-14: whether a job that names several partitions can pass, or be passed, as no other can.
bool several_partitions_matter(const Inquiry& inquiry, Horizon horizon) {
  const Site& site = inquiry.site;
  if (site.partitions.size() < 2) return false;
  // Backfill keeps it nodes in the first, though it could start sooner in another.
  if (horizon == Horizon::Once && site.scheduler.backfills() && *site.scheduler.bf_one_resv_per_job)
    return true;
  if (!inquiry.workload.interactive || *site.scheduler.defer) return false;
  // SUB-12: it passes the top-priority test for one partition, and starts in another. Or one of
  // them gives it a limit as its reason, and the test overlooks it in all.
  return *site.priority.weight_partition > 0 || !site.priority.weight_tres->empty() ||
         has(site.release, Behaviour::TopPriorityRespectsOrder) || *site.enforce.limits ||
         *site.enforce.partition_limits != EnforcePartLimits::All;
}

// SEL-10: backfill plans each count of `-C a*2` as if it were the whole job, and so may plan none.
bool may_count_features(const Site& site, const std::vector<const Submitter*>& lanes) {
  const auto has_features = [&](NodeClassId id) {
    return !site.node_classes[id].features->empty();
  };
  return site.scheduler.backfills() && std::ranges::any_of(lanes, [&](const Submitter* who) {
           return who->widest > 1 &&
                  std::ranges::any_of(*site.partitions[who->credentials.partition].classes,
                                      has_features);
         });
}

// SUB-8, BF-16: a job over MaxTime is accepted, and its --time-min lets backfill start it. The main
// pass leaves it out, and so holds no nodes back for it.
bool may_exceed_max_time(const Inquiry& inquiry, const std::vector<const Submitter*>& lanes) {
  const Site& site = inquiry.site;
  return *site.enforce.partition_limits == EnforcePartLimits::No && site.scheduler.backfills() &&
         std::ranges::any_of(lanes, [&](const Submitter* who) {
           const Minutes max_time = *site.partitions[who->credentials.partition].max_time;
           return *who->longest == max_time && max_time < inquiry.workload.max_time;
         });
}

bool suspends(const Inquiry& inquiry, const std::vector<const Submitter*>& lanes) {
  const Site& site = inquiry.site;
  return std::any_of(lanes.begin(), lanes.end(), [&](const Submitter* who) {
    const bool sliced =
        *site.preempt.gang && site.partitions[who->credentials.partition].over_subscribe->rows > 1;
    const PreemptMode mode = *preempt_mode(site, who->credentials);
    const auto takes = [&](const Submitter* other) {
      const Pairing rules = pairing(site, other->credentials, who->credentials);
      return rules.allowed || (rules.overlapped && site.overlap(other->credentials.partition,
                                                                who->credentials.partition));
    };
    // With GANG alone there is no mode.
    const bool stays =
        mode == PreemptMode::Suspend || (mode == PreemptMode::Off && *site.preempt.gang);
    return sliced || (stays && std::any_of(lanes.begin(), lanes.end(), takes));
  });
}

}  // namespace

std::vector<const Submitter*> lanes_of(const Inquiry& inquiry) {
  std::vector<const Submitter*> lanes;
  std::set<std::vector<Count>> seen;
  for (const Submitter* who : inquiry.population.kinds()) {
    stop_point();
    const auto stalls_age = [&](const EffectiveLimit& limit) {
      if (limit.kind == LimitKind::MaxJobsAccruePerUser) return limit.value == 0;
      return (limit.kind == LimitKind::GrpJobsAccrue ||
              limit.kind == LimitKind::MaxJobsAccruePerAccount) &&
             (is_shared(inquiry.site, limit) || limit.value == 0);
    };
    const std::vector<Count> profile = {
        who->credentials.partition,
        who->credentials.qos,
        who->fixed_priority,
        *who->longest,
        who->widest > 1,
        *who->reserve_threshold,
        std::any_of(who->limits.begin(), who->limits.end(), stalls_age)};
    if (who->widest > 0 && *who->longest > 0 && seen.insert(profile).second) lanes.push_back(who);
  }
  return lanes;
}

NodeClassId common_class(const Site& site, const Submitter& first, const Submitter& second) {
  stop_point();
  NodeClassId best = kNone;
  // A node that can be shared stands for one that cannot.
  const auto merit = [&](NodeClassId id) {
    return std::pair(site.node_classes[id].usable_cores() > 1, site.node_classes[id].size());
  };
  for (const NodeClassId id : *site.partitions[first.credentials.partition].classes) {
    if (!*site.node_classes[id].available || !site.in_partition(id, second.credentials.partition))
      continue;
    if (best == kNone || merit(id) > merit(best)) best = id;
  }
  return best;
}

Proof prove_no_overtaking(const Inquiry& inquiry, Solver& solver, Horizon horizon,
                          const std::function<bool(const Submitter&)>& victims) {
  Prover prover(inquiry, solver, horizon);
  const std::vector<const Submitter*> kinds = inquiry.population.kinds();
  UnevenCharges charges(inquiry.site);
  for (const Submitter* victim : kinds) {
    if (victim->widest == 0 || (victims && !victims(*victim))) continue;
    prover.on_limits(*victim);
    charges.examine(*victim);
  }
  // A lane's first kind may be outside the selection while another of its kinds is inside.
  for (const Submitter* victim : victims ? kinds : prover.lanes()) {
    if (victim->widest == 0 || (victims && !victims(*victim))) continue;
    prover.on_licenses(*victim);
    prover.on_nodes(*victim);
  }

  Proof& proof = prover.proof;
  proof.assumptions = assumptions_of(inquiry, horizon);
  charges.add_to(proof);
  const auto rank_differently = [](const Submitter* one, const Submitter* other) {
    return one->fixed_priority != other->fixed_priority;
  };
  // A job that must rank above the victim is no rival, unless its user lowers it (PRI-10).
  if (std::ranges::adjacent_find(kinds, rank_differently) != kinds.end())
    proof.assumptions.emplace_back("no-nice: nobody changes a job's priority by hand");
  if (several_partitions_matter(inquiry, horizon))
    proof.assumptions.emplace_back("one-partition: a job names one partition");
  if (may_count_features(inquiry.site, prover.lanes()))
    proof.assumptions.emplace_back(
        "no-feature-counts: the victim's --constraint gives no node count, as in a*2");
  if (may_exceed_max_time(inquiry, prover.lanes()))
    proof.assumptions.emplace_back(
        "within-max-time: the victim does not ask for more than MaxTime, with a shorter "
        "--time-min");
  proof.missing = missing_data(inquiry.given);
  if (prover.lanes().empty()) proof.not_applicable = "no partition takes jobs from ordinary users";
  if (suspends(inquiry, prover.lanes()))
    proof.gap = "suspension moves the ends of running jobs, which the proof does not follow";
  const Site& site = inquiry.site;
  const auto subtracts = [](const TresWeight& entry) { return entry.weight < 0; };
  const auto has_threshold = [](const Submitter* who) { return *who->reserve_threshold > 0; };
  if (std::ranges::any_of(*site.priority.weight_tres, subtracts) &&
      std::ranges::any_of(kinds, has_threshold))
    proof.gap = "a negative PriorityWeightTRES may keep a job below the priority for a reservation";
  if (!*site.scheduler.backfill && !*site.priority.multifactor &&
      *site.preempt.type == PreemptType::Qos && !has(site.release, Behaviour::BuiltinAlwaysSorts))
    proof.gap =
        "sched/builtin with priority/basic ignores the order that Preempt lists give (MAIN-12)";
  return std::move(proof);
}

}  // namespace sverify
