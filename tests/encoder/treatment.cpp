// How the passes treat one pending job. With a known standing every term folds to a constant, so
// each rule is compared with its text in docs/rules.

#include <catch2/catch.hpp>

#include "encoder/rules.h"
#include "encoder/support.h"

namespace sverify::testing {
namespace {

const std::string kSite = kCores + kNodes + kPartition;
const std::string kByQos = "PreemptType=preempt/qos\nPreemptMode=CANCEL\n";
const std::string kNoReserve = "modify qos normal set Flags=NoReserve\n";

std::string summary(const Cast& cast, const Standing& standing) {
  const Treatment treatment = treat(cast.site, cast.who(), standing);
  const auto word = [](const Term& term, const char* text) { return term.is_true() ? text : ""; };
  return std::string(word(treatment.main_tries, "main ")) + word(treatment.blocks, "blocks ") +
         word(treatment.backfill_tries, "backfill ") + word(treatment.reserves, "reserves ");
}

std::string under(const std::string& list, const Standing& standing) {
  return summary(Cast(kSite + options(list)), standing);
}

const std::string kProtected = "main blocks backfill reserves ";
const std::string kUnreserved = "main blocks backfill ";
const std::string kSkipped = "main backfill ";
const std::string kMainOnly = "main blocks ";

}  // namespace

TEST_CASE("a limit or a licence takes a waiting job's protection away") {
  CHECK(under("bf_continue", {}) == kProtected);
  CHECK(under("bf_continue", {.over_limit = true}) == kSkipped);  // MAIN-7, BF-12
  CHECK(under("assoc_limit_stop", {.over_limit = true}) == kProtected);
  CHECK(under("assoc_limit_stop", {.over_limit = true, .over_job_count = true}) ==
        "main backfill reserves ");
  CHECK(under("bf_continue", {.short_of_licenses = true}) == kSkipped);  // BF-14
  CHECK(under("bf_licenses", {.short_of_licenses = true}) == kProtected);
  const std::string linear = kLinear + kNodes + kPartition + options("bf_licenses");
  CHECK(summary(Cast(linear, "", 2605), {.short_of_licenses = true}) == kUnreserved);

  const Cast cast(kSite + options("assoc_limit_stop"));
  const Treatment held = treat(cast.site, cast.who(), {.fits_now = true, .over_limit = true});
  CHECK(held.gaps[Gap::Limit].is_true());
  CHECK(held.reserved_from.constant() == 500);  // BF-13
}

TEST_CASE("a job gets no reservation below a threshold, past the window or under NoReserve") {
  CHECK(under("bf_min_age_reserve=60", {.age = 59}) == kSkipped);  // MAIN-10, BF-10
  CHECK(under("bf_min_age_reserve=60", {.age = 60}) == kProtected);
  CHECK(under("bf_min_prio_reserve=9", {.priority = 8}) == kSkipped);
  CHECK(under("bf_min_prio_reserve=9", {.priority = 9}) == kProtected);
  CHECK(under("bf_window=10", {.planned_start = 601}) == kUnreserved);  // BF-7
  CHECK(under("bf_window=10", {.planned_start = 600}) == kProtected);
  CHECK(under("bf_continue", {.hidden_by_owner = true}) == kUnreserved);  // SEL-8
  CHECK(summary(Cast(kSite, kNoReserve), {}) == kUnreserved);             // BF-11
}

TEST_CASE("each cap counts its own jobs ahead") {
  struct Cap {
    const char* option;
    Term Ahead::*counted;
    std::string treatment;
  };
  const std::vector<Cap> caps = {
      {"bf_max_job_test=3", &Ahead::all, kMainOnly},  // BF-8
      {"bf_max_job_user=3", &Ahead::of_user, kMainOnly},
      {"bf_max_job_assoc=3", &Ahead::of_association, kMainOnly},
      {"bf_max_job_part=3", &Ahead::in_partition, kMainOnly},
      {"bf_max_job_user_part=3", &Ahead::of_user_in_partition, kMainOnly},
      {"bf_job_part_count_reserve=3", &Ahead::reserved_in_partition, kUnreserved},
      {"partition_job_depth=3", &Ahead::in_partition, "backfill reserves "}};  // MAIN-3
  for (const Cap& cap : caps) {
    INFO(cap.option);
    Standing standing;
    standing.ahead.*cap.counted = 2;
    CHECK(under(cap.option, standing) == kProtected);
    standing.ahead.*cap.counted = 3;
    CHECK(under(cap.option, standing) == cap.treatment);
  }
  CHECK(under("sched_interval=-1", {}) == "backfill reserves ");  // MAIN-1
  CHECK(under("bf_interval=-1", {}) == kMainOnly);
}

TEST_CASE("an interactive job passes a waiting one as SUB-11 and SUB-12 say") {
  const std::string site = kSite + "PriorityType=priority/multifactor\n";
  const auto passes = [](const Cast& cast, const Standing& waiting, Count priority) {
    return passes_at_submission(cast.site, waiting, priority, true).is_true();
  };
  CHECK(passes(Cast(site), {.priority = 5}, 5));
  CHECK_FALSE(passes(Cast(site), {.priority = 5}, 4));
  CHECK(passes(Cast(site), {.over_limit = true, .priority = 5}, 4));
  CHECK_FALSE(passes(Cast(site + options("defer")), {.priority = 5}, 5));
  CHECK_FALSE(passes(Cast(site, "", 2605), {.priority = 5}, 5));
}

TEST_CASE("backfill takes jobs to last and to end as BF-3, BF-5, BF-11 and BF-15 say") {
  const auto planned = [](const Cast& cast, Minutes limit) {
    return planned_duration(cast.site, cast.who(), limit).constant();
  };
  CHECK(planned(Cast(kSite, kNoReserve), 30) == 1800);
  CHECK(planned(Cast(kSite + kByQos, kNoReserve), 30) == 60);
  CHECK(planned(Cast(kSite, "modify qos normal set Flags=PartitionTimeLimit MaxWall=900\n"), 900) ==
        600 * kMinute);

  const auto ends = [](const Cast& cast, Seconds remaining) {
    return expected_end(cast.site, cast.who(), remaining).constant();
  };
  const std::string lenient = kSite + "OverTimeLimit=10\nKillWait=30\n";
  CHECK(ends(Cast(lenient), 100) == 100);
  CHECK(ends(Cast(lenient), -100) == 530);
  CHECK(ends(Cast(lenient, "", 2605), -100) == 1);

  CHECK(batch_end(Cast(kSite).site, 1000, 1100).constant() == 1120);
  CHECK(batch_end(Cast(kSite + options("bf_window_linear=45")).site, 1000, 1100).constant() ==
        1145);
  CHECK(batches_estimates(Cast(kSite).site, {.exact_estimates = false}));
  CHECK_FALSE(batches_estimates(Cast(kSite).site, {}));
}

TEST_CASE("preemptors rank first, and then tiers") {
  const std::string tiers = kSite + "PartitionName=top Nodes=ALL PriorityTier=5\n";
  const std::string lists = "modify qos high set Preempt=normal\n";
  const Cast cast(tiers + kByQos, lists);
  const Submitter plain = cast.who();
  const Submitter top = cast.who("ana", "-p top");
  const Submitter high = cast.who("ana", "-q high");
  CHECK(fixed_rank(cast.site, top, plain) == 1);  // ORD-3
  CHECK(fixed_rank(cast.site, plain, top) == -1);
  CHECK(fixed_rank(cast.site, high, top) == 1);  // ORD-1
  CHECK(fixed_rank(cast.site, top, high) == -1);
  CHECK(preempts(cast.site, high, plain));
  CHECK_FALSE(preempts(cast.site, plain, high));

  const Cast spared(tiers + "PartitionName=safe Nodes=ALL PreemptMode=OFF\n" +
                    "PreemptType=preempt/partition_prio\nPreemptMode=CANCEL\n");
  CHECK(preempts(spared.site, spared.who("ana", "-p top"), spared.who()));
  CHECK_FALSE(preempts(spared.site, spared.who("ana", "-p top"), spared.who("ana", "-p safe")));
}

}  // namespace sverify::testing
