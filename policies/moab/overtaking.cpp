// starvation and inversion under Moab's rules.

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "policies/job_words.h"
#include "policies/locations.h"
#include "policies/moab/causes.h"
#include "policies/moab/properties.h"
#include "policies/moab/searches.h"
#include "policies/overtakers.h"

namespace sverify::moab {
namespace {

// More would change no verdict.
constexpr int kSuspectsPerLimit = 2;

using Kinds = std::vector<const Submitter*>;

std::vector<bool> flags_of(const Site& site, const Submitter& who) {
  return {has_flag(site, who, &MoabCredential::reserve_always),
          has_flag(site, who, &MoabCredential::no_reservation),
          has_flag(site, who, &MoabCredential::no_backfill)};
}

class Prover {
 public:
  Prover(const Inquiry& inquiry, Solver& solver, Horizon horizon)
      : inquiry_(inquiry),
        site_(inquiry.site),
        solver_(solver),
        horizon_(horizon),
        kinds_(inquiry.population.kinds()) {
    std::set<std::tuple<PartitionId, QosId, std::vector<bool>>> seen;
    for (const Submitter* who : kinds_) {
      if (seen.emplace(who->credentials.partition, who->credentials.qos, flags_of(site_, *who))
              .second)
        lanes_.push_back(who);
    }
  }

  Proof run() && {
    // Gaps are independent, so a kind is worth a proof only for a class, QOS or limit that is new.
    // A limit that is one user's own, with no soft value, opens none.
    std::set<std::tuple<PartitionId, const Location*, bool>> limits;
    for (const Submitter* victim : kinds_) {
      bool is_new = std::ranges::count(lanes_, victim) > 0;
      for (const EffectiveLimit& limit : victim->limits) {
        if (suspected_[limit.origin.get()] >= kSuspectsPerLimit ||
            (!is_shared(site_, limit) && limit.soft == limit.value))
          continue;
        is_new |= limits
                      .emplace(victim->credentials.partition, limit.origin.get(),
                               colleague_of(*victim, limit) != nullptr)
                      .second;
      }
      if (is_new) prove_for(*victim);
    }
    if (kinds_.empty()) proof_.not_applicable = "no class takes jobs";
    return std::move(proof_);
  }

 private:
  const Submitter* colleague_of(const Submitter& victim, const EffectiveLimit& limit) const {
    const Submitter* const other = inquiry_.population.other_than(victim, {victim.user});
    if (other != nullptr && other->charged_to(limit.pool)) return other;
    // Any other pool has a kind of its own, with several members. A QOS may be granted user by
    // user.
    if (owner_of(limit) != CredentialKind::Qos) return nullptr;
    const auto found = std::ranges::find_if(kinds_, [&](const Submitter* who) {
      return who->user != victim.user && who->charged_to(limit.pool);
    });
    return found == kinds_.end() ? nullptr : *found;
  }

  // Another user on the victim's nodes: of its own kind if there is one, else of its class.
  const Submitter* rival_of(const Submitter& victim, const Breach& breach) const {
    if (breach.gap == Gap::SharedLimit) return colleague_of(victim, *breach.limit);
    const auto member = [&](const Submitter* kind) -> const Submitter* {
      const bool suits = breach.gap != Gap::ReserveAlways ||
                         has_flag(site_, *kind, &MoabCredential::reserve_always);
      return suits && common_class(site_, victim, *kind) != kNone
                 ? inquiry_.population.other_than(*kind, {victim.user})
                 : nullptr;
    };
    if (breach.gap != Gap::SoftLimit && member(&victim) != nullptr) return member(&victim);
    for (const Submitter* lane : lanes_) {
      if (lane->credentials.partition == victim.credentials.partition && member(lane) != nullptr)
        return member(lane);
    }
    const auto found = std::ranges::find_if(kinds_, member);
    return found == kinds_.end() ? nullptr : member(*found);
  }

  // Jobs for other nodes can use up the reservations for ever only by outranking it for ever.
  bool may_stay_behind(const Submitter& victim) const {
    return !age_prevails(site_) && std::ranges::any_of(lanes_, [&](const Submitter* other) {
      return common_class(site_, victim, *other) == kNone;
    });
  }

  void prove_for(const Submitter& victim) {
    Contest contest{.victim = &victim,
                    .has_jobs_above = horizon_ == Horizon::Once || may_stay_behind(victim)};
    std::set<std::vector<bool>> seen;
    for (const Submitter* rival : lanes_) {
      if (seen.insert(flags_of(site_, *rival)).second) contest.rivals.push_back(rival);
    }
    const Breaches breaches = find_breaches(site_, contest, solver_);
    if (breaches.unnamed) proof_.gap = "a lower job may take what the victim needs";
    for (const Breach& breach : breaches.named) {
      const Submitter* const rival = rival_of(victim, breach);
      if (rival != nullptr) {
        if (breach.limit != nullptr) ++suspected_[breach.limit->origin.get()];
        proof_.suspects.push_back(suspect_for(site_, breach, victim, *rival));
      } else if (breach.gap != Gap::SharedLimit && breach.gap != Gap::ReserveAlways) {
        proof_.gap = "no other user was found to compete with " + victim.user;
      }
    }
  }

  const Inquiry& inquiry_;
  const Site& site_;
  Solver& solver_;
  const Horizon horizon_;
  const Kinds kinds_;
  Kinds lanes_;
  std::map<const Location*, int> suspected_;
  Proof proof_;
};

Caution narrow_search(const Site& site) {
  return {{.id = "reservation-search",
           .locations = {located(site, site.moab->wide_search.origin, "RSVSEARCHALGO",
                                 site.moab->backfill.origin)},
           .rules = {"MOAB-15"}},
          "without RSVSEARCHALGO WIDE, backfill may keep passing a job that has a reservation",
          "Moab's vendor reports this for all versions, and advises RSVSEARCHALGO WIDE, or the job "
          "flag widersvsearchalgo on the job that starves. It publishes no mechanism, so there is "
          "no trace, and the advice cannot be verified."};
}

std::vector<std::string> assumptions_of(const Inquiry& inquiry, Horizon horizon) {
  const MoabSettings& settings = *inquiry.site.moab;
  std::vector<std::string> assumptions = common_assumptions(inquiry.site);
  if (horizon == Horizon::ForEver)
    assumptions.emplace_back(
        "stays-first: from some age on the victim is first among the jobs of all classes that "
        "share a node with its own");
  assumptions.emplace_back(
      "steady-cluster: no node fails, scheduling takes no time, and a job ends at its time limit");
  if (*settings.availability != NodeAvailability::Dedicated)
    assumptions.emplace_back(
        "spikes-pass: load that no job asked for does not keep a node busy for ever");
  if (*settings.memory_availability != NodeAvailability::Dedicated)
    assumptions.emplace_back(
        "memory-as-asked: measured memory use never makes a reserved node look full");
  if (std::ranges::any_of(inquiry.population.submitters,
                          [](const Submitter& who) { return !who.limits.empty(); }))
    assumptions.emplace_back("own-jobs: no user's own jobs use up that user's limits");
  return assumptions;
}

// What the obligations do not follow.
std::string left_open(const Inquiry& inquiry, Horizon horizon) {
  const MoabSettings& settings = *inquiry.site.moab;
  const bool resumes = *settings.preempt_policy == PreemptPolicy::Suspend ||
                       *settings.preempt_policy == PreemptPolicy::Checkpoint;
  if (resumes && has_preemption(inquiry))
    return "suspension moves the ends of running jobs, which the proof does not follow";
  const bool always = std::ranges::any_of(inquiry.population.kinds(), [&](const Submitter* who) {
    return has_flag(inquiry.site, *who, &MoabCredential::reserve_always);
  });
  if (horizon == Horizon::Once && always)
    return "RESERVEALWAYS makes reservations out of rank order";
  return {};
}

// The definition, which is the monitor, is Slurm's.
class Overtaking : public Property {
 public:
  Overtaking(std::shared_ptr<const Property> definition, Horizon horizon)
      : definition_(std::move(definition)), horizon_(horizon) {}

  std::string id() const override { return definition_->id(); }

  Proof prove(const Inquiry& inquiry, Solver& solver) const override {
    Proof proof = Prover(inquiry, solver, horizon_).run();
    proof.assumptions = assumptions_of(inquiry, horizon_);
    proof.missing = unmodelled_throttles(inquiry.site);
    if (proof.gap.empty()) proof.gap = left_open(inquiry, horizon_);
    const MoabSettings& settings = *inquiry.site.moab;
    if (horizon_ == Horizon::ForEver && !settings.is_maui && !*settings.wide_search)
      proof.cautions.push_back(narrow_search(inquiry.site));
    for (Suspect& suspect : proof.suspects) {
      // One delay is bounded harm.
      if (horizon_ == Horizon::Once)
        suspect.severity = std::min(suspect.severity, Severity::Warning);
      if (suspect.cause.condition.empty() && !proof.missing.empty())
        suspect.cause.condition = "a limit that is not modelled may stop these jobs";
      state_unknown_weights(inquiry.site, *suspect.parties[kVictim], *suspect.parties[kRival],
                            suspect.cause);
    }
    return proof;
  }

  void search(const Inquiry& inquiry, const Suspect& suspect, Solver& solver,
              const Offer& offer) const override {
    if (horizon_ == Horizon::Once && gap_of(suspect) != Gap::Deferral) {
      search_passing(inquiry, suspect, solver, offer);
    } else {
      search_streams(inquiry, suspect, solver, offer);
    }
  }

  std::string bounds(const Inquiry& inquiry) const override { return definition_->bounds(inquiry); }

  std::unique_ptr<Monitor> monitor(const Site& site, const Trace& trace) const override {
    return definition_->monitor(site, trace);
  }

  bool convincing(const Evidence& evidence) const override {
    return definition_->convincing(evidence);
  }

  Wording describe(const Evidence& evidence) const override {
    const std::string victim = a_job(job_named(evidence.trace, evidence.trace.victim).request);
    const char* const lead =
        gap_of(evidence.suspect) == Gap::Deferral ? "deferred after a load spike, " : "";
    return {horizon_ == Horizon::ForEver
                ? fmt::format("{}{} can wait for ever behind later jobs", lead, victim)
                : fmt::format("a lower-ranked job can delay {} above it", victim),
            mechanism_of(evidence)};
  }

  std::vector<Remedy> remedies(const Inquiry&, const Evidence& evidence) const override {
    return gap_remedies(evidence);
  }

 private:
  const std::shared_ptr<const Property> definition_;
  const Horizon horizon_;
};

}  // namespace

std::shared_ptr<const Property> starvation() {
  return std::make_shared<Overtaking>(sverify::starvation(), Horizon::ForEver);
}

std::shared_ptr<const Property> inversion() {
  return std::make_shared<Overtaking>(sverify::inversion(), Horizon::Once);
}

}  // namespace sverify::moab
