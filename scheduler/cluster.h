#pragma once

#include <vector>

#include "scheduler/job.h"

// Who holds what on the nodes. Neighbours with the same class and tenants are one segment, so
// the cost of a question follows the number of jobs, not of nodes.
namespace sverify::scheduler {

struct Tenant {
  const Allocation* allocation = nullptr;
  const Holding* holding = nullptr;

  bool operator==(const Tenant&) const = default;
};

struct Segment {
  NodeId begin = 0;
  NodeId end = 0;
  NodeClassId node_class = kNone;
  std::vector<Tenant> tenants;
  Count cores = 0;  // in use, not counting those that a job shares with another
  Megabytes memory = 0;
};

class Cluster {
 public:
  explicit Cluster(const Site& site);

  const Site& site() const { return *site_; }
  int size() const { return up_.size(); }
  // False where cores are interchangeable, so that counting them is enough.
  bool names_cores() const { return names_cores_; }
  Bits nodes_of(const std::vector<NodeClassId>& classes) const;

  const Bits& up() const { return up_; }
  const Bits& busy() const { return busy_; }
  const Bits& full() const { return full_; }
  const Bits& unshared() const { return unshared_; }
  // Nodes that SEL-8 denies the job, counting the allocations that end after `after`.
  Bits foreign_to(const Entry& entry, Seconds after = -kNever) const;
  bool has_owners(const Entry& entry) const { return entry.demand.owns_node || owners_ > 0; }

  const std::vector<Segment>& segments() const { return segments_; }
  std::size_t segment_at(NodeId node) const;
  // By expected end.
  const std::vector<const Allocation*>& allocations() const { return allocations_; }
  int slots() const { return slots_; }

  void add(Allocation& allocation);
  void remove(const Allocation& allocation);
  // After a change to its end or to whether it is suspended.
  void update(const Allocation& allocation);

 private:
  std::size_t split(NodeId node);
  void merge(std::size_t first, std::size_t last);
  void mark(Segment& segment);
  void enlist(const Allocation& allocation);

  const Site* site_;
  bool names_cores_;
  std::vector<Segment> segments_;
  std::vector<const Allocation*> allocations_;
  Bits up_, busy_, full_, unshared_;
  int owners_ = 0;
  int slots_ = 0;
  std::vector<int> free_slots_;
};

bool share_cores(const Allocation& first, const Allocation& second);

}  // namespace sverify::scheduler
