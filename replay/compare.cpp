#include "replay/compare.h"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <optional>

namespace sverify {
namespace {

Seconds first_preemption(const JobRecord& job) {
  Seconds first = kNever;
  for (const Preemption& preemption : job.preemptions) first = std::min(first, preemption.stopped);
  return first;
}

std::optional<Disagreement> compare_job(const JobRecord& simulated, const JobRecord& real,
                                        Seconds until, Seconds tolerance) {
  using Kind = Disagreement::Kind;
  if (simulated.accepted != real.accepted) {
    return Disagreement{Kind::Acceptance, std::min(simulated.submit, real.submit), simulated, real};
  }
  const auto start = [&](const JobRecord& job) { return std::min(job.start(), until + 1); };
  if (std::abs(start(simulated) - start(real)) > tolerance) {
    return Disagreement{Kind::Start, std::min(start(simulated), start(real)), simulated, real};
  }
  const Seconds on_paper = first_preemption(simulated);
  const Seconds in_fact = first_preemption(real);
  if ((on_paper == kNever) != (in_fact == kNever)) {
    return Disagreement{Kind::Preemption, std::min(on_paper, in_fact), simulated, real};
  }
  return std::nullopt;
}

}  // namespace

std::vector<Disagreement> compare_timelines(const Timeline& simulated, const Timeline& real,
                                            Seconds tolerance) {
  std::map<std::string, std::pair<const JobRecord*, const JobRecord*>> by_name;
  for (const JobRecord& job : simulated.jobs) by_name[job.name].first = &job;
  for (const JobRecord& job : real.jobs) by_name[job.name].second = &job;

  std::vector<Disagreement> found;
  for (const auto& [name, pair] : by_name) {
    // An array task has no record of its own until it starts.
    const JobRecord pending{.name = name, .submit = kNever, .accepted = true};
    const auto disagreement =
        compare_job(pair.first != nullptr ? *pair.first : pending,
                    pair.second != nullptr ? *pair.second : pending, real.until, tolerance);
    if (disagreement) found.push_back(*disagreement);
  }
  std::stable_sort(found.begin(), found.end(),
                   [](const Disagreement& a, const Disagreement& b) { return a.at < b.at; });
  return found;
}

}  // namespace sverify
