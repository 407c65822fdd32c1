#include "scheduler/past_use.h"

#include <algorithm>
#include <cmath>

namespace sverify::scheduler {

PastUse::PastUse(const Site& site, std::size_t pools, Seconds at, bool kept)
    : at_(at),
      period_(std::max<Seconds>(*site.priority.calc_period, 1)),
      refreshes_(*site.priority.multifactor),
      row_(site.tres->size() + 1),
      used_(kept && refreshes_ ? pools * row_ : 0) {
  constexpr double kSlurmsLog2 = 0.693;
  const Seconds half_life = *site.priority.decay_half_life;
  if (half_life > 0) decay_ = 1 - kSlurmsLog2 / static_cast<double>(half_life);
}

Seconds PastUse::remaining(const Allocation& allocation) const {
  const Seconds limit = span_of(allocation.time_limit);
  return refreshes_ ? limit - std::clamp<Seconds>(at_ - allocation.start, 0, limit) : limit;
}

PastUse PastUse::after(const Cluster& cluster, Seconds refresh) const {
  PastUse later = *this;
  later.at_ = refresh;
  if (used_.empty() || refresh == at_) return later;
  const double fade = faded(refresh - at_);
  later.carried_ *= fade;
  for (double& amount : later.used_) amount *= fade;

  // Each period's use is decayed for its own length, and again in every later period.
  const Seconds rest = refresh - at_ - period_;
  const double step = faded(period_);
  const double rest_fade = faded(rest);
  const double full_periods =
      step < 1 ? static_cast<double>(period_) * step * (1 - rest_fade) / (1 - step)
               : static_cast<double>(rest);
  for (const Allocation* allocation : cluster.allocations()) {
    const Seconds first = at_ + period_ - std::max(at_, allocation->start);
    const double first_fade = first == period_ ? step : faded(first);
    later.charge(*allocation, static_cast<double>(first) * first_fade * rest_fade + full_periods);
  }
  return later;
}

void PastUse::job_ended(const Allocation& allocation, Seconds now) {
  if (used_.empty()) return;
  const Seconds time = now - std::max(at_, allocation.start);
  charge(allocation, static_cast<double>(time) * faded(time));
}

void PastUse::charge(const Allocation& allocation, double seconds) {
  const Terms& terms = *allocation.entry->terms;
  seconds *= terms.usage_factor;
  for (const int pool : terms.pools) {
    double* const row = &used_[pool * row_];
    for (std::size_t tres = 0; tres + 1 < row_; ++tres) {
      row[tres] += seconds * static_cast<double>(allocation.charge[tres]);
    }
    row[row_ - 1] += seconds;
  }
}

double PastUse::faded(Seconds time) const { return std::pow(decay_, static_cast<double>(time)); }

}  // namespace sverify::scheduler
