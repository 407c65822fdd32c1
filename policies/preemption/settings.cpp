#include "policies/preemption/settings.h"

#include <algorithm>

#include "formats/accounting/records.h"
#include "formats/conf/keys.h"
#include "policies/locations.h"

namespace sverify::preemption {

bool has_preempt_parameters(const Site& site) {
  return conf::find_key(conf::Scope::Global, "PreemptParameters")->works_in(site.release);
}

Location type_location(const Site& site) {
  return located(site, site.preempt.type.origin, "PreemptType");
}

Origin permission(const Site& site, const Credentials& preemptor) {
  if (*site.preempt.type == PreemptType::Qos && preemptor.qos != kNone)
    return site.accounting.qos[preemptor.qos].preempt.origin;
  return site.partitions[preemptor.partition].priority_tier.origin;
}

void lift_suspension(Site& site) {
  site.preempt.gang = {};
  if (!kills(*site.preempt.mode)) site.preempt.mode = {PreemptMode::Cancel};
  for (Partition& partition : site.partitions) {
    if (*partition.preempt_mode == PreemptMode::Suspend) partition.preempt_mode = {};
  }
  for (Qos& qos : site.accounting.qos) {
    if (*qos.preempt_mode == PreemptMode::Suspend) qos.preempt_mode = {};
  }
}

void lift_grace_times(Site& site) {
  for (Partition& partition : site.partitions) partition.grace_time = {};
  for (Qos& qos : site.accounting.qos) qos.grace_time = {};
}

void lift_exempt_times(Site& site) {
  site.preempt.exempt_time = {};
  for (Qos& qos : site.accounting.qos) qos.preempt_exempt_time = {};
}

Remedy requeue_instead(const Site& site) {
  Remedy remedy{"use PreemptMode=REQUEUE in place of SUSPEND and GANG",
                "a preempted job starts again from the beginning"};
  const bool cancels = *site.preempt.mode == PreemptMode::Cancel;
  if (*site.preempt.gang || !kills(*site.preempt.mode))
    remedy.edits.push_back(
        {Edit::Scope::Global, "", "PreemptMode", cancels ? "CANCEL" : "REQUEUE"});
  for (const Partition& partition : site.partitions) {
    if (*partition.preempt_mode == PreemptMode::Suspend)
      remedy.edits.push_back({Edit::Scope::Partition, partition.name, "PreemptMode", "REQUEUE"});
  }
  for (const Qos& qos : site.accounting.qos) {
    if (*qos.preempt_mode == PreemptMode::Suspend)
      remedy.edits.push_back({Edit::Scope::Qos, qos.name, "PreemptMode", "requeue"});
  }
  return remedy;
}

Remedy drop_grace_times(const Site& site) {
  Remedy remedy{"set GraceTime=0", "a preempted job gets only KillWait to save its work"};
  for (const Partition& partition : site.partitions) {
    if (*partition.grace_time > 0)
      remedy.edits.push_back({Edit::Scope::Partition, partition.name, "GraceTime", "0"});
  }
  for (const Qos& qos : site.accounting.qos) {
    if (*qos.grace_time > 0) remedy.edits.push_back({Edit::Scope::Qos, qos.name, "GraceTime", "0"});
  }
  return remedy;
}

std::vector<Edit> list_edits(const Site& site, const std::map<QosId, NameList>& lists) {
  std::vector<Edit> edits;
  for (const auto& [qos, names] : lists) {
    edits.push_back({Edit::Scope::Qos, site.accounting.qos[qos].name, "Preempt"});
    if (!names.empty()) edits.back().value = accounting::joined(names, ",");
  }
  return edits;
}

void add_edit(std::vector<Edit>& edits, const Edit& edit) {
  if (std::find(edits.begin(), edits.end(), edit) == edits.end()) edits.push_back(edit);
}

}  // namespace sverify::preemption
