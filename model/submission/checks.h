#pragma once

#include <optional>

#include "model/submission.h"

// The checks that submit() puts a request through. Each gives the obstacle that it finds, with
// slurmctld's error text as the reason.
namespace sverify {

using Verdict = std::optional<Obstacle>;

// Drops the origins that are defaults, and repeats.
Obstacle obstacle(std::string rule, std::string reason, const std::vector<Origin>& settings = {});

// SUB-6: RootOnly, ReqResv and AllowGroups.
Verdict check_access(const Site& site, PartitionId partition, const std::string& user,
                     const Request& request);
// SUB-7. `time` is absent while the job has no limit of its own.
struct PartitionFault {
  Obstacle refusal;
  std::string pending_reason;
};
std::optional<PartitionFault> check_partition_limits(const Site& site,
                                                     const Credentials& credentials,
                                                     const Request& request,
                                                     const std::optional<Setting<Minutes>>& time);
// SUB-6: the account and QOS lists.
std::optional<PartitionFault> check_partition_lists(const Site& site,
                                                    const Credentials& credentials,
                                                    const Request& request);

// Node names, licences, GRES, features, array indices and the reservation.
Verdict check_node_names(const Site& site, const Request& request);
Verdict check_resource_names(const Site& site, const Request& request);
Verdict check_features(const Site& site, const Request& request);
Verdict check_reservation(const Site& site, const std::string& user, AssociationId association,
                          const Request& request);

// SUB-9
Verdict check_shape(const Site& site, PartitionId partition, const Demand& demand,
                    const Request& request);

// What the request counts as in SUB-10 and PRI-7.
TresVector requested_tres(const Site& site, PartitionId partition, const Demand& demand,
                          const Request& request);
// SUB-4: the tightest limit that gives a job its time limit, if any does.
std::optional<Setting<Minutes>> time_from_limits(const Site& site, const QueueEntry& entry,
                                                 const std::vector<EffectiveLimit>& limits);
// SUB-10
Verdict check_limits(const Site& site, const QueueEntry& entry,
                     const std::vector<EffectiveLimit>& limits,
                     const std::optional<Setting<Minutes>>& time);

}  // namespace sverify
