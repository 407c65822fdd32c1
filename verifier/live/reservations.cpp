#include "verifier/live/reservations.h"

#include <algorithm>
#include <set>

#include "model/submission.h"

namespace sverify {
namespace {

// Slurm took the jobs that are in it, so their users are members.
void name_members(const Cluster& cluster, const LiveReservation& live, const std::string& user,
                  Reservation& reservation) {
  std::set<std::string> members;
  for (const LiveJob& job : cluster.state.jobs) {
    if (job.request.reservation == live.name && !job.label.empty()) members.insert(job.user);
  }
  for (const UnixGroup& group : cluster.site.groups) {
    if (std::ranges::count(live.groups, group.name) > 0)
      members.insert(group.users.begin(), group.users.end());
  }
  if (cluster.site.groups.empty() && !members.contains(user)) return;
  reservation.users.assign(members.begin(), members.end());
  if (members.empty()) reservation.users = {"-" + user};
}

// Such a job may use the cores on either side.
bool straddles(const Site& site, const Reservation& reservation, const LiveJob& job) {
  if (job.request.reservation == reservation.name) return has_flag(reservation, "FLEX");
  if (!has_flag(reservation, "MAGNETIC") || !job.request.reservation.empty() ||
      reservation.start > 0 || (reservation.users.empty() && reservation.accounts.empty())) {
    return false;
  }
  Request inside = job.request;
  inside.reservation = reservation.name;
  return !submit(site, job.user, inside).refusal;
}

}  // namespace

bool has_flag(const Reservation& reservation, std::string_view flag) {
  return std::ranges::count(reservation.flags, flag) > 0;
}

Seconds least_span(const Site& site, const LiveJob& job) {
  const Minutes limit = job.request.time_min.value_or(
      job.request.time ? *job.request.time : *submit(site, job.user, job.request).time_limit);
  return std::min(limit, kYear / kMinute) * kMinute;
}

void see_reservations_as(Cluster& cluster, JobId id) {
  static const LiveJob kOutsider;
  Site& site = cluster.site;
  const LiveJob& job = id == kNone ? kOutsider : cluster.state.jobs[id];
  std::set<NodeId> own_nodes;
  for (const LiveReservation& live : cluster.state.reservations) {
    if (live.name != job.request.reservation) continue;
    for (const NodeShare& part : live.parts) own_nodes.insert(part.node);
  }
  for (LiveReservation& live : cluster.state.reservations) {
    const auto reservation = std::ranges::find(site.reservations, live.name, &Reservation::name);
    if (reservation == site.reservations.end()) continue;
    if (!live.groups.empty() && id != kNone) name_members(cluster, live, job.user, *reservation);
    if (live.parts.empty() || reservation->end <= 0 || straddles(site, *reservation, job)) continue;
    live.is_own = live.name == job.request.reservation;
    // A job that would end before it begins has no need of its cores now.
    if (!live.is_own && reservation->start >= (id == kNone ? 1 : least_span(site, job))) continue;
    for (const NodeShare& part : live.parts) {
      if (live.is_own) {
        live.closed.push_back({part.node, site.class_of(part.node).usable_cpus() - part.cpus});
        continue;
      }
      std::erase(reservation->nodes, part.node);
      if (!own_nodes.contains(part.node)) live.closed.push_back(part);
    }
  }
}

}  // namespace sverify
