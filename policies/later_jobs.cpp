#include "policies/later_jobs.h"

#include <algorithm>

#include "model/named.h"
#include "policies/overtakers.h"

namespace sverify {
namespace {

// Once the job holds a reservation, what it waits for ends by then. If no later job can get past
// that, none ever becomes a holder that ends beyond the window.
bool window_opens(const Inquiry& inquiry, const Submitter& victim, Seconds reserved_from,
                  Solver& solver) {
  OvertakingProof obligations(inquiry.site, inquiry.workload, solver, Horizon::ForEver);
  for (const Submitter* rival : lanes_of(inquiry)) {
    const NodeClassId shared = common_class(inquiry.site, victim, *rival);
    if (shared == kNone) continue;
    Submitter holder = *rival;
    holder.longest.value = std::min(*holder.longest, ceil_div(reserved_from, kMinute));
    const Openings& openings = obligations.on_nodes({&victim, rival, &holder, shared});
    if (openings.unexplained || !openings.gaps.empty()) return true;
  }
  return false;
}

}  // namespace

Proof prove_not_passed(const Site& site, const std::string& user, const QueueEntry& job,
                       std::optional<Seconds> reserved_from, Solver& solver) {
  const Credentials& own = job.credentials;
  Population population = populate(site, {});
  std::vector<Submitter>& all = population.submitters;
  const std::size_t first = all.size();
  const int kind = all.empty() ? 0 : all.back().kind + 1;
  // The job is a kind of its own, with a second member for a rival that is just like it.
  for_each_submitter(
      *population.site, {}, {{user, own.association}},
      [&](const StandIn&, const Credentials& theirs) { return theirs == own; },
      [&](Submitter who) {
        who.kind = kind;
        all.push_back(who);
        who.user += "'s colleague";
        all.push_back(std::move(who));
      });
  if (all.size() == first)
    return {.gap = "the proof does not cover jobs of this partition, account and QOS"};
  Submitter& victim = all[first];
  victim.widest = job.demand.max_nodes;
  // A whole node brings GRES that the job did not ask for, and memory has a default.
  std::erase_if(victim.limits, [&](const EffectiveLimit& limit) {
    return limit.tres > kBilling && job.requested[limit.tres] == 0 && !job.demand.takes_all_cpus &&
           job.demand.gres.empty() && !job.demand.gpus;
  });

  const Inquiry inquiry{*population.site, site, population, {}};
  Proof proof = prove_no_overtaking(inquiry, solver, Horizon::ForEver,
                                    [&](const Submitter& who) { return &who == &victim; });
  const auto drop = [&](Gap gap) {
    std::erase_if(proof.suspects,
                  [&](const Suspect& suspect) { return suspect.variant == static_cast<int>(gap); });
  };
  if (job.demand.licenses.empty()) drop(Gap::License);
  const bool only_window = std::all_of(
      proof.suspects.begin(), proof.suspects.end(),
      [](const Suspect& suspect) { return suspect.variant == static_cast<int>(Gap::Window); });
  if (reserved_from && !proof.suspects.empty() && only_window &&
      !window_opens(inquiry, victim, *reserved_from, solver)) {
    drop(Gap::Window);
  }
  for (Suspect& suspect : proof.suspects) suspect.parties.clear();
  return proof;
}

}  // namespace sverify
