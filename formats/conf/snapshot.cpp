#include "formats/conf/snapshot.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "formats/conf/case_files.h"
#include "formats/conf/scontrol_records.h"
#include "formats/conf/values.h"
#include "formats/strings.h"
#include "model/hostlist.h"

namespace sverify::conf {
namespace {

using Records = std::vector<ScontrolRecord>;

// The place and spelling of `at`, with the meaning of another key.
Pair restated(const Pair& at, Scope scope, std::string_view key, std::string value) {
  Pair pair = at;
  pair.known = find_key(scope, key);
  pair.value = std::move(value);
  return pair;
}

// `mark` is a key that slurm.conf does not have.
bool is_marked(const ShownRecord& record, std::string_view head, std::string_view mark) {
  return same_word(record.front().key, head) &&
         std::ranges::any_of(record, [&](const ShownPair& pair) {
           return same_word(pair.key, mark) && !is_unset(pair.value);
         });
}

bool is_config(const ScontrolRecord& config) {
  return config.find("SLURM_VERSION") != nullptr || config.find("BOOT_TIME") != nullptr;
}

// Adds the setting as slurm.conf has it, unless it only says that nothing is set.
void add_setting(const Pair& shown, Scope scope, std::vector<Pair>& pairs) {
  if (same_word(shown.key, "JobDefaults")) {
    for (const Pair& entry : options_of(shown)) {
      if (!same_word(entry.key, shown.key)) add_setting(entry, scope, pairs);
    }
    return;
  }
  const Key* key = find_key(scope, shown.key);
  if (key == nullptr || key->use == Use::NoEffect) return;
  if (is_unset(shown.value) && key->name != "PriorityUsageResetPeriod") return;
  const bool has_unit = shown.value.find_first_of("-0123456789") == 0;
  const std::string value =
      has_unit ? shown.value.substr(0, shown.value.find_first_of(" \t")) : shown.value;
  const bool no_default =
      key->name.find("MemPer") != std::string_view::npos && same_word(value, "UNLIMITED");
  const bool no_timeout = key->name.ends_with("Timeout") && (value == "65534" || value == "65535");
  if (!no_default && !no_timeout) pairs.push_back(restated(shown, scope, key->name, value));
}

std::string state_word(std::string_view shown) {
  std::string word = "UNKNOWN";
  const std::string state = lower(shown);
  for (const std::string_view part : split(state, '+')) {
    if (part.starts_with("future")) return "FUTURE";
    if (part.starts_with("down") || part.starts_with("drain") || part.starts_with("fail") ||
        part.starts_with("inval") || part == "not_responding" || part == "powering_down" ||
        part == "reboot_issued" || part.ends_with('*')) {
      return "DOWN";
    }
    if (part.starts_with("cloud")) word = "CLOUD";
  }
  return word;
}

// "187.50G" in `TRES=cpu=32,mem=187.50G`, in megabytes; other entries as they stand.
Count amount_of(const ScontrolRecord& record, std::string_view tres, const char* key = "TRES") {
  const Pair* list = record.find(key);
  for (const Pair& entry : list == nullptr ? std::vector<Pair>() : options_of(*list)) {
    if (!same_word(entry.key, tres)) continue;
    double amount = 0;
    const char* unit =
        std::from_chars(entry.value.data(), entry.value.data() + entry.value.size(), amount).ptr;
    const auto power = static_cast<int>(std::string_view("gtp").find(lower(*unit)) + 1);
    amount = std::ldexp(amount, 10 * power);
    return amount >= 0 && amount < kUnlimited ? static_cast<Count>(amount) : 0;
  }
  return 0;
}

Statement node_statement(const ScontrolRecord& record) {
  Statement line{Scope::Node, {record.head()}};
  for (const Pair& pair : record.pairs) {
    const std::string key = lower(pair.key);
    // Without the threads, the other two would not add up to the CPUs.
    if ((key == "sockets" || key == "corespersocket") && record.find("ThreadsPerCore") == nullptr)
      continue;
    const auto restate = [&](std::string_view name, std::string value) {
      line.pairs.push_back(restated(pair, Scope::Node, name, std::move(value)));
    };
    if (is_unset(pair.value) || (key == "cpuspeclist" && record.find("CoreSpecCount") != nullptr))
      continue;
    if (key == "cputot") {
      restate("CPUs", pair.value);
    } else if (key == "availablefeatures") {
      restate("Features", pair.value);
    } else if (key == "state") {
      restate("State", state_word(pair.value));
    } else if (key == "restrictedcorespergpu") {
      restate(key, pair.value.substr(0, pair.value.find('(')));
    } else if (key != "suspendtime" || !same_word(pair.value, "INFINITE")) {
      add_setting(pair, Scope::Node, line.pairs);
    }
  }
  // Gres can leave out GPUs that the node counts.
  const Pair* gres = record.find("Gres");
  const bool lists_gpus = gres != nullptr && lower(gres->value).find("gpu") != std::string::npos;
  if (const Count gpus = lists_gpus ? 0 : amount_of(record, "gres/gpu", "CfgTRES"); gpus > 0) {
    std::erase_if(line.pairs, [](const Pair& pair) { return pair.is("Gres"); });
    line.pairs.push_back(
        restated(*record.find("CfgTRES"), Scope::Node, "Gres",
                 fmt::format("gpu:{}{}", gpus, gres == nullptr ? "" : "," + gres->value)));
  }
  return line;
}

// Nodes that differ only in their load share one record, as they would a line of slurm.conf.
class AlikeNodes {
 public:
  void add(const TextFile& file, const ShownRecord& node) {
    settings_.assign(1, node.front());
    signature_.clear();
    for (const ShownPair& pair : node) {
      const Bearing bearing = bearing_of(pair.key);
      if (bearing == Bearing::FreeText) break;  // which can hold keys
      if (bearing == Bearing::None) continue;
      settings_.push_back(pair);
      signature_.append(pair.key).push_back('=');
      signature_.append(bearing == Bearing::State ? state_word(pair.value) : pair.value);
      signature_.push_back('\n');
    }
    const auto [found, is_new] = kinds_.try_emplace(signature_, records_.size());
    if (is_new) records_.push_back(copy_of(file, settings_));
    names_.resize(records_.size());
    names_[found->second].emplace_back(node.front().value);
    ++count_;
  }

  std::size_t count() const { return count_; }
  const NameList& names(std::size_t record) const { return names_[record]; }
  Records take_records() {
    for (std::size_t index = 0; index < records_.size(); ++index)
      records_[index].pairs.front().value = compress_hostlist(names_[index]);
    return std::move(records_);
  }

 private:
  enum class Bearing { None, Setting, State, FreeText };

  Bearing bearing_of(std::string_view shown) {
    const auto [found, is_new] = bearings_.try_emplace(shown);
    if (!is_new) return found->second;
    const std::string name = lower(shown);
    const auto is = [&](std::initializer_list<std::string_view> names) {
      return std::ranges::count(names, name) > 0;
    };
    const Key* key = find_key(Scope::Node, name);
    if (is({"reason", "comment", "extra"})) return found->second = Bearing::FreeText;
    if (is({"state"})) return found->second = Bearing::State;
    const bool matters = is({"cputot", "availablefeatures", "partitions", "cfgtres", "version"}) ||
                         (key != nullptr && key->use != Use::NoEffect && !is({"nodename"}));
    return found->second = matters ? Bearing::Setting : Bearing::None;
  }

  std::unordered_map<std::string_view, Bearing> bearings_;
  std::unordered_map<std::string, std::size_t> kinds_;  // by signature
  Records records_;
  std::vector<NameList> names_;
  std::size_t count_ = 0;
  ShownRecord settings_;
  std::string signature_;
};

class Translator {
 public:
  explicit Translator(Problems& problems) : problems_(problems) {}

  Snapshot translate(const std::vector<const TextFile*>& files) {
    for (const TextFile* file : files) gather(*file);
    nodes_ = alike_.take_records();
    if (nodes_.empty() && partitions_.empty()) {
      problems_.give_up(config_.pairs.empty() ? Pair{.file = files.front()} : config_.head(),
                        "the saved output names no nodes and no partitions",
                        "save `scontrol -a show node` and `scontrol -a show partition` beside it");
    }
    for (const ScontrolRecord& node : nodes_) snapshot_.statements.push_back(node_statement(node));
    measure_lists();
    if (nodes_.empty()) average_nodes();
    for (const ScontrolRecord& partition : partitions_) add_partition(partition);
    if (partitions_.empty()) infer_partitions();
    if (config_.pairs.empty()) {
      infer_config();
    } else {
      add_config();
    }
    read_release();
    note_affinity();
    return std::move(snapshot_);
  }

 private:
  void gather(const TextFile& file) {
    bool used = false;
    if (ScontrolRecord config = scontrol_config(file); config_.pairs.empty() && is_config(config)) {
      config_ = std::move(config);
      used = true;
      constexpr std::string_view kDated = "data as of ";
      const std::size_t at = file.bytes.find(kDated);
      if (at != std::string::npos) {
        snapshot_.taken =
            parse_moment(file.bytes.substr(at + kDated.size(), 19)).value_or(kTimeZero);
      }
    }
    scan_records(file, [&](const ShownRecord& record) {
      const auto is_new = [&](std::string_view head, std::string_view mark) {
        return is_marked(record, head, mark) &&
               seen_.insert(std::string(head).append(record.front().value)).second;
      };
      if (is_new("NodeName", "CPUTot")) {
        alike_.add(file, record);
      } else if (is_new("PartitionName", "TotalNodes")) {
        partitions_.push_back(copy_of(file, record));
      } else if (is_new("ReservationName", "StartTime")) {
        snapshot_.reservations.push_back({Scope::Global, copy_of(file, record).pairs});
      } else {
        return;
      }
      used = true;
    });
    if (used) snapshot_.files.push_back(&file);
  }

  void gap(const Pair& at, const std::string& assumption, const std::string& command) {
    snapshot_.gaps.push_back({*at.origin(), assumption});
    snapshot_.unsaved = assumption;
    problems_.warn(at, assumption,
                   fmt::format("save the whole of `scontrol {}` beside it", command));
  }

  // Before any of them is expanded.
  void measure_lists() {
    Count listed = 0;
    for (const ScontrolRecord& partition : partitions_) {
      const Pair* list = partition.find("Nodes");
      if (list == nullptr) continue;
      const HostlistSize size = measure_hostlist(list->value);
      listed += size.names;
      if (size.problem.empty() && listed <= kMaxListedNodes) continue;
      problems_.give_up(
          *list,
          fmt::format("{} is not a valid host list: {}", quote(*list),
                      size.problem.empty() ? "the lists are too long together" : size.problem),
          "save the output again");
    }
  }

  static NameList nodes_of(const ScontrolRecord& partition) {
    const Pair* list = partition.find("Nodes");
    return list == nullptr ? NameList() : expand_hostlist(list->value).names;
  }

  // Each node gets the average of the smallest partition that holds it.
  void average_nodes() {
    std::multimap<Count, const ScontrolRecord*> by_size;
    for (const ScontrolRecord& partition : partitions_) {
      if (const Pair* list = partition.find("Nodes"))
        by_size.emplace(measure_hostlist(list->value).names, &partition);
    }
    for (const auto& [size, partition] : by_size) {
      NameList names = nodes_of(*partition);
      std::erase_if(
          names, [&](const std::string& name) { return !seen_.insert("NodeName" + name).second; });
      if (names.empty()) continue;
      const Pair& at = *partition->find("Nodes");
      const Pair* total = partition->find("TotalCPUs");
      const Count cpus = total == nullptr ? 0 : parse_scaled(total->value).value_or(0) / size;
      Statement line{Scope::Node,
                     {restated(at, Scope::Global, "NodeName", compress_hostlist(names))}};
      const auto add = [&](std::string_view key, std::string_view prefix, Count amount) {
        if (amount > 0)
          line.pairs.push_back(restated(at, Scope::Node, key, fmt::format("{}{}", prefix, amount)));
      };
      const Count memory = amount_of(*partition, "mem") / size;
      constexpr Megabytes kAmpleMemoryPerCpu = 16'384;
      add("CPUs", "", cpus);
      add("RealMemory", "", memory > 0 ? memory : std::max<Count>(cpus, 1) * kAmpleMemoryPerCpu);
      add("Gres", "gpu:", amount_of(*partition, "gres/gpu") / size);
      snapshot_.statements.push_back(std::move(line));
    }
    gap(partitions_.front().head(),
        "the nodes were not saved, so each is taken to be the average of its smallest partition",
        "-a show node");
  }

  void add_partition(const ScontrolRecord& record) {
    Statement line{Scope::Partition, {record.head()}};
    const Pair* global_mode = config_.find("PreemptMode");
    for (const Pair& pair : record.pairs) {
      const bool inherited = same_word(pair.key, "PreemptMode") && global_mode != nullptr &&
                             global_mode->value == pair.value;
      if (!inherited) add_setting(pair, Scope::Partition, line.pairs);
    }
    NameList names = nodes_of(record);
    const auto missing = std::erase_if(
        names, [&](const std::string& name) { return !seen_.contains("NodeName" + name); });
    for (Pair& pair : line.pairs) {
      if (!pair.is("Nodes") || missing == 0) continue;
      pair.value = compress_hostlist(names);
      gap(pair, "nodes of the partition that were not saved are left out", "-a show node");
    }
    snapshot_.statements.push_back(std::move(line));
  }

  void infer_partitions() {
    std::map<std::string, std::pair<const Pair*, NameList>> members;
    const auto join = [&](const std::string& name, const Pair* at, std::size_t kind) {
      NameList& nodes = members.try_emplace(name, at, NameList()).first->second.second;
      nodes.insert(nodes.end(), alike_.names(kind).begin(), alike_.names(kind).end());
    };
    for (std::size_t kind = 0; kind < nodes_.size(); ++kind) {
      const Pair* list = nodes_[kind].find("Partitions");
      for (const std::string& name : list == nullptr ? NameList() : items_of(list->value))
        join(name, list, kind);
    }
    if (members.empty()) {  // old releases do not show them
      for (std::size_t kind = 0; kind < nodes_.size(); ++kind)
        join("all", &nodes_.front().head(), kind);
    }
    for (const auto& [name, entry] : members) {
      snapshot_.statements.push_back(
          {Scope::Partition,
           {restated(*entry.first, Scope::Global, "PartitionName", name),
            restated(*entry.first, Scope::Partition, "Nodes", compress_hostlist(entry.second))}});
    }
    gap(nodes_.front().head(),
        "the partitions were not saved, so each has Slurm's default settings", "-a show partition");
  }

  void add_config() {
    std::vector<Pair> pairs;
    for (const Pair& pair : config_.pairs) {
      // MaxNodeCount is shown whether or not it is set.
      const bool implied = same_word(pair.key, "MaxNodeCount") &&
                           (nodes_.empty() || pair.value == std::to_string(alike_.count()));

      if (!implied) add_setting(pair, Scope::Global, pairs);
    }
    for (Pair& pair : pairs) snapshot_.statements.push_back({Scope::Global, {std::move(pair)}});
  }

  // What the nodes and partitions imply of the cluster's settings.
  void infer_config() {
    std::set<std::string> types;
    std::set<std::string> tracked;
    for (const Statement& line : snapshot_.statements) {
      const Pair* gres = line.find("Gres");
      for (const std::string& item : gres == nullptr ? NameList() : items_of(gres->value)) {
        if (item.find_first_of("0123456789") != 0)
          types.insert(item.substr(0, item.find_first_of(":(")));
      }
    }
    for (const Records* records : {&nodes_, &partitions_}) {
      for (const ScontrolRecord& record : *records) {
        for (const std::string_view key : {"CfgTRES", "TRES", "TRESBillingWeights"}) {
          const Pair* list = record.find(key);
          for (const std::string& item : list == nullptr ? NameList() : items_of(list->value)) {
            tracked.insert(item.substr(0, item.find('=')));
          }
        }
      }
    }
    const Pair& at = (partitions_.empty() ? nodes_ : partitions_).front().head();
    for (const auto& [key, names] :
         {std::pair("GresTypes", &types), {"AccountingStorageTRES", &tracked}}) {
      snapshot_.statements.push_back(
          {Scope::Global,
           {restated(at, Scope::Global, key, fmt::format("{}", fmt::join(*names, ",")))}});
    }
    gap(at, "the cluster-wide settings were not saved, so Slurm's defaults are assumed",
        "show config");
  }

  void read_release() {
    const Pair* version = config_.find("SLURM_VERSION");
    for (const ScontrolRecord& node : nodes_) {
      if (version == nullptr) version = node.find("Version");
    }
    if (const auto release = version == nullptr ? std::nullopt : parse_release(version->value)) {
      snapshot_.release = stated_release(*release, *version, problems_);
    }
  }

  void note_affinity() {
    for (const ScontrolRecord& node : nodes_) {
      const Pair* gres = node.find("Gres");
      if (gres == nullptr || gres->value.find("(S:") == std::string::npos) continue;
      snapshot_.gaps.push_back(
          {*gres->origin(), "which cores each device is bound to is not shown (SEL-13)"});
      return;
    }
  }

  Problems& problems_;
  Snapshot snapshot_;
  ScontrolRecord config_;
  AlikeNodes alike_;
  Records nodes_;
  Records partitions_;
  std::unordered_set<std::string> seen_;  // a record's first key and its value
};

}  // namespace

bool describes_cluster(const TextFile& file) {
  const std::string text = lower(file.bytes);
  const auto holds = [&](std::string_view word) { return text.find(word) != std::string::npos; };
  bool found = false;
  if (holds("cputot=") || holds("totalnodes=")) {
    scan_records(file, [&](const ShownRecord& record) {
      found = found || is_marked(record, "NodeName", "CPUTot") ||
              is_marked(record, "PartitionName", "TotalNodes");
    });
  }
  return found ||
         ((holds("slurm_version") || holds("boot_time")) && is_config(scontrol_config(file)));
}

Snapshot read_snapshot(const std::vector<const TextFile*>& files, Problems& problems) {
  return Translator(problems).translate(files);
}

}  // namespace sverify::conf
