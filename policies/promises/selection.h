#pragma once

#include "encoder/scene.h"
#include "policies/policy_file.h"
#include "policies/property.h"

// Which jobs a promise speaks of: one definition for proofs, searches and monitors.
namespace sverify::promises {

using Submitters = std::vector<const Submitter*>;

bool has_name(const NameList& names, const std::string& name);
const Selection& everyone();

// Of a job that the cluster has accepted.
bool selects(const Selection& selection, const ClusterView& cluster, JobId job);
bool selects(const Selection& selection, const Site& site, const std::string& user,
             const Request& request);
Term selects(const Selection& selection, const Scene& scene, const Wave& wave);

// Whether a job of any size, even one that cannot run, is selected.
bool may_be_named(const Site& site, const Selection& selection, const Submitter& who);
// Whether the submitter can run a job that is among `in` and not among `out`.
bool may_be(const Site& site, const Submitter& who, const Selection& in, const Selection* out);
// The first member of each kind that can. Only that member stands for a user who is named.
Submitters kinds_in(const Site& site, const Population& population, const Selection& in,
                    const Selection* out = nullptr);
// Leaves one of those that differ only in their limits.
Submitters distinct(const Submitters& kinds);
bool has_accrual_limit(const Submitter& who);

// The same kinds as different users, as far as that keeps them in or out of the promise.
Submitters cast(const Inquiry& inquiry, const Promise& promise, const Submitters& kinds);
// The values at which a range of the selection begins or ends, and both ends of the span.
std::vector<Count> edges(const Selection& selection, Range Selector::*range, Range span);

}  // namespace sverify::promises
