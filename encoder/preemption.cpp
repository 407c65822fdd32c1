#include "encoder/preemption.h"

#include <algorithm>

#include "model/preemption.h"

namespace sverify {
namespace {

constexpr Count kRankCap = 0xffff;

// SEL-6. Under preempt/qos, suspension gives every partition one more row (PRE-12).
Term classes_clash(const Pairing& rules, const Load& own, const Load& held, bool extra_row) {
  const bool other_rows = !rules.same_partition && (rules.holder_has_rows || extra_row);
  return any_of({own.whole, held.whole, own.shared && !held.shared, !own.shared && other_rows});
}

Load load_of(const Wave& wave, int cell) {
  const Footprint& print = wave.footprints[cell];
  const auto is = [&](Sharing sharing) {
    return wave.shape_is([&](const Shape& shape) { return shape.demand.sharing == sharing; });
  };
  return {.cores = print.cores,
          .memory = print.memory,
          .gres = print.gpus,
          .whole = is(Sharing::WholeNode),
          .shared = is(Sharing::Shared),
          .owns = wave.shape_is([](const Shape& shape) { return shape.demand.owns_node; })};
}

struct FreeLoad {
  Load load;
  Term plain;
};

FreeLoad any_load(Solver& solver, const std::string& name, const Habits& habits,
                  const Meeting& node) {
  const Term exclusive = solver.boolean(name + ".exclusive");
  const Term oversubscribed = solver.boolean(name + ".oversubscribe");
  const Term flagged_owner = habits.may_own ? solver.boolean(name + ".owner") : Term(false);
  const auto is = [&](Sharing sharing) {
    return any_of({exclusive && habits.exclusive == sharing,
                   !exclusive && oversubscribed && habits.oversubscribed == sharing,
                   !exclusive && !oversubscribed && habits.plain == sharing});
  };
  const Load load{
      .cores = solver.integer(name + ".cores", 1, node.cores),
      .memory = solver.integer(name + ".memory", 0, habits.tracks_memory ? node.memory : 0),
      .gres = solver.integer(name + ".gres", 0, node.gres),
      .whole = is(Sharing::WholeNode),
      .shared = is(Sharing::Shared),
      .owns = habits.owns || flagged_owner};
  solver.require(implies(load.whole, load.cores == node.cores));
  return {load, !exclusive && !oversubscribed && !flagged_owner};
}

}  // namespace

Pairing pairing(const Site& site, const Credentials& preemptor, const Credentials& holder) {
  const Partition& theirs = site.partitions[holder.partition];
  Pairing rules{
      .allowed = may_preempt(site, preemptor, holder) != MayPreempt::No,
      .mode = *preempt_mode(site, holder),
      .gang = *site.preempt.gang,
      .by_qos = *site.preempt.type == PreemptType::Qos,
      .linear = *site.select.type == SelectType::Linear,
      .main_pass = *site.scheduler.sched_interval >= 0,
      .same_partition = preemptor.partition == holder.partition,
      .lower_tier = *theirs.priority_tier<*site.partitions[preemptor.partition].priority_tier,
                                          .holder_has_rows = theirs.over_subscribe->rows> 1};
  // GANG needs no PreemptType for this.
  const bool by_tier = *site.preempt.type == PreemptType::PartitionPrio;
  const bool spared = by_tier && *theirs.preempt_mode == PreemptMode::Off;
  rules.overlapped = rules.gang && !rules.linear && rules.lower_tier && !spared;
  rules.overlap_waits = by_tier && rules.mode == PreemptMode::Suspend &&
                        has(site.release, Behaviour::ExemptTimeCoversSuspension);
  return rules;
}

Encounter encounter(const Pairing& rules, const Load& left, const Load& own, const Load& held) {
  const Term short_of_cores = own.cores + held.cores > left.cores;
  const Term short_of_memory = own.memory + held.memory > left.memory;
  const Term short_of_gres = own.gres + held.gres > left.gres;
  const Term owned = own.owns || held.owns;
  const Term apart_from_cores =
      any_of({short_of_memory, short_of_gres, owned, classes_clash(rules, own, held, false)});

  Encounter result{.in_the_way = short_of_cores || apart_from_cores,
                   .by_overlap = rules.overlapped && short_of_cores && !apart_from_cores};
  const auto set = [&](Hindrance which, const Term& when) {
    result.hindrances[static_cast<int>(which)] = when;
  };
  if (!rules.allowed) {
    set(Hindrance::Denied, result.in_the_way && !result.by_overlap);
    return result;
  }
  // PRE-3: only the main pass adds back the nodes of candidates, and only of exclusive ones.
  set(Hindrance::Owner, owned && !(held.whole && rules.main_pass));
  if (rules.mode != PreemptMode::Suspend) return result;
  if (!rules.gang) {
    set(Hindrance::NoGang, result.in_the_way);
    return result;
  }
  set(Hindrance::Memory, short_of_memory);
  set(Hindrance::Gres, short_of_gres);
  const Term no_row = all_of({rules.by_qos, rules.same_partition, !own.shared, short_of_cores});
  set(Hindrance::Sharing,
      !rules.linear && (classes_clash(rules, own, held, rules.by_qos) || no_row));
  return result;
}

Encounter encounter(const Scene& scene, const Wave& preemptor, const Wave& holder, int cell) {
  const NodeClass& node = scene.node(cell);
  return encounter(pairing(scene.site, preemptor.credentials(), holder.credentials()),
                   {node.usable_cores(), node.usable_memory(), node.gres_count("gpu")},
                   load_of(preemptor, cell), load_of(holder, cell));
}

Habits habits(const Site& site, const Workload& workload, const Credentials& credentials) {
  const Demand plain = demand_of(site, credentials, {});
  return {.plain = plain.sharing,
          .exclusive = demand_of(site, credentials, {.exclusive = Exclusive::Node}).sharing,
          .oversubscribed = demand_of(site, credentials, {.oversubscribe = true}).sharing,
          .owns = plain.owns_node,
          .may_own = !workload.no_owner_flags,
          .tracks_memory = plain.tracks_memory};
}

void Meeting::put_on(const Site& site, NodeClassId node_class) {
  const NodeClass& node = site.node_classes[node_class];
  cores = std::max<Count>(node.usable_cores(), 1);
  memory = std::max<Megabytes>(node.usable_memory(), 0);
  gres = 0;
  for (const Gres& device : node.gres) gres += device.no_consume ? 0 : device.count;
  most_memory_asked = 0;
  for (const PartitionId id : node.partitions) {
    const Megabytes cap = *job_defaults(site, id).max_mem_per_cpu;
    const Count rows = site.partitions[id].over_subscribe->rows + (rules.by_qos ? 1 : 0);
    const Megabytes row = cap == 0 ? 2 * memory : std::min(cap, memory) * node.usable_cpus();
    most_memory_asked = std::min(most_memory_asked + rows * row, 2 * memory);
  }
}

FreeEncounter any_encounter(Solver& solver, const Meeting& meeting) {
  const FreeLoad own = any_load(solver, "preemptor", meeting.preemptor, meeting);
  const FreeLoad held = any_load(solver, "holder", meeting.holder, meeting);
  const Load left{solver.integer("left.cores", 0, meeting.cores),
                  solver.integer("left.memory", 0, meeting.memory),
                  solver.integer("left.gres", 0, meeting.gres)};
  // Memory and GRES are never oversubscribed (SEL-5), so the holder too has had room.
  for (const Load& load : {own.load, held.load})
    solver.require(load.memory <= left.memory && load.gres <= left.gres);
  solver.require(own.load.cores <= left.cores);
  solver.require(meeting.memory - left.memory + own.load.memory + held.load.memory <=
                 meeting.most_memory_asked);
  return {encounter(meeting.rules, left, own.load, held.load), own.plain && held.plain};
}

bool tries_oldest_first(const Site& site) {
  const auto tiers_differ = [](const Partition& one, const Partition& other) {
    return *one.priority_tier != *other.priority_tier;
  };
  return !*site.scheduler.backfill && !*site.priority.multifactor &&
         !has(site.release, Behaviour::BuiltinAlwaysSorts) &&
         std::adjacent_find(site.partitions.begin(), site.partitions.end(), tiers_differ) ==
             site.partitions.end();
}

bool may_head_candidates(const Site& site, const Credentials& first, const Credentials& second) {
  const auto rank = [&](const Credentials& who) {
    const bool by_qos = *site.preempt.type == PreemptType::Qos && who.qos != kNone;
    return std::min(by_qos ? *site.accounting.qos[who.qos].priority
                           : *site.partitions[who.partition].priority_tier,
                    kRankCap);
  };
  return *site.preempt.youngest_first || rank(first) <= rank(second);
}

Count reorder_rounds(const Site& site) { return *site.preempt.reorder_count + 2; }

// Each round moves to the front one job that it has shown to be needed, and only the round after
// the last of these leaves out all the rest. Sorting by overlap can undo that order.
Term keeps_bystander(const Site& site, const Term& needed, const Term& uneven) {
  return needed >= reorder_rounds(site) || (!*site.preempt.strict_order && uneven && needed >= 2);
}

}  // namespace sverify
