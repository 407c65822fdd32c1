#pragma once

#include <array>
#include <string_view>
#include <vector>

namespace sverify::live {

// What sverify reads of a job, in the order and under the names of `scontrol show job` (SHO-8).
// clang-format off
enum class JobKey {
  JobId, ArrayJobId, ArrayTaskId, ArrayTaskThrottle, HetJobId, HetJobOffset, JobName,
  UserId, Priority, Nice, Account, Qos, JobState, Reason, Dependency, Requeue, Restarts, BatchFlag,
  RunTime, TimeLimit, TimeMin, SubmitTime, EligibleTime, AccrueTime, StartTime, EndTime, Deadline,
  PreemptTime, SuspendTime, LastSchedEval, Scheduler, Partition, ReqNodeList, ExcNodeList, NodeList,
  SchedNodeList, NumNodes, NumCpus, NumTasks, CpusPerTask, ReqThreads, Tres, ReqTres, AllocTres,
  SocketsPerNode, TasksPer, CoreSpec, MinCpusNode, MinMemoryNode, MinMemoryCpu, MinTmpDiskNode,
  Features, Prefer, Gres, Reservation, OverSubscribe, Exclusive, Contiguous, Licenses,
  // From here on they come after paths and other free text.
  Comment, Switches, GresEnforceBind, SpreadJob, CpusPerTres, MemPerTres, TresPerJob, TresPerNode,
  TresPerSocket, TresPerTask, TasksPerTres,
  End
};
// clang-format on

// `Nodes=n[1-2] CPU_IDs=0-7 Mem=4000 GRES=gpu:1(IDX:0)`, from `scontrol -d`.
struct NodeDetail {
  std::string_view nodes;
  std::string_view cpu_ids;
  std::string_view memory;
  std::string_view gres;
};

// One job as text, in any form. A field that was not printed is empty.
struct JobFields {
  std::array<std::string_view, static_cast<std::size_t>(JobKey::End)> values;
  std::vector<NodeDetail> details;
  int line = 0;
  int last_line = 0;

  std::string_view operator[](JobKey key) const { return values[static_cast<std::size_t>(key)]; }
  std::string_view& operator[](JobKey key) { return values[static_cast<std::size_t>(key)]; }
};

}  // namespace sverify::live
