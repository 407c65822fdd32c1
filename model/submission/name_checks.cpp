// A request may name only what the site has.
#include <fmt/core.h>

#include <algorithm>

#include "model/features.h"
#include "model/job_size.h"
#include "model/submission/checks.h"

namespace sverify {
namespace {

bool contains(const NameList& names, const std::string& name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

// DEM-10: the GPU flags must agree with each other and with the job's size. Empty if they do.
std::string gpu_disagreement(const Request& request) {
  const JobSize size = size_of(request);
  const Count per_node = gpu_count(request.gres);
  const Count per_task = request.gpus_per_task ? request.gpus_per_task->count : 0;
  const Count total = request.gpus ? request.gpus->count : per_task * size.tasks.value_or(0);
  if (per_task > 0 && !size.tasks) {
    return ". --gpus-per-task used without either --gpus or -n/--ntasks is not allowed.";
  }
  if (per_task > 0 && total != per_task * *size.tasks) {
    return ". Based on --gpus and --gpus-per-task number of requested tasks differ from "
           "-n/--ntasks.";
  }
  if (total == 0) return {};
  if (per_node == 0) return size.min_nodes <= total ? "" : ", --gpus < -N";
  if (total % per_node != 0) return ", --gpus is not multiple of --gres=gpu/--gpus-per-node";
  const Count nodes = total / per_node;
  if (size.min_nodes <= nodes && nodes <= size.max_nodes.value_or(nodes)) return {};
  return fmt::format(", --gpus and --gres=gpu/--gpus-per-node need {} nodes", nodes);
}

Verdict check_gres(const Site& site, const Request& request) {
  const bool needs_tres =
      request.gpus || request.gpus_per_task || request.cpus_per_gpu || request.mem_per_gpu;
  if (needs_tres && *site.select.type != SelectType::ConsTres) {
    return obstacle("DEM-10", "Requested GRES option unsupported by configured SelectType plugin",
                    {site.select.type.origin});
  }
  const auto unknown = [&](const GresRequest& gres) {
    return !contains(*site.gres_types, gres.name);
  };
  const char* const invalid = "Invalid generic resource (gres) specification";
  if (std::any_of(request.gres.begin(), request.gres.end(), unknown) ||
      (needs_tres && !contains(*site.gres_types, "gpu"))) {
    return obstacle("DEM-10", invalid, {site.gres_types.origin});
  }
  if (request.mem_per_gpu && !request.gpus && !request.gpus_per_task &&
      gpu_count(request.gres) == 0) {
    return obstacle(
        "DEM-10", fmt::format("Requested mem_per_tres=gres:gpu:{} but did not request any GPU.; {}",
                              *request.mem_per_gpu, invalid));
  }
  if (const std::string why = gpu_disagreement(request); !why.empty()) {
    return obstacle("DEM-10", fmt::format("Failed to validate job spec{}; {}", why, invalid));
  }
  return std::nullopt;
}

// A list either admits those that it names or, with a minus before each name, all others.
bool admits(const NameList& list, const std::string& name) {
  return list.front().starts_with('-') ? !contains(list, "-" + name) : contains(list, name);
}

bool admits_account(const Site& site, const NameList& list, AssociationId association,
                    const std::string& named) {
  if (association == kNone) return admits(list, named);
  const bool denies = list.front().starts_with('-');
  const auto& rows = site.accounting.associations;
  for (AssociationId id = association; id != kNone; id = rows[id].parent) {
    if (admits(list, rows[id].account) != denies) return !denies;
  }
  return denies;
}

}  // namespace

Verdict check_node_names(const Site& site, const Request& request) {
  const auto unknown = [&](const std::string& name) { return site.find_node(name) == kNone; };
  if (std::any_of(request.nodelist.begin(), request.nodelist.end(), unknown) ||
      std::any_of(request.exclude.begin(), request.exclude.end(), unknown)) {
    return obstacle("SUB-9", "Invalid node name specified");
  }
  const JobSize size = size_of(request);
  if (size.max_nodes && size.min_nodes > size.max_nodes) {
    return obstacle("DEM-2", fmt::format("invalid number of nodes (-N {}-{})", *size.min_nodes,
                                         *size.max_nodes));
  }
  return std::nullopt;
}

Verdict check_resource_names(const Site& site, const Request& request) {
  const auto too_high = [&](Count index) { return index >= *site.max_array_size; };
  if (std::any_of(request.array.begin(), request.array.end(), too_high)) {
    return obstacle("SUB-9", "Invalid job array specification", {site.max_array_size.origin});
  }
  for (const LicenseRequest& wanted : request.licenses) {
    const int id = site.find_license(wanted.name);
    if (id == kNone || wanted.count > site.licenses[id].count) {
      return obstacle("SUB-9", "Invalid license specification",
                      {id == kNone ? nullptr : site.licenses[id].origin});
    }
  }
  return check_gres(site, request);
}

Verdict check_features(const Site& site, const Request& request) {
  if (request.constraint.empty() || match_features(site, request.constraint)) return std::nullopt;
  return obstacle("SEL-10", "Invalid feature specification");
}

Verdict check_reservation(const Site& site, const std::string& user, AssociationId association,
                          const Request& request) {
  if (request.reservation.empty()) return std::nullopt;
  for (const Reservation& entry : site.reservations) {
    if (entry.name != request.reservation) continue;
    if ((entry.users.empty() || admits(entry.users, user)) &&
        (entry.accounts.empty() ||
         admits_account(site, entry.accounts, association, request.account))) {
      return std::nullopt;
    }
    return obstacle("SUB-6", "Access denied to requested reservation", {entry.origin});
  }
  return obstacle("SUB-6", "Requested reservation is invalid");
}

}  // namespace sverify
