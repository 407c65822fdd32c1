#pragma once

#include <string>
#include <vector>

#include "report/printable.h"
#include "verifier/live/room.h"

// What `sverify why` and `sverify fit` print.
namespace sverify {

// `answer` is null for a job that does not pend.
std::string why_text(const Cluster& cluster, JobId job, const JobAnswer* answer,
                     const Style& style);
std::string why_json(const Cluster& cluster, JobId job, const JobAnswer* answer);

// `all` gives each node a row. `assumed` is what stood in for missing data.
std::string fit_text(const Cluster& cluster, const Room& room,
                     const std::vector<std::string>& assumed, bool all, const Style& style);
std::string fit_json(const Cluster& cluster, const Room& room,
                     const std::vector<std::string>& assumed);

// "no free CPUs", "reserved: maint"; empty for Lack::None. `for_job` words it for one request.
std::string lack_text(Lack lack, const NodeRoom& node, bool for_job);

}  // namespace sverify
