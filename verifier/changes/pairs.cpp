#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "encoder/priority.h"
#include "encoder/rules.h"
#include "model/duration.h"
#include "model/preemption.h"
#include "model/stop.h"
#include "policies/locations.h"
#include "verifier/changes/fate.h"
#include "verifier/changes/free_request.h"
#include "verifier/changes/list.h"

namespace sverify::changes {
namespace {

using Width = FreeRequest::Width;

constexpr int kMostQuestions = 12;

// One route for each way of ranking. A new partition counts, and a closed one does not.
std::vector<const Route*> lanes(const Routes& routes) {
  std::set<Both<std::array<Count, 3>>> seen;
  std::vector<const Route*> result;
  for (const Route& route : routes.all) {
    if (route.who[kNew] == nullptr || route.job.request.partitions.empty()) continue;
    Both<std::array<Count, 3>> key{{{kNone}, {kNone}}};
    for (const Side side : {kOld, kNew}) {
      if (const Submitter* who = route.who[side])
        key[side] = {who->credentials.partition, who->credentials.qos, who->fixed_priority};
    }
    if (seen.insert(key).second) result.push_back(&route);
  }
  return result;
}

// What priority makes of a job's age and size, and the first setting that has a say in it.
std::vector<Setting<std::string>> weights(const PrioritySettings& priority) {
  const auto entry = [&](const auto& setting, bool matters) {
    return Setting<std::string>{*priority.multifactor && matters ? fmt::format("{}", *setting) : "",
                                setting.origin ? setting.origin : priority.multifactor.origin};
  };
  const bool by_age = *priority.weight_age > 0;
  const bool by_size = *priority.weight_job_size > 0;
  Setting<std::string> tres{"", priority.weight_tres.origin};
  for (const TresWeight& each : *priority.weight_tres)
    tres.value += fmt::format("{}={},", each.tres, each.weight);
  return {entry(priority.weight_job_size, by_size), entry(priority.favor_small, by_size),
          entry(tres, true), entry(priority.weight_age, by_age), entry(priority.max_age, by_age)};
}

Terms flags_of(const FreeRequest& first, const FreeRequest& second) {
  Terms flags = first.gives;
  flags.insert(flags.end(), second.gives.begin(), second.gives.end());
  return flags;
}

class Pairs {
 public:
  Pairs(const Routes& routes, Solver& solver, ChangeList& list)
      : routes_(routes), after_(routes.sites[kNew]), solver_(solver), list_(list) {
    const auto then = weights(routes.sites[kOld].priority);
    const auto now = weights(after_.priority);
    for (std::size_t index = 0; index < now.size(); ++index) {
      if (*then[index] != *now[index]) changed_weights_.push_back(now[index].origin);
    }
  }

  // Whether `first` does something to `second` that it did not before, or the reverse.
  void compare(const Route& first, const Route& second) {
    const bool both_old = first.who[kOld] != nullptr && second.who[kOld] != nullptr;
    if (compare_preemption(first, second, both_old) || !compete(kNew, first, second)) return;
    if (!both_old) {
      const bool one_is_old = first.who[kOld] != nullptr || second.who[kOld] != nullptr;
      if (one_is_old && standing(kNew, first, second) > std::pair<int, Count>{})
        compare_order(first, second, false, true);
    } else if (standing(kOld, first, second) != standing(kNew, first, second)) {
      // The other half of this pair tells of a loss.
      if (standing(kOld, first, second) < standing(kNew, first, second))
        compare_order(first, second, true, true);
    } else if (!changed_weights_.empty() && &first == &second) {
      compare_order(first, second, true, false);
    }
  }

 private:
  bool compete(Side side, const Route& first, const Route& second) const {
    return routes_.sites[side].overlap(first.who[side]->credentials.partition,
                                       second.who[side]->credentials.partition);
  }

  // ORD-1 to ORD-3, and then the part of priority that no flag changes.
  std::pair<int, Count> standing(Side side, const Route& first, const Route& second) const {
    const int rank = fixed_rank(routes_.sites[side], *first.who[side], *second.who[side]);
    return {rank,
            rank != 0 ? 0 : first.who[side]->fixed_priority - second.who[side]->fixed_priority};
  }

  // PRE-2, PRE-4
  PreemptMode preemption(Side side, const Route& first, const Route& second) const {
    const Site& site = routes_.sites[side];
    const Credentials& victim = second.who[side]->credentials;
    const bool may = may_preempt(site, first.who[side]->credentials, victim) != MayPreempt::No;
    return may && compete(side, first, second) ? *preempt_mode(site, victim) : PreemptMode::Off;
  }

  bool runs_where_open(const Route& route, const TraceJob& job) const {
    return std::ranges::all_of(std::array{kOld, kNew}, [&](Side side) {
      return route.who[side] == nullptr || fate_of(routes_.sites[side], job).kind == Fate::Runs;
    });
  }

  static Term runs_where_open(const Route& route, const FreeRequest& request) {
    return request.runs[kNew] && (route.who[kOld] == nullptr || request.runs[kOld]);
  }

  std::string gist(const Route& first, const Route& second) const {
    const Credentials& one = first.who[kNew]->credentials;
    const Credentials& other = second.who[kNew]->credentials;
    return fmt::format("{} {} {} {}", one.partition, one.qos, other.partition, other.qos);
  }

  bool may_ask(ChangeList::Sort sort) {
    return !list_.is_full(sort) && ++questions_[sort] <= kMostQuestions;
  }

  bool compare_preemption(const Route& first, const Route& second, bool both_old) {
    const PreemptMode then = both_old ? preemption(kOld, first, second) : PreemptMode::Off;
    const PreemptMode now = preemption(kNew, first, second);
    if (then == now) return false;
    const auto sort = now == PreemptMode::Off ? ChangeList::Protected : ChangeList::Preemptable;
    if (!may_ask(sort)) return true;
    solver_.reset();
    const FreeRequest preemptor(routes_, first, Width::Narrow, solver_);
    const FreeRequest victim(routes_, second, Width::Narrow, solver_);
    if (!plainest(solver_, "preemption",
                  {runs_where_open(first, preemptor), runs_where_open(second, victim)},
                  flags_of(preemptor, victim)) ||
        !runs_where_open(first, preemptor.job()) || !runs_where_open(second, victim.job()))
      return true;

    constexpr const char* kFates[] = {"", "cancelled", "requeued", "suspended"};
    const std::string by = list_.command(preemptor.job());
    const char* fate = kFates[static_cast<int>(now)];
    Change change{list_.command(victim.job()), {}, victim.job()};
    if (now == PreemptMode::Off) {
      change.message += " can no longer be preempted by " + by;
    } else if (then == PreemptMode::Off) {
      change.message += fmt::format(" can now be preempted by {}, and is then {}", by, fate);
    } else {
      change.message += fmt::format(" was {} when preempted by {}, and is now {}",
                                    kFates[static_cast<int>(then)], by, fate);
    }
    const Credentials& own = first.who[kNew]->credentials;
    const bool by_qos = *after_.preempt.type == PreemptType::Qos && own.qos != kNone;
    add_written(change.locations, {by_qos ? after_.accounting.qos[own.qos].preempt.origin
                                          : after_.partitions[own.partition].priority_tier.origin,
                                   preempt_mode(after_, second.who[kNew]->credentials).origin});
    list_.add(sort, gist(first, second), routes_.partition_of(second), std::move(change));
    return true;
  }

  // By how much the later job's priority exceeds that of one which has waited for `age`.
  Term lead(Side side, const Both<const Route*>& pair, const Both<const FreeRequest*>& requests,
            const Term& age) const {
    const Site& site = routes_.sites[side];
    const int rank = standing(side, *pair[0], *pair[1]).first;
    if (rank != 0) return rank * kPriorityScale;
    const auto priority = [&](std::size_t index, const Term& waited) {
      const auto amount = [&](TresId tres) {
        return requests[index]->requested((*site.tres)[tres]);
      };
      return scaled_priority(site, *pair[index]->who[side], amount, waited);
    };
    return priority(0, 0) - priority(1, age);
  }

  void compare_order(const Route& later, const Route& earlier, bool both_old, bool by_standing) {
    if (!may_ask(ChangeList::Order)) return;
    solver_.reset();
    const Width width = by_standing ? Width::Narrow : Width::Wide;
    const FreeRequest first(routes_, later, width, solver_);
    const FreeRequest second(routes_, earlier, width, solver_);
    solver_.require(runs_where_open(later, first) && runs_where_open(earlier, second));
    const Term minutes = solver_.integer("minutes", 0, 14 * kDay / kMinute);
    for (const Minutes round : {Minutes{60}, Minutes{24 * 60}}) solver_.prefer(minutes == round);
    solver_.prefer(minutes == solver_.integer("hours", 0, kUnlimited) * 60);
    Terms flags = flags_of(first, second);
    flags.insert(flags.begin(), minutes > 0);

    // Age is added only every PriorityCalcPeriod (PRI-11), so each answer has that much to spare.
    const auto is = [&](bool ahead, Side side) {
      const Seconds period = *routes_.sites[side].priority.calc_period;
      const Term age = ahead ? minutes * kMinute : most(minutes * kMinute - period, 0);
      const Term margin = lead(side, {&later, &earlier}, {&first, &second}, age);
      return ahead ? margin >= kPriorityScale : margin <= 0;
    };
    for (const bool ahead : {true, false}) {
      if (!plainest(solver_, "order", {is(ahead, kNew), both_old ? is(!ahead, kOld) : Term(ahead)},
                    flags))
        continue;
      const Seconds interval = solver_.value(minutes) * kMinute;
      const auto goes_first = [&](Side side) {
        return goes_ahead(routes_.sites[side], first.job(), second.job(), interval);
      };
      if (!runs_where_open(later, first.job()) || !runs_where_open(earlier, second.job()) ||
          goes_first(kNew) != ahead || (both_old && goes_first(kOld) == ahead))
        continue;
      Change change{fmt::format("{} {} before {}{}", list_.command(first.job()),
                                !both_old ? "goes"
                                : ahead   ? "now goes"
                                          : "no longer goes",
                                list_.command(second.job()),
                                interval == 0 ? "" : " that has waited " + spoken_time(interval)),
                    {},
                    first.job()};
      add_written(change.locations,
                  by_standing ? standing_settings(later, earlier) : changed_weights_);
      list_.add(ChangeList::Order,
                by_standing ? gist(later, earlier)
                : ahead     ? "gain"
                            : "loss",
                routes_.partition_of(later), std::move(change));
      if (by_standing) return;
    }
  }

  std::vector<Origin> standing_settings(const Route& first, const Route& second) const {
    const Credentials& one = first.who[kNew]->credentials;
    const Credentials& other = second.who[kNew]->credentials;
    std::vector<Origin> settings;
    for (const Credentials& each : {one, other}) {
      const Partition& partition = after_.partitions[each.partition];
      if (one.partition != other.partition)
        settings.insert(settings.end(),
                        {partition.priority_tier.origin, partition.priority_job_factor.origin});
      if (one.qos != other.qos) settings.push_back(after_.accounting.qos[each.qos].priority.origin);
      settings.push_back(association_priority(after_, each.association).origin);
    }
    return settings;
  }

  const Routes& routes_;
  const Site& after_;
  Solver& solver_;
  ChangeList& list_;
  std::vector<Origin> changed_weights_;
  std::map<ChangeList::Sort, int> questions_;
};

}  // namespace

void compare_pairs(const Routes& routes, Solver& solver, ChangeList& list) {
  Pairs pairs(routes, solver, list);
  const std::vector<const Route*> all = lanes(routes);
  for (const Route* first : all) {
    stop_point();
    for (const Route* second : all) pairs.compare(*first, *second);
  }
}

}  // namespace sverify::changes
