#include "policies/promises/forms.h"

#include <algorithm>

#include "policies/preemption/contests.h"
#include "policies/watch.h"

namespace sverify::promises {

void PromiseProperty::add(Proof& proof, Suspect suspect) const {
  constexpr int kMostOfACause = 3;
  const auto alike = [&](const Suspect& other) {
    return other.cause.id == suspect.cause.id && other.cause.subject == suspect.cause.subject;
  };
  if (std::count_if(proof.suspects.begin(), proof.suspects.end(), alike) == kMostOfACause) return;
  suspect.severity = Severity::Error;
  suspect.cause.locations.push_back(promise_.at);
  proof.suspects.push_back(std::move(suspect));
}

std::vector<JobId> watched(const Promise& promise, const ClusterView& cluster, const Trace& trace) {
  std::vector<JobId> jobs = watched_jobs(cluster, trace);
  std::erase_if(jobs, [&](JobId job) { return !selects(promise.jobs, cluster, job); });
  return jobs;
}

std::string missing_qos(const Site& given) {
  const Accounting& accounting = given.accounting;
  bool known = accounting.qos_known && accounting.unknown_values.empty();
  for (QosId qos = 0; qos < static_cast<QosId>(accounting.qos.size()); ++qos)
    known = known && !preemption::is_unknown(given, qos);
  return known ? "" : "it needs each QOS in full, from `sacctmgr -P show qos`";
}

}  // namespace sverify::promises
