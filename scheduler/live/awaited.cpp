#include "scheduler/live/awaited.h"

#include <charconv>

namespace sverify::scheduler {

std::vector<JobId> awaited_jobs(const LiveState& live, const LiveJob& job,
                                const LiveDependency& dependency) {
  const std::string& name = dependency.job;
  if (name.find_first_of("_+") != std::string::npos && !name.ends_with("_*")) {
    const JobId task = live.find_job(name);
    return task == kNone ? std::vector<JobId>() : std::vector{task};
  }
  Count number = kNone;
  std::from_chars(name.data(), name.data() + name.size(), number);
  const bool by_name = dependency.kind == "singleton";
  const auto is_awaited = [&](const LiveJob& other) {
    if (&other == &job || (other.phase == JobPhase::Ended && !dependency.failed)) return false;
    if (!by_name) return other.id == number || (number > 0 && other.array_id == number);
    return other.user == job.user && other.name == job.name &&
           (other.holds_nodes() || other.id < job.id || job.label.empty());
  };
  std::vector<JobId> jobs;
  for (JobId id = 0; id < std::ssize(live.jobs); ++id) {
    if (is_awaited(live.jobs[id])) jobs.push_back(id);
  }
  return jobs;
}

}  // namespace sverify::scheduler
