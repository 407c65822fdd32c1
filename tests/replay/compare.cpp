#include "replay/compare.h"

#include <catch2/catch.hpp>

namespace sverify {
namespace {

using Kind = Disagreement::Kind;

JobRecord job(const std::string& name, Seconds start) {
  JobRecord record{.name = name, .accepted = true};
  if (start != kNever) record.runs.push_back({.start = start});
  return record;
}

std::vector<Disagreement> compare(std::vector<JobRecord> simulated, std::vector<JobRecord> real) {
  return compare_timelines({.until = 1000, .jobs = std::move(simulated)},
                           {.until = 1000, .jobs = std::move(real)}, 30);
}

TEST_CASE("starts may differ by the tolerance and no more") {
  CHECK(compare({job("a", 100)}, {job("a", 130)}).empty());
  CHECK(compare({job("a", 131)}, {job("a", 100)}).at(0).at == 100);
}

TEST_CASE("never starting agrees only with a start at the very end") {
  CHECK(compare({job("a", kNever)}, {job("a", kNever)}).empty());
  CHECK(compare({job("a", kNever)}, {job("a", 990)}).empty());
  CHECK(compare({job("a", kNever)}, {job("a", 900)}).at(0).kind == Kind::Start);
}

TEST_CASE("an array task that starts in one run only") {
  CHECK(compare({}, {job("a_1", 5)}).at(0).simulated.name == "a_1");
  CHECK(compare({job("a_1", 5)}, {}).at(0).kind == Kind::Start);
}

TEST_CASE("fates are compared, and the earliest difference comes first") {
  JobRecord preempted = job("a", 0);
  preempted.preemptions.push_back({.signalled = 50, .stopped = 50});
  const auto found = compare({preempted, job("b", kNever)}, {job("a", 0), {.name = "b"}});
  REQUIRE(found.size() == 2);
  CHECK(found[0].kind == Kind::Acceptance);
  CHECK(found[1].kind == Kind::Preemption);
}

}  // namespace
}  // namespace sverify
