#pragma once

#include <string>
#include <vector>

#include "cli/command.h"

namespace sverify {

inline constexpr const char* kPurpose =
    "prove that a Slurm configuration cannot starve or overtake a job, or print a trace that does";

struct HelpEntry {
  std::string term;
  std::string meaning;
};

// With a capital and a full stop.
std::string sentence(std::string text);

const std::vector<HelpEntry>& operand_help();
const std::vector<HelpEntry>& exit_status_help();
std::vector<HelpEntry> option_help(const Subcommand& command);

std::string program_help(const std::vector<Subcommand>& commands);
std::string command_help(const Subcommand& command);

}  // namespace sverify
