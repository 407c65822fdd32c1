#include "verifier/confirm.h"

#include "policies/watch.h"

namespace sverify {
namespace {

// Beside 0; spread over the default intervals of 30 and 60 seconds.
constexpr Seconds kOtherPhases[] = {17, 41};

}  // namespace

Confirmer::Confirmer(const Property& property, const Inquiry& inquiry, const Suspect& suspect)
    : property_(property), inquiry_(inquiry), suspect_(suspect) {
  if (!suspect.cause.lift) return;
  lifted_ = inquiry.site;
  suspect.cause.lift(*lifted_);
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
  // Batching is a cause of its own, which lifting this one does not remove.
  if (lifted_ && watch(property_, *lifted_, trace, {.exact_estimates = true}).harm)
    return std::nullopt;
  for (const Seconds phase : kOtherPhases) {
    if (!watch(property_, site, trace, {.phase = phase}).harm) return std::nullopt;
  }
  if (!property_.convincing({site, suspect_, trace, run.timeline, relieved.timeline, *run.harm}))
    return std::nullopt;
  return Confirmed{std::move(trace), std::move(run.timeline), std::move(relieved.timeline),
                   *run.harm};
}

}  // namespace sverify
