// inversion, second part: a QOS or partition priority that the site set has no effect on rank
// (PRI-1, PRI-6).

#include <fmt/core.h>

#include "encoder/priority.h"
#include "policies/casting.h"
#include "policies/locations.h"
#include "policies/properties.h"
#include "policies/watch.h"

namespace sverify {
namespace {

enum Factor { kOfQos, kOfPartition };

constexpr Count kTellingWeight = 100'000'000;

Setting<Count> configured(const Site& site, Factor factor, const Credentials& who) {
  if (factor == kOfPartition) return site.partitions[who.partition].priority_job_factor;
  return who.qos == kNone ? Setting<Count>{} : site.accounting.qos[who.qos].priority;
}

Setting<Count> PrioritySettings::*weight_of(Factor factor) {
  return factor == kOfQos ? &PrioritySettings::weight_qos : &PrioritySettings::weight_partition;
}

const char* weight_name(Factor factor) {
  return factor == kOfQos ? "PriorityWeightQOS" : "PriorityWeightPartition";
}

// What the factor adds to the favoured job's priority beyond the other's, before normalising.
Count advantage(const Site& site, Factor factor, const Credentials& favoured,
                const Credentials& other) {
  const Count weight = *site.priority.multifactor ? *(site.priority.*weight_of(factor)) : 0;
  return std::min(weight, kTellingWeight) *
         (*configured(site, factor, favoured) - *configured(site, factor, other));
}

bool is_ignored(const Site& site, Factor factor, const Credentials& favoured,
                const Credentials& other) {
  const bool same_tier = *site.partitions[favoured.partition].priority_tier ==
                         *site.partitions[other.partition].priority_tier;
  return same_tier && *configured(site, factor, favoured) > *configured(site, factor, other) &&
         advantage(site, factor, favoured, other) == 0;
}

class OrderMonitor : public Monitor {
 public:
  explicit OrderMonitor(const Trace& trace) : trace_(trace) {}

  void before_start(const ClusterView& cluster, JobId job, Pass) override {
    for (const JobId victim : watched_jobs(cluster, trace_)) {
      const Credentials& favoured = cluster.entry(victim).credentials;
      const Credentials& other = cluster.entry(job).credentials;
      const bool ignored = is_ignored(cluster.site(), kOfQos, favoured, other) ||
                           is_ignored(cluster.site(), kOfPartition, favoured, other);
      if (!harm_ && ignored && cluster.outranks(job, victim) && cluster.fits(victim) &&
          !cluster.fits(victim, {.started = job}) && cluster.within_limits(victim) &&
          cluster.record(job).user != cluster.record(victim).user)
        harm_ = Harm{victim, {job}, cluster.now()};
    }
  }

  std::optional<Harm> harm(const Timeline&) const override { return harm_; }

 private:
  const Trace& trace_;
  std::optional<Harm> harm_;
};

Cause cause_of(const Site& site, Factor factor, const Submitter& favoured, const Submitter& other) {
  const Origin own = configured(site, factor, favoured.credentials).origin;
  const Origin set = own ? own : configured(site, factor, other.credentials).origin;
  const Origin& type = site.priority.multifactor.origin;
  return {.id = factor == kOfQos ? "unweighted-qos" : "unweighted-partition",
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

  Proof prove(const Inquiry& inquiry, Solver&) const override {
    const Site& site = inquiry.site;
    Proof proof;
    const std::vector<const Submitter*> lanes = lanes_of(inquiry);
    for (const Factor factor : {kOfQos, kOfPartition}) {
      int found = 0;
      for (const Submitter* favoured : lanes) {
        for (const Submitter* lane : lanes) {
          if (found > 2 * inquiry.depth ||
              !is_ignored(site, factor, favoured->credentials, lane->credentials))
            continue;
          const NodeClassId node_class = common_class(site, *favoured, *lane);
          if (node_class == kNone || fixed_rank(site, *favoured, *lane) != 0) continue;
          ++found;
          proof.suspects.push_back(
              {cause_of(site, factor, *favoured, *lane),
               Severity::Warning,
               {favoured, inquiry.population.other_than(*lane, {favoured->user})},
               node_class,
               factor});
        }
      }
    }
    if (proof.suspects.empty()) proof.not_applicable = "no configured priority is without a weight";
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
    solver.require(can_join(scene, victim, {}) && can_join(scene, rival, {}) &&
                   outranks(scene, rival, 0, victim, 0));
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
  std::unique_ptr<Monitor> monitor(const Site&, const Trace& trace) const override {
    return std::make_unique<OrderMonitor>(trace);
  }

  Wording describe(const Evidence& evidence) const override {
    const Site& site = evidence.site;
    const auto factor = static_cast<Factor>(evidence.suspect.variant);
    const Credentials& who = evidence.suspect.parties[kVictim]->credentials;
    const std::string owner = factor == kOfQos ? "QOS " + site.accounting.qos[who.qos].name
                                               : "partition " + site.partitions[who.partition].name;
    return {
        fmt::format("the priority of {} does not put its jobs first", owner),
        *site.priority.multifactor
            ? fmt::format("{} is 0, so that priority adds nothing to a job's.", weight_name(factor))
            : "priority/basic orders jobs by submission alone."};
  }

  std::vector<Remedy> remedies(const Inquiry& inquiry, const Evidence& evidence) const override {
    const auto factor = static_cast<Factor>(evidence.suspect.variant);
    const std::string weight =
        std::to_string(std::clamp<Count>(*inquiry.site.priority.weight_age, 1000, kTellingWeight));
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
