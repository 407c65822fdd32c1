#pragma once

#include <atomic>
#include <functional>
#include <string>
#include <vector>

#include "verifier/result.h"

namespace sverify {

struct PolicyFile;

struct CheckOptions {
  std::vector<std::string> properties;  // empty for all
  const PolicyFile* policy = nullptr;
  bool strict = false;
  bool fixes = true;
  bool sweep = true;  // sample traces for what is neither proved nor violated
  std::function<bool(const Finding&)> needs_fix;  // null for all
  bool every_subject = false;  // report a cause on each account or QOS, however many there are
  int depth = 2;
  double timeout = 0;  // seconds; 0 for none
  int jobs = 0;        // threads; 0 for one a core
  std::string emit_smt;
  const std::atomic<bool>* interrupt = nullptr;
  std::function<void(const std::string&)> progress;  // may be called from any thread
};

// Climbs the ladder for each property. Throws InputError for a property that does not exist.
CheckResult check(const Site& site, const CheckOptions& options = {});

}  // namespace sverify
