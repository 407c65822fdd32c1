#include "formats/trace_file.h"

#include <fmt/core.h>

#include <algorithm>

#include "formats/trace/readers.h"

namespace sverify {

void trace::Budget::spend(const Request& request, std::size_t flag_bytes, const std::string& file,
                          int line) {
  jobs_ += std::max<Count>(1, static_cast<Count>(request.array.size()));
  bytes_ += static_cast<Count>(flag_bytes);
  for (const auto* names : {&request.nodelist, &request.exclude}) {
    for (const std::string& name : *names)
      bytes_ += static_cast<Count>(sizeof(std::string) + name.size());
  }
  if (jobs_ > kMaxJobs) {
    throw InputError(file, line,
                     fmt::format("the trace has more than {} jobs and array tasks", kMaxJobs),
                     "split it");
  }
  if (bytes_ > kMaxExpandedBytes) {
    throw InputError(file, line,
                     fmt::format("the flags expand to more than {} MB", kMaxExpandedBytes >> 20),
                     "shorten the node lists, or split the trace");
  }
}

Trace read_trace(const TextFile& file) {
  std::optional<Trace> history = trace::read_sacct(file, lines_of(file));
  Trace result = history ? std::move(*history) : trace::read_yaml(file);
  const auto earlier = [](const TraceJob& a, const TraceJob& b) { return a.at < b.at; };
  if (!std::is_sorted(result.jobs.begin(), result.jobs.end(), earlier)) {
    std::stable_sort(result.jobs.begin(), result.jobs.end(), earlier);
  }
  return result;
}

}  // namespace sverify
