#pragma once

#include "policies/promises/resources.h"
#include "policies/promises/selection.h"

// One amount of `holds_at_most` or `keeps_free`. Keeping N free for some jobs is a cap on what all
// others hold of their nodes.
namespace sverify::promises {

struct Quota {
  Quota(const Site& site, const Promise& promise, const Amount& amount);

  bool counts(const ClusterView& cluster, JobId job) const;
  bool covers(NodeClassId node_class) const;
  // The user or account whose jobs are summed; empty for all.
  std::string holder(const std::string& user, AssociationId association) const;

  const Site& site;
  const Promise& promise;
  const Resource resource;
  const bool keeps_free;
  const Promise::Per per;
  const std::vector<NodeClassId> classes;  // of the promised jobs
  const Count most;
};

// Every way to submit a job that counts, for those of one holder's users.
struct Holder {
  std::vector<StandIn> users;

  void for_each(const Inquiry& inquiry, const Quota& quota,
                const std::function<void(Submitter)>& visit) const;
};

std::vector<Holder> holders_of(const Inquiry& inquiry, const Quota& quota);

// An upper bound on what the submitter's jobs can hold by themselves, and the limit that sets it.
Setting<Count> most_alone(const Quota& quota, const Submitter& who);
// The indices of the first holders whom neither limits nor nodes keep within the quota.
std::vector<int> unbounded_holders(const Inquiry& inquiry, const Quota& quota,
                                   const std::vector<Holder>& holders, Solver& solver);

std::unique_ptr<Monitor> quota_monitor(const Quota& quota, const Trace& trace);
// Submits the holder's jobs until the reference scheduler lets them hold too much, if it does.
std::optional<Trace> flood(const Inquiry& inquiry, const Quota& quota, const Holder& holder);

}  // namespace sverify::promises
