#pragma once

#include <string>
#include <vector>

#include "verifier/result.h"

// A finding's trace as an administrator would tell it. All text here is printable.
namespace sverify {

struct StoryRow {
  std::string time;  // empty in the row that stands for events left out
  std::string user;
  std::string event;
  std::string usage;
  std::string victim;  // what the event means for the victim
  bool in_loop = false;
  bool by_victim = false;
};

struct Story {
  std::string usage_heading;
  std::string victim_heading;
  std::vector<StoryRow> rows;
};

// Up to the harm, or to the end of the loop's first turn. The middle of a longer one is left out.
Story tell(const Finding& finding, std::size_t max_rows);

// Slurm's words for refusing a job, without their preamble.
std::string rejection_of(const JobRecord& job);
// "requeued"
std::string past_tense(PreemptMode mode);

// "sbatch -N30 -t 60", with long node lists shortened.
std::string command_line(const Request& request);
// The whole trace in a sentence.
std::string synopsis(const Finding& finding);
// "Without ua1's later jobs it starts at 1:30." Empty if there are no culprits.
std::string counterfactual(const Finding& finding);

}  // namespace sverify
