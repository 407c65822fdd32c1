#include "verifier/confirm.h"

#include "policies/gap_causes.h"
#include "policies/watch.h"

namespace sverify {
namespace {

// Beside 0; spread over the default intervals of 30 and 60 seconds.
constexpr Seconds kOtherPhases[] = {17, 41};

// Leaves `kept` as the only one of the submitter's limits, even of those that are overridden.
Site with_one_limit(Site site, const Submitter& who, const EffectiveLimit& kept) {
  for (const EffectiveLimit& limit : who.limits) {
    if (limit.origin != kept.origin || limit.kind != kept.kind)
      lift_limit(site, limit.origin, limit.kind);
    for (const Limit& hidden : limit.overrides) lift_limit(site, hidden.origin, hidden.kind);
  }
  return site;
}

}  // namespace

Confirmer::Confirmer(const Property& property, const Inquiry& inquiry, const Suspect& suspect)
    : property_(property), inquiry_(inquiry), suspect_(suspect) {
  if (!suspect.cause.lift) return;
  lifted_ = inquiry.site;
  suspect.cause.lift(*lifted_);
}

bool Confirmer::is_to_blame(const Trace& trace) const {
  // Batching is a cause of its own, which lifting this one does not remove.
  const auto harms = [&](const Site& site) {
    return watch(property_, site, trace, {.exact_estimates = true}).harm.has_value();
  };
  if (!lifted_ || !harms(*lifted_)) return true;
  // Of two limits that would each do the harm alone, lifting one changes nothing (LIM-1).
  if (!suspect_.cause.limit || suspect_.parties.empty()) return false;
  Site alone = with_one_limit(inquiry_.site, *suspect_.parties.front(), *suspect_.cause.limit);
  if (!harms(alone)) return false;
  suspect_.cause.lift(alone);
  return !harms(alone);
}

std::optional<Confirmed> Confirmer::operator()(Trace trace) const {
  const Site& site = inquiry_.site;
  Watched run = watch(property_, site, trace, {.explain = true});
  if (!run.harm) return std::nullopt;
  if (trace.culprits.empty()) {
    for (const JobId job : run.harm->culprits)
      trace.culprits.push_back(run.timeline.jobs[job].name);
  }

  Watched relieved;
  if (!trace.culprits.empty()) {
    relieved = watch(property_, site, without_culprits(trace), {.explain = true});
    if (relieved.harm) return std::nullopt;
  }
  if (!is_to_blame(trace)) return std::nullopt;
  for (const Seconds phase : kOtherPhases) {
    if (!watch(property_, site, trace, {.phase = phase}).harm) return std::nullopt;
  }
  if (!property_.convincing({site, suspect_, trace, run.timeline, relieved.timeline, *run.harm}))
    return std::nullopt;
  return Confirmed{std::move(trace), std::move(run.timeline), std::move(relieved.timeline),
                   *run.harm};
}

}  // namespace sverify
