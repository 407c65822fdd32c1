#pragma once

#include <string>
#include <vector>

#include "cli/command.h"

namespace sverify {

// The command's own options, then those that commands share.
std::vector<Option> options_of(const Subcommand& command);
// "output" and "o" for "output,o"; the short name is empty for most.
std::string long_name(const Option& option);
std::string short_name(const Option& option);

// `words` are those after the command's name. Throws InputError.
Arguments parse_arguments(const Subcommand& command, const std::vector<std::string>& words);

}  // namespace sverify
