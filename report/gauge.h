#pragma once

#include <map>
#include <optional>
#include <string>

#include "verifier/result.h"

namespace sverify {

// The jobs that run at one moment.
using Running = std::map<JobId, const Run*>;

// The quantity that a finding turns on: the usage of the blamed limit, or of the licence that
// the victim lacks, or else the GPUs, CPUs or nodes in use in its partition.
class Gauge {
 public:
  // `timeline` is the finding's own, or another run of its trace.
  Gauge(const Finding& finding, const Timeline& timeline);

  const std::string& heading() const { return heading_; }
  Count cap() const { return cap_; }
  bool is_limit() const { return limit_.has_value(); }
  Count read(const Running& running, Seconds at) const;
  // "60/80"
  std::string reading(Count usage) const;
  // What the victim lacks, if the numbers show it: "needs 60, the limit leaves 50".
  // With `or_room`, also that it lacks nothing: "2 nodes have room for it".
  std::string shortfall(const Running& running, Seconds at, bool or_room = false) const;

 private:
  enum class Unit { Nodes, Cpus, Gpus, Licenses };

  bool measure_licenses(const Finding& finding, JobId victim);
  void measure_partition();
  bool in_pool(const Pool& pool, const JobRecord& job, PartitionId partition) const;
  Count charge(const JobRecord& job, const Run& run, Seconds elapsed) const;
  Count read_limit(const Running& running, Seconds at) const;
  Count read_partition(const Running& running) const;
  std::string amount(Count value) const;
  std::string node_shortfall(const Running& running, bool or_room) const;

  const Site& site_;
  const Timeline& timeline_;
  const JobRecord* victim_ = nullptr;  // in a run where it starts, if there is one
  const Request* request_ = nullptr;   // the victim's
  bool same_site_ = true;              // false for a run under a fix
  PartitionId partition_ = kNone;
  std::optional<EffectiveLimit> limit_;
  Unit unit_ = Unit::Nodes;
  std::map<std::string, Count> licenses_;  // that each job asks for, by its name
  std::string heading_;
  Count cap_ = 0;
};

Count gpus_of(const NodeShare& share);
// "30-node", "2-GPU", "8-CPU"
std::string size_of(const Site& site, const Run& run);
// "30 nodes", "2 CPUs, all memory, 1 GPU"
std::string holdings_of(const Site& site, const Run& run);

}  // namespace sverify
