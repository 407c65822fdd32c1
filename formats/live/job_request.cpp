// Slurm shows a job with its defaults filled in. This finds flags that ask for the same (SHO-8).
#include <fmt/core.h>

#include <algorithm>

#include "formats/live/job.h"
#include "formats/live/job_listing.h"
#include "formats/live/words.h"
#include "formats/strings.h"
#include "formats/trace/flag_values.h"
#include "model/demand.h"
#include "model/hostlist.h"
#include "model/job_size.h"

namespace sverify::live {
namespace {

using enum JobKey;
using trace::BadValue;

// Field `index` of "0:0:*:1", if it is a count.
std::optional<Count> count_at(std::string_view text, int index) {
  for (; index > 0; --index) text = after(text, ':');
  const std::optional<Count> count = number_in(before(text, ":"));
  return count > 0 && count < trace::kMaxPerNode - 1 ? count : std::nullopt;
}

Count size_in(std::string_view text, Count most) {
  const std::optional<Count> size = amount_in(text, false);
  if (!size || *size > most) throw BadValue{};
  return *size;
}

// "gres:gpu:a100:2,gres/shard=1,cpu=4"
std::vector<GresRequest> devices_in(std::string_view list) {
  std::vector<GresRequest> devices;
  while (!list.empty()) {
    std::string item(take_item(list));
    std::ranges::replace(item, '=', ':');
    if (!item.starts_with("cpu:") && !item.starts_with("license/"))
      devices.push_back(trace::gres_in(item));
  }
  return devices;
}

GresRequest gpus_in(std::string_view list) {
  std::vector<GresRequest> devices = devices_in(list);
  if (devices.size() != 1 || devices.front().name != "gpu") throw BadValue{};
  return std::move(devices.front());
}

class RequestReader {
 public:
  RequestReader(const Site& site, const JobFields& fields, LiveJob& job)
      : site_(site), fields_(fields), job_(job), request_(job.request) {}

  void read() {
    request_.command = fields_[BatchFlag] == "0" ? Command::Salloc : Command::Sbatch;
    request_.partitions = trace::names_in(if_set(fields_[JobKey::Partition]));
    request_.account = lower(if_set(fields_[Account]));
    request_.qos = lower(if_set(fields_[JobKey::Qos]));
    request_.reservation = if_set(fields_[JobKey::Reservation]);
    request_.constraint = if_set(fields_[Features]);
    request_.nice = number_in(fields_[Nice]).value_or(0);
    if (!fields_[Requeue].empty()) request_.requeue = fields_[Requeue] != "0";
    request_.hold = job_.phase == JobPhase::Pending &&
                    (job_.priority == 0 || job_.reason.starts_with("JobHeld"));
    with(TimeLimit, [&](auto text) {
      if (text != "Partition_Limit" && text != "NOT_SET") request_.time = trace::minutes_in(text);
    });
    with(TimeMin, [&](auto text) { request_.time_min = trace::minutes_in(text); });
    with(ReqNodeList, [&](auto text) { request_.nodelist = trace::nodes_in(text); });
    with(ExcNodeList, [&](auto text) { request_.exclude = trace::nodes_in(text); });
    with(Licenses, [&](auto text) { request_.licenses = trace::licenses_in(text); });
    read_array();
    read_devices();
    read_size();
    read_memory();
    read_sharing();
    note_the_rest();
    if (fields_[NumCpus].empty()) job_.demand_known = false;
  }

 private:
  // One odd job must not stop the answers for all the others.
  template <class Read>
  void with(JobKey key, Read read) {
    const std::string_view text = if_set(fields_[key]);
    try {
      if (!text.empty()) read(text);
    } catch (const BadValue&) {
      job_.unmodelled.push_back(fmt::format("{}={}", key_name(key), text));
      job_.demand_known = false;
    }
  }

  void read_array() {
    with(ArrayTaskId, [&](std::string_view text) {
      // Slurm cuts a long list short with "...".
      if (holds(text, "...")) text = text.substr(0, text.rfind(',', text.find("...")));
      if (!job_.array_task) trace::read_array(text, request_);
    });
    with(ArrayTaskThrottle,
         [&](auto text) { request_.array_throttle = size_in(text, trace::kMaxCount); });
  }

  void read_devices() {
    for (const JobKey key : {JobKey::Gres, TresPerNode})
      with(key, [&](auto text) { request_.gres = devices_in(text); });
    with(TresPerJob, [&](auto text) { request_.gpus = gpus_in(text); });
    with(TresPerTask, [&](auto text) {
      if (!devices_in(text).empty()) request_.gpus_per_task = gpus_in(text);
    });
    with(CpusPerTres, [&](auto text) { request_.cpus_per_gpu = gpus_in(text).count; });
    with(GresEnforceBind, [&](auto text) { request_.enforce_binding = text == "Yes"; });
    if (!request_.gres.empty() || request_.gpus || request_.gpus_per_task) return;
    // --gpus-per-socket, or a record whose last lines were not pasted.
    const std::string_view asked = fields_[job_.phase == JobPhase::Pending ? Tres : ReqTres];
    for (GresRequest& total : gres_in_tres(asked.empty() ? fields_[ReqTres] : asked)) {
      if (total.name == "gpu") request_.gpus = std::move(total);
    }
  }

  void read_size() {
    with(NumNodes, [&](std::string_view text) {
      const Count least = std::max<Count>(size_in(before(text, "-,"), kMaxNodes), 1);
      const std::size_t last = before(text, ":").find_last_of("-,");
      if (last != std::string_view::npos || job_.phase != JobPhase::Pending) {
        request_.min_nodes = least;
        request_.max_nodes =
            std::max(least, size_in(before(text, ":").substr(last + 1), kMaxNodes));
        return;
      }
      // Without -N this is Slurm's guess, and TRES has the least that will do.
      const Count asked = job_.tres.empty() ? least : std::min(job_.tres[kNode], least);
      if (asked > 1) request_.min_nodes = asked;
    });
    request_.tasks_per_node = count_at(fields_[TasksPer], 0);
    request_.tasks_per_core = count_at(fields_[TasksPer], 3);
    request_.threads_per_core = count_at(fields_[ReqThreads], 3);
    const Count each_node = request_.tasks_per_node.value_or(1);
    const Count least_cpus = count_at(fields_[MinCpusNode], 0).value_or(1);
    const Count each_task = count_at(fields_[CpusPerTask], 0).value_or(1);
    if (each_task > 1) request_.cpus_per_task = each_task;
    if (least_cpus > each_task * each_node) request_.min_cpus = least_cpus;

    Count tasks = 0;
    with(NumTasks, [&](auto text) { tasks = size_in(text, trace::kMaxCount); });
    with(NumCpus, [&](auto text) {
      const Count cpus = size_in(before(text, "-"), trace::kMaxCount);
      if (tasks == 0) tasks = cpus / each_task;
    });
    // One task on each node is also what Slurm shows for no -n.
    const Count implied = request_.min_nodes.value_or(1) * each_node;
    if (tasks > 0 && (tasks != implied || request_.gpus_per_task)) request_.tasks = tasks;
    with(NumNodes, [&](auto) { check_size(); });
  }

  void check_size() {
    try {
      trace::check_total_size(request_);
    } catch (const BadValue&) {
      request_ = {.partitions = request_.partitions,
                  .account = request_.account,
                  .qos = request_.qos,
                  .time = request_.time};
      throw;
    }
  }

  // A default is left to the site, since Slurm takes it anew for each partition (DEM-5, DEM-7).
  void read_memory() {
    const PartitionId partition =
        request_.partitions.empty() ? kNone : site_.find_partition(request_.partitions.front());
    if (partition != kNone && job_.phase == JobPhase::Pending) {
      const JobDefaults own = job_defaults(site_, partition);
      defaults_ = {*own.def_mem_per_cpu, *own.def_mem_per_node, *own.def_mem_per_gpu};
    }
    const auto megabytes = [](std::string_view text) {
      const std::optional<Megabytes> amount = amount_in(text, true);
      if (!amount || *amount > trace::kMaxMemory) throw BadValue{};
      return *amount;
    };
    with(MinMemoryCpu, [&](auto text) {
      if (megabytes(text) != defaults_.per_cpu) request_.mem_per_cpu = megabytes(text);
    });
    with(MinMemoryNode, [&](auto text) {
      const bool by_gpu = megabytes(text) == 0 && defaults_.per_gpu > 0 && asks_for_gpus();
      const bool is_default = defaults_.per_cpu == 0 && megabytes(text) == defaults_.per_node;
      if (!is_default && !by_gpu) request_.mem = megabytes(text);
    });
    with(MemPerTres, [&](std::string_view text) {
      const Megabytes each = std::min(gpus_in(text).count, trace::kMaxMemory);
      const bool is_default = each == defaults_.per_gpu || !text.starts_with("gres");
      if (is_default && (request_.mem > 0 || request_.mem_per_cpu)) return;
      request_.mem = request_.mem_per_cpu = std::nullopt;
      if (each != defaults_.per_gpu) request_.mem_per_gpu = each;
    });
  }

  bool asks_for_gpus() const {
    return request_.gpus || request_.gpus_per_task || gpu_count(request_.gres) > 0;
  }

  // Since 26.05, OverSubscribe=NO is an ordinary job and Exclusive tells the rest.
  void read_sharing() {
    const std::string_view sharing = fields_[JobKey::OverSubscribe];
    const std::string_view own = fields_[JobKey::Exclusive];
    const std::string_view kind = own.empty() ? sharing : own;
    request_.oversubscribe = sharing == "YES" || sharing == "1";
    if (own == "NODE" || (own.empty() && (sharing == "NO" || sharing == "0")))
      request_.exclusive = Exclusive::Node;
    if (kind == "USER") request_.exclusive = Exclusive::User;
    if (kind == "MCS") request_.exclusive = Exclusive::Mcs;
    if (kind == "TOPO") job_.unmodelled.emplace_back("--exclusive=topo");
  }

  void note_the_rest() {
    constexpr std::pair<JobKey, const char*> kFlags[] = {{Contiguous, "--contiguous"},
                                                         {Prefer, "--prefer"},
                                                         {Switches, "--switches"},
                                                         {SpreadJob, "--spread-job"},
                                                         {MinTmpDiskNode, "--tmp"},
                                                         {CoreSpec, "--core-spec"},
                                                         {TresPerSocket, "--gpus-per-socket"},
                                                         {SocketsPerNode, "--sockets-per-node"},
                                                         {TasksPerTres, "--ntasks-per-gpu"}};
    for (const auto& [key, flag] : kFlags) {
      if (!if_set(fields_[key]).empty() && fields_[key] != "0") job_.unmodelled.emplace_back(flag);
    }
    if (count_at(fields_[ReqThreads], 2)) job_.unmodelled.emplace_back("--cores-per-socket");
    if (count_at(fields_[TasksPer], 2)) job_.unmodelled.emplace_back("--ntasks-per-socket");
  }

  const Site& site_;
  const JobFields& fields_;
  LiveJob& job_;
  Request& request_;
  struct {
    Megabytes per_cpu = -1;
    Megabytes per_node = -1;
    Megabytes per_gpu = -1;
  } defaults_;
};

}  // namespace

void read_request(const Site& site, const JobFields& fields, LiveJob& job) {
  RequestReader(site, fields, job).read();
}

}  // namespace sverify::live
