#pragma once

#include "model/node_use.h"
#include "model/submission.h"

// DEM-10: a GPU serves one job whole, or several as shards or MPS shares. The scheduler only counts
// devices, so whatever a job keeps others from using is added to what it holds.
namespace sverify {

// A job holds the parts of its whole GPUs, and the last to end on a shared GPU holds that GPU. The
// parts that are left on a GPU are held too, while they are too few for `asked`, which may be null.
void hold_shared_gpus(const Cluster& cluster, const Request* asked, NodeUse& use);
// Whether the job asks for more parts than any one of its GPUs has.
bool outgrows_one_gpu(const Site& site, const Demand& demand);

}  // namespace sverify
