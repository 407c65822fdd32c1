#include "cli/load_cluster.h"

#include "formats/cluster_reader.h"
#include "formats/snapshot_taker.h"

namespace sverify {

Cluster load_cluster(const std::string& path, const Arguments& arguments) {
  if (!path.empty()) require_slurm(path, "this command");
  const ReadOptions options = read_options(arguments);
  Cluster cluster =
      path.empty() ? read_cluster(take_snapshot(), options) : read_cluster(path, options);
  print_diagnostics(cluster.site.warnings);
  return cluster;
}

}  // namespace sverify
