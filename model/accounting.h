#pragma once

#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/partition.h"

namespace sverify {

// An association's MaxJobs, MaxSubmitJobs and MaxJobsAccrue are the PerUser kinds.
enum class LimitKind {
  GrpJobs,
  GrpSubmitJobs,
  GrpJobsAccrue,
  GrpTres,
  GrpTresMins,
  GrpTresRunMins,
  GrpWall,
  MaxJobsPerUser,
  MaxJobsPerAccount,
  MaxSubmitJobsPerUser,
  MaxSubmitJobsPerAccount,
  MaxJobsAccruePerUser,
  MaxJobsAccruePerAccount,
  MaxTresPerUser,
  MaxTresPerAccount,
  MaxTresRunMinsPerUser,
  MaxTresRunMinsPerAccount,
  MaxTresPerJob,
  MaxTresPerNode,
  MaxTresMinsPerJob,
  MinTresPerJob,
  MaxWall,
  MinPrioThreshold,
};

// One limit on one TRES. Walls are minutes and memory is megabytes.
struct Limit {
  LimitKind kind = LimitKind::GrpJobs;
  std::string tres;  // "cpu", "mem", "node", "gres/gpu:a100"; empty for counts and walls
  Count value = 0;
  Origin origin{};
};

struct Qos {
  std::string name;
  Origin origin{};
  // False if it is only named, by a partition, a list or a dump: nothing else is known of it.
  bool defined = true;
  Setting<Count> priority{};
  std::vector<Limit> limits;

  Setting<NameList> preempt{};
  Setting<PreemptMode> preempt_mode{};
  Setting<bool> preempt_within{};
  Setting<bool> preempt_by_priority{};
  Setting<std::optional<Seconds>> preempt_exempt_time{};
  Setting<Seconds> grace_time{};

  Setting<double> usage_factor{1.0};
  Setting<std::optional<double>> limit_factor{};
  Setting<bool> deny_on_limit{};
  Setting<bool> no_reserve{};
  Setting<bool> over_part_qos{};
  Setting<bool> partition_time_limit{};
  Setting<bool> partition_min_nodes{};
  Setting<bool> partition_max_nodes{};
  Setting<bool> requires_reservation{};
  Setting<bool> relative{};
};

// A node of the account tree: an account's own row if `user` is empty, else a leaf. `limits`,
// `default_qos` and `priority` hold only what is set here; model/limits.h and access.h inherit.
struct Association {
  std::string account;
  std::string user;
  std::string partition;  // empty for all
  AssociationId parent = kNone;
  Origin origin{};
  bool invented = false;    // added for a trace; not in the site's data
  bool is_default = false;  // in the user's default account
  Setting<Count> shares{1};
  bool shares_from_parent = false;
  Setting<std::optional<Count>> priority{};
  Setting<NameList> qos{};  // the effective list, inheritance applied, sorted
  Setting<std::string> default_qos{};
  std::vector<Limit> limits;
  double raw_usage = 0;  // decayed billing seconds, from a snapshot
};

// Each user's rows among the first `covers` associations; rows added later are found by a scan.
struct UserIndex {
  std::size_t covers = 0;
  std::unordered_map<std::string, std::vector<AssociationId>> rows;
};

// Unknown is not unset: without data, limits may exist that we cannot see.
struct Accounting {
  bool associations_known = false;
  bool qos_known = false;
  // `normal` is always first, and every QOS named anywhere in the site has an entry.
  std::vector<Qos> qos{Qos{.name = "normal", .defined = false}};
  // Root is always first, and a parent comes before its children.
  std::vector<Association> associations{Association{.account = "root", .qos = {{"normal"}}}};
  // Cells that were cut short, and so are neither set nor unset (SHO-1).
  std::vector<Location> unknown_values;
  // Optional, for speed: see index_users in model/access.h. Reset it after removing a row.
  std::shared_ptr<const UserIndex> user_index;

  QosId find_qos(const std::string& name) const {
    for (std::size_t id = 0; id < qos.size(); ++id) {
      if (qos[id].name == name) return static_cast<QosId>(id);
    }
    return kNone;
  }
};

}  // namespace sverify
