#include "encoder/free_job.h"

#include <catch2/catch.hpp>

#include "formats/trace_file.h"
#include "model/job_size.h"
#include "random_demand.h"

using namespace sverify;

namespace {

constexpr unsigned kSites = 60;

std::optional<NodeDemand> concrete_share(const Site& site, const Request& request) {
  const Demand demand = demand_of(site, {.partition = 0}, request);
  if (demand.exceeds_memory_cap) return std::nullopt;
  return share_on(site, 0, demand, site.node_classes[0], demand.min_cpus_per_node);
}

Term takes(const FreeJob& job, const NodeDemand& share) {
  return job.cores == job.nodes * share.cores && job.cpus == job.nodes * share.cpus &&
         job.memory == job.nodes * share.memory && job.gpus == job.nodes * gpu_count(share.gres);
}

}  // namespace

TEST_CASE("a free job can be any request, and take what the concrete rules give it") {
  Solver solver;
  int compared = 0;
  for (unsigned seed = 0; seed < kSites; ++seed) {
    test::RandomDemand random(seed);
    const Site site = random.site();
    solver.reset();
    const FreeJob job(site, solver, 0, site.node_classes[0], solver.integer("nodes", 1, 2));
    for (int round = 0; round < 15; ++round) {
      const Request request = random.shape();
      const std::optional<NodeDemand> share = concrete_share(site, request);
      if (!share || (request.mem_per_gpu && *site.select.type != SelectType::ConsTres) ||
          (!job.usual.tracks_memory && share->memory > 8000))
        continue;
      const Count cpus = request.cpus_per_task.value_or(request.tasks_per_node.value_or(1));
      const bool by_default = !request.mem && !request.mem_per_cpu && !request.mem_per_gpu;
      INFO(random.text() << to_flags(request));
      CHECK(solver.check("pinned", {job.fits, takes(job, *share), job.nodes == 1 + round % 2,
                                    job.cpus_asked == job.nodes * cpus,
                                    job.gpus_asked == job.nodes * gpu_count(request.gres),
                                    by_default ? job.memory_by_default : !job.memory_by_default}) ==
            Answer::Possible);
      ++compared;
    }
  }
  CHECK(compared > 400);
}

TEST_CASE("the flags of an exact free job take what the solver says") {
  Solver solver;
  int compared = 0;
  for (unsigned seed = 0; seed < kSites; ++seed) {
    test::RandomDemand random(seed);
    const Site site = random.site();
    solver.reset();
    const FreeJob job(site, solver, 0, site.node_classes[0], 1);
    for (int round = 0; round < 10; ++round) {
      if (solver.check("exact", {job.fits, job.exact, job.cpus_asked == 1 + random.below(6),
                                 job.memory > 500 * random.below(12),
                                 job.gpus_asked >= random.below(2)}) != Answer::Possible)
        continue;
      const Request request = job.request({});
      const std::optional<NodeDemand> share = concrete_share(site, request);
      INFO(random.text() << to_flags(request));
      REQUIRE(share);
      CHECK(solver.holds(takes(job, *share)));
      ++compared;
    }
  }
  CHECK(compared > 200);
}
