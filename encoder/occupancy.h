#pragma once

#include <vector>

#include "encoder/scene.h"

// Whether a job fits beside those that run: on the nodes (SEL-4 to SEL-8) and under its limits.
namespace sverify {

// A wave that may be running, seen from one moment.
struct Holding {
  const Wave* wave = nullptr;
  Term elapsed = 0;
  Term present = true;
  Term suspended = false;  // it then holds all but its cores (PRE-11)

  // Until its time limit; negative when it is overdue.
  Term remaining() const { return wave->duration() - elapsed; }
};

using Holdings = std::vector<Holding>;

// On each node of one cell.
struct Room {
  Term resources;    // cores, memory and GPUs, and the partition's MaxCPUsPerNode
  Term classes_mix;  // SEL-6
  Term not_owned;    // SEL-8

  Term all() const { return resources && classes_mix && not_owned; }
};

// SEL-5, for one job.
struct SharingClass {
  Term whole_node;
  Term shared;

  Term one_row() const { return !whole_node && !shared; }
};

// SEL-6. `other_rows`: the holder is in another partition, which has several rows.
Term classes_clash(const Site& site, const SharingClass& job, const SharingClass& holder,
                   bool other_rows);

Room room(const Scene& scene, const Wave& wave, int cell, const Holdings& running);
// By cell.
Terms rooms(const Scene& scene, const Wave& wave, const Holdings& running);
// Enough of the cells that it may use are `free`.
Term fits(const Scene& scene, const Wave& wave, const Terms& free);
// The cells that it is on are `free`.
Term fits_where_it_is(const Scene& scene, const Wave& wave, const Terms& free);

struct Headroom {
  Term too_large;  // it breaks a limit even on an empty cluster
  Term over_limit;
  Term over_job_count;  // LIM-4
  Term short_of_licenses;
  Terms over;  // by entry of Submitter::limits

  Term allows() const { return !over_limit && !short_of_licenses; }
};

Headroom headroom(const Scene& scene, const Wave& wave, const Holdings& running);

// The wave can start beside `running`, on the cells that it is on. A state that is built this way
// from the empty cluster is reachable.
Term can_join(const Scene& scene, const Wave& wave, const Holdings& running);

}  // namespace sverify
