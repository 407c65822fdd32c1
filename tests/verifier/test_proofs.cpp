// No random trace may trip the monitor of a property that was proved. SVERIFY_SITES=N and
// SVERIFY_SEED=N run more sites than the quick default.

#include <algorithm>
#include <catch2/catch.hpp>
#include <cstdlib>
#include <map>

#include "formats/trace_file.h"
#include "policies/properties.h"
#include "policies/watch.h"
#include "scheduler/simulate.h"
#include "verifier/check.h"
#include "verifier/random_sites.h"

namespace sverify::testing {
namespace {

constexpr int kTracesPerSite = 60;

unsigned from_environment(const char* name, unsigned otherwise) {
  const char* text = std::getenv(name);
  return text == nullptr ? otherwise : static_cast<unsigned>(std::stoul(text));
}

// The assumption of the proofs about one victim.
class StaysFirst : public Observer {
 public:
  explicit StaysFirst(const Trace& trace) : trace_(trace) {}

  void before_start(const ClusterView& cluster, JobId, Pass) override { settled(cluster, 0); }
  void settled(const ClusterView& cluster, Seconds) override {
    for (const JobId victim : watched_jobs(cluster, trace_)) {
      if (cluster.pending().front() != victim) lost_at = std::min(lost_at, cluster.now());
    }
  }

  Seconds lost_at = kNever;

 private:
  const Trace& trace_;
};

bool trips(const Property& property, const Site& site, Trace trace) {
  const bool about_one_victim = property.id() == "starvation" || property.id() == "inversion";
  if (!about_one_victim) trace.victim.clear();
  const Watched run = watch(property, site, trace, {.exact_estimates = true});
  if (!run.harm || !about_one_victim) return run.harm.has_value();
  StaysFirst first(trace);
  simulate(site, trace, {.exact_estimates = true, .observer = &first});
  if (!trace.loop) return first.lost_at > run.harm->at;
  const Timeline relieved = watch(property, site, without_culprits(trace)).timeline;
  return first.lost_at == kNever &&
         property.convincing({site, Suspect{}, trace, run.timeline, relieved, *run.harm});
}

bool says_safe(const CheckResult& result, const std::string& id) {
  return std::any_of(
      result.results.begin(), result.results.end(), [&](const PropertyResult& entry) {
        return entry.property == id &&
               (entry.verdict == Verdict::Proved || entry.verdict == Verdict::NotApplicable);
      });
}

}  // namespace

TEST_CASE("no random trace breaks a property that was proved") {
  const unsigned first = from_environment("SVERIFY_SEED", 1);
  std::map<std::string, int> proved;
  std::map<std::string, int> tripped;
  for (unsigned seed = first; seed < first + from_environment("SVERIFY_SITES", 60); ++seed) {
    Dice dice(seed);
    const SiteText text = random_site(dice);
    const Site site = text.read();
    const CheckResult result = check(site, {.fixes = false, .jobs = 1});
    for (const auto& property : built_in_properties()) {
      const bool safe = says_safe(result, property->id());
      proved[property->id()] += safe ? 1 : 0;
      // Where it is violated, one trip shows that these traces could catch a false proof.
      for (int round = 0; round < kTracesPerSite && (safe || tripped[property->id()] == 0);
           ++round) {
        const Trace trace =
            property->id() == "starvation" ? random_loop(dice, site) : random_queue(dice, site);
        if (!trips(*property, site, trace)) continue;
        ++tripped[property->id()];
        INFO(property->id() << ", seed " << seed << ", Slurm " << to_string(text.release) << "\n"
                            << text.slurm_conf << text.sacctmgr << write_trace(trace));
        CHECK_FALSE(safe);
        break;
      }
    }
  }
  for (const char* id : {"starvation", "inversion", "idle"}) {
    INFO(id);
    CHECK(proved[id] > 0);
    CHECK(tripped[id] > 0);
  }
}

}  // namespace sverify::testing
