#pragma once

#include "report/json_writer.h"
#include "verifier/result.h"

// The pieces of `check --format json`, for the other reports that hold findings.
namespace sverify {

// As in trace.yaml.
Json to_json(const TraceJob& job);
Json to_json(const std::vector<Location>& locations);
Json to_json(const Finding& finding, const Site& site);
// The array `results`.
Json results_json(const CheckResult& result);

}  // namespace sverify
