#include "formats/live/json_output.h"

#include <fmt/core.h>
#include <simdjson.h>

#include <cmath>
#include <span>

#include "formats/conf/case_files.h"
#include "formats/live/job_listing.h"
#include "formats/live/words.h"
#include "formats/strings.h"
#include "model/diagnostic.h"
#include "model/duration.h"

namespace sverify::live {
namespace {

// A large queue is hundreds of megabytes, for which nlohmann-json is too slow.
using Json = simdjson::dom::element;

// Other than as text, a zero stands for unset.
enum class As { Text, Count, Moment, Minutes };
struct Field {
  std::string_view key;
  std::string_view paths;  // "a/b|c": the first that is set
  As as = As::Text;
};

// clang-format off
constexpr Field kJobFields[] = {
    {"JobId", "job_id"}, {"ArrayJobId", "array_job_id", As::Count},
    {"ArrayTaskId", "array_task_string|array_task_id"},
    {"ArrayTaskThrottle", "array_max_tasks", As::Count}, {"HetJobId", "het_job_id", As::Count},
    {"HetJobOffset", "het_job_offset"}, {"JobName", "name"}, {"UserId", "user_name|user_id"},
    {"Priority", "priority"}, {"Nice", "nice"}, {"Account", "account"}, {"QOS", "qos"},
    {"JobState", "job_state"}, {"Reason", "state_description|state_reason"},
    {"Dependency", "dependency"}, {"Requeue", "requeue"}, {"Restarts", "restart_cnt"},
    {"BatchFlag", "batch_flag"}, {"TimeLimit", "time_limit", As::Minutes},
    {"TimeMin", "time_minimum", As::Minutes}, {"SubmitTime", "submit_time", As::Moment},
    {"EligibleTime", "eligible_time", As::Moment}, {"AccrueTime", "accrue_time", As::Moment},
    {"StartTime", "start_time", As::Moment}, {"EndTime", "end_time", As::Moment},
    {"Deadline", "deadline", As::Moment}, {"PreemptTime", "preempt_time", As::Moment},
    {"LastSchedEval", "last_sched_evaluation", As::Moment}, {"Partition", "partition"},
    {"ReqNodeList", "required_nodes"}, {"ExcNodeList", "excluded_nodes"}, {"NodeList", "nodes"},
    {"SchedNodeList", "scheduled_nodes"}, {"NumNodes", "node_count"}, {"NumCPUs", "cpus"},
    {"NumTasks", "tasks"}, {"CPUs/Task", "cpus_per_task"}, {"ReqTRES", "tres_req_str"},
    {"AllocTRES", "tres_alloc_str"}, {"MinCPUsNode", "minimum_cpus_per_node"},
    {"MinMemoryNode", "memory_per_node"}, {"MinMemoryCPU", "memory_per_cpu"},
    {"MinTmpDiskNode", "minimum_tmp_disk_per_node"}, {"Features", "features"}, {"Prefer", "prefer"},
    {"Reservation", "resv_name"}, {"Contiguous", "contiguous"}, {"Licenses", "licenses"},
    {"Comment", "comment"}, {"CpusPerTres", "cpus_per_tres"}, {"MemPerTres", "memory_per_tres"},
    {"TresPerJob", "tres_per_job"}, {"TresPerNode", "tres_per_node"},
    {"TresPerSocket", "tres_per_socket"}, {"TresPerTask", "tres_per_task"}};

constexpr Field kNodeFields[] = {
    {"NodeName", "name"}, {"CoresPerSocket", "cores"}, {"CPUAlloc", "alloc_cpus"},
    {"CPUTot", "cpus"}, {"AvailableFeatures", "features"}, {"Gres", "gres"},
    {"GresUsed", "gres_used"}, {"Version", "version|slurmd_version"}, {"RealMemory", "real_memory"},
    {"AllocMem", "alloc_memory"}, {"Sockets", "sockets"}, {"Boards", "boards"},
    {"CoreSpecCount", "specialized_cores", As::Count}, {"CPUSpecList", "specialized_cpus"},
    {"MemSpecLimit", "specialized_memory", As::Count}, {"ThreadsPerCore", "threads"},
    {"TmpDisk", "temporary_disk"}, {"Weight", "weight"}, {"Owner", "owner"},
    {"Partitions", "partitions"}, {"CfgTRES", "tres"}, {"AllocTRES", "tres_used"}};

constexpr Field kPartitionFields[] = {
    {"PartitionName", "name"}, {"AllowGroups", "groups/allowed"},
    {"AllowAccounts", "accounts/allowed"}, {"DenyAccounts", "accounts/deny"},
    {"AllowQos", "qos/allowed"}, {"DenyQos", "qos/deny"}, {"QoS", "qos/assigned"},
    {"DefaultTime", "defaults/time", As::Minutes}, {"GraceTime", "grace_time"},
    {"MaxNodes", "maximums/nodes"}, {"MaxTime", "maximums/time", As::Minutes},
    {"MinNodes", "minimums/nodes"}, {"MaxCPUsPerNode", "maximums/cpus_per_node"},
    {"Nodes", "nodes/configured"}, {"PriorityJobFactor", "priority/job_factor"},
    {"PriorityTier", "priority/tier"}, {"Exclusive", "partition/exclusive"},
    {"OverSubscribe", "partition/oversubscribe"}, {"OverTimeLimit", "maximums/over_time_limit"},
    {"State", "partition/state"}, {"TotalCPUs", "cpus/total"}, {"TotalNodes", "nodes/total"},
    {"JobDefaults", "defaults/job"},
    {"DefMemPerCPU", "defaults/partition_memory_per_cpu", As::Count},
    {"DefMemPerNode", "defaults/partition_memory_per_node", As::Count},
    {"MaxMemPerCPU", "maximums/partition_memory_per_cpu", As::Count},
    {"MaxMemPerNode", "maximums/partition_memory_per_node", As::Count},
    {"TRES", "tres/configured"}, {"TRESBillingWeights", "tres/billing_weights"}};

constexpr Field kReservationFields[] = {
    {"ReservationName", "name"}, {"StartTime", "start_time", As::Moment},
    {"EndTime", "end_time", As::Moment}, {"Nodes", "node_list"}, {"PartitionName", "partition"},
    {"Flags", "flags"}, {"Users", "users"}, {"Groups", "groups"}, {"Accounts", "accounts"},
    {"Licenses", "licenses"}};

constexpr Field kLicenseFields[] = {
    {"LicenseName", "LicenseName"}, {"Total", "Total"}, {"Used", "Used"}, {"Reserved", "Reserved"}};

// By JsonKind: the list, and a key that only its entries have.
constexpr std::pair<const char*, std::string_view> kLists[] = {
    {"jobs", "\"job_state\""}, {"nodes", "\"alloc_cpus\""}, {"partitions", "\"job_factor\""},
    {"reservations", "\"core_count\""}, {"licenses", "\"LicenseName\""}};
// clang-format on

// Past a prompt or a title.
std::string_view document_in(std::string_view text) {
  constexpr std::size_t kLongestPreamble = 1024;
  const std::size_t first = text.substr(0, kLongestPreamble).find('{');
  if (first == std::string_view::npos || holds(text.substr(0, first), "JobId=")) return {};
  text.remove_prefix(first);
  if (!trim(text.substr(1, kLongestPreamble)).starts_with('"')) return {};
  const std::size_t last = text.rfind('}');
  return last == std::string_view::npos ? text : text.substr(0, last + 1);
}

std::optional<Json> at_path(Json value, std::string_view path) {
  for (; !path.empty(); path = after(path, '/')) {
    if (value[path.substr(0, path.find('/'))].get(value) != simdjson::SUCCESS) return std::nullopt;
  }
  return value;
}

std::string text_at(const Json& entry, std::string_view paths);

// Since 23.02 a number is {"set", "infinite", "number"}.
std::string text_of(const Json& value) {
  if (value.is_null()) return {};
  if (value.is_string()) return std::string(std::string_view(value));
  if (value.is_bool()) return static_cast<bool>(value) ? "1" : "0";
  if (value.is_int64()) return std::to_string(static_cast<std::int64_t>(value));
  if (value.is_number()) return simdjson::minify(value);
  if (value.is_object()) {
    if (text_at(value, "infinite") == "1") return "UNLIMITED";
    return text_at(value, "set") == "1" ? text_at(value, "number") : "";
  }
  std::string list;
  for (const Json item : value) list += (list.empty() ? "" : ",") + text_of(item);
  return list;
}

std::string text_at(const Json& entry, std::string_view paths) {
  for (; !paths.empty(); paths = after(paths, '|')) {
    const std::optional<Json> value = at_path(entry, paths.substr(0, paths.find('|')));
    if (std::string text = value ? text_of(*value) : ""; !text.empty()) return text;
  }
  return {};
}

std::string upper(std::string text) {
  for (char& letter : text) letter = static_cast<char>(std::toupper(letter & 0x7F));
  return text;
}

class Translator {
 public:
  Translator(const Json& document, Seconds wall_clock) {
    Seconds latest = number_in(text_at(document, "last_update")).value_or(0);
    if (const std::optional<Json> jobs = at_path(document, "jobs")) {
      for (const Json job : *jobs) {
        for (const char* key : {"last_sched_evaluation", "submit_time"})
          latest = std::max(latest, number_in(text_at(job, key)).value_or(0));
      }
    }
    for (const Field& field : kJobFields) {
      std::size_t key = 0;
      while (key_name(static_cast<JobKey>(key)) != field.key) ++key;
      job_keys_.push_back(key);
    }
    constexpr Seconds kZoneStep = 15 * kMinute;
    if (std::abs(wall_clock - latest) <= 15 * kHour)
      zone_ = std::llround(static_cast<double>(wall_clock - latest) / kZoneStep) * kZoneStep;
  }

  void add(const Json& entry, JsonKind kind) {
    if (kind == JsonKind::Jobs) return add_job(entry);
    if (kind == JsonKind::Nodes) add_node(entry);
    if (kind == JsonKind::Partitions) add_partition(entry);
    if (kind == JsonKind::Reservations) add_reservation(entry);
    if (kind == JsonKind::Licenses) add_fields(entry, kLicenseFields);
    text += '\n';
  }

  std::string text;

 private:
  std::string value_of(const Json& entry, const Field& field) const {
    std::string value = text_at(entry, field.paths);
    const std::optional<Count> number = number_in(value);
    if (field.as == As::Text || !number) return value;
    if (*number <= 0) return {};
    if (field.as == As::Moment) return conf::moment_text(*number + zone_);
    constexpr Count kOldInfinite = 4'294'967'294;
    if (field.as == As::Minutes)
      return slurm_time(*number >= kOldInfinite ? kUnlimited : *number * kMinute);
    return value;
  }

  void add_pair(std::string_view key, std::string value) {
    std::ranges::replace_if(
        value, [](char letter) { return letter >= 0 && letter < ' '; }, ' ');
    if (key != "Reason") std::erase(value, ' ');
    if (!value.empty()) text += fmt::format("{}={} ", key, value);
  }

  void add_fields(const Json& entry, std::span<const Field> fields) {
    for (const Field& field : fields) add_pair(field.key, value_of(entry, field));
  }

  void add_node(const Json& node) {
    add_fields(node, kNodeFields);
    const std::string flags = text_at(node, "state_flags");
    std::string state = upper(text_at(node, "state") + (flags.empty() ? "" : ",") + flags);
    std::ranges::replace(state, ',', '+');
    add_pair("State", state);
    text += "\n   ";
    add_pair("Reason", text_at(node, "reason"));
  }

  void add_reservation(const Json& reservation) {
    add_fields(reservation, kReservationFields);
    const std::optional<Json> parts = at_path(reservation, "core_specializations");
    if (!parts) return;
    for (const Json part : *parts) {
      add_pair("NodeName", text_at(part, "node"));
      add_pair("CoreIDs", text_at(part, "core"));
    }
  }

  void add_partition(const Json& partition) {
    add_fields(partition, kPartitionFields);
    const std::string flags = text_at(partition, "flags");
    for (const auto& [flag, key] : {std::pair("DEFAULT", "Default"),
                                    {"LLN", "LLN"},
                                    {"ROOT_ONLY", "RootOnly"},
                                    {"REQ_RESV", "ReqResv"}}) {
      if (std::ranges::count(split(flags, ','), flag) > 0) add_pair(key, "YES");
    }
    if (const std::string mode = text_at(partition, "preempt_mode"); mode != "CLUSTER_GLOBAL")
      add_pair("PreemptMode", mode == "DISABLED" ? "OFF" : mode);
  }

  // 26.05 has no field for --exclusive.
  static std::string sharing_of(const Json& job) {
    const std::string shared = lower(text_at(job, "shared"));
    std::string_view line;
    const std::string submitted = text_at(job, "submit_line");
    for (line = submitted; shared.empty() && !line.empty();) {
      const Word word = take_word(line);
      if (word.text == "--exclusive") return "NO";
      if (word.key == "--exclusive") return upper(std::string(word.value));
    }
    if (shared == "none" || text_at(job, "job_resources/nodes/whole") == "1") return "NO";
    return shared == "shared" || shared == "oversubscribe" ? "YES" : upper(shared);
  }

  void add_job(const Json& entry) {
    std::array<std::string, static_cast<std::size_t>(JobKey::End)> values;
    const auto value = [&](JobKey key) -> std::string& { return values[static_cast<int>(key)]; };
    for (std::size_t index = 0; index < job_keys_.size(); ++index)
      values[job_keys_[index]] = value_of(entry, kJobFields[index]);
    std::string& state = value(JobKey::JobState);
    state = holds(state, "COMPLETING") ? "COMPLETING" : std::string(before(state, ","));
    if (value(JobKey::ArrayJobId).empty()) value(JobKey::ArrayTaskId).clear();
    if (value(JobKey::HetJobId).empty()) value(JobKey::HetJobOffset).clear();
    if (const std::string most = text_at(entry, "max_nodes"); number_in(most) > 0)
      value(JobKey::NumNodes) += "-" + most;
    value(JobKey::TasksPer) =
        fmt::format("{}:0:{}:{}", text_at(entry, "tasks_per_node"),
                    text_at(entry, "tasks_per_socket"), text_at(entry, "tasks_per_core"));
    value(JobKey::ReqThreads) = "0:0:*:" + text_at(entry, "threads_per_core");
    value(JobKey::OverSubscribe) = sharing_of(entry);
    JobFields job;
    std::ranges::copy(values, job.values.begin());
    write_job(job, text);
  }

  Seconds zone_ = 0;
  std::vector<std::size_t> job_keys_;  // as kJobFields
};

}  // namespace

std::optional<JsonKind> json_kind(const TextFile& file) {
  const std::string_view document = document_in(file.bytes);
  // A queue can be hundreds of megabytes, and its first job is enough to tell it by.
  const std::string_view opening = document.substr(0, 1 << 16);
  if (holds(opening, kLists[0].second) && holds(opening, "\"jobs\"")) return JsonKind::Jobs;
  if (holds(document, "\"last_backfill\"")) return JsonKind::Jobs;  // also of an empty queue
  for (std::size_t kind = 0; kind < std::size(kLists); ++kind) {
    const auto& [list, mark] = kLists[kind];
    if (holds(document, mark) && holds(document, fmt::format("\"{}\"", list)))
      return static_cast<JsonKind>(kind);
  }
  return std::nullopt;
}

TextFile json_as_text(const TextFile& file, JsonKind kind, Seconds wall_clock) {
  const auto refuse = [&](std::string_view cause) {
    return InputError(file.path, 0,
                      fmt::format("this is not what Slurm's --json prints ({})", cause),
                      "save the whole output again, or save the text form");
  };
  try {
    simdjson::dom::parser parser;
    const std::string_view text = document_in(file.bytes);
    const Json document = parser.parse(text.data(), text.size());
    Translator translator(document, wall_clock);
    for (const Json entry : document[kLists[static_cast<int>(kind)].first])
      translator.add(entry, kind);
    if (translator.text.empty() && kind == JsonKind::Jobs) translator.text = kNoJobs;
    return {file.path, file.name, std::move(translator.text)};
  } catch (const simdjson::simdjson_error& error) {
    throw refuse(before(error.what(), ":."));
  }
}

}  // namespace sverify::live
