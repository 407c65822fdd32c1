#pragma once

#include "model/preemption.h"
#include "model/submission.h"
#include "model/workload.h"

// The rules of this layer that differ between schedulers. Callers use the functions of the same
// names in namespace sverify, which pick by Site::product.
namespace sverify {

struct Named;
struct Population;

namespace slurm {

Submission submit(const Site& site, const std::string& user, const Request& request);
Population populate(const Site& given, const Workload& workload, const Named& named);
std::vector<EffectiveLimit> effective_limits(const Site& site, const Credentials& credentials);
std::vector<Pool> charged_pools(const Site& site, const Credentials& credentials);
std::string pending_reason(const Site& site, const EffectiveLimit& limit);
MayPreempt may_preempt(const Site& site, const Credentials& preemptor, const Credentials& victim);
Setting<PreemptMode> preempt_mode(const Site& site, const Credentials& victim);

}  // namespace slurm

namespace moab {

Submission submit(const Site& site, const std::string& user, const Request& request);
Population populate(const Site& given, const Workload& workload, const Named& named);
std::vector<EffectiveLimit> effective_limits(const Site& site, const Credentials& credentials);
// One for each CredentialKind, in its order, and then the user's own part of each.
std::vector<Pool> charged_pools(const Site& site, const Credentials& credentials);
std::string pending_reason(const Site& site, const EffectiveLimit& limit);
MayPreempt may_preempt(const Site& site, const Credentials& preemptor, const Credentials& victim);
Setting<PreemptMode> preempt_mode(const Site& site, const Credentials& victim);

}  // namespace moab
}  // namespace sverify
