#include "verifier/shrink.h"

#include <algorithm>

namespace sverify {
namespace {

// Each try is a run of the reference scheduler.
constexpr std::size_t kMostGroups = 8;
constexpr std::size_t kMostJobs = 100;

using Simplification = void (*)(Request&);

constexpr Simplification kSimplifications[] = {
    [](Request& request) { request.nodelist.clear(); },
    [](Request& request) { request.exclusive = Exclusive::No; },
    [](Request& request) { request.mem.reset(); },
    [](Request& request) { request.cpus_per_task.reset(); },
};

bool alike(const TraceJob& first, const TraceJob& second) {
  return first.user == second.user && first.runtime == second.runtime &&
         first.request == second.request;
}

// Names, since positions move as jobs are dropped.
std::vector<NameList> groups_of(const Trace& trace) {
  std::vector<const TraceJob*> firsts;
  std::vector<NameList> groups;
  for (const TraceJob& job : trace.jobs) {
    const auto found = std::find_if(firsts.begin(), firsts.end(),
                                    [&](const TraceJob* first) { return alike(*first, job); });
    if (found != firsts.end()) {
      groups[found - firsts.begin()].push_back(job.name);
    } else if (groups.size() < kMostGroups) {
      firsts.push_back(&job);
      groups.push_back({job.name});
    }
  }
  for (NameList& group : groups) std::sort(group.begin(), group.end());
  return groups;
}

bool in(const NameList& group, const std::string& name) {
  return std::binary_search(group.begin(), group.end(), name);
}

std::optional<Trace> without(Trace trace, const NameList& group) {
  if (trace.loop || in(group, trace.victim)) return std::nullopt;
  const bool had_culprits = !trace.culprits.empty();
  std::erase_if(trace.jobs, [&](const TraceJob& job) { return in(group, job.name); });
  std::erase_if(trace.culprits, [&](const std::string& name) { return in(group, name); });
  if (had_culprits && trace.culprits.empty()) return std::nullopt;
  return trace;
}

// An empty group stands for all jobs.
std::optional<Trace> simplified(Trace trace, const NameList& group, Simplification simplify) {
  bool changed = false;
  for (TraceJob& job : trace.jobs) {
    if (!group.empty() && !in(group, job.name)) continue;
    const Request before = job.request;
    simplify(job.request);
    changed |= job.request != before;
  }
  return changed ? std::optional(std::move(trace)) : std::nullopt;
}

}  // namespace

void shrink(Confirmed& best, const Confirmer& confirm) {
  const auto attempt = [&](std::optional<Trace> smaller) {
    if (!smaller) return;
    if (std::optional<Confirmed> confirmed = confirm(std::move(*smaller)))
      best = std::move(*confirmed);
  };
  attempt(simplified(best.trace, {}, kSimplifications[0]));
  if (best.trace.jobs.size() > kMostJobs) return;
  const std::vector<NameList> groups = groups_of(best.trace);
  for (const NameList& group : groups) attempt(without(best.trace, group));
  for (const Simplification simplify : kSimplifications) {
    for (const NameList& group : groups) attempt(simplified(best.trace, group, simplify));
  }
}

}  // namespace sverify
