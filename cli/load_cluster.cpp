#include "cli/load_cluster.h"

#include "formats/cluster_reader.h"
#include "formats/snapshot_taker.h"

namespace sverify {

Cluster load_cluster(const std::string& path, const Arguments& arguments) {
  const ReadOptions options = read_options(arguments);
  try {
    Cluster cluster =
        path.empty() ? read_cluster(take_snapshot(), options) : read_cluster(path, options);
    print_diagnostics(cluster.site.warnings);
    return cluster;
  } catch (const InputError&) {
    // Only now, since the test reads a file once more.
    if (!path.empty()) require_slurm(path, "this command");
    throw;
  }
}

}  // namespace sverify
