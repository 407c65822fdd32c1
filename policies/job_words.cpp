#include "policies/job_words.h"

#include <fmt/core.h>

#include <algorithm>

namespace sverify {

std::string size_words(const Request& request) {
  const Count nodes = request.min_nodes.value_or(1);
  if (!request.licenses.empty()) return fmt::format("{}-licence", request.licenses.front().count);
  if (!request.gres.empty() && request.gres.front().name == "gpu")
    return fmt::format("{}-GPU", request.gres.front().count * nodes);
  if (nodes > 1) return fmt::format("{}-node", nodes);
  if (request.exclusive == Exclusive::Node) return "whole-node";
  if (request.command == Command::Qsub && request.tasks_per_node)
    return fmt::format("{}-CPU", *request.tasks_per_node);
  return request.cpus_per_task ? fmt::format("{}-CPU", *request.cpus_per_task) : "small";
}

std::string a_job(const Request& request) {
  const std::string size = size_words(request);
  if (size == "small") return "an ordinary job";  // its defaults may make it large
  const bool vowel = size.starts_with("8") || size.starts_with("11-") || size.starts_with("18-");
  return (vowel ? "an " : "a ") + size + " job";
}

const TraceJob& job_named(const Trace& trace, const std::string& name) {
  return *std::find_if(trace.jobs.begin(), trace.jobs.end(),
                       [&](const TraceJob& job) { return job.name == name; });
}

}  // namespace sverify
