#include "model/queued_jobs.h"

namespace sverify {

Site without_submission_rules(Site site) {
  site.enforce.partition_limits = {};
  for (Partition& partition : site.partitions) {
    if (*partition.state == PartitionState::Drain) partition.state.value = PartitionState::Up;
    if (*partition.state == PartitionState::Inactive) partition.state.value = PartitionState::Down;
  }
  return site;
}

}  // namespace sverify
