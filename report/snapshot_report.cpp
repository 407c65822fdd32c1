#include "report/snapshot_report.h"

#include <fmt/core.h>

#include <algorithm>

#include "formats/conf/case_files.h"
#include "report/json_writer.h"
#include "report/printable.h"

namespace sverify {
namespace {

Count running(const LiveState& state) {
  return std::ranges::count_if(state.jobs, &LiveJob::holds_nodes);
}
Count pending(const LiveState& state) {
  return std::ranges::count(state.jobs, JobPhase::Pending, &LiveJob::phase);
}

}  // namespace

std::string snapshot_text(const std::string& folder, const Cluster& cluster) {
  const auto& [site, state] = cluster;
  std::string text =
      fmt::format("Saved {} at {} to {}: {}, {} running and {} pending.\n",
                  printable(site.cluster_name), conf::moment_text(state.taken), printable(folder),
                  plural(site.node_count(), "node"), plural(running(state), "job"), pending(state));
  for (const Unseen& entry : state.unseen)
    text += printable(fmt::format("unknown: {}; {}", entry.what, entry.why)) + "\n";
  return text;
}

std::string snapshot_json(const std::string& folder, const Cluster& cluster) {
  const auto& [site, state] = cluster;
  Json unknown = Json::array();
  for (const Unseen& entry : state.unseen)
    unknown.push_back({{"what", entry.what}, {"why", entry.why}});
  return dump_json({{"schema", 1},
                    {"folder", folder},
                    {"cluster", site.cluster_name},
                    {"taken", conf::moment_text(state.taken)},
                    {"nodes", site.node_count()},
                    {"running", running(state)},
                    {"pending", pending(state)},
                    {"unknown", unknown}});
}

}  // namespace sverify
