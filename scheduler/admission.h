#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "scheduler/cluster.h"

namespace sverify::scheduler {

// Works out, once for each job of the trace, all that does not depend on the queue.
class Admission {
 public:
  explicit Admission(const Cluster& cluster) : cluster_(cluster), site_(cluster.site()) {}

  void admit(Job& job, JobRecord& record);
  // For a job that slurmctld has already taken, whatever it would say to it today.
  void admit(Job& job, JobRecord& record, Submission submission);

  const std::map<Pool, int>& pools() const { return pools_; }
  // By pool id: whether some job's limit counts in it.
  const std::vector<bool>& limited() const { return limited_; }
  std::map<std::pair<int, Credentials>, Terms>& terms() { return terms_; }

 private:
  Entry entry_of(Job& job, QueueEntry&& queued);
  const Terms& terms_of(const Job& job, const Credentials& credentials);
  int pool_id(Pool pool, const Job& job);
  std::shared_ptr<const Bits> nodes_of(const std::vector<NodeClassId>& classes);

  const Cluster& cluster_;
  const Site& site_;
  std::unordered_map<std::string, int> users_;
  std::map<std::pair<int, Credentials>, Terms> terms_;
  std::map<Pool, int> pools_;
  std::vector<bool> limited_;
  std::map<std::vector<NodeClassId>, std::shared_ptr<const Bits>> node_sets_;
};

}  // namespace sverify::scheduler
