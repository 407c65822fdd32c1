#pragma once

#include <optional>
#include <string>

#include "model/timeline.h"
#include "report/printable.h"
#include "scheduler/simulate.h"

namespace sverify {

// Why one job of a simulated run waits at one moment. It points into the timeline.
struct JobExplanation {
  JobId job = kNone;
  Seconds at = 0;
  bool pending = false;
  const Wait* wait = nullptr;  // the last verdict on it, if it pends and has one
  const Plan* plan = nullptr;
  Count queue_position = 0;  // from 1; 0 if it is not in the queue
  Count queue_length = 0;
  std::optional<Count> priority;
  // When it starts in a second run that leaves the blockers out; none if that was not tried.
  std::optional<Seconds> start_without_blockers;
};

// With no time given, the moment at which its longest wait for one reason begins.
JobExplanation explain_job(const Site& site, const Trace& trace, const SimulateOptions& options,
                           const Timeline& timeline, JobId job, std::optional<Seconds> at);

// What stops a job, or keeps backfill from reserving for it, in a few words and with the rule's id.
std::string obstacle_words(const Wait& wait);
std::string obstacle_words(const Plan& plan);

std::string explanation_text(const Site& site, const Trace& trace, const Timeline& timeline,
                             const JobExplanation& explanation, Style style = {});
std::string explanation_json(const Site& site, const Timeline& timeline,
                             const JobExplanation& explanation);

}  // namespace sverify
