#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/load_cluster.h"
#include "formats/live/groups.h"
#include "report/live/reports.h"
#include "verifier/live/reservations.h"

namespace sverify {
namespace {

JobId job_named(const LiveState& state, const std::string& id, const std::string& path) {
  if (const JobId job = state.find_job(id); job != kNone) return job;
  std::string remedy =
      "give an id as squeue prints it; Slurm forgets a job some minutes after it ends, and "
      "`sacct -j` still has it";
  for (const Unseen& unseen : state.unseen) {
    if (unseen.topic == Unseen::Topic::OthersJobs)
      remedy = fmt::format("it may be among what is not shown, {}: {}", unseen.what, unseen.why);
    if (unseen.topic == Unseen::Topic::Jobs)
      remedy =
          "no jobs were saved: add the output of `scontrol -d show job`, or use `sverify snapshot`";
  }
  throw InputError(path, 0, fmt::format("there is no job '{}'", id), remedy);
}

int run(const Arguments& arguments) {
  const bool json = arguments.choice("format", why_command().formats) == "json";
  const std::string& id = arguments.operands.front();
  if (id.find_first_of("0123456789") != 0) {
    throw InputError("", 0, fmt::format("'{}' is not a job id", id),
                     "write `sverify why JOBID [SITE]`, with an id such as 1234 or 1234_7");
  }
  const std::string path = arguments.operands.size() > 1 ? arguments.operands[1] : "";
  Cluster& cluster = keep_until_exit(load_cluster(path, arguments));
  fill_gaps(cluster);
  const JobId job = job_named(cluster.state, id, path);
  LiveJob& asked = cluster.state.jobs[job];
  for (const Count task : asked.request.array) {
    if (id != fmt::format("{}_{}", asked.array_id, task)) continue;
    asked.array_task = task;
    asked.label = id;
  }
  JobAnswer* answer = nullptr;
  if (asked.phase == JobPhase::Pending) {
    if (path.empty()) live::look_up_groups(cluster, asked.user);
    see_reservations_as(cluster, job);
    answer = &keep_until_exit(answer_job(cluster, job));
    answer->passing = judge_passing(cluster, *answer);
  }
  emit(json ? why_json(cluster, job, answer)
            : why_text(cluster, job, answer, Style{wants_colour(arguments)}),
       arguments);
  return kPassed;
}

}  // namespace

Subcommand why_command() {
  return {
      .name = "why",
      .operands = "JOBID [SITE]",
      .summary = "say why a job pends, what blocks it and when it can start",
      .min_operands = 1,
      .max_operands = 2,
      .run = run,
      .details =
          "Gives the cause behind Slurm's pending reason, the jobs in the way, the expected start, "
          "whether later jobs can keep passing the job, and the smallest change to the request "
          "that "
          "would start it now. SITE is a snapshot; without one, the live cluster is asked.",
      .examples = {"why 1234", "why 1234_7 snapshot --format json"},
  };
}

}  // namespace sverify
