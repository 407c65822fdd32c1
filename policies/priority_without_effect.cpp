// inversion, second part: a QOS or partition priority that the site set has no effect on rank
// (PRI-1, PRI-6).

#include <fmt/core.h>

#include <map>

#include "encoder/priority.h"
#include "encoder/priority_factor.h"
#include "model/preemption.h"
#include "policies/casting.h"
#include "policies/locations.h"
#include "policies/properties.h"
#include "policies/watch.h"
#include "scheduler/simulate.h"

namespace sverify {
namespace {

constexpr Count kTellingWeight = 100'000'000;

Setting<Count> configured(const Site& site, Factor factor, const Credentials& who) {
  if (factor == Factor::Partition) return site.partitions[who.partition].priority_job_factor;
  return who.qos == kNone ? Setting<Count>{} : site.accounting.qos[who.qos].priority;
}

Setting<Count> PrioritySettings::*weight_of(Factor factor) {
  return factor == Factor::Qos ? &PrioritySettings::weight_qos
                               : &PrioritySettings::weight_partition;
}

const char* weight_name(Factor factor) {
  return factor == Factor::Qos ? "PriorityWeightQOS" : "PriorityWeightPartition";
}

bool is_favoured(const Site& site, Factor factor, const Credentials& favoured,
                 const Credentials& other) {
  return *site.partitions[favoured.partition].priority_tier ==
             *site.partitions[other.partition].priority_tier &&
         *configured(site, factor, favoured) > *configured(site, factor, other);
}

// The favoured job's QOS or partition has the other's priority. A copy that nobody uses keeps its
// own, which the rest may be divided by (PRI-8).
Site levelled(Site site, Factor factor, const Credentials& favoured, const Credentials& other) {
  const Setting<Count> lower = configured(site, factor, other);
  if (factor == Factor::Qos) {
    site.accounting.qos.push_back({.priority = configured(site, factor, favoured)});
    site.accounting.qos[favoured.qos].priority = lower;
  } else {
    site.partitions.push_back({.priority_job_factor = configured(site, factor, favoured)});
    site.partitions[favoured.partition].priority_job_factor = lower;
  }
  return site;
}

// A job loses its place to a less favoured one, and has the priority that it would have without
// the favour.
class OrderMonitor : public Monitor {
 public:
  OrderMonitor(const Site& site, const Trace& trace) : site_(site), trace_(trace) {}

  void before_start(const ClusterView& cluster, JobId job, Pass) override {
    for (const JobId victim : watched_jobs(cluster, trace_)) {
      const Credentials& favoured = cluster.entry(victim).credentials;
      const Credentials& other = cluster.entry(job).credentials;
      for (const Factor factor : {Factor::Qos, Factor::Partition}) {
        if (is_favoured(site_, factor, favoured, other) && !losses_.contains({victim, factor}) &&
            takes_its_place(cluster, job, victim))
          losses_[{victim, factor}] = {
              {victim, {job}, cluster.now()}, favoured, other, cluster.priority(victim)};
      }
    }
  }

  std::optional<Harm> harm(const Timeline& timeline) const override {
    for (const auto& [key, loss] : losses_) {
      const Timeline unfavoured = simulate(levelled(site_, key.second, loss.favoured, loss.other),
                                           trace_, {.phase = timeline.phase});
      Count priority = 0;
      for (const PriorityChange& change : unfavoured.jobs[loss.harm.victim].priorities) {
        if (change.at <= loss.harm.at) priority = change.priority;
      }
      if (priority == loss.priority) return loss.harm;
    }
    return std::nullopt;
  }

 private:
  struct Loss {
    Harm harm;
    Credentials favoured;
    Credentials other;
    Count priority = 0;
  };

  static bool takes_its_place(const ClusterView& cluster, JobId job, JobId victim) {
    return cluster.record(job).user != cluster.record(victim).user &&
           cluster.outranks(job, victim) && cluster.fits(victim) &&
           !cluster.fits(victim, {.started = job}) && cluster.within_limits(victim) &&
           may_preempt(cluster.site(), cluster.entry(job).credentials,
                       cluster.entry(victim).credentials) == MayPreempt::No;
  }

  const Site& site_;
  const Trace& trace_;
  std::map<std::pair<JobId, Factor>, Loss> losses_;
};

Cause cause_of(const Site& site, Factor factor, const Submitter& favoured, const Submitter& other) {
  const Origin own = configured(site, factor, favoured.credentials).origin;
  const Origin set = own ? own : configured(site, factor, other.credentials).origin;
  const Origin& type = site.priority.multifactor.origin;
  return {.id = factor == Factor::Qos ? "unweighted-qos" : "unweighted-partition",
          .locations = {located(site, set, "Priority"),
                        *site.priority.multifactor
                            ? located(site, (site.priority.*weight_of(factor)).origin,
                                      weight_name(factor), type)
                            : located(site, type, "PriorityType")},
          .rules = {*site.priority.multifactor ? "PRI-6" : "PRI-1"},
          .lift = [](Site& copy) {
            copy.priority.multifactor = {true};
            copy.priority.weight_qos = copy.priority.weight_partition = {kTellingWeight};
          }};
}

class PriorityWithoutEffect : public Property {
 public:
  std::string id() const override { return "inversion"; }

  Proof prove(const Inquiry& inquiry, Solver& solver) const override {
    const Site& site = inquiry.site;
    Proof proof;
    const std::vector<const Submitter*> lanes = lanes_of(inquiry);
    for (const Factor factor : {Factor::Qos, Factor::Partition}) {
      int found = 0;
      std::map<std::pair<Count, Count>, bool> known;
      const auto is_ignored = [&](const Credentials& favoured, const Credentials& other) {
        if (!is_favoured(site, factor, favoured, other)) return false;
        const Count higher = *configured(site, factor, favoured);
        const Count lower = *configured(site, factor, other);
        const auto [entry, is_new] = known.try_emplace({higher, lower});
        if (is_new) entry->second = may_add_nothing(site, solver, factor, higher, lower);
        return entry->second;
      };
      for (const Submitter* favoured : lanes) {
        for (const Submitter* lane : lanes) {
          if (found > 2 * inquiry.depth || !is_ignored(favoured->credentials, lane->credentials))
            continue;
          const NodeClassId node_class = common_class(site, *favoured, *lane);
          if (node_class == kNone || fixed_rank(site, *favoured, *lane) != 0) continue;
          ++found;
          proof.suspects.push_back(
              {cause_of(site, factor, *favoured, *lane),
               Severity::Warning,
               {favoured, inquiry.population.other_than(*lane, {favoured->user})},
               node_class,
               static_cast<int>(factor)});
        }
      }
    }
    if (proof.suspects.empty()) proof.not_applicable = "no configured priority is without effect";
    return proof;
  }

  // Two jobs wait for the same nodes, and the older one goes first.
  void search(const Inquiry& inquiry, const Suspect& suspect, Solver& solver,
              const Offer& offer) const override {
    Scene scene(
        inquiry.site, inquiry.workload, solver,
        {.roles = {{"victim", suspect.parties[kVictim]}, {"rival", suspect.parties[kRival]}},
         .focus = suspect.node_class,
         .parts = 2});
    const Wave& victim = scene.waves[0];
    const Wave& rival = scene.waves[1];
    const Holdings running = {{.wave = &rival}};
    solver.require(can_join(scene, victim, {}) && can_join(scene, rival, {}));
    // The encoder's priorities are not cut to whole points, so they may differ where Slurm's tie.
    solver.prefer(outranks(scene, rival, 0, victim, 0));
    solver.require(!fits(scene, victim, rooms(scene, victim, running)) &&
                   !fits(scene, rival, rooms(scene, rival, running)));
    scene.prefer_ordinary_jobs();
    solver.prefer(victim.width == 1);
    if (solver.solve("order") != Answer::Possible) return;

    const Seconds runtime = std::min(solver.value(rival.duration()), 10 * kMinute);
    Trace trace{.until = 3 * runtime, .victim = "victim"};
    add_jobs(trace, jobs_of(scene, rival, "running", 0, runtime, Placement::AsSolved));
    add_jobs(trace, jobs_of(scene, rival, "rival", runtime / 5, runtime, Placement::AsSolved),
             true);
    add_jobs(trace,
             jobs_of(scene, victim, "victim", 2 * runtime / 5, kMinute, Placement::AsSolved));
    offer(trace);
  }

  std::string bounds(const Inquiry&) const override { return "queues of two jobs"; }
  std::unique_ptr<Monitor> monitor(const Site& site, const Trace& trace) const override {
    return std::make_unique<OrderMonitor>(site, trace);
  }

  Wording describe(const Evidence& evidence) const override {
    const Site& site = evidence.site;
    const auto factor = static_cast<Factor>(evidence.suspect.variant);
    const Credentials& who = evidence.suspect.parties[kVictim]->credentials;
    const std::string owner = factor == Factor::Qos
                                  ? "QOS " + site.accounting.qos[who.qos].name
                                  : "partition " + site.partitions[who.partition].name;
    const Count weight = *(site.priority.*weight_of(factor));
    return {fmt::format("the priority of {} does not put its jobs first", owner),
            *site.priority.multifactor
                ? fmt::format("{} is {}, so that priority adds {} to a job's.", weight_name(factor),
                              weight, weight == 0 ? "nothing" : "too little to make a difference")
                : "priority/basic orders jobs by submission alone."};
  }

  std::vector<Remedy> remedies(const Inquiry& inquiry, const Evidence& evidence) const override {
    const auto factor = static_cast<Factor>(evidence.suspect.variant);
    const PrioritySettings& priority = inquiry.site.priority;
    const Count wanted = std::max(
        *priority.weight_age, *priority.multifactor ? 1000 * *(priority.*weight_of(factor)) : 0);
    const std::string weight = std::to_string(std::clamp<Count>(wanted, 1000, kTellingWeight));
    Remedy remedy{fmt::format("set {}={}", weight_name(factor), weight),
                  "other jobs wait longer",
                  {{Edit::Scope::Global, "", weight_name(factor), weight}}};
    if (*inquiry.site.priority.multifactor) return {remedy};
    remedy.summary = "use priority/multifactor and " + remedy.summary;
    remedy.edits.push_back({Edit::Scope::Global, "", "PriorityType", "priority/multifactor"});
    return {remedy};
  }
};

}  // namespace

std::shared_ptr<const Property> priority_without_effect() {
  return std::make_shared<PriorityWithoutEffect>();
}

}  // namespace sverify
