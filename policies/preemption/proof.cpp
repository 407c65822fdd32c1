// A job that would fit without those it is meant to preempt starts in time if it is tried, if each
// of them frees all that it holds, if no limit or licence counts them, and if none takes its place.
#include <algorithm>
#include <set>
#include <utility>

#include "encoder/priority.h"
#include "encoder/rules.h"
#include "model/stop.h"
#include "policies/preemption/parts.h"
#include "policies/queue_cycles.h"

namespace sverify::preemption {
namespace {

Fault denial(const Site& site, Meant meant) {
  if (meant == Meant::ByTier) return Fault::TiersIgnored;
  if (*site.preempt.type != PreemptType::Qos) return Fault::ListsIgnored;
  return meant == Meant::ByChain ? Fault::NotTransitive : Fault::PartitionQosList;
}

// The same limit on accounts that are set up alike, of which only a few have stand-ins.
bool has_twin(const Site& site, const EffectiveLimit& limit, const Submitter& holder) {
  const auto qos_of = [&](const EffectiveLimit& each) -> const NameList& {
    return *site.accounting.associations[each.association].qos;
  };
  return std::any_of(holder.limits.begin(), holder.limits.end(), [&](const EffectiveLimit& other) {
    return limit.association != kNone && other.association != kNone && other.kind == limit.kind &&
           other.tres == limit.tres && other.value == limit.value && qos_of(other) == qos_of(limit);
  });
}

class Prover {
 public:
  Prover(const Inquiry& inquiry, Solver& solver)
      : contests_(inquiry),
        site_(inquiry.site),
        solver_(solver),
        suspects_(proof_),
        cycles_(site_, inquiry.population.kinds()) {}

  Proof run() {
    if (!contests_.open(proof_)) return proof_;
    for (const Contest& contest : contests_.all) {
      if (!contest.allowed()) continue;
      allowed_[contest.preemptor].push_back(&contest);
      backed_.insert(partitions_of(contest));
    }
    for (const Contest& contest : contests_.all) {
      if (contest.meant != Meant::No) check_nodes(contest);
      if (!contest.allowed()) continue;
      check_limits(contest);
      check_licenses(contest);
      check_refill(contest);
      check_modes(contest);
    }
    for (const Group& group : contests_.groups) check_queue(group);
    assume();
    return proof_;
  }

 private:
  static std::pair<PartitionId, PartitionId> partitions_of(const Contest& contest) {
    return {contest.preemptor->credentials().partition, contest.holder->credentials().partition};
  }

  bool wanted(Fault fault, Severity severity) const {
    return suspects_.wanted(cause_id(fault), severity, static_cast<int>(fault));
  }

  void suspect(Fault fault, Severity severity, const std::vector<const Submitter*>& parties,
               NodeClassId node_class, const std::optional<EffectiveLimit>& limit = {}) {
    if (!wanted(fault, severity)) return;
    suspects_.add({cause_of(site_, fault, parties, limit), severity, parties, node_class,
                   static_cast<int>(fault)});
  }

  void suspect(Fault fault, Severity severity, const Contest& contest, NodeClassId node_class) {
    if (wanted(fault, severity))
      suspect(fault, severity, contests_.cast({&contest.preemptor->who(), &contest.holder->who()}),
              node_class);
  }

  // PRE-2, PRE-3, PRE-11: the holder frees all that it holds.
  void check_nodes(const Contest& contest) {
    const QosId qos = contest.preemptor->credentials().qos;
    if (!contest.allowed() && contest.rules.by_qos && is_unknown(site_, qos)) return;
    if (!met_.emplace(partitions_of(contest), contest.meant, contest.rules).second) return;
    std::array<bool, kHindranceCount> seen{};
    for (const NodeClassId node_class : *contest.classes) {
      const Contests::Outcome& outcome = contests_.meet(solver_, contest, node_class);
      for (int i = 0; i < kHindranceCount; ++i) {
        if (outcome.hindered[i] && !std::exchange(seen[i], true))
          blame(contest, node_class, static_cast<Hindrance>(i), outcome.hindered_without_flags[i]);
      }
    }
  }

  void blame(const Contest& contest, NodeClassId node_class, Hindrance hindrance, bool plain) {
    const auto as = [&](Fault fault, Severity severity) {
      suspect(fault, severity, contest, node_class);
    };
    // Where lists do let one partition's jobs preempt the other's, the tiers only order the queue.
    const bool backed = contest.meant == Meant::ByTier && backed_.contains(partitions_of(contest));
    switch (hindrance) {
      case Hindrance::Denied:
        return as(denial(site_, contest.meant), backed ? Severity::Note : Severity::Warning);
      case Hindrance::NoGang:
        return as(Fault::NoGang, Severity::Error);
      case Hindrance::Owner:
        return plain ? as(Fault::Owner, Severity::Error) : as(Fault::OwnerFlag, Severity::Warning);
      case Hindrance::Memory:
        return as(Fault::SuspendedMemory, Severity::Error);
      case Hindrance::Gres:
        return as(Fault::SuspendedGres, Severity::Error);
      case Hindrance::Sharing:
        return as(Fault::SuspendedSharing, plain ? Severity::Error : Severity::Note);
    }
  }

  // The most of what the limit counts that the submitter's jobs can hold.
  Count most_charge(const Submitter& who, const EffectiveLimit& limit) {
    if (limit.tres == kNone || limit.tres == kBilling) return limit.value;
    const auto [at, is_new] = totals_.try_emplace(who.credentials.partition);
    if (is_new) at->second = total_tres(site_, who.credentials.partition);
    const bool is_license = (*site_.tres)[limit.tres].starts_with("license/");
    if (at->second[limit.tres] == 0 && !is_license) return 0;
    return std::min(limit.value, most_held(who, limit.tres));
  }

  // PRE-13: the preemptor has room under the limit, but not while the holders are counted.
  bool binds(const EffectiveLimit& limit, const Submitter& who, const Submitter& holder) {
    // Jobs that share cores may be charged more than the cluster has (SEL-5).
    const bool has_rows = std::ranges::any_of(
        site_.partitions, [](const Partition& each) { return each.over_subscribe->rows > 1; });
    const bool is_amount =
        (limit.kind == LimitKind::GrpTres || limit.kind == LimitKind::MaxTresPerAccount) &&
        limit.tres != kBilling && !*site_.preempt.gang && !has_rows;
    if (cluster_.empty()) cluster_ = total_tres(site_, kNone);
    const Count total = is_amount ? cluster_[limit.tres] : 0;
    const Count own_most = most_charge(who, limit);
    const Count held_most = most_charge(holder, limit);
    const auto [at, is_new] = binds_.try_emplace({limit.value, own_most, held_most, total});
    if (!is_new) return at->second;
    solver_.reset();
    const Term own = solver_.integer("preemptor.charge", 0, own_most);
    const Term held = solver_.integer("holder.charge", 0, held_most);
    const Term others = solver_.integer("others.charge", 0, limit.value);
    if (total > 0) solver_.require(own + others <= total && held + others <= total);
    return at->second =
               possible(solver_, "limit",
                        {own > 0, own + others <= limit.value, own + held + others > limit.value});
  }

  // A member of the holders' group who is another user and counts against the pool.
  const Submitter* sharer(const Group& holders, const Submitter& who, const Pool& pool) const {
    const Submitter* invented = nullptr;
    for (const Submitter* kind : holders.kinds) {
      NameList tried = {who.user};
      while (const Submitter* member = contests_.inquiry.population.other_than(*kind, tried)) {
        if (member->charged_to(pool) && !member->invented) return member;
        if (member->charged_to(pool) && invented == nullptr) invented = member;
        tried.push_back(member->user);
      }
    }
    return invented;
  }

  void check_limits(const Contest& contest) {
    for (const Submitter* who : contest.preemptor->kinds) {
      for (const EffectiveLimit& limit : who->limits) {
        stop_point();
        if (!wanted(Fault::SharedLimit, Severity::Error)) return;
        if (is_used_up(site_, limit)) check_limit(contest, *who, limit);
      }
    }
  }

  void check_limit(const Contest& contest, const Submitter& who, const EffectiveLimit& limit) {
    if (most_charge(who, limit) == 0) return;
    if (!pools_.emplace(contest.holder, limit.pool, limit.kind, limit.tres).second) return;
    const Submitter* holder = sharer(*contest.holder, who, limit.pool);
    if (holder != nullptr && binds(limit, who, *holder))
      suspect(Fault::SharedLimit, Severity::Error, {&who, holder}, home(contest, limit), limit);
    const auto twin = [&](const Submitter* kind) { return has_twin(site_, limit, *kind); };
    const std::vector<const Submitter*>& kinds = contest.holder->kinds;
    if (holder == nullptr && std::any_of(kinds.begin(), kinds.end(), twin))
      proof_.gap = "preemptable jobs may share a group limit in an account that was not sampled";
  }

  // Nodes on which jobs can use what the limit counts.
  NodeClassId home(const Contest& contest, const EffectiveLimit& limit) const {
    const bool of_gpus = limit.tres != kNone && (*site_.tres)[limit.tres].starts_with("gres/gpu");
    for (const NodeClassId id : *contest.classes) {
      if (of_gpus && site_.node_classes[id].gres_count("gpu") > 0) return id;
    }
    return contest.classes->front();
  }

  // PRE-13
  void check_licenses(const Contest& contest) {
    if (site_.licenses.empty() || (*site_.preempt.reclaim_licenses && kills(contest.rules.mode)))
      return;
    for (const Submitter* who : contest.preemptor->kinds) {
      for (const Submitter* holder : contest.holder->kinds) {
        if (!wanted(Fault::License, Severity::Warning)) return;
        if (common_license(site_, *who, *holder) == kNone) continue;
        return suspect(Fault::License, Severity::Warning, contests_.cast({who, holder}),
                       contest.classes->front());
      }
    }
  }

  // PRE-6, PRE-8, PRE-14: while the preemptor waits for one holder, no new one starts in its way.
  void check_refill(const Contest& contest) {
    const Credentials& holder = contest.holder->credentials();
    const Seconds exempt = *exempt_time(site_, holder);
    const Seconds grace = *grace_time(site_, holder);

    if (exempt == 0 && grace == 0) return;
    const Fault fault = exempt > 0 ? Fault::ExemptRefill : Fault::GraceRefill;
    if (!wanted(fault, Severity::Warning)) return;

    const Submitter& who = *contest.preemptor->weakest;
    const Seconds longest = std::min(contest.holder->longest * kMinute, kYear);
    const Count priority = *site_.priority.multifactor ? who.fixed_priority : kFirstBasicPriority;
    const Count rival = contest.holder->strongest->fixed_priority + priority_leeway(site_);
    const Count nodes = site_.node_count(contest.preemptor->credentials().partition);
    // All that the queries read, so further contests like these would add no suspect.
    const std::vector<Count> facts = {exempt,
                                      grace > 0,
                                      exempt > 0 ? longest : 0,
                                      has_no_reserve(site_, who),
                                      has_no_reserve(site_, contest.holder->who()),
                                      priority<*who.reserve_threshold, rival >= priority, nodes> 1};
    if (++refills_[facts] > kSuspectsOfAKind) return;
    solver_.reset();
    // During the exempt time backfill expects the holder to run to its limit.
    const Standing waiting{
        .age = solver_.integer("age", 0, kYear),
        .priority = priority,
        .planned_start = solver_.integer("planned", 0, exempt > 0 ? longest : 0)};
    const Treatment treatment = treat(site_, who, waiting);
    const Term has_hole = any_of({waiting.planned_start > exempt, !treatment.reserves,
                                  exempt > 0 && has_no_reserve(site_, contest.holder->who())});
    const bool cycle_in_time = grace > 0 || exempt > *site_.scheduler.bf_interval;
    const Term backfilled = all_of({site_.scheduler.backfills(), cycle_in_time, has_hole});
    const bool refilled =
        possible(solver_, "refill", {backfilled || (treatment.main_tries && !treatment.blocks)});
    if (refilled) suspect(fault, Severity::Warning, contest, contest.classes->front());
    if (refilled && exempt > 0) return;

    // PRE-14: backfill plans with all candidates gone, so its nodes need not be the victims'.
    const Term planned = solver_.integer("planned.node", 1, nodes);
    const Term freed = solver_.integer("freed.node", 1, nodes);
    if (possible(solver_, "elsewhere",
                 {grace > 0 && site_.scheduler.backfills(), planned != freed}))
      return suspect(Fault::PlannedElsewhere, Severity::Note, contest, contest.classes->front());

    const Term jumps = passes_at_submission(site_, waiting, rival, true);
    if (!refilled &&
        possible(solver_, "interactive", {contests_.inquiry.workload.interactive, jumps}))
      suspect(Fault::InteractiveRefill, Severity::Note, contest, contest.classes->front());
  }

  // PRE-12: the first candidate's mode suits every other.
  void check_modes(const Contest& contest) {
    const Pairing& rules = contest.rules;
    suspends_by_qos_ |= rules.by_qos && rules.mode == PreemptMode::Suspend;
    if (!rules.by_qos || rules.linear) return;
    for (const Contest* first : allowed_[contest.preemptor]) {
      if (kills(first->rules.mode) == kills(rules.mode) || (!rules.gang && !kills(rules.mode)) ||
          !may_head_candidates(site_, first->holder->credentials(), contest.holder->credentials()))
        continue;
      if (!wanted(Fault::MixedModes, Severity::Error)) return;
      suspect(Fault::MixedModes, Severity::Error,
              contests_.cast(
                  {&contest.preemptor->who(), &contest.holder->who(), &first->holder->who()}),
              contest.classes->front());
    }
  }

  // PRE-3, MAIN-5: only the preemptor's peers stand before it.
  void check_queue(const Group& preemptor) {
    const std::vector<const Contest*>& contests = allowed_[&preemptor];
    for (const Group& rival : contests_.groups) {
      if (contests.empty() || !wanted(Fault::Outranked, Severity::Warning)) return;
      if (contests_.intent.is_peer(rival.credentials(), preemptor.credentials()) ||
          contests_.common_classes(rival, preemptor).empty())
        continue;
      const bool outranks = contests_.may_outrank(solver_, rival, preemptor);
      if (!outranks && !cycles_.may_be_carried_before(rival.who(), preemptor.who())) continue;
      const auto beyond = std::find_if(contests.begin(), contests.end(), [&](const Contest* each) {
        return !always_preempts(site_, rival.credentials(), each->holder->credentials());
      });
      if (beyond == contests.end()) continue;
      if (!outranks) {
        proof_.gap = kCarriedPast;
        continue;
      }
      suspect(Fault::Outranked, Severity::Warning,
              contests_.cast({preemptor.weakest, &(*beyond)->holder->who(), rival.strongest}),
              (*beyond)->classes->front());
    }
  }

  void assume() {
    std::vector<std::string>& all = proof_.assumptions;
    all = {
        "ordinary-queueing: time behind a job of the same or a better QOS or tier does not count",
        "prompt-exit: a preempted job exits when told to, and its epilog takes no time"};
    if (contests_.inquiry.workload.no_owner_flags)
      all.emplace_back("no-owner-flags: nobody submits with --exclusive=user or --exclusive=mcs");
    if (*site_.preempt.type == PreemptType::Qos)
      all.emplace_back("no-nice: a preemptor does not lower its own priority");
    if (*site_.enforce.limits)
      all.emplace_back(
          "same-charge: limits charge a preemptor alike on any nodes, and no budget of minutes "
          "runs out");
    if (*site_.scheduler.sched_max_job_start > 0 || *site_.scheduler.sched_interval < 0)
      all.emplace_back(
          "within-reach: a pass gets to the preemptor, despite sched_max_job_start or "
          "sched_interval=-1");
    if (suspends_by_qos_)
      all.emplace_back("one-suspension: a job that has suspended others need not be suspended");
  }

  const Contests contests_;
  const Site& site_;
  Solver& solver_;
  Proof proof_;
  Suspects suspects_;
  QueueCycles cycles_;
  TresVector cluster_;

  bool suspends_by_qos_ = false;
  std::map<const Group*, std::vector<const Contest*>> allowed_;
  std::set<std::pair<PartitionId, PartitionId>> backed_;
  std::set<std::tuple<std::pair<PartitionId, PartitionId>, Meant, Pairing>> met_;
  std::set<std::tuple<const Group*, Pool, LimitKind, TresId>> pools_;
  std::map<PartitionId, TresVector> totals_;
  std::map<std::tuple<Count, Count, Count, Count>, bool> binds_;
  std::map<std::vector<Count>, int> refills_;
};

}  // namespace

bool is_used_up(const Site& site, const EffectiveLimit& limit) {
  switch (limit.kind) {
    case LimitKind::GrpJobs:
    case LimitKind::GrpTres:
    case LimitKind::GrpTresRunMins:
    case LimitKind::MaxJobsPerAccount:
    case LimitKind::MaxTresPerAccount:
    case LimitKind::MaxTresRunMinsPerAccount:
      return is_shared(site, limit);
    default:
      return false;
  }
}

Count most_held(const Submitter& who, TresId tres) {
  const auto forbids = [&](const EffectiveLimit& limit) {
    return limit.tres == tres && limit.value == 0 && limit.kind != LimitKind::MinTresPerJob;
  };
  const bool none = tres != kNone && std::any_of(who.limits.begin(), who.limits.end(), forbids);
  return none ? 0 : kUnlimited;
}

int common_license(const Site& site, const Submitter& first, const Submitter& second) {
  int scarcest = kNone;
  for (int id = 0; id < static_cast<int>(site.licenses.size()); ++id) {
    const License& license = site.licenses[id];
    const TresId tres = site.find_tres("license/" + license.name);
    if (std::min({license.count, most_held(first, tres), most_held(second, tres)}) == 0) continue;
    if (scarcest == kNone || license.count < site.licenses[scarcest].count) scarcest = id;
  }
  return scarcest;
}

Proof prove(const Inquiry& inquiry, Solver& solver) { return Prover(inquiry, solver).run(); }

}  // namespace sverify::preemption
