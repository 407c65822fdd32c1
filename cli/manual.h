#pragma once

#include <string>
#include <vector>

#include "cli/command.h"

// Made from the command table at each build, so that they cannot go stale.
namespace sverify {

std::string man_page(const std::vector<Subcommand>& commands, const std::string& version);
std::string bash_completion(const std::vector<Subcommand>& commands);

}  // namespace sverify
