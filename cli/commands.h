#pragma once

#include <vector>

#include "cli/command.h"

namespace sverify {

// Each is defined in the file of its name.
Subcommand check_command();
Subcommand diff_command();
Subcommand simulate_command();
Subcommand replay_command();
Subcommand show_command();
Subcommand snapshot_command();
Subcommand why_command();
Subcommand fit_command();
Subcommand explain_command();
Subcommand example_command();

// In the order of the help. The man page and the shell completion are made from this table too.
const std::vector<Subcommand>& commands();

}  // namespace sverify
