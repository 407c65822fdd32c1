#include "model/site.h"

#include <strings.h>

#include <algorithm>

namespace sverify {
namespace {

template <class Table, class Test>
int index_where(const Table& table, Test test) {
  const auto found = std::find_if(table.begin(), table.end(), test);
  return found == table.end() ? kNone : static_cast<int>(found - table.begin());
}

}  // namespace

PartitionId Site::find_partition(const std::string& name) const {
  return index_where(partitions, [&](const Partition& entry) { return entry.name == name; });
}

PartitionId Site::default_partition() const {
  return index_where(partitions, [](const Partition& entry) { return *entry.is_default; });
}

// GRS-1: Slurm matches the names of TRES in any letter case.
TresId Site::find_tres(const std::string& name) const {
  return index_where(*tres, [&](const std::string& entry) {
    return entry.size() == name.size() && strcasecmp(entry.c_str(), name.c_str()) == 0;
  });
}

int Site::find_license(const std::string& name) const {
  return index_where(licenses, [&](const License& entry) { return entry.name == name; });
}

NodeId Site::find_node(const std::string& name) const {
  if (!nodes) return kNone;
  const auto found = nodes->by_name.find(name);
  return found == nodes->by_name.end() ? kNone : found->second;
}

Count Site::node_count(PartitionId partition) const {
  Count total = 0;
  for (const NodeClassId id : *partitions[partition].classes) total += node_classes[id].size();
  return total;
}

bool Site::in_partition(NodeClassId node_class, PartitionId partition) const {
  const auto& members = node_classes[node_class].partitions;
  return std::binary_search(members.begin(), members.end(), partition);
}

bool Site::overlap(PartitionId first, PartitionId second) const {
  const auto& classes = *partitions[first].classes;
  return std::any_of(classes.begin(), classes.end(),
                     [&](NodeClassId id) { return in_partition(id, second); });
}

}  // namespace sverify
