#include <algorithm>

#include "encoder/priority.h"
#include "policies/preemption/stage.h"
#include "policies/protection/parts.h"
#include "policies/watch.h"

namespace sverify::protection {
namespace {

using namespace preemption;

constexpr const char* kVictim = "low";
constexpr Count kMostNeeded = 128;

// A few ways to fill a node with a bystander and with larger jobs, and to ask for all the rest.
class Layouts {
 public:
  Layouts(const Site& site, const Suspect& suspect)
      : site_(site),
        node_class_(suspect.node_class),
        holder_(*suspect.parties[0]),
        preemptor_(*suspect.parties[1]) {
    const NodeClass& node = site.node_classes[node_class_];
    const Count cores = node.usable_cores();
    const Count threads = node.cpus_per_core();
    const Megabytes little = std::clamp<Megabytes>(node.usable_memory() / cores / 4, 1, 100);
    const Megabytes rest = node.usable_memory() - little;
    const Count needed = reorder_rounds(site);
    for (const std::optional<Megabytes> memory : {std::optional<Megabytes>(), {little}}) {
      add(bystander, holder_, {}, memory);
      add(needed_jobs, holder_, 2 * threads, memory, std::min(needed, (cores - 1) / 2));
      add(preemptor, preemptor_, (cores - 1) * threads, memory);
    }
    const Count copies = std::max<Count>(std::min(needed, cores - 1), 1);
    const Megabytes each = rest / copies;
    add(needed_jobs, holder_, {}, each > 1000 ? each / 100 * 100 : each, copies);
    add(preemptor, preemptor_, {}, rest);
    one_needed = needed_jobs;
    for (Shape& shape : one_needed) shape.copies = 1;
  }

  std::vector<Shape> preemptor;
  std::vector<Shape> bystander;
  std::vector<Shape> needed_jobs;
  std::vector<Shape> one_needed;

 private:
  void add(std::vector<Shape>& menu, const Submitter& who, std::optional<Count> cpus,
           std::optional<Megabytes> memory, Count copies = 1) {
    const auto [at, is_new] = usual_.try_emplace(&who);
    if (is_new) at->second = shapes_for(site_, who, node_class_);
    if (at->second.empty() || copies < 1 || cpus.value_or(1) < 1 || memory.value_or(1) < 1) return;
    Request request = at->second.front().request;
    if (cpus) request.cpus_per_task = cpus;
    request.mem = memory;
    std::optional<Shape> shape = shape_of(site_, who, request);
    if (!shape || !share_of(site_, who, *shape, node_class_)) return;
    shape->copies = copies;
    menu.push_back(*shape);
  }

  const Site& site_;
  NodeClassId node_class_;
  const Submitter& holder_;
  const Submitter& preemptor_;
  std::map<const Submitter*, std::vector<Shape>> usual_;
};

Slice slice_for(const Inquiry& inquiry, const Suspect& suspect) {
  const Submitter& holder = *suspect.parties[0];
  const Submitter& preemptor = *suspect.parties[1];
  const NodeClassId home = suspect.node_class;
  Slice slice{.focus = home, .parts = 2};
  if (fault_of(suspect) == Fault::Bystander) {
    const Layouts menus(inquiry.site, suspect);
    slice.roles = {{"urgent", &preemptor, menus.preemptor},
                   {kVictim, &holder, menus.bystander},
                   {"needed", &holder, menus.needed_jobs, kMostNeeded},
                   {"one", &holder, menus.one_needed}};
    // With too few cores for the needed jobs, the bystander's node is a part of its own.
    if (inquiry.site.node_classes[home].usable_cores() <= 2 * reorder_rounds(inquiry.site))
      slice.parts = 3;
    return slice;
  }
  slice.roles = {role(inquiry, "urgent", preemptor, home), role(inquiry, kVictim, holder, home)};
  if (fault_of(suspect) == Fault::NodeTaken)
    slice.roles.push_back(role(inquiry, "other", *suspect.parties[2], home));
  if (fault_of(suspect) == Fault::StartedElsewhere || fault_of(suspect) == Fault::RowBypass)
    slice.roles.push_back(slice.roles.back());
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
        grace_(std::min(*promised_grace(site_, low_.credentials()), kYear)) {
    const Seconds exempt = std::min(*exempt_time(site_, low_.credentials()), kYear);
    // Under partition_job_depth, jobs that come together start only in the next cycle.
    const bool crowd = fault_ == Fault::Bystander && *site_.scheduler.partition_job_depth > 0;
    const Seconds filled = kMinute + (crowd ? rounded(scheduling_cycle(site_)) : 0);
    arrival_ = fault_ != Fault::GangBypass ? filled + rounded(exempt)
               : exempt > 0                ? std::clamp<Seconds>(exempt / 2, 5, kMinute)
                                           : kMinute;
    end_ = arrival_ + rounded(grace_ + 2 * kShortRun);
    stage_.require_lasting(low_, end_);
  }

  void run() {
    if (fault_ == Fault::Bystander) return bystander();
    if (fault_ == Fault::StartedElsewhere) return started_elsewhere();
    solver_.require(headroom(scene_, urgent_, {{&low_}}).allows());
    stage_.require_meeting(urgent_, low_);
    const bool by_gang = fault_ == Fault::GangBypass;
    solver_.require(stage_.somewhere(
        low_, [&](const Encounter& met) { return by_gang ? met.by_overlap : met.in_the_way; }));
    solver_.require(!stage_.somewhere(low_, [&](const Encounter& met) {
      return met.hindered() || (fault_ == Fault::NodeTaken && met.by_overlap);
    }));
    if (fault_ == Fault::NodeTaken) return node_taken();
    if (fault_ == Fault::RowBypass) return row_bypass();
    stage_.play([&] { return offer_(plain_trace()); });
  }

 private:
  Trace plain_trace() const {
    Trace trace{.until = end_, .victim = kVictim};
    stage_.add(trace, low_, kVictim, 0, end_);
    stage_.add(trace, urgent_, "urgent", arrival_, kShortRun, true);
    return trace;
  }

  void row_bypass() {
    const Wave& older = stage_.wave(2);
    stage_.require_running({{&older}, {&low_}});
    stage_.require_lasting(older, end_);
    solver_.require(!stage_.somewhere(low_, [](const Encounter& met) { return !met.in_the_way; }));
    stage_.play([&] {
      Trace trace{.until = end_, .victim = kVictim};
      stage_.add(trace, older, "older", 0, end_);
      stage_.add(trace, low_, kVictim, arrival_, end_);
      stage_.add(trace, urgent_, "urgent", arrival_ + kMinute, kShortRun, true);
      return offer_(trace);
    });
  }

  void node_taken() {
    const Wave& rival = stage_.wave(2);
    const Seconds delay = std::clamp<Seconds>(grace_ / 2, 5, kMinute);
    solver_.require(!outranks(scene_, urgent_, grace_, rival, grace_ - delay));
    solver_.require(!stage_.fits_beside(rival, {{&low_}}));
    solver_.require(!stage_.fits_beside(urgent_, {{&rival}}));
    stage_.require_meeting(rival, low_);
    stage_.require_meeting(rival, urgent_);
    stage_.play([&] {
      Trace trace = plain_trace();
      stage_.add(trace, rival, "other", arrival_ + delay, kShortRun);
      return offer_(trace);
    });
  }

  // Either of two jobs would make room. One is signalled, and the other then ends by itself.
  void started_elsewhere() {
    const Wave& other = stage_.wave(2);
    stage_.require_running({{&low_}, {&other}});
    stage_.require_lasting(other, end_);
    solver_.require(!stage_.fits_beside(urgent_, {{&low_}, {&other}}));
    solver_.require(stage_.fits_beside(urgent_, {{&low_}}) &&
                    stage_.fits_beside(urgent_, {{&other}}));
    solver_.require(headroom(scene_, urgent_, {{&low_}, {&other}}).allows());
    solver_.require(low_.width <= other.width);
    // On separate nodes they must exclude each other, or Slurm would pack them and leave one idle.
    for (int cell = 0; cell < scene_.cell_count(); ++cell) {
      const Term apart = low_.on[cell] && !other.on[cell] && !other.pinned;
      solver_.require(implies(apart, !room(scene_, other, cell, {{&low_}}).all()));
      // Nor may either have a choice of nodes that are of no use to the preemptor.
      for (const Wave* holder : {&low_, &other})
        solver_.require(implies(!holder->pinned && holder->footprints[cell].usable,
                                urgent_.footprints[cell].usable));
    }
    // An overlap has no grace time, so the jobs must clash over more than cores.
    if (*site_.preempt.gang)
      solver_.require(!stage_.somewhere(low_, [](const Encounter& met) { return met.by_overlap; }));
    stage_.play([&] {
      const bool later = *site_.preempt.youngest_first;
      const Seconds start = later ? 0 : 30;
      Trace trace{.until = end_, .victim = kVictim};
      stage_.add(trace, low_, kVictim, later ? 30 : 0, end_);
      stage_.add(trace, other, "brief", start, arrival_ + std::min(grace_ / 2, kMinute) - start);
      stage_.add(trace, urgent_, "urgent", arrival_, kShortRun, true);
      return offer_(trace);
    });
  }

  // PRE-7: the bystander heads the candidates, and more jobs are needed than there are rounds.
  void bystander() {
    const Wave& needed = stage_.wave(2);
    const Wave& one = stage_.wave(3);
    Term count = 0;
    for (std::size_t i = 0; i < needed.shape.size(); ++i) {
      count = ite(needed.shape[i], needed.jobs * needed.role.menu[i].copies, count);
      solver_.require(implies(needed.shape[i], one.shape[i]));
    }
    for (int cell = 0; cell < scene_.cell_count(); ++cell) {
      solver_.require(implies(needed.on[cell], urgent_.on[cell]));
      solver_.require(implies(low_.on[cell] || one.on[cell], needed.on[cell]));
    }
    solver_.require(keeps_bystander(site_, count, false));
    solver_.require(low_.width == 1 && needed.width == 1 && urgent_.width == needed.spread);
    stage_.require_running({{&low_}, {&needed}});
    stage_.require_lasting(needed, end_);
    stage_.require_meeting(urgent_, needed);
    stage_.require_meeting(needed, low_);
    solver_.require(stage_.fits_beside(urgent_, {{&low_}}) &&
                    !stage_.fits_beside(urgent_, {{&one}}));
    solver_.require(headroom(scene_, urgent_, {{&low_}, {&needed}}).allows());
    solver_.require(!stage_.somewhere(
        needed, [](const Encounter& met) { return met.hindered() || met.by_overlap; }));
    // One node with a few jobs is easier to read than a whole partition without -w.
    solver_.prefer(needed.jobs == 1);
    solver_.prefer(count < 2 * reorder_rounds(site_));
    stage_.play([&] {
      const bool later = *site_.preempt.youngest_first;
      Trace trace{.until = end_, .victim = kVictim};
      stage_.add(trace, low_, kVictim, later ? 30 : 0, end_);
      stage_.add(trace, needed, "large", later ? 0 : 30, end_);
      stage_.add(trace, urgent_, "urgent", arrival_, kShortRun, true);
      return offer_(trace);
    });
  }

  const Site& site_;
  const Fault fault_;
  Solver& solver_;
  const Offer& offer_;
  Stage stage_;
  const Scene& scene_;
  const Wave& urgent_;
  const Wave& low_;
  const Seconds grace_;
  Seconds arrival_ = 0;
  Seconds end_ = 0;
};

}  // namespace

void search(const Inquiry& inquiry, const Suspect& suspect, Solver& solver, const Offer& offer) {
  if (fault_of(suspect) == Fault::Bystander && reorder_rounds(inquiry.site) > kMostNeeded) return;
  Search(inquiry, suspect, solver, offer).run();
}

}  // namespace sverify::protection
