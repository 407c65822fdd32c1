#include "policies/moab/searches.h"

#include <algorithm>

#include "policies/moab/causes.h"
#include "policies/overtakers.h"

namespace sverify::moab {
namespace {

constexpr Count kMostJobsAtOnce = 64;

Term any_gap(const Suspect& suspect, const Treatment& treatment, bool own) {
  Terms open;
  for (const Opening& opening : treatment.openings) {
    const bool is_own =
        opening.gap == gap_of(suspect) &&
        (opening.limit == nullptr || opening.limit->origin == suspect.cause.limit->origin);
    if (is_own == own) open.push_back(opening.open);
  }
  return any_of(open);
}

}  // namespace

Seconds beat_of(const Site& site) {
  const Seconds poll = std::max<Seconds>(*site.moab->poll_interval, 1);
  return ceil_div(kMinute, poll) * poll;
}

Term own_gap_is_open(const Suspect& suspect, const Treatment& treatment) {
  // That gap lies in the rival, whom the suspect names.
  return gap_of(suspect) == Gap::ReserveAlways ? Term(true) : any_gap(suspect, treatment, true);
}

Term other_gap_is_open(const Suspect& suspect, const Treatment& treatment) {
  return any_gap(suspect, treatment, false);
}

const Submitter* outsider_for(const Inquiry& inquiry, const Suspect& suspect) {
  if (gap_of(suspect) != Gap::SharedLimit) return nullptr;
  const Submitter& victim = *suspect.parties[kVictim];
  for (const Submitter* kind : inquiry.population.kinds()) {
    const Submitter* who =
        inquiry.population.other_than(*kind, {victim.user, suspect.parties[kRival]->user});
    if (who != nullptr && !who->charged_to(suspect.cause.limit->pool) &&
        common_class(inquiry.site, victim, *who) != kNone &&
        deciding_weights(inquiry.site, victim, *who).empty())
      return who;
  }
  return nullptr;
}

Count jobs_to_fill(const Suspect& suspect, const Submitter& who) {
  const std::optional<EffectiveLimit>& limit = suspect.cause.limit;
  const bool counts = limit && limit->tres == kNone && who.charged_to(limit->pool);
  return counts ? std::clamp<Count>(limit->soft, 1, kMostJobsAtOnce) : 1;
}

bool offer_model(const Stage& stage, const Actor& victim, Terms goal, const Script& script,
                 const Offer& offer) {
  if (stage.solver.solve("moab.trace", goal) != Answer::Possible) return false;
  if (offer(script(false))) return true;
  if (!stage.arena.by_processor) goal.push_back(victim.size == stage.capacity);
  return stage.solver.solve("moab.trace.named", goal) == Answer::Possible && offer(script(true));
}

}  // namespace sverify::moab
