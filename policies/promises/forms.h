#pragma once

#include "policies/promises/selection.h"

// The forms of promise, one file each.
namespace sverify::promises {

class PromiseProperty : public Property {
 public:
  explicit PromiseProperty(Promise promise) : promise_(std::move(promise)) {}

  std::string id() const override { return promise_.name; }
  bool is_promise() const override { return true; }

 protected:
  // Points the suspect at the promise too, and keeps as many of each cause as a search tries.
  void add(Proof& proof, Suspect suspect) const;

  const Promise promise_;
};

// The promise's jobs among those that a monitor looks after.
std::vector<JobId> watched(const Promise& promise, const ClusterView& cluster, const Trace& trace);
// What a proof that reads the QOS lacks; empty if they are all known.
std::string missing_qos(const Site& given);
inline constexpr const char* kOrdinaryJobs =
    "ordinary-jobs: a job names one partition, which is up, and is neither root's nor in a "
    "reservation";

std::shared_ptr<const Property> starts_within(const Promise& promise);
std::shared_ptr<const Property> not_passed_after(const Promise& promise);
std::shared_ptr<const Property> outranking(const Promise& promise);
// `holds_at_most` and `keeps_free`, for one of the promise's amounts.
std::shared_ptr<const Property> holding(const Promise& promise, const Amount& amount);
std::shared_ptr<const Property> preempted_only_by(const Promise& promise);
std::shared_ptr<const Property> can_run(const Promise& promise);

}  // namespace sverify::promises
