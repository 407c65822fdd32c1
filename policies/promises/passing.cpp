#include "policies/promises/passing.h"

#include <algorithm>
#include <map>

#include "encoder/priority.h"
#include "model/preemption.h"
#include "policies/casting.h"
#include "policies/gap_causes.h"
#include "policies/preemption/stage.h"
#include "policies/properties.h"
#include "policies/watch.h"

namespace sverify::promises {
namespace {

constexpr Count kMostJobsInAFill = 64;
constexpr Seconds kShown = 20 * kMinute;

// Of those that hold a node alike, the one with the longest time limit covers the others.
Submitters longest_holders(const Site& site, const Submitter& victim, const Submitters& holders) {
  std::map<std::vector<Count>, const Submitter*> longest;
  for (const Submitter* who : holders) {
    const Submitter*& known =
        longest[{preempts(site, victim, *who), *exempt_time(site, who->credentials) > 0,
                 overrun(site, *who), *site.partitions[who->credentials.partition].exclusive_user}];
    if (known == nullptr || *who->longest > *known->longest) known = who;
  }
  Submitters result;
  for (const auto& entry : longest) result.push_back(entry.second);
  return result;
}

class RoundSearch {
 public:
  RoundSearch(const Inquiry& inquiry, const Promise& promise, const Suspect& suspect,
              const Passing& passing, Solver& solver, const Submitters& holders)
      : passing_(passing),
        now_(after_fill(inquiry.site) + passing.age + kMinute),
        scene_(inquiry.site, inquiry.workload, solver, slice_for(inquiry, suspect, holders)) {
    const Wave& victim = scene_.waves[0];
    const Wave& rival = scene_.waves[1];
    const Seconds tolerance = passing_tolerance(scene_.site);
    Holdings running;
    std::vector<const Wave*> others = {&rival};
    for (std::size_t i = 2; i < scene_.waves.size(); ++i) {
      const Wave& fill = scene_.waves[i];
      solver.require(can_join(scene_, fill, running) && fill.duration() > now_ + tolerance);
      running.push_back({.wave = &fill, .elapsed = now_});
      others.push_back(&fill);
    }
    const Seconds age = passing.age + kMinute;
    const std::vector<Decision> round = decide(scene_, running, {{&victim, age}, {&rival, 0}});
    solver.require(all_of({selects(promise.jobs, scene_, victim), can_join(scene_, victim, {}),
                           !round[0].may_start, round[1].starts_here,
                           outranks(scene_, victim, age, rival, 0)}));
    Holdings after = running;
    after.push_back({.wave = &rival});
    const Term start = earliest_start(scene_, victim, after);
    const Term delay = start - earliest_start(scene_, victim, running);
    solver.require(delay > tolerance + kMinute && start > passing.wait);

    Gaps gaps = round[0].treatment.gaps;
    add_rival_gaps(scene_, running, victim, rival, gaps);
    const Decision later{.headroom = headroom(scene_, victim, after)};
    gaps[Gap::License] = gaps[Gap::License] || later.headroom.short_of_licenses;
    solver.require(gap_is_open(suspect, victim, suspect.cause.limit ? later : round[0], gaps));
    for (const Wave* other : others) solver.prefer(!selects(promise.jobs, scene_, *other));
    solver.prefer(!gaps.any_but(static_cast<Gap>(suspect.variant)));
    solver.prefer(delay >= 10 * kMinute);
    prefer_everyday_sizes(scene_, victim, others, now_ + kShown);
  }

  bool run(const Offer& offer) const {
    return scene_.solver.solve("passing") == Answer::Possible &&
           offer_both(offer, [&](Placement placement) { return script(placement); });
  }

 private:
  static Slice slice_for(const Inquiry& inquiry, const Suspect& suspect,
                         const Submitters& holders) {
    Slice slice{.roles = {preemption::role(inquiry, "victim", *suspect.parties[kVictim],
                                           suspect.node_class),
                          rival_role(inquiry, suspect, "rival", suspect.parties[kRival])},
                .focus = suspect.node_class,
                .license = license_in_play(inquiry.site, suspect),
                .parts = static_cast<int>(holders.size()) + 2};
    slice.roles[1].most_jobs = 1;
    for (const Submitter* who : holders)
      slice.roles.push_back(filling_role(inquiry, *who, suspect.node_class));
    return slice;
  }

  Trace script(Placement placement) const {
    Trace trace{.victim = "victim"};
    const auto add = [&](std::size_t index, const std::string& name, Seconds at, Seconds most) {
      const Wave& wave = scene_.waves[index];
      const Seconds runtime = std::min(scene_.solver.value(wave.duration()), most);
      add_jobs(
          trace,
          jobs_of(scene_, wave, name, at, runtime, index == 0 ? Placement::AsSolved : placement),
          index == 1);
      trace.until = std::max(trace.until, at + runtime);
    };
    const Seconds shown = passing_.wait > 0 ? std::min(kShown, passing_.wait / 2) : kShown;
    for (std::size_t i = 2; i < scene_.waves.size(); ++i)
      add(i, fill_name(i - 2, scene_.waves.size() - 2), 0, now_ + shown);
    add(0, "victim", after_fill(scene_.site), preemption::kShortRun);
    add(1, "rival", now_, passing_.wait + 2 * kShown);
    trace.until += preemption::rounded(3 * scheduling_cycle(scene_.site));
    return trace;
  }

  const Passing passing_;
  const Seconds now_;
  Scene scene_;
};

}  // namespace

Submitters neighbours(const Site& site, const Submitter& victim, const Submitters& all) {
  Submitters near = all;
  std::erase_if(near,
                [&](const Submitter* who) { return common_class(site, victim, *who) == kNone; });
  return near;
}

bool find_passings(const Site& site, OvertakingProof& obligations, const Submitter& victim,
                   const Submitters& rivals, const Submitters& holders,
                   const std::function<void(Gap, const Rivalry&)>& found) {
  bool explained = true;
  for (const Submitter* holder : longest_holders(site, victim, holders)) {
    for (const Submitter* rival : rivals) {
      const NodeClassId shared = common_class(site, victim, *rival);
      const Rivalry rivalry{&victim, rival, holder,
                            shared != kNone ? shared : common_class(site, victim, victim)};
      const Openings& openings = obligations.on_nodes(rivalry);
      explained = explained && !openings.unexplained;
      for (const Gap gap : openings.gaps) found(gap, rivalry);
    }
  }
  return explained;
}

Suspect passing_suspect(const Inquiry& inquiry, const Promise& promise, Gap gap,
                        const Rivalry& rivalry, const EffectiveLimit* limit) {
  return {.cause = cause_of(inquiry.site, gap, rivalry, limit),
          .parties = {rivalry.victim, cast(inquiry, promise, {rivalry.victim, rivalry.rival})[1],
                      cast(inquiry, promise, {rivalry.victim, rivalry.holder})[1]},
          .node_class = rivalry.node_class,
          .variant = static_cast<int>(gap)};
}

void search_passing(const Inquiry& inquiry, const Promise& promise, const Suspect& suspect,
                    const Passing& passing, Solver& solver, const Offer& offer) {
  const Submitter* rival = suspect.parties[kRival];
  const Submitter* holder = suspect.parties[kHolder];
  for (int fills = 1; fills <= inquiry.depth; ++fills) {
    Submitters holders(fills, rival);
    holders.back() = suspect.cause.limit && fills == 1 ? rival : holder;
    solver.reset();
    if (RoundSearch(inquiry, promise, suspect, passing, solver, holders).run(offer)) return;
  }
  // These traces are short: one round, or a few turns of a loop.
  const bool recurs = suspect.cause.limit || static_cast<Gap>(suspect.variant) == Gap::Window;
  if (!recurs && passing.age + passing.wait > 2 * kMinute) return;
  solver.reset();
  (recurs ? starvation() : inversion())->search(inquiry, suspect, solver, offer);
}

Seconds passing_tolerance(const Site& site) {
  return *site.scheduler.bf_resolution + std::max<Seconds>(*site.scheduler.bf_interval, 0);
}

Seconds after_fill(const Site& site) {
  const bool defers = *site.scheduler.defer || *site.scheduler.defer_batch;
  return preemption::rounded(1 +
                             (defers ? scheduling_cycle(site) : *site.scheduler.batch_sched_delay));
}

Role filling_role(const Inquiry& inquiry, const Submitter& who, NodeClassId node_class) {
  Role role = preemption::role(inquiry, "running", who, node_class);
  if (who.widest < inquiry.site.node_count(who.credentials.partition))
    role.most_jobs = kMostJobsInAFill;
  return role;
}

std::string fill_name(std::size_t index, std::size_t count) {
  return count == 1 ? "running" : std::string("running-") + static_cast<char>('a' + index % 26);
}

}  // namespace sverify::promises
