// The baselines of bench/check.py.
//
//   random_jobs SITE case DIR      writes a case with one four-hour trace, for real Slurm
//   random_jobs SITE SECONDS [ID...]
//       runs random traces under the monitors, for at most that much CPU time, and prints each
//       property that one breaks. It ends at the first, or once all the IDs are broken.

#include <fmt/core.h>

#include <algorithm>
#include <ctime>
#include <random>
#include <set>

#include "encoder/script.h"
#include "formats/case_writer.h"
#include "formats/site_reader.h"
#include "policies/loop_monitor.h"
#include "policies/properties.h"
#include "scheduler/simulate.h"

namespace sverify {
namespace {

constexpr Seconds kLength = 4 * kHour;
constexpr int kJobsInAQueue = 12;

class RandomJobs {
 public:
  explicit RandomJobs(const Population& population)
      : site_(*population.site), submitters_(population.submitters) {}

  // The jobs arrive in the first half, and most go to one partition, where they meet.
  Trace queue() {
    Trace trace{.until = kLength};
    const Submitter& first = anyone();
    for (int index = 0; index < kJobsInAQueue; ++index) {
      TraceJob job = job_of(between(0, 3) == 0 ? anyone() : beside(first));
      job.name = fmt::format("j{}", index);
      job.at = index * kLength / 2 / kJobsInAQueue;
      trace.jobs.push_back(job);
    }
    return trace;
  }

  // One job behind a few streams, which is what starvation takes.
  Trace loop() {
    const Count streams = between(2, 4);
    const Seconds period = kLength / (kLoopTurns + 2);
    Trace trace{.until = kLength, .loop = Loop{.start = 2 * period, .period = period}};
    const Submitter& victim = anyone();
    for (Count stream = 0; stream < streams; ++stream) {
      TraceJob job = job_of(beside(victim));
      job.runtime = period - kMinute;
      for (job.at = stream * period / streams; job.at < kLength; job.at += period) {
        job.name = fmt::format("s{}-{}", stream, job.at);
        add_jobs(trace, {job});
      }
    }
    TraceJob job = job_of(victim);
    job.name = "victim";
    job.at = period - 2 * kMinute;
    add_jobs(trace, {job});
    return trace;
  }

 private:
  Count between(Count lowest, Count highest) {
    return lowest + static_cast<Count>(dice_() % (std::max(highest, lowest) - lowest + 1));
  }

  const Submitter& anyone() { return submitters_[between(0, std::ssize(submitters_) - 1)]; }

  const Submitter& beside(const Submitter& other) {
    for (;;) {
      const Submitter& who = anyone();
      if (site_.overlap(who.credentials.partition, other.credentials.partition)) return who;
    }
  }

  TraceJob job_of(const Submitter& who) {
    const std::vector<NodeClassId>& classes = *site_.partitions[who.credentials.partition].classes;
    const NodeClass& node = site_.node_classes[classes[between(0, std::ssize(classes) - 1)]];
    TraceJob job{.user = who.user, .request = who.request};
    Request& request = job.request;
    const Minutes longest = std::min(*who.longest, kYear / kMinute);
    request.time = between(0, 1) == 0 ? longest : between(1, std::min(longest, kLength / kMinute));
    request.min_nodes = request.max_nodes = between(0, 1) == 0 ? 1 : between(1, who.widest);
    request.cpus_per_task =
        between(0, 1) == 0 ? node.usable_cpus() : between(1, node.usable_cpus());
    if (between(0, 3) == 0) request.mem = between(1, node.usable_memory());
    if (node.gres_count("gpu") > 0 && between(0, 1) == 0)
      request.gres = {{"gpu", "", between(1, node.gres_count("gpu"))}};
    job.runtime = between(kMinute, std::min(*request.time * kMinute, kLength / 2));
    return job;
  }

  const Site& site_;
  const std::vector<Submitter>& submitters_;
  std::mt19937_64 dice_{1};
};

// One run serves all monitors.
class Monitors : public Observer {
 public:
  void before_start(const ClusterView& cluster, JobId job, Pass pass) override {
    for (const auto& each : all) each.second->before_start(cluster, job, pass);
  }
  void after_start(const ClusterView& cluster, JobId job, Pass pass) override {
    for (const auto& each : all) each.second->after_start(cluster, job, pass);
  }
  void before_preemption(const ClusterView& cluster, JobId job,
                         const std::vector<JobId>& victims) override {
    for (const auto& each : all) each.second->before_preemption(cluster, job, victims);
  }
  void settled(const ClusterView& cluster, Seconds next) override {
    for (const auto& each : all) each.second->settled(cluster, next);
  }

  std::vector<std::pair<std::string, std::unique_ptr<Monitor>>> all;
};

void search(const Population& population, double seconds, const std::set<std::string>& wanted) {
  const Site& site = *population.site;
  const Properties properties = built_in_properties();
  RandomJobs jobs(population);
  std::set<std::string> broken;
  const auto done = [&] {
    return static_cast<double>(std::clock()) > seconds * CLOCKS_PER_SEC ||
           (!broken.empty() && std::ranges::includes(broken, wanted));
  };
  for (bool loops = false; !done(); loops = !loops) {
    const Trace trace = loops ? jobs.loop() : jobs.queue();
    Monitors monitors;
    for (const auto& property : properties) {
      const std::string id = property->id();
      if (!broken.contains(id) && (wanted.empty() || wanted.contains(id)))
        monitors.all.emplace_back(id, property->monitor(site, trace));
    }
    const Timeline timeline = simulate(site, trace, {.explain = false, .observer = &monitors});
    for (const auto& [id, monitor] : monitors.all) {
      if (monitor->harm(timeline) && broken.insert(id).second) fmt::print("{}\n", id);
    }
    std::fflush(stdout);
  }
}

int run(const std::vector<std::string>& words) {
  const Population population = populate(read_site(words.at(0)), {});
  if (population.submitters.empty()) return 1;
  if (words.at(1) == "case") {
    write_case(words.at(2), *population.site, RandomJobs(population).queue());
  } else {
    search(population, std::stod(words[1]), {words.begin() + 2, words.end()});
  }
  return 0;
}

}  // namespace
}  // namespace sverify

int main(int argc, char** argv) {
  try {
    return sverify::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "random_jobs: %s\n", error.what());
    return 2;
  }
}
