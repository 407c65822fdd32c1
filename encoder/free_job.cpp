#include "encoder/free_job.h"

#include <algorithm>
#include <cmath>

#include "model/gres.h"

namespace sverify {
namespace {

// Billing weights are fractions; that of memory is per megabyte.
constexpr Count kWeightScale = 1 << 20;

// DEM-9: unless it is stacked with others under select/linear.
bool takes_all_gres(const Demand& demand) {
  return demand.takes_all_cpus &&
         !(demand.unit == AllocationUnit::Node && demand.sharing == Sharing::Shared);
}

}  // namespace

FreeJob::FreeJob(const Site& site, Solver& solver, PartitionId partition, const NodeClass& node,
                 Term nodes)
    : site(site),
      node(node),
      usual(demand_of(site, {.partition = partition}, {})),
      nodes(nodes),
      fits(true),
      exact(true),
      solver_(solver),
      partition_(partition),
      defaults_(job_defaults(site, partition)),
      first_node_memory_(first_node(site, site.partitions[partition])->usable_memory()) {
  cpus_asked = total("cpus-asked", 1, std::max<Count>(node.usable_cpus(), 1));
  as_tasks = solver.boolean("as-tasks");
  for (const License& license : site.licenses)
    licenses_.push_back(solver.integer("licenses", 0, license.count));
  add_devices();
  add_memory_flags();
  add_cores(cpus_needed());
  add_memory();
}

// A variable that lies in this range on each node.
Term FreeJob::total(const std::string& name, Count lowest, Count highest) const {
  if (nodes.is_constant()) return nodes * solver_.integer(name, lowest, highest);
  const Term all = solver_.integer(name, 0, kUnlimited);
  solver_.require(all >= nodes * lowest && all <= nodes * highest);
  return all;
}

// Rounded up on each node.
Term FreeJob::divided_up(const Term& amount, Count unit) const {
  if (unit == 1) return amount;
  const Term units = total("units", 0, Count{1} << 32);
  solver_.require(units * unit >= amount && units * unit <= amount + nodes * (unit - 1));
  return units;
}

// DEM-9, DEM-10
void FreeJob::add_devices() {
  const Demand sharing = demand_of(site, {.partition = partition_}, {.oversubscribe = true});
  oversubscribes_ = takes_all_gres(usual) && !takes_all_gres(sharing) && !node.gres.empty()
                        ? solver_.boolean("oversubscribe")
                        : Term(false);
  const Term takes_all = takes_all_gres(usual) && !oversubscribes_;
  gpus_asked = gpus = 0;
  for (const Gres& entry : node.gres) {
    const auto same = [&](const Device& known) {
      return known.name == entry.name && known.type == entry.type;
    };
    if (entry.no_consume || std::any_of(devices_.begin(), devices_.end(), same)) continue;
    const Count count = node.gres_count(entry.name, entry.type);
    const Term asked = total("devices", 0, count);
    const Term comes_with_node =
        entry.is_explicit || shares_a_gpu(entry.name) ? asked > 0 : Term(true);
    const Term held = ite(takes_all && comes_with_node, nodes * count, asked);
    devices_.push_back({entry.name, entry.type, asked, held});
    if (shares_a_gpu(entry.name)) exact = exact && asked == 0;
    if (entry.name != "gpu") continue;
    gpus_asked = gpus_asked + asked;
    gpus = gpus + held;
  }
  solver_.require(gpus_asked == 0 || gpus_asked >= nodes);
  const auto is_typed = [](const Device& device) { return !device.type.empty(); };
  if (std::any_of(devices_.begin(), devices_.end(), is_typed))
    names_types_ = solver_.boolean("names-types");
}

// DEM-4, DEM-7
void FreeJob::add_memory_flags() {
  const Terms forms = solver_.choice("memory-flag", 4);
  memory_by_default = forms[0];
  memory_per_node_ = forms[1];
  memory_per_cpu_ = forms[2];
  memory_per_gpu_ = forms[3];
  memory_asked_ = total("memory-asked", 1, std::max<Megabytes>(*node.real_memory, 1));
  solver_.require(implies(memory_per_cpu_, memory_asked_ >= cpus_asked));
  solver_.require(
      implies(memory_per_gpu_, *site.select.type == SelectType::ConsTres && gpus_asked > 0));
  memory_by_gpu_default = *defaults_.def_mem_per_gpu > 0 && memory_by_default && gpus_asked > 0;
}

// As the caps see it: memory per GPU does not count (DEM-5, DEM-6).
Term FreeJob::memory_asked_or_default() const {
  const Megabytes per_node = *defaults_.def_mem_per_node;
  const Term by_default = *defaults_.def_mem_per_cpu > 0
                              ? cpus_asked * *defaults_.def_mem_per_cpu
                              : nodes * (per_node > 0 ? per_node : first_node_memory_);
  return ite(memory_per_node_ || memory_per_cpu_, memory_asked_, by_default);
}

// DEM-6, DEM-8
Term FreeJob::cpus_needed() {
  Term needed = cpus_asked;
  if (const Megabytes cap = *defaults_.max_mem_per_cpu; cap > 0) {
    const Term by_memory = divided_up(memory_asked_or_default(), cap);
    // CPUs are handed out by the task, so the number is rounded to the tasks or to their size.
    const Term rounds_up = (memory_per_cpu_ && by_memory > cpus_asked) ||
                           (as_tasks && cpus_asked > nodes && by_memory > nodes);
    const Term rounds_down = !has(site.release, Behaviour::MemoryCapRaisesCpusPerTask) &&
                             !as_tasks && cpus_asked > nodes && by_memory > cpus_asked;
    const Term rounding = total("rounding", -node.usable_cpus(), node.usable_cpus());
    needed = most(cpus_asked, by_memory) + rounding;
    solver_.require(rounding <= ite(rounds_up, cpus_asked, 0) && needed >= cpus_asked &&
                    rounding >= ite(rounds_down, nodes - cpus_asked, 0));
    exact = exact && !rounds_up && !rounds_down;
    if (const Megabytes each = *defaults_.def_mem_per_cpu; each > 0)
      needed = ite(memory_per_node_ || memory_per_cpu_, needed, cpus_asked * ceil_div(each, cap));
    raised_by_memory_cap = needed > cpus_asked;
  }
  if (const Count each = *defaults_.def_cpu_per_gpu; each > 0) {
    fits = fits && implies(as_tasks && gpus_asked > 0, gpus * each <= nodes * node.usable_cpus());
    raised_by_gpu_default = as_tasks && gpus_asked * each > needed;
    raised_by_memory_cap = raised_by_memory_cap && !raised_by_gpu_default;
    needed = ite(raised_by_gpu_default, gpus_asked * each, needed);
  }
  return needed;
}

// DEM-3, DEM-9, SEL-7, SEL-12
void FreeJob::add_cores(const Term& needed) {
  const Count threads = node.cpus_per_core();
  Term one_per_core = false;
  if (*site.select.one_task_per_core && threads > 1) {
    // Whether a raised job uses all threads depends on how its tasks grew, which is left open.
    one_per_core = ite(raised_by_memory_cap, solver_.boolean("one-per-core"),
                       as_tasks && (*defaults_.def_cpu_per_gpu == 0 || gpus_asked == 0));
    exact = exact && !raised_by_memory_cap;
  }
  cores = ite(one_per_core, needed, divided_up(needed, threads));
  Count kept = 0;
  for (const Gres& entry : node.gres) {
    if (entry.name == "gpu" && !entry.cores->empty() && !usual.takes_all_cpus)
      kept += entry.count * *node.restricted_cores_per_gpu;
  }
  const Term open = nodes * node.usable_cores() - ite(gpus_asked == 0, nodes * kept, 0);
  fits = fits && cores <= open;
  if (usual.takes_all_cpus) {
    cores = open;
  } else if (usual.unit == AllocationUnit::Socket) {
    cores = least(open, divided_up(cores, node.cores_per_socket) * node.cores_per_socket);
  }
  const bool by_cpu = usual.unit == AllocationUnit::Cpu && !usual.takes_all_cpus;
  cpus = ite(by_cpu, needed, cores * threads);

  const Partition& partition = site.partitions[partition_];
  const Count cap =
      std::min(*partition.max_cpus_per_node,
               std::min(*partition.max_cpus_per_socket, node.usable_cpus()) * node.sockets);
  if (usual.unit != AllocationUnit::Node && cap < node.usable_cpus())
    fits = fits && (usual.takes_all_cpus ? cpus : needed) <= nodes * cap;
}

// DEM-4 to DEM-7. Memory for each CPU or GPU times their number is not linear: it is bounded from
// below, and exact for what one task is given, without a GPU or with one.
void FreeJob::add_memory() {
  const Count unit = usual.takes_all_cpus                   ? node.usable_cpus()
                     : usual.unit == AllocationUnit::Socket ? node.usable_cpus() / node.sockets
                     : usual.unit == AllocationUnit::Core   ? node.cpus_per_core()
                                                            : 1;
  const Count smallest = std::max<Count>(unit, 1);
  const Term as_asked = memory_per_node_ || (memory_per_cpu_ && cpus == cpus_asked) ||
                        (memory_per_gpu_ && gpus == gpus_asked);
  const Term by_flag = total("memory", 1, Megabytes{1} << 40);
  solver_.require(by_flag >= memory_asked_ && implies(as_asked, by_flag == memory_asked_));
  Term is_smallest = false;
  for (const Count given : {smallest, ceil_div(*defaults_.def_cpu_per_gpu, smallest) * smallest}) {
    const Term has_those = given > 0 && memory_per_cpu_ && cpus_asked == nodes &&
                           cpus == nodes * given && !raised_by_memory_cap;
    solver_.require(implies(has_those, by_flag == memory_asked_ * given));
    is_smallest = is_smallest || has_those;
  }
  exact = exact && implies(memory_per_cpu_, is_smallest) &&
          implies(memory_per_gpu_, gpus == nodes && as_asked);

  Term by_default = nodes * node.usable_memory();
  if (usual.memory.per == MemoryDemand::Per::Cpu) by_default = cpus * usual.memory.amount;
  if (usual.memory.per == MemoryDemand::Per::Node) by_default = nodes * usual.memory.amount;
  by_default = ite(memory_by_gpu_default, gpus * *defaults_.def_mem_per_gpu, by_default);
  memory = ite(memory_by_default, by_default, by_flag);

  if (usual.tracks_memory) {
    const Term all = nodes * node.usable_memory();
    fits = fits && memory <= all &&
           (memory_per_gpu_ || gpus_asked * *defaults_.def_mem_per_gpu <= all);
  } else if (usual.memory.amount > *node.real_memory) {
    fits = fits && (!memory_by_default || memory_by_gpu_default);  // SEL-2
  }
  add_memory_cap();
}

// DEM-6
void FreeJob::add_memory_cap() {
  const Megabytes cap = *defaults_.max_mem_per_node;
  if (cap == 0) return;
  fits = fits && memory_asked_or_default() <= nodes * cap;
  // In an exclusive partition, memory per CPU is judged by all CPUs of its first node.
  if (usual.takes_all_cpus)
    exact = exact && !memory_per_cpu_ && (memory_per_node_ || !usual.exceeds_memory_cap);
}

Term FreeJob::amount(const std::string& tres, Measure measure) const {
  const bool requested = measure == Measure::Requested;
  if (tres == "node") return nodes;
  if (tres == "cpu") return requested ? cpus_asked : cpus;
  if (tres == "mem") return memory_amount(measure);
  if (tres == "billing") return billing(measure);
  for (std::size_t id = 0; id < licenses_.size(); ++id) {
    if (tres == "license/" + site.licenses[id].name) return licenses_[id];
  }
  return device_amount(tres, measure);
}

// Memory that is not tracked is not charged either, though the job has asked for it (SEL-2).
Term FreeJob::memory_amount(Measure measure) const {
  if (measure == Measure::Requested)
    return ite(memory_per_gpu_, memory_asked_, memory_asked_or_default());
  if (usual.tracks_memory) return memory;
  return ite(measure == Measure::Held && memory_per_node_, memory_asked_, 0);
}

// A request counts against a type only if it names the type, or takes the whole node (LIM-5).
Term FreeJob::device_amount(const std::string& tres, Measure measure) const {
  const Term takes_all = takes_all_gres(usual) && !oversubscribes_;
  const Term sees_types = measure == Measure::Held || (measure == Measure::Tested && takes_all);
  Terms parts;
  for (const Device& device : devices_) {
    const Term count = measure == Measure::Requested ? device.asked : device.held;
    const std::string name = "gres/" + device.name;
    if (tres == name) parts.push_back(count);
    if (tres == name + ":" + device.type)
      parts.push_back(ite(sees_types || names_types_, count, 0));
  }
  return sum(parts);
}

Term FreeJob::uncounted(const std::string& tres) const {
  if (tres == "mem" && !usual.tracks_memory) return memory_amount(Measure::Held);
  if (tres == "billing") return billing(Measure::Held) - billing(Measure::Tested);
  if (tres.find(':') == std::string::npos) return 0;
  return device_amount(tres, Measure::Held) - device_amount(tres, Measure::Tested);
}

Term FreeJob::billing(Measure measure) const {
  const std::vector<TresWeight>& weights = *site.partitions[partition_].billing_weights;
  if (weights.empty()) return amount("cpu", measure);
  // LIM-5: a weight on a type is billed once the job runs, whether or not it named the type.
  const auto is_typed = [](const TresWeight& weight) {
    return weight.tres.starts_with("gres/") && weight.tres.find(':') != std::string::npos;
  };
  if (measure == Measure::Held && std::ranges::none_of(weights, is_typed))
    return billing(Measure::Tested);
  if (const auto known = billing_.find(measure); known != billing_.end()) return known->second;

  const bool gres_competes = *site.priority.billing_max_tres;
  const bool node_competes = gres_competes || *site.priority.billing_max_tres_gres;
  Term largest = 0;
  Term rest = 0;
  for (const TresWeight& weight : weights) {
    const TresId id = site.find_tres(weight.tres);
    if (id == kNone || id == kBilling) continue;
    const Count scaled = std::llround(std::clamp(weight.weight, 0.0, 1e9) * kWeightScale);
    const bool as_tested = measure == Measure::Held && !is_typed(weight);
    const Term cost = amount(weight.tres, as_tested ? Measure::Tested : measure) * scaled;
    if (id < kBilling ? node_competes : gres_competes && weight.tres.starts_with("gres/")) {
      largest = most(largest, cost);
    } else {
      rest = rest + cost;
    }
  }
  const Term units = solver_.integer("billing", 0, kUnlimited);
  solver_.require(units * kWeightScale <= largest + rest &&
                  largest + rest < (units + 1) * kWeightScale);
  return billing_[measure] = units;
}

void FreeJob::prefer_plain() const {
  for (const Term& count : licenses_) solver_.prefer(count == 0);
  for (const Device& device : devices_) {
    if (device.name != "gpu") solver_.prefer(device.asked == 0);
  }
  solver_.prefer(!oversubscribes_);
  solver_.prefer(memory_by_default || memory_per_node_);
  solver_.prefer(!names_types_);
  solver_.prefer(gpus_asked == 0);
  solver_.prefer(memory_by_default);
  solver_.prefer(gpus_asked <= nodes);
  solver_.prefer(cpus_asked == nodes);
  solver_.prefer(ite(cpus_asked == nodes, as_tasks, !as_tasks));
  solver_.prefer(memory_asked_ == nodes * 1000 * solver_.integer("gigabytes", 1, 1'000'000));
  solver_.prefer(memory_asked_ == nodes * 100 * solver_.integer("hundreds", 1, 10'000'000));
}

Request FreeJob::request(Request flags) const {
  const Count width = nodes.constant();
  const auto each = [&](const Term& all) { return solver_.value(all) / width; };
  if (width > 1) flags.min_nodes = flags.max_nodes = width;
  if (!solver_.holds(as_tasks)) {
    flags.cpus_per_task = each(cpus_asked);
  } else if (each(cpus_asked) > 1) {
    flags.tasks_per_node = each(cpus_asked);
  }
  if (solver_.holds(memory_per_node_)) flags.mem = each(memory_asked_);
  if (solver_.holds(memory_per_cpu_)) flags.mem_per_cpu = each(memory_asked_);
  if (solver_.holds(memory_per_gpu_)) flags.mem_per_gpu = each(memory_asked_);

  if (solver_.holds(oversubscribes_)) flags.oversubscribe = true;
  const bool typed = solver_.holds(names_types_);
  for (const Device& device : devices_) {
    if (each(device.asked) == 0) continue;
    const auto same =
        std::find_if(flags.gres.begin(), flags.gres.end(),
                     [&](const GresRequest& gres) { return gres.name == device.name; });
    if (!typed && same != flags.gres.end()) {
      same->count += each(device.asked);
    } else {
      flags.gres.push_back({device.name, typed ? device.type : "", each(device.asked)});
    }
  }
  for (std::size_t id = 0; id < licenses_.size(); ++id) {
    if (const Count count = solver_.value(licenses_[id]); count > 0)
      flags.licenses.push_back({site.licenses[id].name, count});
  }
  return flags;
}

}  // namespace sverify
