#include "encoder/script.h"

#include <algorithm>

namespace sverify {
namespace {

// The parts of the focus take its nodes in order.
std::vector<std::string> node_names(const Scene& scene, const Wave& wave) {
  std::vector<std::string> names;
  Count taken = 0;
  for (int index = 0; index < scene.cell_count(); ++index) {
    const Cell& cell = scene.cells[index];
    const Count size = scene.solver.value(cell.size);
    const Count first = cell.in_focus ? taken : 0;
    if (cell.in_focus) taken += size;
    if (!scene.solver.holds(wave.on[index])) continue;
    Count position = 0;
    for (const NodeClassId id : cell.classes) {
      for (const NodeId node : scene.site.node_classes[id].nodes) {
        if (position >= first && position < first + size)
          names.push_back(scene.site.nodes->names[node]);
        ++position;
      }
    }
  }
  return names;
}

}  // namespace

std::vector<TraceJob> jobs_of(const Scene& scene, const Wave& wave, const std::string& name,
                              Seconds at, Seconds runtime, Placement placement) {
  const Solver& solver = scene.solver;
  std::size_t chosen = 0;
  while (!solver.holds(wave.shape[chosen])) ++chosen;
  const Shape& shape = wave.role.menu[chosen];

  TraceJob job{.at = at, .user = wave.who().user, .runtime = runtime, .request = shape.request};
  const Count width = solver.value(wave.width);
  if (width > 1) job.request.min_nodes = job.request.max_nodes = width;
  job.request.time = solver.value(wave.time_limit);
  if (solver.value(wave.licenses) > 0)
    job.request.licenses = {{scene.site.licenses[scene.license].name, solver.value(wave.licenses)}};
  if (solver.holds(wave.interactive)) job.request.command = Command::Salloc;

  const bool named = placement == Placement::Named || solver.holds(wave.pinned);
  const std::vector<std::string> nodes =
      named ? node_names(scene, wave) : std::vector<std::string>{};
  const Count count = solver.value(wave.jobs) * shape.copies;
  std::vector<TraceJob> jobs;
  for (Count index = 0; index < count; ++index) {
    job.name = count == 1 ? name : name + "-" + std::to_string(index + 1);
    if (named) {
      const auto first = nodes.begin() + index / shape.copies * width;
      job.request.nodelist.assign(first, first + width);
    }
    jobs.push_back(job);
  }
  return jobs;
}

void add_jobs(Trace& trace, const std::vector<TraceJob>& jobs, bool as_culprits) {
  for (const TraceJob& job : jobs) {
    const auto later =
        std::partition_point(trace.jobs.begin(), trace.jobs.end(),
                             [&](const TraceJob& other) { return other.at <= job.at; });
    trace.jobs.insert(later, job);
    if (as_culprits) trace.culprits.push_back(job.name);
  }
}

}  // namespace sverify
