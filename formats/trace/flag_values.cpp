#include "formats/trace/flag_values.h"

#include <fmt/core.h>

#include <charconv>
#include <unordered_set>

#include "formats/strings.h"
#include "model/duration.h"
#include "model/hostlist.h"
#include "model/job_size.h"

namespace sverify::trace {
namespace {

constexpr std::string_view kDigits = "0123456789";

struct Quantity {
  std::string_view digits;
  std::string unit;
};

Quantity quantity_in(std::string_view text) {
  const std::size_t end = std::min(text.find_first_not_of(kDigits), text.size());
  return {text.substr(0, end), lower(text.substr(end))};
}

// 1 for "k", 2 for "m" or "mb", and so on; 0 for none of them.
int power_of(const std::string& unit) {
  if (unit.empty() || (unit.size() > 1 && unit.substr(1) != "b")) return 0;
  return static_cast<int>(std::string_view("kmgtp").find(unit.front()) + 1);
}

std::optional<Count> gres_count_in(std::string_view text) {
  const auto [digits, unit] = quantity_in(text);
  if (digits.empty() || (!unit.empty() && power_of(unit) == 0)) return std::nullopt;
  const int shift = 10 * power_of(unit);
  return count_in(digits, 0, (Count{1} << 40) >> shift) << shift;
}

}  // namespace

Count count_in(std::string_view text, Count least, Count most) {
  Count value = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc() || stop != end || value < least || value > most) {
    throw BadValue{fmt::format("write a whole number from {} to {}", least, most)};
  }
  return value;
}

Megabytes memory_in(std::string_view text) {
  const auto [digits, unit] = quantity_in(text);
  const int power = unit.empty() ? 2 : power_of(unit);
  if (digits.empty() || power == 0) {
    throw BadValue{"write whole megabytes, or a whole number with K, M, G or T"};
  }
  if (power == 1) return ceil_div(count_in(digits, 0, kMaxMemory << 10), 1024);
  const int shift = 10 * (power - 2);
  return count_in(digits, 0, kMaxMemory >> shift) << shift;
}

Minutes minutes_in(std::string_view text) {
  const std::optional<Seconds> time = parse_slurm_time(text);
  if (!time) throw BadValue{"write minutes, HH:MM:SS, D-HH[:MM[:SS]] or UNLIMITED"};
  return *time == 0 ? kUnlimited : to_minutes(*time);
}

std::vector<std::string> names_in(std::string_view text) {
  std::vector<std::string> names;
  for (const std::string_view name : split(text, ',')) {
    if (!name.empty()) names.emplace_back(name);
  }
  return names;
}

std::vector<std::string> nodes_in(std::string_view text) {
  if (text.find('/') != std::string_view::npos)
    throw BadValue{"list the nodes, not a file of them"};
  Hostlist list = expand_hostlist(text);
  if (!list.problem.empty()) throw BadValue{list.problem};
  std::unordered_set<std::string> seen;
  std::erase_if(list.names, [&](const std::string& name) { return !seen.insert(name).second; });
  return std::move(list.names);
}

GresRequest gres_in(std::string_view text) {
  if (text.starts_with("gres:") || text.starts_with("gres/")) text.remove_prefix(5);
  std::vector<std::string_view> parts = split(text, ':');
  GresRequest gres{.name = std::string(parts.front())};
  if (const auto count = parts.size() > 1 ? gres_count_in(parts.back()) : std::nullopt) {
    gres.count = *count;
    parts.pop_back();
  }
  if (parts.size() > 2 || parts.front().empty() || parts.back().empty() ||
      (parts.size() == 2 && parts.back().front() == '-')) {
    throw BadValue{"write NAME[:TYPE][:COUNT], or [TYPE:]COUNT for a --gpus flag"};
  }
  if (parts.size() == 2) gres.type = parts.back();
  return gres;
}

std::vector<LicenseRequest> licenses_in(std::string_view text) {
  if (text.find('|') != std::string_view::npos) {
    throw BadValue{"a choice of licences is not modelled, so name one"};
  }
  std::vector<LicenseRequest> licenses;
  for (const std::string& entry : names_in(text)) {
    const std::size_t mark = entry.find_first_of(":=");
    const Count count =
        mark == std::string::npos ? 1 : count_in(entry.substr(mark + 1), 0, kMaxCount);
    const std::string name = entry.substr(0, mark);
    const auto same = std::find_if(licenses.begin(), licenses.end(),
                                   [&](const LicenseRequest& one) { return one.name == name; });
    if (same == licenses.end()) {
      licenses.push_back({name, count});
    } else {
      same->count = std::min(same->count + count, kMaxCount);
    }
  }
  return licenses;
}

std::vector<Dependency> dependencies_in(std::string_view text) {
  std::vector<Dependency> dependencies;
  for (const std::string& entry : names_in(lower(text))) {
    if (entry == "singleton") {
      dependencies.push_back({entry});
      continue;
    }
    const bool is_bare = entry.find_first_not_of(kDigits) == std::string::npos;
    const std::string full = is_bare ? "afterany:" + entry : entry;
    const std::vector<std::string_view> parts = split(full, ':');
    const std::string kind(parts.front());
    if (parts.size() < 2 || full.find_first_of("?+_") != std::string::npos ||
        (kind != "after" && kind != "afterok" && kind != "afternotok" && kind != "afterany")) {
      throw BadValue{
          "only after, afterok, afternotok and afterany with plain job ids are modelled"};
    }
    for (std::size_t index = 1; index < parts.size(); ++index) {
      dependencies.push_back({kind, count_in(parts[index], 1, kMaxCount)});
    }
  }
  return dependencies;
}

Seconds delay_in(std::string_view text) {
  constexpr std::pair<std::string_view, Seconds> kUnits[] = {
      {"seconds", 1}, {"minutes", kMinute}, {"hours", kHour}, {"days", kDay}, {"weeks", 7 * kDay}};
  if (same_word(text, "now")) return 0;
  if (same_word(text.substr(0, 4), "now+")) {
    const auto [digits, unit] = quantity_in(text.substr(4));
    for (const auto& [name, seconds] : kUnits) {
      if (name.starts_with(unit)) return count_in(digits, 0, kMaxCount / seconds) * seconds;
    }
  }
  throw BadValue{"a trace has no calendar, so write a delay such as now+600 or now+2hours"};
}

void read_node_count(std::string_view text, Request& request) {
  const auto nodes = [](std::string_view number) {
    if (!number.empty() && lower(number.back()) == 'k') {
      return count_in(number.substr(0, number.size() - 1), 1, kMaxNodes >> 10) << 10;
    }
    return count_in(number, 1, kMaxNodes);
  };
  const std::size_t dash = text.find('-');
  request.min_nodes = nodes(text.substr(0, dash));
  request.max_nodes =
      dash == std::string_view::npos ? request.min_nodes : nodes(text.substr(dash + 1));
  if (request.max_nodes < request.min_nodes) throw BadValue{"write the smaller count first"};
}

void read_array(std::string_view text, Request& request) {
  const std::size_t percent = text.find('%');
  request.array_throttle =
      percent == std::string_view::npos ? 0 : count_in(text.substr(percent + 1), 0, kMaxCount);
  request.array.clear();
  for (std::string_view range : split(text.substr(0, percent), ',')) {
    const std::size_t colon = range.find(':');
    const Count step =
        colon == std::string_view::npos ? 1 : count_in(range.substr(colon + 1), 1, kMaxArrayTasks);
    range = range.substr(0, colon);
    const std::size_t dash = range.find('-');
    const Count first = count_in(range.substr(0, dash), 0, kMaxArrayTasks);
    const Count last = dash == std::string_view::npos
                           ? first
                           : count_in(range.substr(dash + 1), first, kMaxArrayTasks);
    if (static_cast<Count>(request.array.size()) + (last - first) / step > kMaxArrayTasks) {
      throw BadValue{fmt::format("an array may have {} tasks", kMaxArrayTasks)};
    }
    for (Count index = first; index <= last; index += step) request.array.push_back(index);
  }
  std::sort(request.array.begin(), request.array.end());
  request.array.erase(std::unique(request.array.begin(), request.array.end()), request.array.end());
}

void check_total_size(const Request& request) {
  const Count nodes =
      std::max(request.max_nodes.value_or(1), static_cast<Count>(request.nodelist.size()));
  const Count tasks =
      std::max(request.tasks.value_or(1), nodes * request.tasks_per_node.value_or(1));
  const Count per_task = request.gpus_per_task ? request.gpus_per_task->count : 0;
  if (gpu_count(request.gres) > kMaxPerNode || per_task > kMaxPerNode) {
    throw BadValue{fmt::format("ask for at most {} GPUs on a node", kMaxPerNode)};
  }
  const Count gpus = std::max(
      {request.gpus ? request.gpus->count : 0, per_task * tasks, nodes * gpu_count(request.gres)});
  if (gpus > kMaxCount || gpus * request.cpus_per_gpu.value_or(1) > kMaxCount ||
      tasks * request.cpus_per_task.value_or(1) > kMaxCount) {
    throw BadValue{fmt::format("ask for at most {} CPUs or GPUs in all", kMaxCount)};
  }
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t kLongest = 60;
  return text.size() <= kLongest ? fmt::format("'{}'", text)
                                 : fmt::format("'{}...'", text.substr(0, kLongest));
}

}  // namespace sverify::trace
