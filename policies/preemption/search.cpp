// Each search fills nodes with jobs that the preemptor is meant to displace, and asks for demands
// under which the suspect's rule keeps it waiting.
#include <algorithm>

#include "encoder/priority.h"
#include "model/duration.h"
#include "policies/preemption/parts.h"
#include "policies/preemption/stage.h"

namespace sverify::preemption {
namespace {

constexpr const char* kVictim = "urgent";
constexpr Count kMostRefills = 24;
constexpr Count kMostHolders = 200;

Hindrance hindrance_of(Fault fault) {
  switch (fault) {
    case Fault::NoGang:
      return Hindrance::NoGang;
    case Fault::Owner:
    case Fault::OwnerFlag:
      return Hindrance::Owner;
    case Fault::SuspendedMemory:
      return Hindrance::Memory;
    case Fault::SuspendedGres:
      return Hindrance::Gres;
    case Fault::SuspendedSharing:
      return Hindrance::Sharing;
    default:
      return Hindrance::Denied;
  }
}

// A limit on jobs, or on more than one job may hold, takes many to fill.
void let_fill(const Site& site, const Suspect& suspect, const EffectiveLimit& limit, Role& holder) {
  holder.most_jobs = kMostHolders;
  if (limit.tres != kNone || limit.value > kMostHolders || holder.menu.empty()) return;
  const NodeClass& node = site.node_classes[suspect.node_class];
  Shape crowd = holder.menu.front();
  crowd.copies = std::max<Count>(ceil_div(limit.value, node.size()), 1);
  while (crowd.copies < limit.value && limit.value % crowd.copies != 0) ++crowd.copies;
  const std::optional<Share> share = share_of(site, *holder.who, crowd, suspect.node_class);
  if (crowd.copies > 1 && share && share->cores <= node.usable_cores() &&
      share->memory <= node.usable_memory())
    holder.menu.push_back(crowd);
}

Slice slice_for(const Inquiry& inquiry, const Suspect& suspect) {
  const Fault fault = fault_of(suspect);
  Slice slice{.focus = suspect.node_class, .parts = 2};
  const char* names[] = {kVictim, "low", "other"};
  for (std::size_t i = 0; i < suspect.parties.size(); ++i)
    slice.roles.push_back(role(inquiry, names[i], *suspect.parties[i], suspect.node_class));
  if (fault >= Fault::ExemptRefill) slice.roles.push_back(slice.roles.back());
  if (fault == Fault::PlannedElsewhere) {
    slice.roles.push_back(slice.roles.back());
    slice.parts = 3;
  }
  if (fault == Fault::License)
    slice.license = common_license(inquiry.site, *suspect.parties[0], *suspect.parties[1]);
  if (suspect.cause.limit) let_fill(inquiry.site, suspect, *suspect.cause.limit, slice.roles[1]);
  return slice;
}

class Search {
 public:
  Search(const Inquiry& inquiry, const Suspect& suspect, Solver& solver, const Offer& offer)
      : site_(inquiry.site),
        fault_(fault_of(suspect)),
        solver_(solver),
        offer_(offer),
        stage_(inquiry, solver, slice_for(inquiry, suspect)),
        scene_(stage_.scene),
        urgent_(stage_.preemptor()),
        low_(stage_.wave(1)),
        wait_(rounded(fair_wait(site_, low_.credentials()) + 5 * kMinute)) {}

  void run(const Suspect& suspect) {
    if (fault_ >= Fault::ExemptRefill) return refill();
    if (fault_ == Fault::Outranked) return outranked();
    if (fault_ == Fault::MixedModes) return mixed_modes();
    if (fault_ == Fault::License) {
      solver_.require(headroom(scene_, urgent_, {{&low_}}).short_of_licenses);
      solver_.prefer(urgent_.licenses == 1);
    } else if (suspect.cause.limit) {
      require_over(*suspect.cause.limit);
    } else {
      require_blocked_by(low_);
      const Hindrance hindrance = hindrance_of(fault_);
      solver_.require(stage_.somewhere(low_, [&](const Encounter& met) { return met[hindrance]; }));
      solver_.require(
          !stage_.somewhere(low_, [&](const Encounter& met) { return !met[hindrance]; }));
      solver_.require(headroom(scene_, urgent_, {{&low_}}).allows() ||
                      fault_ <= Fault::TiersIgnored);
    }
    stage_.require_lasting(low_, kMinute + wait_);
    stage_.play([&] { return offer_(plain_trace(kMinute, wait_)); });
  }

 private:
  void require_blocked_by(const Wave& holder) {
    solver_.require(!stage_.fits_beside(urgent_, {{&holder}}));
    stage_.require_meeting(urgent_, holder);
  }

  // Nothing but the suspect's rule keeps the holder in place.
  void require_preemptable(const Wave& holder) {
    require_blocked_by(holder);
    require_only_selection(holder);
  }

  void require_only_selection(const Wave& holder) {
    solver_.require(!stage_.somewhere(
        holder, [](const Encounter& met) { return met.hindered() || met.by_overlap; }));
  }

  void require_over(const EffectiveLimit& limit) {
    const std::vector<EffectiveLimit>& limits = urgent_.who().limits;
    const Headroom room = headroom(scene_, urgent_, {{&low_}});
    for (std::size_t i = 0; i < limits.size(); ++i) {
      const EffectiveLimit& each = limits[i];
      if (each.pool == limit.pool && each.kind == limit.kind && each.tres == limit.tres)
        solver_.require(room.over[i]);
    }
    solver_.prefer(low_.jobs <= 8);
  }

  Trace plain_trace(Seconds arrival, Seconds wait) const {
    Trace trace{.until = arrival + wait + kShortRun, .victim = kVictim};
    stage_.add(trace, low_, "low", 0, arrival + wait, true);
    stage_.add(trace, urgent_, kVictim, arrival, kShortRun);
    return trace;
  }

  void mixed_modes() {
    const Wave& first = stage_.wave(2);
    const Seconds wait =
        std::max(wait_, rounded(fair_wait(site_, first.credentials()) + 5 * kMinute));
    const Seconds arrival = kMinute + rounded(*exempt_time(site_, first.credentials()));
    stage_.require_running({{&low_}, {&first}});
    require_preemptable(low_);
    solver_.require(headroom(scene_, urgent_, {{&low_}, {&first}}).allows());
    solver_.prefer(stage_.fits_beside(urgent_, {{&first}}));
    for (const Wave* holder : {&low_, &first}) stage_.require_lasting(*holder, arrival + wait);
    stage_.play([&] {
      // Among equals the older job heads the candidates, or the younger under youngest_first.
      Trace trace{.until = arrival + wait + kShortRun, .victim = kVictim};
      const bool later = *site_.preempt.youngest_first;
      stage_.add(trace, first, "shield", later ? 30 : 0, arrival + wait, true);
      stage_.add(trace, low_, "low", later ? 0 : 30, arrival + wait, true);
      stage_.add(trace, urgent_, kVictim, arrival, kShortRun);
      return offer_(trace);
    });
  }

  // The rival has waited for `lead` when the preemptor comes, and is planned on its nodes.
  void outranked() {
    const Wave& rival = stage_.wave(2);
    const std::vector<Count> leads = {kMinute, 10 * kMinute, kHour,   6 * kHour,
                                      kDay,    3 * kDay,     7 * kDay};
    const Term lead = solver_.integer("lead", leads.front(), leads.back());
    solver_.require(is_one_of(lead, leads));
    for (const Count most : leads) solver_.prefer(lead <= most);
    const Term aged = most(lead - *site_.priority.calc_period, 0);  // PRI-11
    solver_.require(tries_oldest_first(site_) || outranks(scene_, rival, aged, urgent_, 0));
    require_preemptable(low_);
    solver_.require(!stage_.fits_beside(rival, {{&low_}}));
    stage_.require_meeting(rival, low_);
    stage_.require_meeting(rival, urgent_);
    for (const Wave* waiting : {&rival, &urgent_})
      solver_.require(headroom(scene_, *waiting, {{&low_}}).allows());
    solver_.require(low_.duration() >= lead + kMinute + wait_);
    solver_.require(urgent_.duration() + lead >= low_.duration());
    stage_.play([&] {
      Trace trace = plain_trace(kMinute + solver_.value(lead), wait_);
      trace.culprits.clear();
      trace.until += kShortRun;
      stage_.add(trace, rival, "ahead", kMinute, kShortRun, true);
      return offer_(trace);
    });
  }

  // A wider job, which is preempted last, takes all nodes but those of the preemptor's choice.
  void require_other_nodes_taken(const Wave& next) {
    const Wave& wide = stage_.wave(3);
    stage_.require_running({{&wide}, {&low_}, {&next}});
    stage_.require_lasting(wide, 2 * wait_);
    solver_.require(wide.width >= urgent_.width && wide.width >= low_.width);
    for (int cell = 0; cell < scene_.cell_count(); ++cell)
      solver_.require(implies(wide.on[cell], !room(scene_, low_, cell, {{&wide}}).all() &&
                                                 !urgent_.on[cell] && !next.on[cell]));
    for (const Wave* holder : {&low_, &next}) {
      solver_.require(!stage_.fits_beside(urgent_, {{&wide}, {holder}}));
      require_only_selection(*holder);
    }
    solver_.require(can_join(scene_, urgent_, {{&wide}}));
    solver_.prefer(wide.on.front());  // backfill plans on the first nodes
  }

  void refill() {
    const Wave& next = stage_.wave(2);
    if (fault_ == Fault::PlannedElsewhere) {
      require_other_nodes_taken(next);
    } else {
      stage_.require_running({{&low_}, {&next}});
      require_preemptable(low_);
      require_preemptable(next);
    }
    solver_.require(headroom(scene_, urgent_, {{&low_}, {&next}}).allows());
    const Seconds exempt = *exempt_time(site_, low_.credentials());
    const Seconds safe =
        std::min(exempt > 0 ? exempt : *grace_time(site_, low_.credentials()), kYear);
    const Seconds step =
        safe >= 4 * kMinute ? safe / 2 / kMinute * kMinute : std::max<Seconds>(safe / 3, 5);
    // A grace time counts from the preemptor's arrival, so one job just before its end may do.
    const bool try_late = exempt == 0 && safe >= 4 * kMinute;
    const auto offer_model = [&] {
      return (try_late && offer_(refill_trace(next, safe, safe))) ||
             offer_(refill_trace(next, safe, step));
    };
    stage_.play(offer_model, fault_ != Fault::PlannedElsewhere);
  }

  // Each new job starts while the one before is still safe, and is planned to end before it.
  Trace refill_trace(const Wave& next, Seconds safe, Seconds step) const {
    const Seconds arrival = std::min(kMinute, step / 2);
    const Count count = std::min(ceil_div(arrival + latency(site_) + kMinute, step), kMostRefills);
    const Minutes shrink = to_minutes(rounded(step + 2 * *site_.scheduler.bf_resolution + kMinute));
    const Minutes first_limit =
        std::min(*low_.who().longest, to_minutes(rounded(2 * wait_)) + count * shrink);

    Trace trace{.until = rounded(count * step + wait_), .victim = kVictim};
    // Among jobs of one width the older is preempted first (PRE-7).
    const bool has_wide = fault_ == Fault::PlannedElsewhere;
    const bool wide_first = has_wide && solver_.holds(stage_.wave(3).width > low_.width);
    if (wide_first) stage_.add(trace, stage_.wave(3), "wide", 0, trace.until);
    for (Count i = 0; i <= count; ++i) {
      std::vector<TraceJob> jobs =
          jobs_of(scene_, i % 2 == 0 ? low_ : next, "low-" + std::to_string(i + 1), i * step,
                  i + 2 <= count ? safe + 2 * step : trace.until, Placement::AsSolved);
      jobs.front().request.time = std::max<Minutes>(first_limit - i * shrink, 1);
      if (i > 0 && fault_ == Fault::InteractiveRefill)
        jobs.front().request.command = Command::Salloc;
      add_jobs(trace, jobs, i > 0);
    }
    if (has_wide && !wide_first) stage_.add(trace, stage_.wave(3), "beside", 0, trace.until);
    stage_.add(trace, urgent_, kVictim, arrival, kShortRun);
    return trace;
  }

  const Site& site_;
  const Fault fault_;
  Solver& solver_;
  const Offer& offer_;
  Stage stage_;
  const Scene& scene_;
  const Wave& urgent_;
  const Wave& low_;
  const Seconds wait_;  // clearly longer than is fair
};

}  // namespace

void search(const Inquiry& inquiry, const Suspect& suspect, Solver& solver, const Offer& offer) {
  Search(inquiry, suspect, solver, offer).run(suspect);
}

}  // namespace sverify::preemption
