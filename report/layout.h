#pragma once

#include <string>
#include <vector>

#include "model/site.h"
#include "model/timeline.h"

// Where a timeline's jobs go on a chart of nodes against time. Like jobs and nodes with the same
// history are drawn once, so the chart does not grow with the cluster.
namespace sverify {

// Like jobs of one user that run, unsuspended, over about the same time.
struct Bar {
  std::vector<JobId> jobs;
  const Run* run = nullptr;  // the first job's
  Seconds start = 0;
  Seconds end = 0;  // at most the end of the timeline
  bool preempted = false;
};

// A bar's part of each node of a band.
struct Block {
  int bar = 0;
  Count cpus = 0;
  Megabytes memory = 0;
  Count gpus = 0;
  double top = 0;  // as fractions of the band's height
  double height = 1;

  auto operator<=>(const Block&) const = default;
};

struct Band {
  std::vector<NodeId> nodes;
  std::string name;           // printable: "n[1-30]", or "412 nodes" where that is shorter
  std::vector<Block> blocks;  // by start; none for nodes that stay idle
};

struct Layout {
  std::vector<Bar> bars;
  std::vector<Band> bands;  // the nodes of the jobs' partitions; the idle ones last
  std::string rest;         // a word on the nodes that are in no band, if there are any
};

Layout lay_out(const Site& site, const Timeline& timeline, const std::string& victim);

// "wide", "12 jobs of ann"
std::string bar_name(const Bar& bar, const Timeline& timeline);
// A round distance between the marks of a time axis, so that at most `most` fit.
Seconds tick_spacing(Seconds until, Count most);

}  // namespace sverify
