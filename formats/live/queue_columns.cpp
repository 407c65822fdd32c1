// What the columns of squeue and sprio mean (SHO-11).
#include <algorithm>
#include <set>
#include <unordered_map>

#include "formats/live/job.h"
#include "formats/live/queue_tables.h"
#include "formats/live/words.h"
#include "model/demand.h"

namespace sverify::live {
namespace {

using enum JobKey;

// clang-format off
constexpr std::pair<std::string_view, JobKey> kColumns[] = {
    {"name", JobName}, {"user", UserId}, {"nice", Nice}, {"account", Account}, {"qos", JobKey::Qos},
    {"state", JobState}, {"reason", Reason}, {"dependency", JobKey::Dependency}, {"time", RunTime},
    {"time_limit", TimeLimit}, {"time_limi", TimeLimit}, {"submit_time", SubmitTime},
    {"eligible_time", EligibleTime}, {"accrue_time", AccrueTime}, {"start_time", StartTime},
    {"end_time", EndTime}, {"partition", JobKey::Partition}, {"req_nodes", ReqNodeList},
    {"exc_nodes", ExcNodeList}, {"nodelist", NodeList}, {"schednodes", SchedNodeList},
    {"nodes", NumNodes}, {"cpus", NumCpus}, {"tasks", NumTasks}, {"cpus_per_task", CpusPerTask},
    {"tres_alloc", Tres}, {"min_cpus", MinCpusNode}, {"min_memory", MinMemoryNode},
    {"min_tmp_disk", MinTmpDiskNode}, {"features", Features}, {"gres", JobKey::Gres},
    {"reservation", JobKey::Reservation}, {"over_subscribe", JobKey::OverSubscribe},
    {"contiguous", Contiguous}, {"licenses", Licenses}, {"comment", Comment},
    {"tres_per_node", TresPerNode}, {"tres_per_job", TresPerJob}, {"tres_per_task", TresPerTask},
    {"cpus_per_tres", CpusPerTres}, {"mem_per_tres", MemPerTres}};

constexpr std::pair<std::string_view, std::string_view> kStates[] = {
    {"PD", "PENDING"}, {"R", "RUNNING"}, {"S", "SUSPENDED"}, {"CG", "COMPLETING"},
    {"CF", "CONFIGURING"}, {"CD", "COMPLETED"}, {"CA", "CANCELLED"}, {"F", "FAILED"},
    {"TO", "TIMEOUT"}, {"PR", "PREEMPTED"}, {"NF", "NODE_FAIL"}, {"OOM", "OUT_OF_MEMORY"},
    {"RQ", "REQUEUED"}, {"RH", "REQUEUE_HOLD"}, {"RF", "REQUEUE_FED"}, {"RD", "RESV_DEL_HOLD"},
    {"SE", "SPECIAL_EXIT"}, {"RS", "RESIZING"}, {"SI", "SIGNALING"}, {"SO", "STAGE_OUT"},
    {"ST", "STOPPED"}, {"BF", "BOOT_FAIL"}, {"DL", "DEADLINE"}};

constexpr std::pair<std::string_view, Count PriorityTerms::*> kTerms[] = {
    {"priority", &PriorityTerms::total}, {"site", &PriorityTerms::site},
    {"age", &PriorityTerms::age}, {"assoc", &PriorityTerms::association},
    {"fairshare", &PriorityTerms::fair_share}, {"jobsize", &PriorityTerms::job_size},
    {"partition", &PriorityTerms::partition_factor}, {"qos", &PriorityTerms::qos}};
// clang-format on

// Names are cut with no mark, so one that is not known is the only known one that it starts.
class WholeNames {
 public:
  void add(std::string_view name) { names_.insert(name); }
  std::string_view of(std::string_view cut) const {
    constexpr std::size_t kShortestCut = 8;
    auto found = names_.lower_bound(cut);
    if (cut.size() < kShortestCut || found == names_.end() || !found->starts_with(cut)) return cut;
    const std::string_view whole = *found++;
    return found != names_.end() && found->starts_with(cut) ? cut : whole;
  }

 private:
  std::set<std::string_view> names_;
};

WholeNames partition_names(const Site& site) {
  WholeNames names;
  for (const sverify::Partition& partition : site.partitions) names.add(partition.name);
  return names;
}

// `-o %all` has the label first, and then the job's own id.
void read_id(std::string_view id, JobFields& job) {
  if (holds(id, "_")) {
    const std::string_view tasks = after(id, '_');
    job[ArrayJobId] = before(id, "_");
    job[ArrayTaskId] = tasks.starts_with('[') ? before(tasks.substr(1), "]") : tasks;
  } else if (holds(id, "+")) {
    job[HetJobId] = before(id, "+");
    job[HetJobOffset] = after(id, '+');
  } else {
    job[JobId] = id;
  }
}

void read_cell(std::string_view column, std::string_view cell, JobFields& job) {
  if (column == "jobid") read_id(cell, job);
  if (column == "priority" && number_in(cell)) job[Priority] = cell;
  if (column == "st" && job[JobState].empty()) {
    const auto* found = std::ranges::find(kStates, cell, [](auto& entry) { return entry.first; });
    job[JobState] = found == std::end(kStates) ? cell : found->second;
  }
  if (column == "nodelist(reason)" && cell.starts_with('(')) {
    job[Reason] = cell.substr(1, cell.size() - (cell.ends_with(')') ? 2 : 1));
  } else if (column == "nodelist(reason)") {
    job[NodeList] = cell;
  }
  for (const auto& [name, key] : kColumns) {
    if (name == column) job[key] = cell;
  }
}

// Puts right what squeue shows otherwise than scontrol does.
void restate(const Site& site, JobFields& job) {
  const PartitionId partition =
      site.find_partition(std::string(before(job[JobKey::Partition], ",")));
  const std::optional<Megabytes> memory = amount_in(job[MinMemoryNode], true);
  // Nothing tells memory per CPU from memory per node, but the default is known.
  if (partition != kNone && memory > 0 && memory == *job_defaults(site, partition).def_mem_per_cpu)
    std::swap(job[MinMemoryNode], job[MinMemoryCpu]);
  const Count each = number_in(job[MinCpusNode]).value_or(0);
  if (job[CpusPerTask].empty() && each > 0 && number_in(job[NumCpus]).value_or(1) % each == 0)
    job[CpusPerTask] = job[MinCpusNode];
  constexpr Release kShowsExclusiveApart{2605};
  if (site.release >= kShowsExclusiveApart && job[JobKey::OverSubscribe] == "NO")
    job[JobKey::OverSubscribe] = {};
}

PriorityTerms terms_in(const QueueTable& table, const QueueTable::Row& row, std::string_view& id) {
  PriorityTerms terms;
  bool past_total = false;
  for (std::size_t index = 0; index < row.cells.size(); ++index) {
    const std::string_view column = table.columns[index];
    std::string_view cell = row.cells[index];
    past_total = past_total || column == "priority";
    if (column == "jobid") id = cell;
    if (column == "partition" && !past_total) terms.partition = cell;
    while (column == "tres" && !cell.empty())
      terms.tres += number_in(after(take_item(cell), '=')).value_or(0);
    for (const auto& [name, member] : kTerms) {
      if (name == column && past_total) terms.*member = number_in(cell).value_or(0);
    }
  }
  return terms;
}

}  // namespace

std::vector<ListedJob> jobs_in(const Site& site, std::vector<const QueueTable*> tables) {
  std::ranges::stable_sort(tables, std::greater(),
                           [](const QueueTable* table) { return table->columns.size(); });
  const WholeNames partitions = partition_names(site);
  WholeNames users;
  for (const Association& association : site.accounting.associations) users.add(association.user);

  std::vector<ListedJob> jobs;
  std::unordered_map<std::string, std::size_t> by_label;
  for (const QueueTable* table : tables) {
    for (const QueueTable::Row& row : table->rows) {
      JobFields job{.line = row.line};
      for (std::size_t index = 0; index < row.cells.size(); ++index)
        read_cell(table->columns[index], row.cells[index], job);
      job[JobKey::Partition] = partitions.of(job[JobKey::Partition]);
      job[UserId] = users.of(job[UserId]);
      restate(site, job);
      // A long list of tasks is cut to the width of its column.
      const std::string label = label_of(job);
      const auto [found, is_new] =
          by_label.try_emplace(std::string(before(label, "-,")), jobs.size());
      if (is_new) jobs.push_back({table->file, job});
      auto& values = jobs[found->second].fields.values;
      for (std::size_t key = 0; key < values.size(); ++key) {
        if (values[key].empty()) values[key] = job.values[key];
      }
    }
  }
  return jobs;
}

bool add_priority_terms(const Site& site, const QueueTable& table, std::vector<LiveJob>& jobs) {
  const WholeNames partitions = partition_names(site);
  std::unordered_map<Count, LiveJob*> waiting(table.rows.size());
  for (LiveJob& job : jobs) {
    if (job.phase == JobPhase::Pending && job.terms.empty())
      waiting.emplace(job.id != 0 ? job.id : job.array_id, &job);
  }
  bool added = false;
  for (const QueueTable::Row& row : table.rows) {
    std::string_view id;
    PriorityTerms terms = terms_in(table, row, id);
    const auto found = waiting.find(number_in(id).value_or(0));
    if (found == waiting.end() || terms.total == 0) continue;  // sprio -n prints fractions
    terms.partition = std::string(partitions.of(terms.partition));
    if (!found->second->priority) found->second->priority = terms.total;
    found->second->terms.push_back(std::move(terms));
    added = true;
  }
  return added;
}

}  // namespace sverify::live
