#include "encoder/priority.h"

#include <algorithm>
#include <cmath>

#include "encoder/rules.h"
#include "model/job_size.h"

namespace sverify {
namespace {

// weight x amount / total
Term weighted(double weight, const Term& amount, Count total) {
  if (total <= 0) return 0;
  return amount *
         static_cast<Count>(std::llround(weight * kPriorityScale / static_cast<double>(total)));
}

// Priority counts the CPUs that a job asks for, not those that it gets.
Term requested(const Scene& scene, const Wave& wave, TresId tres) {
  if (tres == kNode) return wave.width;
  if (tres != kCpu) return scene.charge(wave, tres);
  Term cpus = 0;
  for (std::size_t i = 0; i < wave.shape.size(); ++i)
    cpus = ite(wave.shape[i], wave.width * size_of(wave.role.menu[i].request).min_cpus, cpus);
  return cpus;
}

// PRI-5
Term size_part(const Site& site, const Requested& asks) {
  const PrioritySettings& settings = site.priority;
  if (*settings.weight_job_size == 0 || *settings.small_relative_to_time) return 0;
  const double half = static_cast<double>(*settings.weight_job_size) / 2;
  const Term size = weighted(half, asks(kNode), site.node_count()) +
                    weighted(half, asks(kCpu), total_tres(site, kNone)[kCpu]);
  return *settings.favor_small ? *settings.weight_job_size * kPriorityScale - size : size;
}

}  // namespace

Term scaled_priority(const Scene& scene, const Wave& wave, const Term& age) {
  const auto asks = [&](TresId tres) { return requested(scene, wave, tres); };
  return scaled_priority(scene.site, wave.who(), asks, age);
}

Term scaled_priority(const Site& site, const Submitter& who, const Requested& asks,
                     const Term& age) {
  const PrioritySettings& settings = site.priority;
  if (!*settings.multifactor) return kFirstBasicPriority * kPriorityScale;

  const Count fair_share = who.credentials.association == kNone ? 0 : *settings.weight_fairshare;
  Terms parts = {(who.fixed_priority + fair_share) * kPriorityScale, size_part(site, asks),
                 weighted(static_cast<double>(*settings.weight_age), least(age, *settings.max_age),
                          *settings.max_age)};
  for (const TresWeight& entry : *settings.weight_tres) {
    const TresId tres = site.find_tres(entry.tres);
    if (tres == kNone) continue;
    const Count total =
        *settings.no_normal_tres ? 1 : total_tres(site, who.credentials.partition)[tres];
    parts.push_back(weighted(entry.weight, asks(tres), total));
  }
  return sum(parts);
}

Term outranks(const Scene& scene, const Wave& older, const Term& older_age, const Wave& newer,
              const Term& newer_age) {
  const int rank = fixed_rank(scene.site, older.who(), newer.who());
  if (rank != 0) return rank > 0;
  return scaled_priority(scene, older, older_age) >= scaled_priority(scene, newer, newer_age);
}

Count priority_leeway(const Site& site) {
  constexpr Count kHighest = 0xffffffff;
  const PrioritySettings& settings = site.priority;
  double leeway = static_cast<double>(*settings.weight_fairshare + *settings.weight_job_size);
  for (const TresWeight& entry : *settings.weight_tres) {
    if (*settings.no_normal_tres && entry.weight != 0) return kHighest;
    leeway += std::abs(entry.weight);
  }
  return static_cast<Count>(std::min<double>(leeway, kHighest));
}

}  // namespace sverify
