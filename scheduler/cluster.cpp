#include "scheduler/cluster.h"

#include <algorithm>

namespace sverify::scheduler {
namespace {

bool cores_differ(const Site& site) {
  if (*site.select.type == SelectType::Linear) return false;
  if (*site.preempt.gang || *site.select.unit == AllocationUnit::Socket) return true;
  for (const Partition& partition : site.partitions) {
    const OverSubscribe::Mode mode = partition.over_subscribe->mode;
    if (mode == OverSubscribe::Mode::Yes || mode == OverSubscribe::Mode::Force) return true;
    if (*partition.unit == AllocationUnit::Socket) return true;
    if (*partition.max_cpus_per_socket < kUnlimited) return true;
  }
  for (const NodeClass& node : site.node_classes) {
    for (const Gres& gres : node.gres) {
      if (!gres.cores->empty()) return true;
    }
  }
  return false;
}

}  // namespace

Cluster::Cluster(const Site& site) : site_(&site), names_cores_(cores_differ(site)) {
  const int count = static_cast<int>(site.node_count());
  up_ = busy_ = full_ = unshared_ = Bits(count);
  for (NodeId begin = 0, end = 0; begin < count; begin = end) {
    const NodeClassId* const class_of = site.nodes->class_of.data();
    while (end < count && class_of[end] == class_of[begin]) ++end;
    segments_.push_back({begin, end, class_of[begin], {}});
    up_.assign(begin, end, *site.node_classes[class_of[begin]].available);
  }
}

Bits Cluster::nodes_of(const std::vector<NodeClassId>& classes) const {
  Bits nodes(size());
  for (const Segment& segment : segments_) {
    if (std::binary_search(classes.begin(), classes.end(), segment.node_class)) {
      nodes.assign(segment.begin, segment.end, true);
    }
  }
  return nodes;
}

Bits Cluster::foreign_to(const Entry& entry, Seconds after) const {
  Bits nodes(size());
  for (const Allocation* other : allocations_) {
    if (other->end <= after || other->job().user == entry.job->user) continue;
    if (entry.demand.owns_node || other->entry->demand.owns_node) nodes |= other->nodes;
  }
  return nodes;
}

std::size_t Cluster::segment_at(NodeId node) const {
  return std::partition_point(segments_.begin(), segments_.end(),
                              [&](const Segment& segment) { return segment.end <= node; }) -
         segments_.begin();
}

void Cluster::add(Allocation& allocation) {
  if (free_slots_.empty()) free_slots_.push_back(slots_++);
  allocation.slot = free_slots_.back();
  free_slots_.pop_back();
  owners_ += allocation.entry->demand.owns_node ? 1 : 0;
  enlist(allocation);
  for (const Holding& holding : allocation.holdings) {
    const std::size_t first = split(holding.begin);
    const std::size_t last = split(holding.end);
    for (std::size_t i = first; i < last; ++i) {
      segments_[i].tenants.push_back({&allocation, &holding});
      mark(segments_[i]);
    }
  }
}

void Cluster::remove(const Allocation& allocation) {
  free_slots_.push_back(allocation.slot);
  owners_ -= allocation.entry->demand.owns_node ? 1 : 0;
  std::erase(allocations_, &allocation);
  for (const Holding& holding : allocation.holdings) {
    const std::size_t first = segment_at(holding.begin);
    std::size_t last = first;
    for (; last < segments_.size() && segments_[last].begin < holding.end; ++last) {
      std::erase(segments_[last].tenants, Tenant{&allocation, &holding});
      mark(segments_[last]);
    }
    merge(first == 0 ? 0 : first - 1, std::min(last + 1, segments_.size()));
  }
}

void Cluster::update(const Allocation& allocation) {
  std::erase(allocations_, &allocation);
  enlist(allocation);
  for (const Holding& holding : allocation.holdings) {
    for (std::size_t i = segment_at(holding.begin);
         i < segments_.size() && segments_[i].begin < holding.end; ++i) {
      mark(segments_[i]);
    }
  }
}

// Makes a segment begin at the node, and gives its index.
std::size_t Cluster::split(NodeId node) {
  const std::size_t index = segment_at(node);
  if (index == segments_.size() || segments_[index].begin == node) return index;
  Segment rest = segments_[index];
  rest.begin = segments_[index].end = node;
  segments_.insert(segments_.begin() + index + 1, std::move(rest));
  return index + 1;
}

void Cluster::merge(std::size_t first, std::size_t last) {
  std::size_t kept = first;
  for (std::size_t i = first + 1; i < last; ++i) {
    Segment& next = segments_[i];
    if (next.node_class == segments_[kept].node_class && next.tenants == segments_[kept].tenants) {
      segments_[kept].end = next.end;
    } else if (++kept != i) {
      segments_[kept] = std::move(next);
    }
  }
  segments_.erase(segments_.begin() + kept + 1, segments_.begin() + last);
}

void Cluster::mark(Segment& segment) {
  segment.cores = segment.memory = 0;
  bool busy = false;
  bool unshared = false;
  for (const Tenant& tenant : segment.tenants) {
    if (!tenant.allocation->shares_cores) segment.cores += tenant.holding->core_count;
    segment.memory += tenant.holding->memory;
    busy |= !tenant.allocation->suspended;
    unshared |= !tenant.allocation->suspended && tenant.allocation->entry->unshared;
  }
  busy_.assign(segment.begin, segment.end, busy);
  unshared_.assign(segment.begin, segment.end, unshared);
  full_.assign(segment.begin, segment.end,
               segment.cores >= site_->node_classes[segment.node_class].usable_cores());
}

void Cluster::enlist(const Allocation& allocation) {
  const auto place =
      std::partition_point(allocations_.begin(), allocations_.end(), [&](const Allocation* other) {
        return other->end != allocation.end ? other->end < allocation.end
                                            : other->job().number < allocation.job().number;
      });
  allocations_.insert(place, &allocation);
}

bool share_cores(const Allocation& first, const Allocation& second) {
  if (!first.nodes.overlaps(second.nodes)) return false;
  for (const Holding& one : first.holdings) {
    for (const Holding& other : second.holdings) {
      if (one.begin >= other.end || other.begin >= one.end) continue;
      if (one.cores.size() == 0 || one.cores.overlaps(other.cores)) return true;
    }
  }
  return false;
}

}  // namespace sverify::scheduler
