#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/limits.h"
#include "model/timeline.h"
#include "policies/severity.h"

namespace sverify {

enum class Verdict { Violated, Proved, Bounded, Unknown, NotApplicable };

constexpr const char* to_string(Verdict verdict) {
  constexpr const char* kNames[] = {"violated", "proved", "bounded", "unknown", "not-applicable"};
  return kNames[static_cast<int>(verdict)];
}

struct PropertyResult {
  std::string property;  // or a promise's name
  Verdict verdict = Verdict::Unknown;
  std::string detail;  // the bounds, what is missing, or why it does not apply
  std::vector<std::string> assumptions;
  bool out_of_budget = false;
  std::optional<Seconds> best_bound;  // for starts_within
  double seconds = 0;
};

struct Fix {
  std::string summary;
  std::string cost;
  Verdict verdict = Verdict::Unknown;    // of the finding's property on the mended site
  std::vector<std::string> assumptions;  // that the verdict rests on
  std::string patch;
  std::vector<std::string> commands;
  std::shared_ptr<const Timeline> timeline;  // the finding's trace on the mended site
};

struct Finding {
  std::string id;
  std::string property;
  std::string cause;  // "group-limit"
  Severity severity = Severity::Warning;
  std::string message;    // one line: the victim and the harm
  std::string why;        // the mechanism, in a sentence or two
  std::string condition;  // what we could not see and could remove it, if anything
  std::vector<std::string> rules;
  std::vector<Location> locations;
  std::vector<std::string> partitions;  // all that it touches

  std::shared_ptr<const Site> site;  // that the trace runs on: with invented users and accounts
  Trace trace;
  Timeline timeline;
  Timeline without_culprits;            // its jobs are matched by name
  std::optional<EffectiveLimit> limit;  // the blamed limit, whose usage the report shows
  std::vector<Fix> fixes;

  std::optional<std::string> accepted;  // the policy file's reason
  std::optional<bool> replayed;         // whether real Slurm did the same, if it was asked
};

struct CheckResult {
  std::shared_ptr<const Site> site;
  std::string policy_file;
  std::vector<PropertyResult> results;
  std::vector<Finding> findings;  // gravest first
  std::vector<Diagnostic> warnings;
  bool interrupted = false;
  double seconds = 0;
};

}  // namespace sverify
