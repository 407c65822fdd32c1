#include "policies/preemption/stage.h"

#include <algorithm>

#include "model/duration.h"

namespace sverify::preemption {

std::vector<Shape> contested_shapes(const Inquiry& inquiry, const Submitter& who,
                                    NodeClassId node_class) {
  const Site& site = inquiry.site;
  const NodeClass& node = site.node_classes[node_class];
  std::vector<Shape> shapes = shapes_for(site, who, node_class);
  if (shapes.empty()) return shapes;
  const Request plain = shapes.front().request;
  const bool tracks_memory = shapes.front().demand.tracks_memory;
  const auto add = [&](const auto& change) {
    Request request = plain;
    change(request);
    const std::optional<Shape> shape = shape_of(site, who, request);
    if (shape && share_of(site, who, *shape, node_class)) shapes.push_back(*shape);
  };

  const Megabytes cap = *job_defaults(site, who.credentials.partition).max_mem_per_node;
  const Megabytes most_of_it = node.usable_memory() * 3 / 4;
  const Megabytes memory = most_of_it > 4000 ? most_of_it / 1000 * 1000 : most_of_it;
  if (tracks_memory && memory > 0)
    add([&](Request& request) { request.mem = cap > 0 ? std::min(cap, memory) : memory; });
  const Count gpus = node.gres_count("gpu");
  if (gpus > 0 && plain.gres.empty()) add([](Request& request) { request.gres = {{"gpu"}}; });
  if (gpus > 1) add([&](Request& request) { request.gres = {{"gpu", "", gpus}}; });
  if (!inquiry.workload.no_owner_flags)
    add([](Request& request) { request.exclusive = Exclusive::User; });
  return shapes;
}

Role role(const Inquiry& inquiry, const std::string& name, const Submitter& who,
          NodeClassId node_class) {
  return {name, &who, contested_shapes(inquiry, who, node_class)};
}

Stage::Stage(const Inquiry& inquiry, Solver& solver, Slice slice)
    : scene(inquiry.site, inquiry.workload, solver, std::move(slice)), depth_(inquiry.depth) {
  for (const Wave& each : scene.waves) solver.require(headroom(scene, each, {}).allows());
}

Term Stage::fits_beside(const Wave& waiting, const Holdings& running) const {
  return fits(scene, waiting, rooms(scene, waiting, running));
}

void Stage::require_running(const Holdings& running) {
  Holdings before;
  for (const Holding& holder : running) {
    if (!before.empty()) scene.solver.require(can_join(scene, *holder.wave, before));
    before.push_back(holder);
  }
}

void Stage::require_lasting(const Wave& running, Seconds time) {
  scene.solver.require(running.time_limit >= std::min(to_minutes(time), *running.who().longest));
}

void Stage::require_meeting(const Wave& first, const Wave& second) {
  const auto may_be_on = [&](const Wave& each, int cell) {
    return ite(each.pinned, each.on[cell], each.footprints[cell].usable);
  };
  Terms either;
  for (int cell = 0; cell < scene.cell_count(); ++cell)
    either.push_back(may_be_on(first, cell) || may_be_on(second, cell));
  scene.solver.require(scene.nodes_in(either) < first.spread + second.spread);
}

Term Stage::somewhere(const Wave& holder, const std::function<Term(const Encounter&)>& when) const {
  Terms cells;
  for (int cell = 0; cell < scene.cell_count(); ++cell) {
    const Term both = preemptor().on[cell] && holder.on[cell];
    if (!both.is_false())
      cells.push_back(both && when(encounter(scene, preemptor(), holder, cell)));
  }
  return any_of(cells);
}

void Stage::add(Trace& trace, const Wave& wave, const std::string& name, Seconds at,
                Seconds runtime, bool as_culprits) const {
  add_jobs(trace, jobs_of(scene, wave, name, at, runtime, Placement::AsSolved), as_culprits);
}

Term Stage::chosen_shapes() const {
  Terms chosen;
  for (const Wave& each : scene.waves) {
    std::copy_if(each.shape.begin(), each.shape.end(), std::back_inserter(chosen),
                 [&](const Term& shape) { return scene.solver.holds(shape); });
  }
  return all_of(chosen);
}

void Stage::play(const std::function<bool()>& offer_model, bool may_name_preemptors_nodes) {
  Solver& solver = scene.solver;
  Terms pins;
  for (const Wave& each : scene.waves) pins.push_back(each.pinned);
  if (!may_name_preemptors_nodes) pins.front() = !pins.front();
  solver.require(may_name_preemptors_nodes || pins.front());
  for (const Wave& each : scene.waves) solver.prefer(!each.pinned);
  for (const Wave& each : scene.waves) solver.prefer(each.width == 1);
  scene.prefer_ordinary_jobs();
  const Term named = all_of(pins);
  for (int round = 0; round < depth_; ++round) {
    if (solver.solve("trace") != Answer::Possible || offer_model()) return;
    const Term tried = chosen_shapes();
    const bool had_names = solver.holds(named);
    if (!had_names && solver.solve("named", {named}) == Answer::Possible && offer_model()) return;
    solver.require(!tried);
  }
}

Seconds rounded(Seconds time) {
  const Seconds unit = time <= 5 * kMinute ? kMinute : time <= kHour ? 5 * kMinute : 30 * kMinute;
  return ceil_div(time, unit) * unit;
}

}  // namespace sverify::preemption
