#include "formats/conf/node_shape.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "formats/conf/shared_keys.h"
#include "formats/conf/values.h"
#include "model/gres.h"
#include "model/hostlist.h"

namespace sverify::conf {
namespace {

constexpr Count kMostCpus = 65'535;

enum class Condition { Up, Out, Future };
constexpr Word<Condition> kNodeStates[] = {
    {"UNKNOWN", Condition::Up},   {"IDLE", Condition::Up},       {"CLOUD", Condition::Up},
    {"DOWN", Condition::Out},     {"DRAIN", Condition::Out},     {"FAIL", Condition::Out},
    {"FAILING", Condition::Out},  {"FUTURE", Condition::Future}, {"DRAINED", Condition::Out},
    {"DRAINING", Condition::Out}, {"EXTERNAL", Condition::Up},   {"ALLOCATED", Condition::Up},
    {"MIXED", Condition::Up},     {"RESUME", Condition::Up},     {"UNDRAIN", Condition::Up}};

// "0-3,8", sorted.
std::optional<std::vector<int>> read_indices(std::string_view text) {
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  const std::string list = fmt::format("[{}]", text);
  if (measure_hostlist(list).names > kMostCpus) return std::nullopt;
  std::set<int> indices;
  for (const std::string& digits : expand_hostlist(list).names) {
    const auto index = parse_scaled(digits);
    if (!index || *index > kMostCpus) return std::nullopt;
    indices.insert(static_cast<int>(*index));
  }
  if (indices.empty()) return std::nullopt;
  return std::vector<int>(indices.begin(), indices.end());
}

// SYN-10
void read_processors(const Record& line, NodeClass& node, Problems& problems) {
  const auto count = [&](const Pair* pair) {
    return pair == nullptr ? 1 : std::clamp<Count>(pair->number, 1, kMostCpus);
  };
  const Pair* cpus = line.strongest({"CPUs", "Procs"});
  const Count boards = count(line.find("Boards"));
  node.cores_per_socket = count(line.find("CoresPerSocket"));
  node.threads_per_core = count(line.find("ThreadsPerCore"));
  const Count per_socket = node.cores_per_socket * node.threads_per_core;
  if (const Pair* per_board = line.find("SocketsPerBoard")) {
    overruled(line, "Sockets", "SocketsPerBoard", problems);
    node.sockets = std::min(boards * count(per_board), kMostCpus + 1);
  } else if (const Pair* sockets = line.find("Sockets")) {
    node.sockets = count(sockets);
  } else {
    node.sockets =
        cpus != nullptr && count(cpus) % per_socket == 0 ? count(cpus) / per_socket : boards;
  }

  const Count threads = node.sockets * per_socket;
  const Pair* source = line.strongest(
      {"CPUs", "Procs", "CoresPerSocket", "Sockets", "SocketsPerBoard", "ThreadsPerCore"});
  node.cpus = {cpus == nullptr ? threads : count(cpus),
               source == nullptr ? nullptr : source->origin()};
  if (threads > kMostCpus) {
    problems.error(*line.find("NodeName"),
                   fmt::format("these nodes have more than {} CPUs", kMostCpus),
                   "check Sockets, CoresPerSocket and ThreadsPerCore");
  } else if (*node.cpus != node.sockets && *node.cpus != node.cores() && *node.cpus != threads) {
    problems.warn(*cpus,
                  fmt::format("{} is not the number of sockets, cores or threads, so Slurm uses {}",
                              quote(*cpus), threads),
                  "make the counts agree");
    node.cpus.value = threads;
  }
}

// SEL-12
void read_withheld(const Record& line, NodeClass& node, Problems& problems) {
  if (const Pair* list = line.find("CPUSpecList")) {
    overruled(line, "CoreSpecCount", "CPUSpecList", problems);
    const auto cpus = read_indices(list->value);
    if (cpus && cpus->back() < *node.cpus) {
      std::set<Count> cores;
      for (const int cpu : *cpus) cores.insert(cpu / node.cpus_per_core());
      node.withheld_cores = list->gives(static_cast<Count>(cores.size()));
    } else {
      problems.warn(*list,
                    "Slurm ignores " + quote(*list) + ", which is not a list of this node's CPUs",
                    fmt::format("give numbers from 0 to {}", *node.cpus - 1));
    }
  } else if (const Pair* cores = line.find("CoreSpecCount")) {
    node.withheld_cores = cores->gives(cores->number < node.cores() ? cores->number : 1);
    if (cores->number >= node.cores()) {
      problems.warn(*cores, quote(*cores) + " leaves no core, so Slurm uses 1", "lower it");
    }
  }
  if (const Pair* memory = line.find("MemSpecLimit")) {
    if (memory->number < *node.real_memory) return read_number(memory, node.withheld_memory);
    problems.warn(*memory, quote(*memory) + " leaves no memory, so Slurm ignores it", "lower it");
  }
}

// GRS-2
std::optional<Gres> read_gres_entry(std::string_view text) {
  std::vector<std::string_view> fields = split(text, ':');
  Gres gres{.name = std::string(fields.front()), .count = 1};
  fields.erase(fields.begin());
  gres.no_consume = std::erase(fields, "no_consume") > 0;
  if (!fields.empty() && fields.back().find_first_of("0123456789") == 0) {
    const auto count = parse_scaled(fields.back());
    if (!count) return std::nullopt;
    gres.count = *count;
    fields.pop_back();
  }
  if (fields.size() > 1 || gres.name.empty()) return std::nullopt;
  if (!fields.empty()) gres.type = fields.front();
  return gres;
}

std::string without_parentheses(std::string_view text) {
  std::string result;
  bool inside = false;
  for (const char letter : text) {
    if (letter == '(' || letter == ')') {
      inside = letter == '(';
    } else if (!inside) {
      result += letter;
    }
  }
  return result;
}

void read_gres(const Pair& list, const NameList& types, NodeClass& node, Problems& problems) {
  constexpr std::size_t kMaxEntries = 1000;
  const std::vector<std::string> items = items_of(without_parentheses(list.value));
  if (items.size() > kMaxEntries) {
    problems.give_up(list, fmt::format("Gres has more than {} entries", kMaxEntries), "shorten it");
  }
  for (const std::string& item : items) {
    std::optional<Gres> gres = read_gres_entry(item);
    if (!gres) {
      problems.error(list,
                     fmt::format("'{}' is not a GRES with a count of at most 4T", excerpt(item)),
                     "write NAME[:TYPE]:COUNT; a type that starts with a digit needs the count");
      continue;
    }
    if (std::find(types.begin(), types.end(), gres->name) == types.end()) {
      problems.warn(list,
                    fmt::format("no job can ask for {}, since GresTypes does not list it",
                                excerpt(gres->name)),
                    "add it to GresTypes");
      continue;
    }
    const auto same = std::find_if(node.gres.begin(), node.gres.end(), [&](const Gres& other) {
      return other.name == gres->name && other.type == gres->type;
    });
    gres->origin = list.origin();
    if (same != node.gres.end()) {
      same->count += gres->count;
    } else if (gres->count > 0) {
      node.gres.push_back(*gres);
    }
  }
}

// GRS-4
Count devices_on(const Statement& line, Problems& problems) {
  const Pair* files = line.find("File") != nullptr ? line.find("File") : line.find("Files");
  const Count listed = files == nullptr ? 1 : measure_hostlist(files->value).names;
  const Pair* count = line.find("Count");
  if (count == nullptr) return listed;
  const auto devices = parse_scaled(count->value);
  const std::string& name = line.find("Name")->value;
  if (!devices) {
    problems.error(*count, quote(*count) + " is not a count of at most 4T",
                   "write digits, with K, M or G if need be");
  } else if (files != nullptr && *devices != listed && !shares_a_gpu(name)) {
    problems.warn(*count,
                  fmt::format("slurmd refuses {}, since {} names {} files", quote(*count),
                              files->key, listed),
                  "remove Count");
  }
  return devices.value_or(0);
}

bool describes(const Statement& line, const Gres& gres) {
  const Pair* name = line.find("Name");
  const Pair* type = line.find("Type");
  return name != nullptr && same_word(name->value, gres.name) &&
         (gres.type.empty() || (type != nullptr && same_word(type->value, gres.type)));
}

Gres bound_by(const Statement& line, Gres gres, Problems& problems) {
  const Pair* flags = line.find("Flags");
  gres.is_explicit = flags != nullptr && lower(flags->value).find("explicit") != std::string::npos;
  const Pair* cores = line.find("Cores") != nullptr ? line.find("Cores") : line.find("CPUs");
  if (cores == nullptr) return gres;
  if (auto indices = read_indices(cores->value)) {
    gres.cores = cores->gives(std::move(*indices));
  } else {
    problems.error(*cores, quote(*cores) + " is not a list of cores",
                   "write ranges such as 0-15,32-47");
  }
  return gres;
}

void add_devices(Gres gres, std::vector<Gres>& entries) {
  const auto same = std::find_if(entries.begin(), entries.end(), [&](const Gres& other) {
    return other.name == gres.name && other.type == gres.type && *other.cores == *gres.cores;
  });
  if (same != entries.end()) {
    same->count += gres.count;
  } else if (gres.count > 0) {
    entries.push_back(std::move(gres));
  }
}

}  // namespace

NodeClass read_node_shape(const Record& line, const Site& site, Problems& problems) {
  NodeClass node;
  node.origin = line.find("NodeName")->origin();
  read_processors(line, node, problems);
  read_number(line.find("RealMemory"), node.real_memory);
  node.real_memory.value = std::clamp<Megabytes>(*node.real_memory, 1, Megabytes{1} << 40);
  read_number(line.find("RestrictedCoresPerGPU"), node.restricted_cores_per_gpu);
  read_number(line.find("Weight"), node.weight);
  node.weight.value = std::min<Count>(*node.weight, 4'294'967'294);
  read_withheld(line, node, problems);
  if (const Pair* disk = line.find("TmpDisk")) node.tmp_disk = disk->number;
  if (const Pair* list = line.strongest({"Feature", "Features"}))
    node.features = list->gives(features_of(line));
  if (const Pair* list = line.find("Gres")) read_gres(*list, *site.gres_types, node, problems);
  if (const Pair* state = line.find("State")) apply_state(*state, node, problems);
  return node;
}

std::vector<std::string> features_of(const Record& line) {
  // The two spellings are one key, so the line's own wins over a default.
  const auto last = std::find_if(line.pairs().rbegin(), line.pairs().rend(), [](const Pair* pair) {
    return pair->is("Feature") || pair->is("Features");
  });
  if (last == line.pairs().rend()) return {};
  std::vector<std::string> features = items_of((*last)->value);
  std::sort(features.begin(), features.end());
  features.erase(std::unique(features.begin(), features.end()), features.end());
  return features;
}

void apply_state(const Pair& state, NodeClass& node, Problems& problems) {
  Setting<Condition> condition;
  read_word(&state, kNodeStates, condition, problems);
  node.available = state.gives(*condition == Condition::Up);
  node.future = *condition == Condition::Future;
}

void apply_gres_lines(const std::vector<const Statement*>& lines, NodeClass& node,
                      Problems& problems) {
  const bool detects = std::any_of(lines.begin(), lines.end(), [](const Statement* line) {
    return line->find("AutoDetect") != nullptr;
  });
  std::vector<Gres> entries;
  for (Gres wanted : node.gres) {
    const Statement* last = nullptr;
    for (const Statement* line : lines) {
      if (!describes(*line, wanted)) continue;
      last = line;
      Gres found = bound_by(*line, wanted, problems);
      found.count = std::min(wanted.count, devices_on(*line, problems));
      wanted.count -= found.count;
      wanted.is_explicit = found.is_explicit;
      add_devices(std::move(found), entries);
    }
    if (last != nullptr && wanted.count > 0 && !detects) {
      problems.warn(
          last->head(),
          fmt::format("this file gives {} fewer {} than {}:{} does, so Slurm drains the node",
                      wanted.count, excerpt(wanted.name), wanted.origin->file, wanted.origin->line),
          "make the two agree; the count in slurm.conf is modelled");
    }
    add_devices(std::move(wanted), entries);
  }
  node.gres = std::move(entries);
}

}  // namespace sverify::conf
