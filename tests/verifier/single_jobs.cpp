// never-runs, limits and stranding on random sites: proofs against random traces.
#include <catch2/catch.hpp>
#include <cstdlib>
#include <map>

#include "formats/trace_file.h"
#include "policies/properties.h"
#include "policies/watch.h"
#include "random_demand.h"
#include "verifier/check.h"

using namespace sverify;

namespace {

struct Tally {
  int proved = 0;
  int violated = 0;
  int tripped = 0;  // sites on which a random trace shows a violation
  int missed = 0;   // those of them on which the search does not
};

bool trips(const Property& property, const Site& site, const Trace& trace, std::string& victim) {
  const Watched run = watch(property, site, trace);
  if (run.harm) victim = run.timeline.jobs[run.harm->victim].name;
  return run.harm.has_value();
}

std::string listing(const Trace& trace) {
  std::string text;
  for (const TraceJob& job : trace.jobs)
    text += fmt::format("{} {} {}\n", job.name, job.user, to_flags(job.request));
  return text;
}

}  // namespace

TEST_CASE("what a random trace shows about single jobs, the solver finds") {
  const char* const wanted = std::getenv("SVERIFY_RANDOM_SITES");
  const unsigned sites = wanted == nullptr ? 60 : std::stoul(wanted);
  std::map<std::string, Tally> tallies;
  for (unsigned seed = 0; seed < sites; ++seed) {
    test::RandomDemand random(seed);
    const Site site = random.site();
    for (const auto& property : {never_runs(), limits(), stranding()}) {
      const Verdict verdict =
          check(site, {.properties = {property->id()}, .fixes = false, .jobs = 1})
              .results[0]
              .verdict;
      Tally& tally = tallies[property->id()];
      tally.proved += verdict == Verdict::Proved ? 1 : 0;
      tally.violated += verdict == Verdict::Violated ? 1 : 0;
      for (int round = 0; round < 20; ++round) {
        const Trace trace = random.trace();
        std::string victim;
        if (!trips(*property, site, trace, victim)) continue;
        INFO("seed " << seed << ": " << property->id() << " is " << to_string(verdict) << " for "
                     << victim << "\n"
                     << random.text() << listing(trace));
        CHECK((verdict == Verdict::Violated || verdict == Verdict::Bounded));
        tally.missed += verdict == Verdict::Bounded ? 1 : 0;
        ++tally.tripped;
        break;
      }
    }
  }
  for (const auto& [property, tally] : tallies) {
    INFO(property);
    if (wanted != nullptr)
      WARN(tally.proved << " proved, " << tally.violated << " violated, " << tally.tripped
                        << " tripped, " << tally.missed << " missed");
    CHECK(tally.proved > 0);
    CHECK(tally.tripped > 0);
    CHECK(tally.missed * 20 <= tally.tripped);
  }
}
