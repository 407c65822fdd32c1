#include "encoder/occupancy.h"

namespace sverify {
namespace {

Term is_class(const Wave& wave, Sharing sharing) {
  return wave.shape_is([&](const Shape& shape) { return shape.demand.sharing == sharing; });
}

Term owns_nodes(const Wave& wave) {
  return wave.shape_is([](const Shape& shape) { return shape.demand.owns_node; });
}

const Partition& partition_of(const Scene& scene, const Wave& wave) {
  return scene.site.partitions[wave.credentials().partition];
}

Term classes_clash(const Scene& scene, const Wave& wave, const Wave& holder) {
  const bool other_rows = holder.credentials().partition != wave.credentials().partition &&
                          partition_of(scene, holder).over_subscribe->rows > 1;
  const auto class_of = [](const Wave& job) {
    return SharingClass{is_class(job, Sharing::WholeNode), is_class(job, Sharing::Shared)};
  };
  return classes_clash(scene.site, class_of(wave), class_of(holder), other_rows);
}

Term job_count(const Wave& wave) {
  Term count = wave.jobs;
  for (std::size_t i = 0; i < wave.shape.size(); ++i) {
    const Count copies = wave.role.menu[i].copies;
    if (copies > 1) count = ite(wave.shape[i], wave.jobs * copies, count);
  }
  return count;
}

// Charge times time limit. The time limit is held to a menu, which keeps the product linear.
Term charge_minutes(const Scene& scene, const Wave& wave, const EffectiveLimit& limit) {
  const Term charge = scene.charge(wave, limit.tres);
  const std::vector<Count> menu = {1,  2,   10,   20,
                                   60, 240, 1440, std::min(limit.value, *wave.who().longest)};
  scene.solver.require(is_one_of(wave.time_limit, menu));
  Term product = 0;
  for (const Count minutes : menu)
    product = ite(wave.time_limit == minutes, charge * minutes, product);
  return product;
}

// What the wave adds to the limit's count; none for a limit that running jobs do not use up.
std::optional<Term> use_of(const Scene& scene, const Wave& wave, const EffectiveLimit& limit) {
  switch (limit.kind) {
    case LimitKind::GrpJobs:
    case LimitKind::MaxJobsPerUser:
    case LimitKind::MaxJobsPerAccount:
      return job_count(wave);
    case LimitKind::GrpTres:
    case LimitKind::MaxTresPerUser:
    case LimitKind::MaxTresPerAccount:
      return scene.charge(wave, limit.tres);
    case LimitKind::GrpTresRunMins:
    case LimitKind::MaxTresRunMinsPerUser:
    case LimitKind::MaxTresRunMinsPerAccount:
      return charge_minutes(scene, wave, limit);
    default:
      return std::nullopt;
  }
}

Term breaks_on_some_node(const Scene& scene, const Wave& wave, const EffectiveLimit& limit) {
  Terms breaks;
  for (int cell = 0; cell < scene.cell_count(); ++cell) {
    for (std::size_t i = 0; i < wave.shape.size(); ++i) {
      const std::optional<Share>& share = wave.footprints[cell].shares[i];
      if (share && share->charge[limit.tres] > limit.value * wave.role.menu[i].copies)
        breaks.push_back(wave.on[cell] && wave.shape[i]);
    }
  }
  return any_of(breaks);
}

// LIM-5, for the limits on one job.
Term breaks_alone(const Scene& scene, const Wave& wave, const EffectiveLimit& limit) {
  const Term one_job = job_count(wave) == 1;
  switch (limit.kind) {
    case LimitKind::MaxTresPerJob:
      return ite(one_job, scene.charge(wave, limit.tres) > limit.value,
                 breaks_on_some_node(scene, wave, limit));
    case LimitKind::MaxTresPerNode:
      return breaks_on_some_node(scene, wave, limit);
    case LimitKind::MinTresPerJob:
      return scene.charge(wave, limit.tres) < job_count(wave) * limit.value;
    case LimitKind::MaxTresMinsPerJob:
      return charge_minutes(scene, wave, limit) > limit.value;
    default:
      return false;
  }
}

// LIM-8: a node that the group already uses is free. For a job that does not fit, Slurm has no
// nodes to compare, and counts all as new (MAIN-7).
Term distinct_nodes(const Scene& scene, const Wave& wave, const Holdings& running,
                    const Pool& pool) {
  const Term placed = wave.pinned || fits(scene, wave, rooms(scene, wave, running));
  Terms used;
  for (const Term& on : wave.on) used.push_back(placed && on);
  for (const Holding& holder : running) {
    if (!holder.wave->who().charged_to(pool)) continue;
    for (int cell = 0; cell < scene.cell_count(); ++cell)
      used[cell] = used[cell] || (holder.present && holder.wave->on[cell]);
  }
  return scene.nodes_in(used) + ite(placed, 0, wave.spread);
}

Term usage_with(const Scene& scene, const Wave& wave, const Term& own, const Holdings& running,
                const EffectiveLimit& limit) {
  const bool counts_nodes = limit.tres == kNode && (limit.kind == LimitKind::GrpTres ||
                                                    limit.kind == LimitKind::MaxTresPerUser ||
                                                    limit.kind == LimitKind::MaxTresPerAccount);
  const bool whole_nodes =
      wave.shape_is([](const Shape& shape) { return shape.demand.sharing == Sharing::WholeNode; })
          .is_true();
  // A whole-node job never gets a node that is in use, wherever it is planned.
  if (counts_nodes && !whole_nodes && has(scene.site.release, Behaviour::DistinctNodeLimits))
    return distinct_nodes(scene, wave, running, limit.pool);
  Terms usage = {own};
  for (const Holding& holder : running) {
    if (holder.wave->who().charged_to(limit.pool))
      usage.push_back(ite(holder.present, *use_of(scene, *holder.wave, limit), 0));
  }
  return sum(usage);
}

}  // namespace

Term classes_clash(const Site& site, const SharingClass& job, const SharingClass& holder,
                   bool other_rows) {
  const Term counts =
      has(site.release, Behaviour::SharingNeedsASharingJob) ? holder.shared : Term(true);
  return any_of({holder.whole_node, job.whole_node, holder.one_row() && job.shared,
                 job.one_row() && other_rows && counts});
}

Room room(const Scene& scene, const Wave& wave, int cell, const Holdings& running) {
  const NodeClass& node = scene.node(cell);
  const Footprint& own = wave.footprints[cell];
  const Partition& partition = partition_of(scene, wave);
  Terms cores = {own.cores};
  Terms partition_cpus = {own.cpus};
  Terms memory = {own.memory};
  Terms gpus = {own.gpus};
  Terms clashes;
  Terms owned;
  for (const Holding& holder : running) {
    const Term here = holder.present && holder.wave->on[cell];
    const Term active = here && !holder.suspended;
    const Footprint& held = holder.wave->footprints[cell];
    cores.push_back(ite(active, held.cores, 0));
    memory.push_back(ite(here, held.memory, 0));
    gpus.push_back(ite(here, held.gpus, 0));
    if (holder.wave->credentials().partition == wave.credentials().partition)
      partition_cpus.push_back(ite(active, held.cpus, 0));
    clashes.push_back(active && classes_clash(scene, wave, *holder.wave));
    if (holder.wave->who().user != wave.who().user)
      owned.push_back(here && (owns_nodes(wave) || owns_nodes(*holder.wave)));
  }

  // SEL-5: sharing jobs may fill every row of cores.
  const Term all_cores =
      ite(is_class(wave, Sharing::Shared), node.usable_cores() * partition.over_subscribe->rows,
          node.usable_cores());
  const Count cap = *partition.max_cpus_per_node;
  const Term resources = all_of({sum(cores) <= all_cores, sum(memory) <= node.usable_memory(),
                                 sum(gpus) <= node.gres_count("gpu"),
                                 cap == kUnlimited ? Term(true) : sum(partition_cpus) <= cap});
  return {*node.available && own.usable && resources, !any_of(clashes), !any_of(owned)};
}

Terms rooms(const Scene& scene, const Wave& wave, const Holdings& running) {
  Terms free;
  for (int cell = 0; cell < scene.cell_count(); ++cell)
    free.push_back(room(scene, wave, cell, running).all());
  return free;
}

Term fits(const Scene& scene, const Wave& wave, const Terms& free) {
  return fits_where_it_is(scene, wave, free) ||
         (!wave.pinned && scene.nodes_in(free) >= wave.spread);
}

Term fits_where_it_is(const Scene& scene, const Wave& wave, const Terms& free) {
  Terms each;
  for (int cell = 0; cell < scene.cell_count(); ++cell)
    each.push_back(implies(wave.on[cell], free[cell]));
  return all_of(each);
}

Headroom headroom(const Scene& scene, const Wave& wave, const Holdings& running) {
  Headroom result;
  for (const EffectiveLimit& limit : wave.who().limits) {
    const std::optional<Term> own = use_of(scene, wave, limit);
    const Term alone = own ? *own > limit.value : breaks_alone(scene, wave, limit);
    const Term over = own ? usage_with(scene, wave, *own, running, limit) > limit.value : alone;
    result.over.push_back(over);
    result.too_large = result.too_large || alone;
    if (limit.tres == kNone) result.over_job_count = result.over_job_count || over;
  }
  result.over_limit = any_of(result.over);

  if (scene.license != kNone) {
    Terms used = {wave.licenses};
    for (const Holding& holder : running)
      used.push_back(ite(holder.present, holder.wave->licenses, 0));
    result.short_of_licenses = sum(used) > scene.site.licenses[scene.license].count;
  }
  return result;
}

Term can_join(const Scene& scene, const Wave& wave, const Holdings& running) {
  return fits_where_it_is(scene, wave, rooms(scene, wave, running)) &&
         headroom(scene, wave, running).allows();
}

}  // namespace sverify
