// idle: a job's CPUs, memory and GRES are unallocated, its limits allow it, it would delay no
// eligible job above it, and it still pends after two scheduling cycles.

#include <algorithm>
#include <map>
#include <set>

#include "encoder/priority.h"
#include "policies/casting.h"
#include "policies/idle_causes.h"
#include "policies/idle_monitor.h"
#include "policies/properties.h"

namespace sverify {
namespace {

constexpr Seconds kBlockerArrives = kMinute;
constexpr Seconds kVictimArrives = 2 * kMinute;

// MAIN-8: a limit that a job's size or running jobs can break after nodes are chosen.
const EffectiveLimit* first_limit(const Submitter& who, bool on_size) {
  for (const EffectiveLimit& limit : who.limits) {
    const bool counts_use = limit.kind == LimitKind::GrpTres ||
                            limit.kind == LimitKind::MaxTresPerUser ||
                            limit.kind == LimitKind::MaxTresPerAccount;
    const bool sizes =
        (counts_use || limit.kind == LimitKind::MaxTresPerJob) && limit.tres != kNode;
    if (on_size ? sizes : counts_use || limit.kind == LimitKind::GrpTresRunMins) return &limit;
  }
  return nullptr;
}

// LIM-5: any of these can hold a job for ever, after nodes were chosen for it.
bool has_limit_on_tres(const Submitter& who) {
  return std::ranges::any_of(who.limits,
                             [](const EffectiveLimit& limit) { return limit.tres != kNone; });
}

// Its settings and words are the same whoever the jobs belong to.
bool is_anyones(Holdup holdup) {
  return holdup == Holdup::NoBackfill || holdup == Holdup::WholeNodePlan ||
         holdup == Holdup::PreemptableJob || holdup == Holdup::Rounding ||
         holdup == Holdup::OutOfReach;
}

// The suspect with other parties: those under the fewest limits first, which are likeliest to be
// able to play their parts.
std::vector<Suspect> recast(const Inquiry& inquiry, const Suspect& suspect) {
  const Site& site = inquiry.site;
  const Population& population = inquiry.population;
  const bool preemptable = static_cast<Holdup>(suspect.variant) == Holdup::PreemptableJob;
  std::vector<const Submitter*> kinds = population.kinds();
  std::ranges::stable_sort(kinds, {}, [&](const Submitter* who) {
    return std::pair(who->limits.size(), -site.node_count(who->credentials.partition));
  });
  std::vector<Suspect> casts;
  std::set<std::pair<PartitionId, QosId>> seen;
  for (const Submitter* above : kinds) {
    if (above->widest == 0 ||
        !seen.emplace(above->credentials.partition, above->credentials.qos).second)
      continue;
    const auto behind = std::ranges::find_if(kinds, [&](const Submitter* who) {
      return who->widest > 0 && common_class(site, *above, *who) != kNone &&
             (preemptable ? preempts(site, *above, *who)
                          : fixed_rank(site, *above, *who) > 0 ||
                                (fixed_rank(site, *above, *who) == 0 &&
                                 who->fixed_priority <= above->fixed_priority));
    });
    if (behind == kinds.end()) continue;
    const Submitter* idler = population.other_than(**behind, {above->user});
    casts.push_back(suspect);
    casts.back().parties = {idler, above, population.other_than(*above, {above->user, idler->user}),
                            above};
    casts.back().node_class = common_class(site, *above, *idler);
    if (std::ssize(casts) == inquiry.depth + 1) break;
  }
  return casts;
}

class IdleProver {
 public:
  IdleProver(const Inquiry& inquiry, Solver& solver)
      : inquiry_(inquiry), site_(inquiry.site), solver_(solver), lanes_(lanes_of(inquiry)) {}

  Proof prove() {
    if (lanes_.empty()) proof_.not_applicable = "no partition takes jobs from ordinary users";
    for (const Submitter* above : inquiry_.population.kinds()) {
      if (above->widest > 0) behind(*above);
    }
    for (const Submitter* holder : lanes_) beside(*holder);
    proof_.assumptions = {
        "owners-meant: a node that ExclusiveUser keeps for its owner is not idle"};
    if (*site_.scheduler.assoc_limit_stop && *site_.enforce.limits &&
        !inquiry_.given.accounting.associations_known)
      proof_.missing =
          "assoc_limit_stop is set, and the accounting data that holds the limits was not supplied";
    return std::move(proof_);
  }

 private:
  const Submitter* barred_from(PartitionId partition) const {
    if (*site_.enforce.partition_limits != EnforcePartLimits::No) return nullptr;
    for (const Submitter& who : inquiry_.population.barred) {
      if (who.credentials.partition == partition &&
          allows_qos(site_, partition, who.credentials.qos))
        return &who;
    }
    return nullptr;
  }

  // Another user, of the same kind or, for `elsewhere`, in another partition on the same nodes.
  const Submitter* idler_behind(const Submitter& above, bool elsewhere) const {
    if (!elsewhere) return inquiry_.population.other_than(above, {above.user});
    for (const Submitter* lane : lanes_) {
      if (lane->credentials.partition != above.credentials.partition &&
          common_class(site_, above, *lane) != kNone && fixed_rank(site_, above, *lane) >= 0)
        return inquiry_.population.other_than(*lane, {above.user});
    }
    return nullptr;
  }

  // A real user in the same partition, best outside the limit's pool.
  const Submitter* outside(const Submitter& above, const Pool& pool) const {
    for (const Submitter& who : inquiry_.population.submitters) {
      if (who.credentials.partition == above.credentials.partition && who.user != above.user &&
          !who.invented && !who.charged_to(pool) && fixed_rank(site_, above, who) >= 0)
        return &who;
    }
    return idler_behind(above, false);
  }

  void behind(const Submitter& above) {
    const PartitionId id = above.credentials.partition;
    const Partition& partition = site_.partitions[id];
    const NodeClassId node_class = common_class(site_, above, above);
    const bool divisible = (*site_.select.type != SelectType::Linear &&
                            site_.node_classes[node_class].usable_cores() > 1) ||
                           partition.over_subscribe->rows > 1;
    if (!barred_.contains(id)) barred_[id] = barred_from(id);
    const Blocker blocker{
        .may_be_over_limit = first_limit(above, false) != nullptr,
        .may_be_oversized =
            first_limit(above, true) != nullptr && !denies_on_limit(site_, above.credentials),
        .may_be_given_too_much = has_limit_on_tres(above),
        .may_be_barred = barred_[id] != nullptr,
        .may_be_capped = divisible && *partition.max_cpus_per_node != kUnlimited &&
                         idler_behind(above, true) != nullptr,
        .leaves_room =
            divisible && partition.over_subscribe->mode != OverSubscribe::Mode::Exclusive,
        .may_preempt_it = std::ranges::any_of(lanes_,
                                              [&](const Submitter* lane) {
                                                return preempts(site_, above, *lane) &&
                                                       common_class(site_, above, *lane) != kNone;
                                              }),
        .may_wait_beside_idle = divisible || site_.node_count(id) > 1 || !site_.licenses.empty()};
    if (*site_.scheduler.assoc_limit_stop && blocker.may_be_given_too_much &&
        !blocker.may_be_oversized)
      proof_.gap = "a job that was accepted may break a limit by itself, and stop others";
    // Backfill may reserve an idle node where a busy one would do, or plan a job early because one
    // above it got no reservation.
    if (site_.scheduler.backfills() &&
        (site_.licenses.empty() ? site_.node_count(id) : site_.node_count()) > 1)
      proof_.gap = "backfill may reserve an idle node that no job above needs so soon";
    if (!known_.contains(blocker))
      known_[blocker] = find_holdups(site_, solver_, blocker, idle_patience(site_));

    for (const Holdup holdup : known_[blocker]) {
      if (holdup == Holdup::Unexplained)
        proof_.gap = "a job may be held back by a rule that has no name";
      if (holdup == Holdup::Unexplained || ++seen_[{holdup, id}] > 1) continue;
      const bool by_limit = holdup == Holdup::LimitStop || holdup == Holdup::OversizedJob;
      const EffectiveLimit* limit =
          by_limit ? first_limit(above, holdup == Holdup::OversizedJob) : nullptr;
      const Submitter* idler =
          by_limit ? outside(above, limit->pool) : idler_behind(above, holdup == Holdup::CappedJob);
      const auto suspect = [&](const Submitter* victim) {
        // A running job costs its user fair share, and so rank: it is a third user's where it can
        // be.
        const Submitter* holder =
            by_limit ? &above : inquiry_.population.other_than(above, {above.user, victim->user});
        proof_.suspects.push_back(idle_suspect(
            site_, holdup, {victim, &above, holder, barred_[id] != nullptr ? barred_[id] : &above},
            common_class(site_, above, *victim), limit));
      };
      suspect(idler);
      if (is_anyones(holdup)) add_last_resort(holdup);
      // Where small jobs are favoured, only one of a lower partition waits behind a large one.
      const Submitter* lower = *site_.priority.favor_small ? idler_behind(above, true) : nullptr;
      if (lower != nullptr && lower != idler) suspect(lower);
    }
  }

  // Keeps one last resort for the holdup of the newest suspect. Its search picks the parties anew.
  void add_last_resort(Holdup holdup) {
    Suspect last = proof_.suspects.back();
    if (last.last_resort) proof_.suspects.pop_back();
    last.last_resort = true;
    if (last_resorts_.insert(holdup).second) proof_.suspects.push_back(std::move(last));
  }

  void beside(const Submitter& holder) {
    for (const Submitter* lane : lanes_) {
      const NodeClassId node_class = common_class(site_, *lane, holder);
      if (node_class == kNone || site_.node_classes[node_class].usable_cores() == 1 ||
          preempts(site_, *lane, holder))
        continue;
      const std::pair pair(lane->credentials.partition, holder.credentials.partition);
      if (clash_tried_[pair]++ > 0 || !classes_may_clash(site_, solver_, pair.first, pair.second))
        continue;
      const Submitter* idler = inquiry_.population.other_than(*lane, {holder.user});
      proof_.suspects.push_back(idle_suspect(site_, Holdup::SharingClasses,
                                             {idler, &holder, &holder}, node_class, nullptr));
    }
  }

  const Inquiry& inquiry_;
  const Site& site_;
  Solver& solver_;
  const std::vector<const Submitter*> lanes_;
  Proof proof_;
  std::map<Blocker, std::vector<Holdup>> known_;
  std::map<PartitionId, const Submitter*> barred_;
  std::set<Holdup> last_resorts_;
  std::map<std::pair<Holdup, PartitionId>, int> seen_;
  std::map<std::pair<PartitionId, PartitionId>, int> clash_tried_;
};

// A fill, the jobs that wait above the victim, and one round.
class IdleSearch {
 public:
  // With `drained`, the job above waits for a node that is out of service and not for a fill.
  IdleSearch(const Inquiry& inquiry, const Suspect& suspect, Solver& solver, bool drained)
      : holdup_(static_cast<Holdup>(suspect.variant)),
        drained_(drained),
        solver_(solver),
        above_(blocker_for(inquiry.site, suspect)),
        copies_(holdup_ == Holdup::OutOfReach ? *backfill_reach(inquiry.site) : 1),
        scene_(inquiry.site, inquiry.workload, solver, slice_for(inquiry.site, suspect)) {
    const Wave& victim = scene_.waves[kVictimWave];
    const Wave& above = scene_.waves[kAboveWave];
    const Seconds patience = idle_patience(scene_.site) + kMinute;
    Holdings running;
    if (has_fill()) {
      running.push_back({.wave = &scene_.waves[kFillWave], .elapsed = kVictimArrives});
      solver_.require(can_join(scene_, *running[0].wave, {}) && running[0].remaining() > patience);
    }
    std::vector<Queued> queue;
    if (has_queue()) queue.push_back({.wave = &above, .copies = copies_});
    if (holdup_ == Holdup::BarredJob)
      queue.push_back({.wave = &scene_.waves[kBarredWave], .barred = true});
    queue.push_back({.wave = &victim});
    const std::vector<Decision> round =
        decide(scene_, running, queue,
               holdup_ == Holdup::Rounding ? std::optional(kVictimArrives) : std::nullopt);
    for (std::size_t i = 0; i < queue.size(); ++i) {
      solver_.require(!round[i].may_start);
      if (i > 0) solver_.require(outranks(scene_, *queue[i - 1].wave, 0, *queue[i].wave, 0));
    }

    // The victim's own cells hold its plan, so it must be free to start on any.
    Terms unallocated;
    for (int cell = 0; cell < scene_.cell_count(); ++cell)
      unallocated.push_back(room(scene_, victim, cell, running).resources);
    solver_.require(fits(scene_, victim, unallocated) && round.back().headroom.allows());
    if (has_queue()) require_harmless(running, round.front(), patience);
    if (holdup_ == Holdup::BarredJob) solver_.require(round[1].standing.planned_start == 0);
    for (std::size_t i = 0; i + 1 < queue.size(); ++i) solver_.prefer(round[i].forced);
    solver_.prefer(victim.width == 1);
    scene_.prefer_ordinary_jobs();
  }

  bool run(const Offer& offer) {
    const auto write = [&](Placement placement) { return script(placement); };
    if (solver_.solve("idle") != Answer::Possible) return false;
    if (offer_both(offer, write)) return true;
    const Term pinned = scene_.waves[kVictimWave].pinned;
    return !solver_.holds(pinned) && solver_.solve("idle.pinned", {pinned}) == Answer::Possible &&
           offer(write(Placement::Named));
  }

 private:
  enum { kVictimWave, kAboveWave, kFillWave, kBarredWave };

  bool has_fill() const { return holdup_ != Holdup::OversizedJob && !drained_; }
  bool has_queue() const { return holdup_ != Holdup::SharingClasses; }

  // An oversized job is wider than its limits allow.
  Submitter blocker_for(const Site& site, const Suspect& suspect) const {
    Submitter who = *suspect.parties[kBlocker];
    if (!has_fill())
      who.widest = std::min(site.node_count(who.credentials.partition),
                            *site.partitions[who.credentials.partition].max_nodes);
    return who;
  }

  Slice slice_for(const Site& site, const Suspect& suspect) const {
    const NodeClass& node = site.node_classes[suspect.node_class];
    std::vector<std::function<void(Request&)>> extra;
    if (holdup_ == Holdup::WholeNodePlan && node.usable_cores() > 1)
      extra.emplace_back([&](Request& request) {
        request.cpus_per_task = node.usable_cpus() - node.cpus_per_core();
      });
    if (holdup_ == Holdup::WholeNodePlan && suspect.last_resort) {
      extra.emplace_back([&](Request& request) { request.mem = node.usable_memory() / 2 + 1; });
      if (const Count gpus = node.gres_count("gpu"); gpus > 0)
        extra.emplace_back([gpus](Request& request) { request.gres = {{"gpu", "", gpus}}; });
    }
    if (holdup_ == Holdup::SharingClasses)
      extra.emplace_back([](Request& request) { request.oversubscribe = true; });
    const std::vector<Shape> menu = shapes_for(site, above_, suspect.node_class, extra);
    const std::vector<Shape> running =
        shapes_for(site, *suspect.parties[kRunning], suspect.node_class, extra);
    Slice slice{.roles = {{"victim", suspect.parties[kIdler]},
                          {"above", &above_, menu},
                          {"running", suspect.parties[kRunning], running}},
                .focus = suspect.node_class,
                .with_unavailable = drained_};
    if (holdup_ != Holdup::BarredJob) return slice;
    slice.roles.push_back({"barred", suspect.parties[kBarred], menu});
    for (Shape& shape : slice.roles.back().menu) {
      shape.request.account = suspect.parties[kBarred]->request.account;
      shape.request.qos = suspect.parties[kBarred]->request.qos;
    }
    return slice;
  }

  void require_harmless(const Holdings& running, const Decision& above, Seconds patience) {
    const Wave& victim = scene_.waves[kVictimWave];
    const Wave& blocker = scene_.waves[kAboveWave];
    const bool by_limit = holdup_ == Holdup::LimitStop || holdup_ == Holdup::OversizedJob;
    solver_.require(above.headroom.over_limit == by_limit &&
                    above.headroom.too_large == (holdup_ == Holdup::OversizedJob));
    if (holdup_ == Holdup::OversizedJob) return;

    const Term due = earliest_start(scene_, blocker, running);
    const Term ends_in_time = victim.duration() + patience <= due;
    if (holdup_ == Holdup::PreemptableJob)
      return solver_.require(victim.duration() > due + patience);
    if (holdup_ != Holdup::WholeNodePlan && holdup_ != Holdup::CappedJob) {
      // A lifted site must start it, so it must also fit a rounded plan.
      const Seconds unit = holdup_ == Holdup::Rounding ? 0 : *scene_.site.scheduler.bf_resolution;
      solver_.require(victim.duration() + patience + unit <= due);
      return;
    }
    Terms room_now;
    Terms room_then;
    for (int cell = 0; cell < scene_.cell_count(); ++cell) {
      room_now.push_back(room(scene_, victim, cell, running).all());
      room_then.push_back(room_now.back() &&
                          room(scene_, victim, cell, {{.wave = &blocker}}).all());
    }
    solver_.require(!ends_in_time && victim.duration() > due + patience &&
                    fits_where_it_is(scene_, victim, room_then));
  }

  Trace script(Placement placement) const {
    Trace trace{.until = kVictimArrives + idle_patience(scene_.site) + 2 * kMinute,
                .victim = "victim"};
    const auto add = [&](int index, const std::string& name, Seconds at, Placement where,
                         bool is_culprit) {
      const Wave& wave = scene_.waves[index];
      add_jobs(trace,
               jobs_of(scene_, wave, name, at,
                       std::min(solver_.value(wave.duration()), trace.until + kMinute), where),
               is_culprit);
    };
    if (has_fill()) add(kFillWave, "running", 0, placement, !has_queue());
    for (Count copy = 1; has_queue() && copy <= copies_; ++copy) {
      add(kAboveWave, copies_ == 1 ? "waiting" : "waiting-" + std::to_string(copy), kBlockerArrives,
          Placement::AsSolved, holdup_ != Holdup::BarredJob);
    }
    if (holdup_ == Holdup::BarredJob)
      add(kBarredWave, "barred", kBlockerArrives, Placement::AsSolved, true);
    add(kVictimWave, "victim", kVictimArrives, Placement::AsSolved, false);
    return trace;
  }

  const Holdup holdup_;
  const bool drained_;
  Solver& solver_;
  const Submitter above_;
  const Count copies_;
  Scene scene_;
};

class Idle : public Property {
 public:
  std::string id() const override { return "idle"; }
  Proof prove(const Inquiry& inquiry, Solver& solver) const override {
    return IdleProver(inquiry, solver).prove();
  }

  void search(const Inquiry& inquiry, const Suspect& suspect, Solver& solver,
              const Offer& offer) const override {
    for (const Suspect& cast :
         suspect.last_resort ? recast(inquiry, suspect) : std::vector{suspect}) {
      solver.reset();
      if (IdleSearch(inquiry, cast, solver, false).run(offer)) return;
      if (inquiry.site.scheduler.backfills()) continue;
      solver.reset();
      if (IdleSearch(inquiry, cast, solver, true).run(offer)) return;
    }
  }

  std::string bounds(const Inquiry&) const override {
    return "queues behind one batch of running jobs";
  }
  std::unique_ptr<Monitor> monitor(const Site& site, const Trace& trace) const override {
    return idle_monitor(site, trace);
  }

  // No setting stands behind a whole-node plan, so the record must show that a plan stopped it.
  bool convincing(const Evidence& evidence) const override {
    const JobId relieved = evidence.without_culprits.find(evidence.trace.victim);
    if (evidence.without_culprits.jobs[relieved].runs.empty()) return false;
    if (evidence.suspect.cause.lift) return true;
    const JobRecord& victim = evidence.timeline.jobs[evidence.harm.victim];
    const JobRecord& above = evidence.timeline.jobs[evidence.harm.culprits.front()];
    return !above.plans.empty() && !above.plans.back().nodes.empty() &&
           above.plans.back().start < victim.submit + std::min(victim.time_limit * kMinute, kYear);
  }

  Wording describe(const Evidence& evidence) const override { return idle_wording(evidence); }
  std::vector<Remedy> remedies(const Inquiry&, const Evidence& evidence) const override {
    return idle_remedies(evidence);
  }
};

}  // namespace

std::shared_ptr<const Property> idle() { return std::make_shared<Idle>(); }

}  // namespace sverify
