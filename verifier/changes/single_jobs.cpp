// The solver proposes the plainest request that the two sites treat differently, and the reference
// scheduler says what becomes of it on each.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "encoder/job_limits.h"
#include "model/product_words.h"
#include "policies/locations.h"
#include "policies/venues.h"
#include "verifier/changes/fate.h"
#include "verifier/changes/free_request.h"
#include "verifier/changes/list.h"

namespace sverify::changes {
namespace {

using Width = FreeRequest::Width;

// Of the routes on which something changed. The first of each partition come first.
constexpr std::size_t kMostSolved = 40;
constexpr std::size_t kMostTried = 400;
constexpr int kMostAnswers = 5;

// All that decides what a partition does with one job, whoever sends it.
std::string partition_profile(const Site& site, PartitionId id) {
  const Partition& partition = site.partitions[id];
  std::string text = fmt::format("{} {} {} {} {} {}", partition.name, rules_profile(site, id),
                                 *partition.max_time, partition.default_time->value_or(-1),
                                 static_cast<int>(*site.enforce.partition_limits),
                                 fmt::join(*partition.allow_groups, ","));
  for (const License& license : site.licenses)
    text += fmt::format("|{}:{}", license.name, license.count);
  for (const NodeClassId each : *partition.classes) {
    const NodeClass& node = site.node_classes[each];
    text += fmt::format("|{} {} {} {} {}", node_profile(node), node.size(), *node.available,
                        *node.weight, fmt::join(*node.features, ","));
  }
  return text;
}

std::string submitter_profile(const Site& site, const Submitter& who) {
  const QosId qos = who.credentials.qos;
  std::string text =
      fmt::format("{} {} {} {} {}", qos == kNone ? "" : site.accounting.qos[qos].name, *who.longest,
                  fewest_nodes(site, who), who.widest, limits_profile(site, who));
  for (const EffectiveLimit& limit : who.limits) text += tres_name(site, limit);
  return text;
}

std::vector<const Route*> changed_routes(const Routes& routes) {
  Both<std::vector<std::size_t>> partitions;
  std::map<std::string, std::size_t> numbers;
  for (const Side side : {kOld, kNew}) {
    const Site& site = routes.sites[side];
    for (PartitionId id = 0; id < static_cast<PartitionId>(site.partitions.size()); ++id)
      partitions[side].push_back(
          numbers.try_emplace(partition_profile(site, id), numbers.size()).first->second);
  }
  std::set<Both<std::string>> seen;
  std::map<std::string, int> in_partition;
  std::multimap<int, const Route*> by_turn;
  for (const Route& route : routes.all) {
    Both<std::string> profiles;
    for (const Side side : {kOld, kNew}) {
      const Submitter* who = route.who[side];
      // Whoever loses or gains a way in is named.
      profiles[side] = who == nullptr
                           ? route.job.user
                           : fmt::format("{} {}", partitions[side][who->credentials.partition],
                                         submitter_profile(routes.sites[side], *who));
    }
    if (profiles[kOld] != profiles[kNew] && seen.insert(profiles).second)
      by_turn.emplace(in_partition[routes.partition_of(route)]++, &route);
  }
  std::vector<const Route*> changed;
  for (const auto& entry : by_turn) changed.push_back(entry.second);
  return changed;
}

std::string in_words(NameList parts) {
  const std::string last = parts.back();
  parts.pop_back();
  return parts.empty() ? last : fmt::format("{} and {}", fmt::join(parts, ", "), last);
}

class Comparison {
 public:
  Comparison(const Routes& routes, const Route& route, ChangeList& list)
      : routes_(routes), route_(route), list_(list) {}

  void try_job(const TraceJob& job, const std::string& flags) {
    const Both<Fate> fates{fate_of(routes_.sites[kOld], job), fate_of(routes_.sites[kNew], job)};
    report(job, flags, fates, "");
    plain_runs_ |= flags.empty() && fates[route_.open_side()].kind == Fate::Runs;
    if (fates[kOld].kind == Fate::Runs && fates[kNew].kind == Fate::Runs && !tried_groups_)
      try_groups(job);
  }

  void search(Solver& solver) {
    const bool stays_open = route_.who[kOld] != nullptr && route_.who[kNew] != nullptr;
    if (stays_open) try_narrowest();
    for (const Width width : {Width::Narrow, Width::Wide}) {
      // No request is plainer than the one without flags.
      if (!stays_open && (plain_runs_ || !answers_.empty())) return;
      solver.reset();
      const FreeRequest request(routes_, route_, width, solver);
      const auto& [ran, runs] = request.runs;
      enumerate(solver, request, "lost", ran && !runs);
      if (!list_.is_full(ChangeList::NowRuns)) enumerate(solver, request, "gained", runs && !ran);
      if (!stays_open) continue;
      if (strictness(kOld) != strictness(kNew))
        enumerate(solver, request, "refused", !ran && !runs);
      if (width == Width::Wide || list_.is_full(ChangeList::Allocation)) continue;
      const Term has_gpus = request.requested("gres/gpu") > 0;
      for (const Term& sort : {!has_gpus, has_gpus}) {
        if (plainest(solver, "allocation", {request.gets_another_share(), sort}, request.gives))
          try_job(request.job(), "");
      }
    }
  }

 private:
  // A job without -N grows to a new MinNodes, so the solver sees no loss there.
  void try_narrowest() {
    const auto fewest = [&](Side side) {
      return fewest_nodes(routes_.sites[side], *route_.who[side]);
    };
    if (fewest(kOld) >= fewest(kNew)) return;
    TraceJob job = route_.job;
    job.request.min_nodes = job.request.max_nodes = fewest(kOld);
    try_job(job, "narrowest");
  }

  // Each answer must do without one of the flags of each earlier answer.
  void enumerate(Solver& solver, const FreeRequest& request, const std::string& name,
                 const Term& goal) {
    for (int round = 0; round < kMostAnswers; ++round) {
      Terms goals{goal};
      for (const auto& [question, flags] : answers_) {
        if (question != name) continue;
        Terms given;
        for (std::size_t index = 0; index < flags.size(); ++index)
          given.push_back(flags[index] == '-' || request.gives[index]);
        goals.push_back(!all_of(given));
      }
      const std::optional<std::string> flags = plainest(solver, name, goals, request.gives);
      if (!flags) return;
      answers_.emplace_back(name, *flags);
      try_job(request.job(), flags->find('+') == std::string::npos ? "" : *flags);
    }
  }

  // Whether a job that cannot run is refused or pends (SUB-8, SUB-10).
  std::pair<bool, bool> strictness(Side side) const {
    const Site& site = routes_.sites[side];
    return {*site.enforce.partition_limits != EnforcePartLimits::No,
            denies_on_limit(site, route_.who[side]->credentials)};
  }

  const NameList& groups(Side side) const {
    return *routes_.sites[side].partitions[route_.who[side]->credentials.partition].allow_groups;
  }

  // Where the members of groups are not known, the user is put in each group in turn, and in none.
  void try_groups(const TraceJob& job) {
    tried_groups_ = true;
    if (route_.who[kOld] == nullptr || route_.who[kNew] == nullptr ||
        !routes_.sites[kNew].groups.empty() || groups(kOld) == groups(kNew))
      return;
    std::set<std::string> names{""};
    for (const Side side : {kOld, kNew}) names.insert(groups(side).begin(), groups(side).end());
    Both<Site> sites = routes_.sites;
    for (const std::string& name : names) {
      for (Site& site : sites) site.groups = {{name, {job.user}}};
      const Both<Fate> fates{fate_of(sites[kOld], job), fate_of(sites[kNew], job)};
      if (fates[kOld].kind != fates[kNew].kind)
        report(job, "", fates,
               name.empty() ? " from outside AllowGroups" : " from group " + name + " alone");
    }
  }

  void report(const TraceJob& job, const std::string& flags, const Both<Fate>& fates,
              const std::string& whose) {
    const auto& [then, now] = fates;
    const std::string& partition = routes_.partition_of(route_);
    const bool is_access = route_.who[kOld] == nullptr || route_.who[kNew] == nullptr;
    const bool is_new_partition = routes_.sites[kOld].find_partition(partition) == kNone;
    const std::string reason = now.reason;
    std::vector<Origin> settings = now.settings;
    const auto add = [&](ChangeList::Sort sort, const std::string& what) {
      Change change{list_.command(job) + whose + " " + what, {}, job};
      add_written(change.locations, settings);
      const Site& after = routes_.sites[kNew];
      if (const PartitionId id = after.find_partition(partition);
          change.locations.empty() && id != kNone)
        add_written(change.locations, {after.partitions[id].origin});
      const std::string who =
          is_access && !is_new_partition && reason.find("partition specified") == std::string::npos
              ? job.user + job.request.account + job.request.qos
              : "";
      list_.add(sort, whose + what + flags + who, partition, std::move(change));
    };

    if (then.kind == Fate::Runs && now.kind == Fate::Refused) {
      add(ChangeList::NowRefused, "ran, and is now refused: " + reason);
    } else if (then.kind == Fate::Runs && now.kind == Fate::Stuck) {
      add(ChangeList::NowStuck, "ran, and now pends for ever (" + reason + ")");
    } else if (then.kind == Fate::Stuck && now.kind == Fate::Refused) {
      add(ChangeList::RefusedAtOnce, "pended for ever, and is now refused: " + reason);
    } else if (then.kind == Fate::Refused && now.kind == Fate::Stuck && !is_access) {
      add(ChangeList::NoLongerRefused, "was refused, and now pends for ever (" + reason + ")");
    } else if (then.kind != Fate::Runs && now.kind == Fate::Runs) {
      const std::string noun = words_of(routes_.sites[kNew]).partition;
      add(ChangeList::NowRuns, is_new_partition             ? "runs in a new " + noun
                               : then.kind == Fate::Refused ? "was refused, and now runs"
                                                            : "pended for ever, and now runs");
    } else if (now.kind == Fate::Runs && flags.empty()) {
      Both<NameList> parts;
      for (std::size_t index = 0; index < now.gets.size(); ++index) {
        const Both<std::string> part{*then.gets[index], *now.gets[index]};
        if (part[kOld] == part[kNew] || part[kOld].empty() || part[kNew].empty()) continue;
        for (const Side side : {kOld, kNew}) parts[side].push_back(part[side]);
        settings.push_back(now.gets[index].origin);
      }
      if (!parts[kNew].empty())
        add(ChangeList::Allocation,
            fmt::format("got {}, and now gets {}", in_words(parts[kOld]), in_words(parts[kNew])));
    }
  }

  const Routes& routes_;
  const Route& route_;
  ChangeList& list_;
  bool tried_groups_ = false;
  bool plain_runs_ = false;                                   // on some side
  std::vector<std::pair<std::string, std::string>> answers_;  // the question, and the flags given
};

}  // namespace

void compare_single_jobs(const Routes& routes, Solver& solver, ChangeList& list) {
  const std::vector<const Route*> changed = changed_routes(routes);
  for (std::size_t index = 0; index < std::min(changed.size(), kMostTried); ++index) {
    Comparison comparison(routes, *changed[index], list);
    comparison.try_job(changed[index]->job, "");
    if (index < kMostSolved) comparison.search(solver);
  }
}

}  // namespace sverify::changes
