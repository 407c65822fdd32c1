// The reference scheduler against runs of a real slurmctld.
#include <yaml-cpp/yaml.h>

#include <catch2/catch.hpp>
#include <filesystem>
#include <set>

#include "formats/site_reader.h"
#include "formats/trace_file.h"
#include "model/hostlist.h"
#include "scheduler/simulate.h"

using namespace sverify;

namespace {

// The lab sets this itself, and a preemptor's pause depends on it (PRE-10).
constexpr Seconds kLabMessageTimeout = 60;

Seconds time_of(const YAML::Node& node) { return node.IsNull() ? kNever : node.as<Seconds>(); }
std::string text_of(const YAML::Node& node) { return node.IsNull() ? "" : node.as<std::string>(); }

std::vector<std::string> first_nodes(const Site& site, const JobRecord& job) {
  std::vector<std::string> names;
  if (job.runs.empty()) return names;
  for (const NodeShare& share : job.runs.front().shares)
    names.push_back(site.nodes->names[share.node]);
  return names;
}

void check_job(const Site& site, const JobRecord& job, const YAML::Node& real) {
  CHECK(job.accepted == real["accepted"].as<bool>());
  CHECK(job.state == text_of(real["state"]));
  CHECK(first_nodes(site, job) == expand_hostlist(text_of(real["nodes"])).names);
  const auto stopped = [](const Preemption& preemption) { return preemption.stopped != kNever; };
  CHECK(std::count_if(job.preemptions.begin(), job.preemptions.end(), stopped) ==
        real["preempted"].as<int>());

  // The timers follow 22.05; what wakes backfill in later releases is not known to the second.
  const Seconds tolerance = site.release.number == 2205 ? 0 : *site.scheduler.bf_interval;
  REQUIRE(job.runs.size() == real["runs"].size());
  for (std::size_t run = 0; run < job.runs.size(); ++run) {
    CHECK(std::abs(job.runs[run].start - time_of(real["runs"][run]["start"])) <= tolerance);
  }
  CHECK(std::abs(job.end - time_of(real["end"])) <= tolerance);

  const YAML::Node reasons = real["reasons"];
  if (job.state == "PENDING" && reasons.size() > 0) {
    REQUIRE_FALSE(job.waits.empty());
    CHECK(job.waits.back().reason == text_of(reasons[reasons.size() - 1][1]));
  }
}

void check_recording(const std::filesystem::path& recording) {
  const YAML::Node real = YAML::LoadFile(recording);
  const std::filesystem::path folder = recording.parent_path();
  Site site = read_site(folder, {.release = parse_release(text_of(real["slurm_version"]))});
  site.message_timeout = {kLabMessageTimeout};
  const Trace trace = read_trace(read_text_file(folder / "trace.yaml"));
  const Seconds phase = time_of(real["phase"]);
  const Timeline timeline = simulate(site, trace, {.phase = phase});
  const Timeline unexplained = simulate(site, trace, {.phase = phase, .explain = false});

  REQUIRE(timeline.jobs.size() == real["jobs"].size());
  for (const YAML::Node& job : real["jobs"]) {
    const JobId id = timeline.find(text_of(job["name"]));
    INFO("job " << text_of(job["name"]));
    REQUIRE(id != kNone);
    check_job(site, timeline.jobs[id], job);
    CHECK(unexplained.jobs[id].start() == timeline.jobs[id].start());
  }
}

}  // namespace

TEST_CASE("every recorded job has its fate, nodes, starts and last reason") {
  std::set<std::filesystem::path> recordings;
  for (const auto& file : std::filesystem::recursive_directory_iterator("tests/cases")) {
    if (file.path().filename().string().starts_with("observed")) recordings.insert(file.path());
  }
  REQUIRE(recordings.size() >= 2 * 182);
  for (const std::filesystem::path& recording : recordings) {
    DYNAMIC_SECTION(recording.string()) { check_recording(recording); }
  }
}
