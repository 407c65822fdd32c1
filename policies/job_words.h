#pragma once

#include <string>

#include "policies/property.h"

namespace sverify {

// "60-node", "8-CPU", "whole-node": what sets a job's size, to stand before "job".
std::string size_words(const Request& request);
// "a 60-node job", "an 8-CPU job"
std::string a_job(const Request& request);
const TraceJob& job_named(const Trace& trace, const std::string& name);

}  // namespace sverify
