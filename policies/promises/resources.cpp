#include "policies/promises/resources.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "model/duration.h"

namespace sverify::promises {

Resource::Resource(const std::string& text) : tres(text.substr(0, text.find(':'))) {
  const NameList names = {"cpu", "mem", "node", "", "jobs", "submitted", "time"};
  if (const auto found = std::find(names.begin(), names.end(), text); found != names.end()) {
    kind = static_cast<Kind>(found - names.begin());
    return;
  }
  gres = tres.substr(tres.find('/') + 1);
  type = text.substr(std::min(tres.size() + 1, text.size()));
}

Count Resource::on(const NodeClass& node) const {
  if (kind == Kind::Nodes) return 1;
  if (kind == Kind::Memory) return node.usable_memory();
  return kind == Kind::Gres ? node.gres_count(gres, type) : node.usable_cpus();
}

Count Resource::in(const NodeShare& share) const {
  if (kind == Kind::Nodes) return 1;
  if (kind != Kind::Gres) return kind == Kind::Memory ? share.memory : share.cpus;
  Count held = 0;
  for (const GresRequest& each : share.gres) {
    if (each.name == gres && (type.empty() || each.type == type)) held += each.count;
  }
  return held;
}

Count Resource::total(const Site& site, const std::vector<NodeClassId>& classes) const {
  Count all = 0;
  for (const NodeClassId id : classes) {
    const NodeClass& node = site.node_classes[id];
    if (*node.available) all += on(node) * node.size();
  }
  return all;
}

std::string Resource::words(Count amount) const {
  constexpr Megabytes kGigabyte = 1024;
  if (kind == Kind::Time) return spoken_time(amount * kMinute);
  if (kind == Kind::Memory)
    return amount % kGigabyte == 0 ? fmt::format("{} GB", amount / kGigabyte)
                                   : fmt::format("{} MB", amount);
  const NameList nouns = {"CPU",          "", "node", gres == "gpu" ? "GPU" : gres, "running job",
                          "submitted job"};
  return fmt::format("{} {}{}{}", amount, type.empty() ? "" : type + " ",
                     nouns[static_cast<int>(kind)], amount == 1 ? "" : "s");
}

std::vector<NodeClassId> classes_of(const Site& site, const NameList& partitions) {
  std::set<NodeClassId> classes;
  for (const std::string& name : partitions) {
    const PartitionId id = site.find_partition(name);
    if (id != kNone)
      classes.insert(site.partitions[id].classes->begin(), site.partitions[id].classes->end());
  }
  return {classes.begin(), classes.end()};
}

}  // namespace sverify::promises
